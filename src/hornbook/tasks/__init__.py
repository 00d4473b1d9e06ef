"""One module or package for each job: batches, loss, metrics, predictions and pictures."""
