# The three medians of a triangle meet in one point.
points A, B, C
L = midpoint(B, C)
M = midpoint(C, A)
N = midpoint(A, B)
prove concurrent(A, L, B, M, C, N)
