# Desargues: if two triangles are in perspective from a point, their matching sides meet in three collinear points.
points O, A, B, C
D where collinear(O, A, D)
E where collinear(O, B, E)
F where collinear(O, C, F)
P = intersection(A, B, D, E)
Q = intersection(B, C, E, F)
R = intersection(C, A, F, D)
prove collinear(P, Q, R)
