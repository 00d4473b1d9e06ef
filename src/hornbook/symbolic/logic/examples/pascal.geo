# Pascal: the opposite sides of a hexagon in a circle meet in three collinear points.
points O, A
B where equal_length(O, B, O, A)
C where equal_length(O, C, O, A)
D where equal_length(O, D, O, A)
E where equal_length(O, E, O, A)
F where equal_length(O, F, O, A)
P = intersection(A, B, D, E)
Q = intersection(B, C, E, F)
R = intersection(C, D, F, A)
prove collinear(P, Q, R)
