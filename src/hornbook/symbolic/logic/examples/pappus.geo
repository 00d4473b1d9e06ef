# Pappus: if a hexagon's corners lie by turns on two lines, its opposite sides meet in three collinear points.
points A, B, D, E
C where collinear(A, B, C)
F where collinear(D, E, F)
P = intersection(A, E, B, D)
Q = intersection(A, F, C, D)
R = intersection(B, F, C, E)
prove collinear(P, Q, R)
