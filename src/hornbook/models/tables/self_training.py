"""Self-training: a classifier labels the unlabelled rows of which it is sure, and then learns from them too.

Scudder, "Probability of Error of Some Adaptive Pattern-Recognition Machines", 1965; Yarowsky, "Unsupervised Word Sense
Disambiguation Rivaling Supervised Methods", 1995.

This is semi-supervised learning, and such a label is a pseudo-label. It helps where each class forms a cluster with a
gap round it. Elsewhere it can do harm, since the classifier also learns from its own mistakes.

Departures: a pseudo-label is never taken back, whereas Yarowsky drops one whose probability falls below the threshold.
Any classifier with probabilities will do, and `hornbook train` uses logistic regression. It weighs the
classes equally, or else the class that gets the first pseudo-labels tends to take over.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.models.arrays import AnyArray, array_module

UNLABELLED = -1


@dataclass(frozen=True)
class Round(Generic[AnyArray]):
    """The `labels` (rows,) from which a classifier learnt, and the `probabilities` (rows, classes) that it gave."""

    labels: AnyArray
    probabilities: AnyArray


def self_training(
    X: AnyArray,
    y: AnyArray,
    classifier: Callable[[AnyArray, AnyArray, AnyArray], AnyArray],
    threshold: float,
    max_rounds: int,
) -> Iterator[Round[AnyArray]]:
    """The definition. The first fit has only the given labels, and the last has every pseudo-label too.

    Args:
        X: All the rows, as (rows, features).
        y: Each row's class, counted from 0, or `UNLABELLED`. Every class must occur.
        classifier: It learns from some rows and their labels, and gives the class probabilities of some queries.
        threshold: A prediction becomes a pseudo-label if its probability is above this.
        max_rounds: The most times that pseudo-labels are added.
    """
    for _ in range(max_rounds + 1):
        is_labelled = y != UNLABELLED
        probabilities = classifier(X[is_labelled], y[is_labelled], X)
        yield Round(y, probabilities)
        extended = with_pseudo_labels(y, probabilities, threshold)
        if (extended == y).all():
            return
        y = extended


def with_pseudo_labels(y: AnyArray, probabilities: AnyArray, threshold: float) -> AnyArray:
    """The labels y, in which each unlabelled row with a confident prediction has taken that prediction."""
    xp = array_module(y)
    is_confident = xp.amax(probabilities, 1) > threshold
    return xp.where((y == UNLABELLED) & is_confident, probabilities.argmax(1), y)


def class_distances(X: Array, y: Array, queries: Array) -> Array:
    """The distance (queries, classes) from each query to the nearest row of each class."""
    distances = np.linalg.norm(queries[:, None] - X, axis=2)
    return np.column_stack([distances[:, y == label].min(1) for label in range(y.max() + 1)])


def nearest_neighbour_probabilities(X: Array, y: Array, queries: Array) -> Array:
    """The nearest-neighbour rule with a confidence: each class has a share in proportion to 1 / its distance."""
    closeness = 1 / np.maximum(class_distances(X, y, queries), 1e-100)
    return (closeness / closeness.sum(1, keepdims=True)).round(12)  # so that 4/5 is not above a threshold of 0.8
