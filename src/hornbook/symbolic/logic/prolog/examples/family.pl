% Try: hornbook query family "ancestor(Who, mei)"
parent(wen, lan).   parent(wen, hao).
parent(lan, mei).   parent(lan, jun).
parent(hao, ping).

ancestor(A, B) :- parent(A, B).
ancestor(A, B) :- parent(A, Child), ancestor(Child, B).

sibling(A, B) :- parent(P, A), parent(P, B), A \= B.
cousin(A, B) :- parent(P, A), sibling(P, Q), parent(Q, B).
childless(A) :- parent(_, A), \+ parent(A, _).
