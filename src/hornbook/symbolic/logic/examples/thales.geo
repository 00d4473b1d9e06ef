# The angle in a semicircle is a right angle.
points A, B
O = midpoint(A, B)
C where equal_length(O, C, O, A)
prove perpendicular(C, A, C, B)
