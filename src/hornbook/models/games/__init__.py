"""The networks that play board games."""
