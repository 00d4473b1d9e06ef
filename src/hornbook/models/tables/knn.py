"""k nearest neighbours: a row gets the commonest class, or the mean target, of the k training rows nearest to it.

Fix and Hodges, "Discriminatory Analysis: Nonparametric Discrimination", 1951; Cover and Hart, "Nearest Neighbor Pattern
Classification", 1967.

Training only stores the rows. A small k overfits and a large k underfits, so k and the distance can be chosen by
cross-validation. The estimators find exactly the neighbours of the definition, but measure far fewer distances.

`KNNClassifier` and `KNNRegressor` are in `estimators/knn.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def nearest_neighbours(X: Array, query: Array, k: int) -> Array:
    """The definition: the indices of the k rows of X at the least Euclidean distance from the query."""
    distances = np.sqrt(((X - query) ** 2).sum(axis=1))
    return np.argsort(distances, kind="stable")[:k]


def knn_classify(X: Array, y: Array, query: Array, k: int) -> int:
    """The majority vote of the neighbours, for labels y that count from 0."""
    return int(np.bincount(y[nearest_neighbours(X, query, k)]).argmax())


def knn_regress(X: Array, y: Array, query: Array, k: int) -> float:
    """The mean target of the neighbours."""
    return float(y[nearest_neighbours(X, query, k)].mean())
