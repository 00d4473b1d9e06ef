"""Plane geometry by algebra: constructions, Wu's method, and a numerical check."""
