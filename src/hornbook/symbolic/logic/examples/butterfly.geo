# M is the midpoint of a chord, and AC and BD are two more chords through it.
# Then AB and CD cut the first chord at equal distances from M.
points M, O, A
B where equal_length(O, B, O, A)
C where collinear(A, M, C), equal_length(O, C, O, A)
D where collinear(B, M, D), equal_length(O, D, O, A)
X where perpendicular(O, M, M, X), collinear(A, B, X)
Y where perpendicular(O, M, M, Y), collinear(C, D, Y)
prove midpoint(M, X, Y)
