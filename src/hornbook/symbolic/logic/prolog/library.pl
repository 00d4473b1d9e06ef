% The predicates that Prolog can say for itself. A program may define any of them anew, and the rest stay as they are.
% A name that starts with $ is private. '$member' is the library's own member, whatever the program has defined.

% Control
X \= Y :- \+ X = Y.
X \=@= Y :- \+ X =@= Y.
not(G) :- \+ G.
once(G) :- G, !.
ignore(G) :- ( G -> true ; true ).
forall(C, A) :- \+ ( C, \+ A ).
_^G :- G.
repeat.
repeat :- repeat.
ground(T) :- term_variables(T, []).

% All solutions
findall(T, G, L) :- findall(T, G, L, []).
findall(T, G, L, Tail) :- '$new_bag'(B), ( G, '$put_in_bag'(B, T), fail ; '$bag_items'(B, L, Tail) ).
bagof(T, G, L) :-
    '$quantified'(G, Goal, T, Bound), term_variables(Bound, Vs), term_variables(Vs-Goal, All), append(Vs, Free, All),
    findall(Free-T, Goal, Pairs), keysort(Pairs, Sorted), '$groups'(Sorted, Groups), member(Free-L, Groups).
setof(T, G, S) :- bagof(T, G, L), sort(L, S).
'$quantified'(G, Goal, T, Bound) :-
    ( nonvar(G), G = V^Inner -> '$quantified'(Inner, Goal, T-V, Bound) ; Goal = G, Bound = T ).
'$groups'([], []).
'$groups'([K-V|Ps], [K-[V|Vs]|Gs]) :- '$same_key'(Ps, K, Vs, Rest), '$groups'(Rest, Gs).
'$same_key'([J-V|Ps], K, [V|Vs], Rest) :- J =@= K, !, J = K, '$same_key'(Ps, K, Vs, Rest).
'$same_key'(Ps, _, [], Ps).
aggregate_all(count, G, N) :- !, findall(x, G, L), length(L, N).
aggregate_all(sum(X), G, S) :- !, findall(X, G, L), sum_list(L, S).
aggregate_all(max(X), G, M) :- !, findall(X, G, L), max_list(L, M).
aggregate_all(min(X), G, M) :- !, findall(X, G, L), min_list(L, M).
aggregate_all(bag(X), G, L) :- !, findall(X, G, L).
aggregate_all(set(X), G, S) :- !, findall(X, G, L), sort(L, S).
aggregate_all(Kind, _, _) :- throw(error(domain_error(aggregate, Kind), _)).

% The database, and declarations
clause(H, B) :- '$clause'(H, B, _).
retract(C) :- ( nonvar(C), C = (H :- B) -> true ; H = C, B = true ), '$clause'(H, B, R), '$erase'(H, R).
retractall(H) :- '$declare'(H), ( retract((H :- _)), fail ; true ).
dynamic(Name/N) :- !, functor(H, Name, N), '$declare'(H).
dynamic((A, B)) :- !, dynamic(A), dynamic(B).
dynamic(L) :- is_list(L), !, maplist('$dynamic', L).
dynamic(Other) :- throw(error(type_error(predicate_indicator, Other), _)).
discontiguous(_).
use_module(M) :-
    ( M = library(L), memberchk(L, [lists, apply, aggregate, pairs]) -> true
    ; throw(error(existence_error(library, M), _)) ).

% Numbers and text
succ(A, B) :- ( var(A) -> B > 0, A is B - 1 ; B is A + 1 ).
plus(A, B, C) :- ( var(A) -> A is C - B ; var(B) -> B is C - A ; C is A + B ).
atomic_list_concat(L, A) :- atomic_list_concat(L, '', A).
atom_concat(A, B, C) :-
    ( nonvar(A), nonvar(B) -> atomic_list_concat([A, B], C) ; sub_atom(C, 0, N, _, A), sub_atom(C, N, _, 0, B) ).
string_concat(A, B, C) :- atom_concat(A, B, Joined), atom_string(Joined, C).
writeln(T) :- write(T), nl.
format(F) :- format(F, []).

% Lists
length(L, N) :-
    '$list_prefix'(L, Known, Tail),
    ( nonvar(N), \+ integer(N) -> throw(error(type_error(integer, N), _))
    ; Tail == [] -> N = Known
    ; nonvar(Tail) -> throw(error(type_error(list, L), _))
    ; var(N) -> '$longer'(Tail, Known, N)
    ; N >= Known, More is N - Known, functor(T, t, More), T =.. [_|Tail] ).
'$longer'([], N, N).
'$longer'([_|T], K, N) :- J is K + 1, '$longer'(T, J, N).
append([], L, L).
append([H|T], L, [H|R]) :- append(T, L, R).
append([], []).
append([L|Ls], All) :- append(L, Rest, All), append(Ls, Rest).
member(X, [H|T]) :- '$among'(T, X, H).
'$among'(_, X, X).
'$among'([H|T], X, _) :- '$among'(T, X, H).
memberchk(X, L) :- member(X, L), !.
nextto(X, Y, [X, Y|_]).
nextto(X, Y, [_|T]) :- nextto(X, Y, T).
reverse(L, R) :- '$reverse'(L, [], R).
'$reverse'([], R, R).
'$reverse'([H|T], Done, R) :- '$reverse'(T, [H|Done], R).
nth0(I, L, X) :- '$nth'(I, 0, L, X).
nth1(I, L, X) :- '$nth'(I, 1, L, X).
'$nth'(I, At, [H|T], X) :-
    ( var(I) -> ( I = At, X = H ; Next is At + 1, '$nth'(I, Next, T, X) )
    ; I =:= At -> X = H
    ; I > At, Next is At + 1, '$nth'(I, Next, T, X) ).
last([H|T], X) :- '$last'(T, H, X).
'$last'([], X, X).
'$last'([H|T], _, X) :- '$last'(T, H, X).
select(X, [X|T], T).
select(X, [H|T], [H|R]) :- select(X, T, R).
select(X, [X|T], Y, [Y|T]).
select(X, [H|T], Y, [H|R]) :- select(X, T, Y, R).
selectchk(X, L, R) :- select(X, L, R), !.
same_length([], []).
same_length([_|A], [_|B]) :- same_length(A, B).
permutation(L, P) :- ( is_list(P) -> same_length(P, L) ; same_length(L, P) ), '$permute'(L, P).
'$permute'([], []).
'$permute'(L, [H|P]) :- select(H, L, R), '$permute'(R, P).
flatten(L, F) :- '$flatten'(L, Flat, []), F = Flat.
'$flatten'(X, F, Tail) :-
    ( X == [] -> F = Tail ; nonvar(X), X = [H|T] -> '$flatten'(H, F, M), '$flatten'(T, M, Tail) ; F = [X|Tail] ).
numlist(Low, High, L) :- Low =< High, findall(N, '$between'(Low, High, N), L).
sum_list(L, S) :- '$total'(L, +, 0, S).
sumlist(L, S) :- sum_list(L, S).
max_list([H|T], M) :- '$total'(T, max, H, M).
min_list([H|T], M) :- '$total'(T, min, H, M).
'$total'([], _, Sum, S) :- S is Sum.
'$total'([H|T], F, Sum, S) :- E =.. [F, Sum, H], Next is E, '$total'(T, F, Next, S).
delete(L, X, R) :- include('$\\='(X), L, R).
'$in'(L, X) :- memberchk(X, L).
subset(A, B) :- maplist('$in'(B), A).
subtract(A, B, R) :- exclude('$in'(B), A, R).
intersection(A, B, R) :- include('$in'(B), A, R).
union(A, B, R) :- subtract(A, B, Only), append(Only, B, R).
list_to_set([], []).
list_to_set([H|T], [H|S]) :- exclude('$=='(H), T, R), list_to_set(R, S).
pairs_keys_values([], [], []).
pairs_keys_values([K-V|Ps], [K|Ks], [V|Vs]) :- pairs_keys_values(Ps, Ks, Vs).
pairs_keys(Ps, Ks) :- pairs_keys_values(Ps, Ks, _).
pairs_values(Ps, Vs) :- pairs_keys_values(Ps, _, Vs).
sort(L, S) :- sort(0, @<, L, S).
msort(L, S) :- sort(0, @=<, L, S).
keysort(L, S) :- sort(1, @=<, L, S).

% A goal on each item
maplist(G, A) :- '$map'(A, G).
maplist(G, A, B) :- '$map'(A, B, G).
maplist(G, A, B, C) :- '$map'(A, B, C, G).
'$map'([], _).
'$map'([A|As], G) :- call(G, A), '$map'(As, G).
'$map'([], [], _).
'$map'([A|As], [B|Bs], G) :- call(G, A, B), '$map'(As, Bs, G).
'$map'([], [], [], _).
'$map'([A|As], [B|Bs], [C|Cs], G) :- call(G, A, B, C), '$map'(As, Bs, Cs, G).
foldl(G, L, Start, End) :- '$fold'(L, G, Start, End).
'$fold'([], _, End, End).
'$fold'([H|T], G, Now, End) :- call(G, H, Now, Next), '$fold'(T, G, Next, End).
partition(G, L, In, Out) :- '$sift'(L, G, In, Out).
include(G, L, In) :- '$sift'(L, G, In, _).
exclude(G, L, Out) :- '$sift'(L, G, _, Out).
'$sift'([], _, [], []).
'$sift'([H|T], G, In, Out) :- ( call(G, H) -> In = [H|I], Out = O ; In = I, Out = [H|O] ), '$sift'(T, G, I, O).

% Grammar rules: each nonterminal gains the list before it and the list after it.
phrase(G, L) :- phrase(G, L, []).
phrase(G, _, _) :- var(G), throw(error(instantiation_error, _)).
phrase(G, L, Rest) :- '$parses'(G, S0, S, Goal), S0 = L, S = Rest, Goal.
'$grammar_rule'((H, Back --> B), (Head :- Body, Push)) :-
    !, '$extended'(H, S0, S, Head), '$parses'(B, S0, M, Body), '$parses'(Back, S, M, Push).
'$grammar_rule'((H --> B), (Head :- Body)) :- '$extended'(H, S0, S, Head), '$parses'(B, S0, S, Body).
'$parses'(V, S0, S, phrase(V, S0, S)) :- var(V), !.
'$parses'((A, B), S0, S, (C, D)) :- !, '$parses'(A, S0, M, C), '$parses'(B, M, S, D).
'$parses'((A ; B), S0, S, (C ; D)) :- !, '$parses'(A, S0, S, C), '$parses'(B, S0, S, D).
'$parses'((A -> B), S0, S, (C -> D)) :- !, '$parses'(A, S0, M, C), '$parses'(B, M, S, D).
'$parses'(\+ A, S0, S, (\+ C, S0 = S)) :- !, '$parses'(A, S0, _, C).
'$parses'({G}, S0, S, (G, S0 = S)) :- !.
'$parses'(!, S0, S, (!, S0 = S)) :- !.
'$parses'(Text, S0, S, Goal) :- string(Text), !, string_codes(Text, Codes), '$parses'(Codes, S0, S, Goal).
'$parses'(L, S0, S, S0 = Full) :- is_list(L), !, append(L, S, Full).
'$parses'(N, S0, S, Goal) :- '$extended'(N, S0, S, Goal).
'$extended'(N, S0, S, Goal) :- N =.. Parts, append(Parts, [S0, S], All), Goal =.. All.
