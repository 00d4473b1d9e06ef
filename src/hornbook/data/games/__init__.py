"""What the game-playing networks learn from: the rules of a game, or records of games."""
