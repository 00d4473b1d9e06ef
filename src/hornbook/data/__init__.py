"""One reader for each kind of file, tokenizers, splits and the built-in samples."""
