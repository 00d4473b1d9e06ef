# Simson's line: from a point of the circumcircle, the feet of the perpendiculars to the three sides are collinear.
points A, B, C
O = circumcentre(A, B, C)
P where equal_length(O, P, O, A)
D = foot(P, B, C)
E = foot(P, C, A)
F = foot(P, A, B)
prove collinear(D, E, F)
