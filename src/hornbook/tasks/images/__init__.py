"""Jobs on whole pictures."""
