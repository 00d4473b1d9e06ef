"""What BERT does: pre-training and filling in hidden words, then classifying and tagging."""
