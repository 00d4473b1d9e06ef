"""Real data sets that are asked for by name, and fetched from their owners."""
