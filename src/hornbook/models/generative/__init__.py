"""Models that draw: each is composed from the networks of `networks` and the losses of `game`."""
