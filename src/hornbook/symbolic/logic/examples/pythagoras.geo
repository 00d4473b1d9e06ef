# The square on the hypotenuse is the sum of the squares on the other two sides.
points A, B
C where perpendicular(C, A, C, B)
prove square(A, B) = square(B, C) + square(C, A)
