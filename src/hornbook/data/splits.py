"""Seeded, stratified splits of numbered items into a training and a validation part.

The items are shuffled, sorted by class, and dealt round the folds like cards, so each fold gets its share of each class
to within one. A class with a single example always trains, since a model could not otherwise know of it. Every index
array is sorted, which keeps the order of the user's data.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hornbook.errors import HornbookError

Indices = NDArray[np.int64]


def hold_out(labels: ArrayLike | int, seed: int) -> tuple[Indices, Indices]:
    """The training items and a fifth for validation. `labels` is each item's class, or just the number of items."""
    return _split(_dealt(labels, 5, seed), 0)


def folds(labels: ArrayLike | int, count: int, seed: int) -> list[tuple[Indices, Indices]]:
    """`count` splits whose validation parts do not overlap; fewer, if there are too few items to go round."""
    fold_of = _dealt(labels, count, seed)
    return [_split(fold_of, fold) for fold in range(fold_of.max() + 1)]


def _split(fold_of: Indices, fold: int) -> tuple[Indices, Indices]:
    return np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)


def _dealt(labels: ArrayLike | int, count: int, seed: int) -> Indices:
    """The fold in which each item validates, or -1 if it never does."""
    classes = np.zeros(labels, np.int64) if isinstance(labels, int) else np.asarray(labels)
    if len(classes) < 2:
        raise HornbookError(f"{len(classes)} example is too few to hold some out. Give more data, or --val.")
    _, index, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    order = np.random.default_rng(seed).permutation(len(classes))
    if sizes.max() > 1:
        order = order[sizes[index[order]] > 1]
    order = order[np.argsort(index[order], kind="stable")]
    fold_of = np.full(len(classes), -1)
    fold_of[order] = np.arange(len(order)) % count
    return fold_of
