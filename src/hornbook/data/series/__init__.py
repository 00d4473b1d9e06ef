"""Time series: one column of a table, laid on evenly spaced times."""
