"""Language modelling: predict each token of a text from those before it."""
