"""SHRDLU: talking in English with a robot that moves blocks."""
