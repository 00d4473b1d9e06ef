"""Drawing new pictures and rows, and turning pictures of one kind into another."""
