"""The n-gram model: the next token depends on the n - 1 before it, with probabilities estimated from counts.

Shannon, "A Mathematical Theory of Communication", 1948. The default smoothing is interpolated modified Kneser-Ney,
from Chen and Goodman, "An Empirical Study of Smoothing Techniques for Language Modeling", 1998. With h a history,
h' that history without its oldest token, c a count and D a discount:

    P(w | h) = (c(h w) - D) / c(h) + backoff(h) P(w | h'),    ending in the uniform distribution

The back-off weight is the probability that the discounts have freed. Add-k smoothing is P(w | h) = (c(h w) + k) /
(c(h) + k V) for a vocabulary of V tokens, and with k = 0 that is the maximum-likelihood estimate.

Each line is a sentence. One token, `end`, is </s> where it is predicted and <s> where it is history, and no n-gram
reaches across it. A zero probability is stored as 10^-99, as in ARPA files. The plain definitions, against which
this model is tested, are in `smoothing.py`.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hornbook.i18n import tr
from hornbook.kernels import ngram_tables
from hornbook.kernels.ngram_tables import Counts, Floats, Level
from hornbook.models.language.smoothing import discounts

_ZERO = 1e-99


class NGram:
    """An n-gram language model. It computes the probabilities of all the n-grams of one length at once.

    Args:
        vocab_size: The number of different tokens. A token is an integer below it.
        order: The n of the n-grams: 2 for bigrams, 3 for trigrams.
        smoothing: "kneser-ney", "add-k", or "none" for the maximum-likelihood estimate.
        k: What add-k smoothing adds to each count. With 1 it is Laplace smoothing.
        end: The token that ends a line.

    Example:
        >>> import numpy as np
        >>> from hornbook.models import NGram
        >>> model = NGram(vocab_size=4, order=2, smoothing="none").fit([1, 2, 0, 1, 3, 0])
        >>> np.exp(model.next_log_probs([1])).round(2).tolist()
        [0.0, 0.0, 0.5, 0.5]
    """

    def __init__(
        self, vocab_size: int, order: int = 3, smoothing: str = "kneser-ney", k: float = 1.0, end: int = 0
    ) -> None:
        if smoothing not in ("kneser-ney", "add-k", "none"):
            raise ValueError(tr("unknown smoothing {smoothing!r}", smoothing=smoothing))
        self.vocab_size = vocab_size
        self.order = order
        self.smoothing = smoothing
        self.k = k
        self.end = end
        self.levels: list[Level] = []

    def fit(self, tokens: ArrayLike) -> Self:
        """Estimate the probabilities from a text, which is a flat array of tokens. Return the model."""
        self.levels = []
        lower_order: Floats = np.array([1 / self.vocab_size])  # P(w | h') for each n-gram that is one token shorter
        for counts in ngram_tables.count_ngrams(tokens, self.order, self.vocab_size, self.end):
            h = counts.grams.keys // self.vocab_size  # the number of each n-gram's history
            c, discounted = self._smoothed(counts)
            total = np.bincount(h, c, len(lower_order)).astype(np.float64, copy=False)
            if self.smoothing == "add-k":
                total += self.k * self.vocab_size
            total[total == 0] = 1  # a history that nothing followed backs off with weight 1
            backoff = 1 - np.bincount(h, discounted, len(lower_order)) / total
            probability = discounted / total[h] + backoff[h] * lower_order[counts.suffixes]

            if self.levels:
                self.levels[-1].log_backoff = _log(backoff)
            self.levels.append(Level(counts.grams, _log(probability), np.empty(0, np.float32)))
            lower_order = probability
        return self

    def _smoothed(self, counts: Counts) -> tuple[ngram_tables.Integers, Floats]:
        """Each n-gram's count, before and after its discount. One that opens a line always keeps its own count."""
        is_lower_order = counts.predecessors > 0
        if self.smoothing == "kneser-ney":
            c = np.where(is_lower_order, counts.predecessors, counts.occurrences)
            return c, c - discounts(c)[np.minimum(c, 3)]
        c = np.where(is_lower_order, 0, counts.occurrences)  # so that backing off gives the uniform distribution
        return c, c

    def log_probs(self, tokens: ArrayLike) -> Floats:
        """ln P(token | those before it in its line), for each of the tokens."""
        return ngram_tables.log_probs(self.levels, tokens, self.end)

    def next_log_probs(self, line: Sequence[int]) -> Floats:
        """ln P(w | the tokens of the line so far) for every token w, as an array (vocab_size,)."""
        return ngram_tables.next_log_probs(self.levels, line, self.end)


def _log(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, _ZERO)).astype(np.float32)
