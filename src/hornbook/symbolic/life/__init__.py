"""Conway's Game of Life and its relatives, on an infinite grid."""
