"""Aligning faces, and telling people apart by them."""
