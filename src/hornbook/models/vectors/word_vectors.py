"""Word embeddings: words that are used alike have vectors of similar direction, and a relation is a difference.

The best-known example is that king - man + woman lies near queen.

Mikolov, Yih and Zweig, "Linguistic Regularities in Continuous Space Word Representations", 2013.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

_SCORES_AT_ONCE = 1 << 23
_EPSILON = np.float32(1e-12)


class WordVectors:
    """A vector for each word, as `vectors[word]`. A word that is not there as typed is looked up without its case.

    Args:
        words: The vocabulary, from the most frequent word down.
        vectors: Their vectors, (words, dim).

    Examples:
        >>> import numpy as np
        >>> from hornbook.models import WordVectors
        >>> points = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1], [-1, 0, 0]], np.float32)
        >>> vectors = WordVectors(["man", "woman", "king", "queen", "pear"], points)
        >>> vectors.nearest(["king", "woman"], minus=["man"])[0][0]
        'queen'
    """

    def __init__(self, words: Sequence[str], vectors: Matrix) -> None:
        self.words = words
        self.vectors = vectors

    @cached_property
    def _rows(self) -> dict[str, int]:
        rarest_first = list(enumerate(self.words))[::-1]  # so that of two spellings the more frequent one wins
        lowercased = {word.lower(): row for row, word in rarest_first}
        as_typed = {word: row for row, word in rarest_first}
        return lowercased | as_typed

    def row(self, word: str) -> int:
        """The index of a word in `words` and `vectors`. An unknown word raises a KeyError."""
        return self._rows[word if word in self._rows else word.lower()]

    def __contains__(self, word: str) -> bool:
        return word in self._rows or word.lower() in self._rows

    def __getitem__(self, word: str) -> Matrix:
        return self.vectors[self.row(word)]

    def unit_vectors(self, words: Iterable[str]) -> Matrix:
        """The vectors of these words, each scaled to length 1: (words, dim)."""
        return _normalise(self.vectors[[self.row(word) for word in words]])

    def nearest(self, plus: Sequence[str], minus: Sequence[str] = (), count: int = 10) -> list[tuple[str, float]]:
        """Find the words that lie closest to a sum and difference of other words.

        Args:
            plus: The words whose unit vectors are added.
            minus: The words whose unit vectors are subtracted.
            count: The most words to return.

        Returns:
            Each word with its cosine similarity, the closest first. The given words are left out.
        """
        query = _normalise(self.unit_vectors(plus).sum(0) - self.unit_vectors(minus).sum(0))
        lengths = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))  # `norm` would copy the matrix
        cosines = self.vectors @ query / np.maximum(lengths, _EPSILON)
        cosines[[self.row(word) for word in (*plus, *minus)]] = -np.inf
        best = np.argpartition(-cosines, min(count, len(cosines) - 1))[:count]
        ranked = best[np.argsort(-cosines[best], kind="stable")]
        return [(self.words[row], float(cosines[row])) for row in ranked if cosines[row] > -np.inf]

    def solve_analogies(self, analogies: Sequence[Sequence[str]]) -> list[str]:
        """For each (a, b, c), the word that is to c as b is to a: the nearest to b - a + c, other than those three."""
        rows = np.array([[self.row(word) for word in words] for words in analogies])
        normalised = _normalise(self.vectors)
        batches = len(rows) * len(normalised) // _SCORES_AT_ONCE + 1
        answers = []
        for batch in np.array_split(rows, batches):
            a, b, c = normalised[batch.T]
            scores = (b - a + c) @ normalised.T  # (analogies, words)
            np.put_along_axis(scores, batch, -np.inf, axis=1)
            answers += [self.words[row] for row in scores.argmax(1)]
        return answers


def _normalise(vectors: Matrix) -> Matrix:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), _EPSILON)
