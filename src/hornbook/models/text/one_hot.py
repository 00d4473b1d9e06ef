"""The definitions of a one-hot vector and of a bag of words. `bow.py` has the sparse form, which is trained on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def one_hot(tokens: Sequence[str], vocabulary: Sequence[str]) -> NDArray[np.int64]:
    """A row for each token, with a 1 in that token's column: (tokens, vocabulary). An unknown token has no 1."""
    rows = [[token == word for word in vocabulary] for token in tokens]
    return np.array(rows, np.int64).reshape(len(tokens), len(vocabulary))


def bag_of_words(tokens: Sequence[str], vocabulary: Sequence[str]) -> NDArray[np.int64]:
    """The sum of the tokens' one-hot vectors, which is how often each word occurs."""
    return one_hot(tokens, vocabulary).sum(axis=0)
