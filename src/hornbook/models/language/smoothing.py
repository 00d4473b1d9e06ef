"""The definitions of an n-gram model's estimates, one probability at a time. `ngram.py` has the formulas."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Tokens = tuple[int, ...]

Estimate = Callable[[int, Tokens], float]
"""Maps a token w and its history to P(w | history)."""

START = -1
"""<s>, which opens a sentence. It is never predicted, so it is not in the vocabulary."""

_FALLBACK_DISCOUNTS = np.array([0.0, 0.5, 1.0, 1.5])


def ngrams_of(sentence: Sequence[int], order: int) -> list[Tokens]:
    """Each token of a sentence, with its history before it. A history is shorter where it reaches `START`."""
    tokens = (START, *sentence)
    return [tokens[max(0, stop - order) : stop] for stop in range(2, len(tokens) + 1)]


def add_k(ngrams: Sequence[Tokens], vocab_size: int, k: float) -> Estimate:
    """Add-k smoothing, from the n-grams of a training text. After a history never seen, all tokens are as likely."""
    counts = Counter(ngrams)
    history_counts = Counter(ngram[:-1] for ngram in ngrams)

    def probability(w: int, history: Tokens) -> float:
        if history not in history_counts:
            return 1 / vocab_size
        return (counts[*history, w] + k) / (history_counts[history] + k * vocab_size)

    return probability


def kneser_ney(ngrams: Iterable[Tokens], vocab_size: int) -> Estimate:
    """Interpolated modified Kneser-Ney smoothing, from the n-grams of a training text."""
    counts = Counter(ngrams)
    # A shorter n-gram matters only where the longer one is rare. So its count is not how often it occurred, but how
    # many different tokens it followed. This is the continuation count.
    seen = {ngram[start:] for ngram in counts for start in range(len(ngram))}
    counts.update(ngram[1:] for ngram in seen if len(ngram) > 1)
    counts_by_length = defaultdict(list)
    for ngram, count in counts.items():
        counts_by_length[len(ngram)].append(count)

    def probability(w: int, history: Tokens) -> float:
        lower_order = probability(w, history[1:]) if history else 1 / vocab_size
        c = [counts[*history, token] for token in range(vocab_size)]
        if sum(c) == 0:
            return lower_order
        D = discounts(counts_by_length[len(history) + 1])
        backoff = sum(D[min(count, 3)] for count in c) / sum(c)
        return (c[w] - D[min(c[w], 3)]) / sum(c) + backoff * lower_order

    return probability


def discounts(counts: ArrayLike) -> NDArray[np.floating]:
    """What is subtracted from a count of 0, 1, 2, and 3 or more, given the counts of all n-grams of one length.

    A text that is too small or too regular for the estimate gets fixed discounts.
    """
    n = np.array([np.count_nonzero(np.equal(counts, k)) for k in range(5)])  # of the n-grams with each count k
    if not n[1:4].all():
        return _FALLBACK_DISCOUNTS
    Y = n[1] / (n[1] + 2 * n[2])
    D = np.array([k - (k + 1) * Y * n[k + 1] / n[k] for k in (1, 2, 3)])
    return np.append(0.0, D) if (D > 0).all() else _FALLBACK_DISCOUNTS
