# The circumcentre, the centroid and the orthocentre are collinear, and GH is twice OG.
points A, B, C
O = circumcentre(A, B, C)
G = centroid(A, B, C)
H = orthocentre(A, B, C)
prove collinear(O, G, H), square(G, H) = 4 * square(O, G)
