"""What players are given: positions to move in, and the rules or the records that a network learns from."""
