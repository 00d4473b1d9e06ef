"""k-means: assign each row to its nearest centre, move each centre to the mean of its rows, and repeat.

Lloyd, "Least Squares Quantization in PCM", 1957; Arthur and Vassilvitskii, "k-means++: The Advantages of Careful
Seeding", 2007.

Neither step can raise the inertia, which is the sum of the rows' squared distances from their centres. The algorithm
ends in a local minimum, so the first centres matter: k-means++ spreads them out, and restarts try several sets.

Departures: `KMeans` draws a few candidates for each first centre, and keeps the one that lowers the inertia most. A
cluster that becomes empty starts again from the row that is farthest from its centre.

`KMeans` is in `estimators/kmeans.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def squared_distances(X: Array, centres: Array) -> Array:
    """The squared distance of each row from each centre, as (rows, centres)."""
    return ((X[:, None] - centres) ** 2).sum(axis=2)


def assign(X: Array, centres: Array) -> Array:
    """The index of each row's nearest centre."""
    return squared_distances(X, centres).argmin(axis=1)


def move(X: Array, labels: Array, centres: Array) -> Array:
    """The mean of each cluster's rows. The centre of an empty cluster stays where it is."""
    moved = centres.astype(float)
    for cluster in set(labels.tolist()):
        moved[cluster] = X[labels == cluster].mean(axis=0)
    return moved


def inertia(X: Array, labels: Array, centres: Array) -> float:
    """The sum of the rows' squared distances from their centres."""
    return float(((X - centres[labels]) ** 2).sum())


def lloyd(X: Array, centres: Array, steps: int) -> Array:
    """The definition: the centres after so many steps from the given ones."""
    for _ in range(steps):
        centres = move(X, assign(X, centres), centres)
    return centres


def kmeans_plus_plus(X: Array, k: int, rng: np.random.RandomState) -> Array:
    """The definition: draw each first centre in proportion to its squared distance from the nearest one so far."""
    centres = []
    weights = np.ones(len(X))
    for _ in range(k):
        centres.append(X[rng.choice(len(X), p=weights / weights.sum())])
        weights = squared_distances(X, np.array(centres)).min(axis=1)
    return np.array(centres)
