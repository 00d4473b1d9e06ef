% The zebra puzzle. Five houses stand in a row, each house(Colour, Nation, Pet, Drink, Smoke).
% Try: hornbook query zebra "owns(Who, zebra), drinks(Other, water)"
street(S) :-
    S = [house(_, norwegian, _, _, _), _, house(_, _, _, milk, _), _, _],
    beside(house(_, norwegian, _, _, _), house(blue, _, _, _, _), S),
    nextto(house(ivory, _, _, _, _), house(green, _, _, coffee, _), S),
    member(house(red, english, _, _, _), S),
    member(house(_, spanish, dog, _, _), S),
    member(house(_, ukrainian, _, tea, _), S),
    member(house(_, _, snails, _, old_gold), S),
    member(house(yellow, _, _, _, kools), S),
    member(house(_, _, _, orange_juice, lucky_strike), S),
    member(house(_, japanese, _, _, parliament), S),
    beside(house(_, _, _, _, chesterfield), house(_, _, fox, _, _), S),
    beside(house(_, _, _, _, kools), house(_, _, horse, _, _), S).

beside(A, B, S) :- nextto(A, B, S) ; nextto(B, A, S).

owns(Nation, Pet) :- street(S), member(house(_, Nation, Pet, _, _), S).
drinks(Nation, Drink) :- street(S), member(house(_, Nation, _, Drink, _), S).
