# The midpoints of the three diagonals of a complete quadrilateral are collinear.
points A, B, C, D
E = intersection(A, B, C, D)
F = intersection(B, C, D, A)
L = midpoint(A, C)
M = midpoint(B, D)
N = midpoint(E, F)
prove collinear(L, M, N)
