"""Learning to play a board game."""
