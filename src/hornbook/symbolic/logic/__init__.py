"""Theorem provers and Prolog."""
