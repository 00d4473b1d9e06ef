"""The explanations of the systems, with a module for each family."""
