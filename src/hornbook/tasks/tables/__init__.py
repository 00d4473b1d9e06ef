"""Learning from the rows of a table: to classify, regress, cluster, reduce, or estimate a density."""
