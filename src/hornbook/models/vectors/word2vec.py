"""word2vec: a word's embedding is learnt by predicting the words that stand near it.

Each word has an input vector v and an output vector u. From an input h, the model learns to tell the true word w from
k negative samples n, which are words drawn by their frequency to the power 3/4:

    loss = -ln sigmoid(u_w . h) - sum over n of ln sigmoid(-u_n . h)

In CBOW, h is the mean v of the context words, and w is the centre word of their window. In skip-gram, each pair of a
centre word and one context word is an example of its own. Frequent words are subsampled, which means dropped at
random. The radius of each window is random too, so near words count for more.

Mikolov et al., "Efficient Estimation of Word Representations in Vector Space", 2013, and with negative sampling,
"Distributed Representations of Words and Phrases and their Compositionality", 2013.

As in the authors' program, skip-gram takes the context word as h and the centre word as w, which gives the same pairs;
CBOW gives each context word the whole gradient of the mean; and threads update the vectors without locks. One
departure: a window's pairs share their negative samples (Ji et al., 2016), whose vectors then stay in the CPU's cache.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from hornbook.kernels.word2vec import Ids, Totals, aligned_zeros, train_word2vec
from hornbook.models.vectors.negative_sampling import noise_weights
from hornbook.models.vectors.word_vectors import WordVectors

_SLOTS_A_WORD = 16  # on average, in the table from which negative samples are drawn


class Word2Vec(WordVectors):
    """What CBOW and skip-gram share: the two matrices, subsampling, and the drawing of windows and negative samples.

    Training takes the steps of `negative_sampling.py` in a compiled loop, which is tested against them.

    Attributes:
        vectors: The input vectors v, (words, dim). These are the word embeddings.
        contexts: The output vectors u, (words, dim).
    """

    averages_context: ClassVar[bool]

    def __init__(
        self, words: Sequence[str], dim: int = 100, window: int = 5, negatives: int = 5, sample: float = 1e-3
    ) -> None:
        self._padded_v = aligned_zeros(len(words), dim)
        self._padded_u = aligned_zeros(len(words), dim)
        super().__init__(words, self._padded_v[:, :dim])
        self.contexts = self._padded_u[:, :dim]
        self.window = window
        self.negatives = negatives
        self.sample = sample

    def initialise(self, counts: NDArray[np.int64], rng: np.random.Generator) -> None:
        """Prepare to train on a text in which each word occurs so many times. The input vectors start at random."""
        self._set_counts(counts)
        dim = self.vectors.shape[1]
        self.vectors[:] = (2 * rng.random(self.vectors.shape, np.float32) - 1) / dim

    def _set_counts(self, counts: NDArray[np.int64]) -> None:
        """A word's count decides how often subsampling keeps it, and how often it is a negative sample."""
        self.counts = counts
        ratio = self.sample * counts.sum() / counts if self.sample else np.ones(len(counts))
        keep_probability = np.sqrt(ratio) + ratio
        # The ids -2 and -1 index the last two places: a line end is always kept, and an unknown word never is.
        self._keep_probability = np.append(keep_probability, [1, 0]).astype(np.float32)

        cumulative = np.cumsum(noise_weights(counts))
        last_slots = np.round(cumulative / cumulative[-1] * _SLOTS_A_WORD * len(counts))
        slots = np.diff(last_slots, prepend=0).astype(int)
        self._negative_table = np.repeat(np.arange(len(counts), dtype=np.int32), slots)

    def train(self, ids: Ids, lr: float, rng: np.random.Generator) -> Totals:
        """Make one pass of stochastic gradient descent over a text.

        Args:
            ids: The index in `words` of each word of the text, as int32. A line end is -2 and an unknown word is -1.
            lr: The learning rate. With 0, the text is only scored.
            rng: Draws the words to drop, the radius of each window, and the negative samples.

        Returns:
            The summed loss, and the numbers of examples, of windows and of correctly predicted windows.
        """
        ids = ids[rng.random(len(ids), np.float32) < self._keep_probability.take(ids)]
        radii = rng.integers(1, self.window + 1, len(ids), np.int32)
        slots = rng.integers(len(self._negative_table), size=(len(ids), self.negatives), dtype=np.int32)
        return self.train_windows(ids, radii, self._negative_table.take(slots), lr)

    def train_windows(self, ids: Ids, radii: Ids, negatives: Ids, lr: float) -> Totals:
        """As `train`, with each position's window radius (length,) and negative samples (length, k) given."""
        return train_word2vec(self._padded_v, self._padded_u, ids, radii, negatives, lr, self.averages_context)

    def state(self) -> dict[str, NDArray[Any]]:
        """The two matrices and the counts, by name."""
        return {"vectors": self.vectors, "contexts": self.contexts, "counts": self.counts}

    def load_state(self, state: Mapping[str, NDArray[Any]]) -> None:
        """The inverse of `state`."""
        self.vectors[:] = state["vectors"]
        self.contexts[:] = state["contexts"]
        self._set_counts(state["counts"])


class CBOW(Word2Vec):
    """The continuous bag of words. It predicts a word from the mean vector of the words around it.

    Args:
        words: The vocabulary.
        dim: The size of a word's vector.
        window: The most context words on each side of the centre word.
        negatives: The number of negative samples for each true word.
        sample: The threshold of subsampling. A word with a larger share of the text is often dropped. 0 drops none.

    Examples:
        >>> import numpy as np
        >>> from hornbook.models import CBOW
        >>> model = CBOW(["cats", "dogs", "sleep", "rain", "falls"], dim=32, sample=0)
        >>> text = np.array([0, 2, -2, 1, 2, -2, 3, 4, -2] * 300, np.int32)  # -2 ends a line
        >>> rng = np.random.default_rng(0)
        >>> model.initialise(np.bincount(text[text >= 0]), rng)
        >>> model.train(text, lr=0.05, rng=rng).examples
        1800
        >>> model.nearest(["cats"])[0][0]
        'dogs'
    """

    averages_context = True


class SkipGram(Word2Vec):
    """Skip-gram with negative sampling. It learns from each pair of a word and one word near it.

    Args:
        words: The vocabulary.
        dim: The size of a word's vector.
        window: The most context words on each side of the centre word.
        negatives: The number of negative samples for each true word.
        sample: The threshold of subsampling. A word with a larger share of the text is often dropped. 0 drops none.

    Examples:
        >>> import numpy as np
        >>> from hornbook.models import SkipGram
        >>> model = SkipGram(["cats", "dogs", "sleep", "rain", "falls"], dim=32, sample=0)
        >>> text = np.array([0, 2, -2, 1, 2, -2, 3, 4, -2] * 300, np.int32)  # -2 ends a line
        >>> rng = np.random.default_rng(0)
        >>> model.initialise(np.bincount(text[text >= 0]), rng)
        >>> model.train(text, lr=0.05, rng=rng).examples
        1800
        >>> model.nearest(["cats"])[0][0]
        'dogs'
    """

    averages_context = False
