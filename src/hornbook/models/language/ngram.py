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

import numba
import numpy as np
from numpy.typing import ArrayLike

from hornbook.i18n import tr
from hornbook.kernels import ngram_tables
from hornbook.kernels.ngram_tables import Counts, Floats, Integers, Level
from hornbook.models.language.smoothing import discounts

_ZERO = 1e-99
_BLOCK = 1 << 14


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
            c, D = self._smoothed(counts)
            total = np.full(len(lower_order), self.k * self.vocab_size if self.smoothing == "add-k" else 0, np.float64)
            backoff = np.zeros(len(lower_order))
            probability = lower_order[counts.suffixes]
            _interpolate(h, c, D, total, backoff, probability)

            if self.levels:
                self.levels[-1].log_backoff = _log(backoff)
            self.levels.append(Level(counts.grams, _log(probability), np.empty(0, np.float32)))
            lower_order = probability
        return self

    def _smoothed(self, counts: Counts) -> tuple[Integers, Floats]:
        """Each n-gram's count, and the discounts. An n-gram that opens a line always keeps its own count."""
        is_lower_order = counts.predecessors > 0
        if self.smoothing == "kneser-ney":
            c = np.where(is_lower_order, counts.predecessors, counts.occurrences)
            return c, discounts(c)
        c = np.where(is_lower_order, 0, counts.occurrences)  # so that backing off gives the uniform distribution
        return c, np.zeros(4)

    def log_probs(self, tokens: ArrayLike) -> Floats:
        """ln P(token | those before it in its line), for each of the tokens."""
        return ngram_tables.log_probs(self.levels, tokens, self.end)

    def next_log_probs(self, line: Sequence[int]) -> Floats:
        """ln P(w | the tokens of the line so far) for every token w, as an array (vocab_size,)."""
        return ngram_tables.next_log_probs(self.levels, line, self.end)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _interpolate(h: Integers, c: Integers, D: Floats, total: Floats, backoff: Floats, probability: Floats) -> None:
    """Add each history's counts to `total`, fill in `backoff`, and turn `probability` from P(w | h') to P(w | h)."""
    kept = backoff  # what the discounts leave of each history's counts
    for n in range(len(c)):
        total[h[n]] += c[n]
        kept[h[n]] += c[n] - D[min(c[n], 3)]
    for history in range(len(total)):
        if total[history] == 0:  # nothing followed it, so it backs off with weight 1
            total[history] = 1
        backoff[history] = 1 - kept[history] / total[history]
    for n in range(len(c)):
        probability[n] = (c[n] - D[min(c[n], 3)]) / total[h[n]] + backoff[h[n]] * probability[n]


def _log(probabilities: Floats) -> Floats:
    """A block at a time, which stays in the processor's cache."""
    logs = np.empty(len(probabilities), np.float32)
    for start in range(0, len(logs), _BLOCK):
        block = slice(start, start + _BLOCK)
        logs[block] = np.log(np.maximum(probabilities[block], _ZERO))
    return logs
