# The three altitudes of a triangle meet in one point.
points A, B, C
H where perpendicular(A, H, B, C), perpendicular(B, H, C, A)
prove perpendicular(C, H, A, B)
