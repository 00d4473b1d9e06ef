"""One module for each family of systems. Each defines `ENTRIES` and imports nothing heavy."""
