"""Classical planning: PDDL is read, grounded into a task of numbered facts, and searched."""
