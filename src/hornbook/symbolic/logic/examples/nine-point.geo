# The circle through the midpoints of the sides passes through the feet of the altitudes,
# and through the points halfway from each corner to the orthocentre.
points A, B, C
L = midpoint(B, C)
M = midpoint(C, A)
N = midpoint(A, B)
H = orthocentre(A, B, C)
D = foot(A, B, C)
E = foot(B, C, A)
F = foot(C, A, B)
X = midpoint(A, H)
Y = midpoint(B, H)
Z = midpoint(C, H)
prove concyclic(L, M, N, D, E, F, X, Y, Z)
