"""Language by rules: pattern-matching dialogue, the blocks world and dictionary translation."""
