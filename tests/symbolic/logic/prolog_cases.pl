% Programs for test_prolog.py, which SWI-Prolog reads too.
:- dynamic counter/1, memo/2, item/1.
:- op(700, xfx, likes).
:- op(200, xf, squared).

ann likes bo.
bo likes '王 小明'.
父亲(老王, 小王).

colour(red). colour(green). colour(blue).
age(ann, 11). age(bo, 8). age(cy, 11). age(di, 5).

first(X) :- colour(X), !.
cut_in_or(X) :- ( colour(X), ! ; X = none ).
cut_in_or(other).
cut_in_then(X, Y) :- colour(X), ( X == green -> ! ; true ), Y = seen.
cut_in_condition(X) :- ( colour(X), !, X == green -> true ; X = no ).
cut_in_condition(second).
cut_in_call(X) :- call((colour(X), !)).
cut_in_call(second).
cut_as_variable(X, G) :- colour(X), G.
cut_in_not(X) :- colour(X), \+ ( !, fail ).

larger(X, Y, X) :- X >= Y, !.
larger(_, Y, Y).
factorial(0, 1) :- !.
factorial(N, F) :- M is N - 1, factorial(M, G), F is N * G.
fib(N, F) :- memo(N, F), !.
fib(N, N) :- N < 2, !.
fib(N, F) :- A is N - 1, B is N - 2, fib(A, FA), fib(B, FB), F is FA + FB, assertz(memo(N, F)).
quicksort([], []).
quicksort([P|Xs], S) :- partition(>(P), Xs, L, G), quicksort(L, SL), quicksort(G, SG), append(SL, [P|SG], S).
hanoi(0, _, _, _, M, M) :- !.
hanoi(N, A, B, C, M0, M) :- K is N - 1, hanoi(K, A, C, B, M0, [A->B|M1]), hanoi(K, C, B, A, M1, M).
plus_peano(z, Y, Y).
plus_peano(s(X), Y, s(Z)) :- plus_peano(X, Y, Z).
size([], 0).
size([_|T], N) :- size(T, M), N is M + 1.

d(X, X, 1) :- !.
d(C, _, 0) :- atomic(C).
d(U + V, X, A + B) :- d(U, X, A), d(V, X, B).
d(U * V, X, A * V + U * B) :- d(U, X, A), d(V, X, B).
d(U ^ N, X, N * U ^ M * A) :- M is N - 1, d(U, X, A).

solve(true) :- !.
solve((A, B)) :- !, solve(A), solve(B).
solve(G) :- clause(G, Body), solve(Body).

edge(a, b). edge(b, c). edge(c, a). edge(b, d). edge(c, d).
path(X, X, _, [X]).
path(X, Z, Seen, [X|P]) :- edge(X, Y), \+ member(Y, Seen), path(Y, Z, [Y|Seen], P).

mixed(a, 1). mixed(_, 2). mixed(b, 3). mixed(a, 4). mixed(1, 5). mixed(1.0, 6). mixed("a", 7). mixed(a(_), 8).

sum(V) --> number(A), ( "+" -> sum(B), { V is A + B } ; { V = A } ).
number(N) --> digits([D|Ds]), !, { number_codes(N, [D|Ds]) }.
digits([D|Ds]) --> [D], { D >= 0'0, D =< 0'9 }, digits(Ds).
digits([]) --> [].

% The library's own uses of select/3 must not see this one.
select(mine, _, _).
