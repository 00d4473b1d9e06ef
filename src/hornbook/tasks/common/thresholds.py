"""Choosing the probability from which an item is called positive, on items that the model did not learn from."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_ROUNDING = 1e-9


def threshold_for_recall(probabilities: Array, is_positive: Array, recall: float) -> float:
    """The highest threshold that is expected to find this share of new positive items.

    A new positive is as likely to fall into any of the n + 1 gaps between n known ones. So it lies below the k-th
    lowest with the probability k / (n + 1).
    """
    positives = np.sort(probabilities[is_positive])
    k = math.floor((1 - recall) * (len(positives) + 1) + _ROUNDING)
    return _just_below(positives[min(max(k, 1), len(positives)) - 1], probabilities)


def threshold_for_cost(probabilities: Array, is_positive: Array, miss_cost: float) -> float:
    """The threshold of least cost, where a false alarm costs 1.

    For calibrated probabilities it is 1 / (1 + miss_cost). The best on these items is taken only if it is better by
    two standard errors, since it would otherwise follow their noise.
    """
    in_theory = 1 / (1 + miss_cost) - _ROUNDING
    levels, level_of = np.unique(probabilities, return_inverse=True)
    savings = np.where(is_positive, miss_cost, -1.0)  # of calling an item positive
    saved_from_level = np.cumsum(np.bincount(level_of, savings)[::-1])[::-1]
    best = _just_below(levels[saved_from_level.argmax()], probabilities)
    gains = savings * ((probabilities >= best).astype(np.int64) - (probabilities >= in_theory))
    return best if gains.sum() > 2 * np.linalg.norm(gains) else in_theory


def threshold_for_f1(probabilities: Array, is_positive: Array, usual: float) -> float:
    """The threshold with the best F1 on these items, or the `usual` one if that does as well."""
    levels, level_of = np.unique(probabilities, return_inverse=True)
    hits = np.cumsum(np.bincount(level_of, is_positive)[::-1])[::-1]  # from each level up
    called = np.cumsum(np.bincount(level_of)[::-1])[::-1]
    f1 = np.append(2 * hits / (called + is_positive.sum()), 0)
    if f1[np.searchsorted(levels, usual)] >= f1.max():
        return usual
    return _just_below(levels[f1.argmax()], probabilities)


def _just_below(level: float, probabilities: Array) -> float:
    """Halfway to the next lower probability, so that no rounding moves an item across the threshold."""
    return float(level + probabilities[probabilities < level * (1 - _ROUNDING)].max(initial=0)) / 2
