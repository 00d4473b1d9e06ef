"""The networks that play board games, and reinforcement learning in a grid world."""
