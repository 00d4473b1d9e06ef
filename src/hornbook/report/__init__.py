"""Plots and the offline HTML page."""
