"""Word vectors: learning them from running text, scoring them, and asking them for near words."""
