% N queens that do not attack each other, as the row of the queen in each column.
% Try: hornbook query queens "queens(8, Rows)"
queens(N, Rows) :- numlist(1, N, Free), place(Free, [], Rows).

place([], Rows, Rows).
place(Free, Placed, Rows) :-
    select(Row, Free, Left),
    safe(Placed, Row, 1),
    place(Left, [Row|Placed], Rows).

safe([], _, _).
safe([Other|Others], Row, Distance) :-
    abs(Row - Other) =\= Distance,
    Further is Distance + 1,
    safe(Others, Row, Further).
