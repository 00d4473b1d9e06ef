"""Conway's Game of Life and its relatives, on a grid with no edge."""
