"""Networks on pictures of one face."""
