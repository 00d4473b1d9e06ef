"""Finding the items that are copies or near copies of each other, so that a split can keep them on one side.

Every function gives one number for each item. Items with the same number are duplicates.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbook.data.splits import Indices, renumbered

Vectors = NDArray[np.floating[Any]]
Pairs = tuple[Indices, Indices]

_NEIGHBOURS = 32  # from which the density round a point is judged
_BY_CHANCE = 0.002  # a neighbour is a near copy if chance would put one so near for only this share of the points
_RARE = 0.02  # a smaller share of near copies could not change a score
_PROBED_DISTANCES = 4_000_000
_DISTANCES_AT_ONCE = 250_000  # so that they stay in the processor's cache
_FEWEST_PROBES = 128
_DIMENSIONS = 48
_BLOCK = 512  # points that are compared at once
_WINDOW = 20_000  # the most points with which they are compared
_LARGEST_SHARE = 0.1
_SMALL_GROUP = 10


def equal(keys: Iterable[Hashable]) -> Indices:
    """Number the keys, so that equal keys get equal numbers."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def joined(*groupings: Indices) -> Indices:
    """Items are in one group if a chain of shared groups, from any of the groupings, leads from one to the other."""
    items = np.arange(len(groupings[0]))
    firsts = [np.unique(groups, return_index=True)[1][groups] for groups in map(renumbered, groupings)]
    return _connected_components(len(items), (np.tile(items, len(firsts)), np.concatenate(firsts)))


def linked(exact: Indices, pairs: Pairs) -> Indices:
    """The groups of `exact` copies, joined wherever one of the `pairs` of items is nearly equal.

    A group that would hold a large share of all the different items shows a pattern in the data, such as a template
    or a plain background, and not copying. Its items stay apart.
    """
    exact = renumbered(exact)
    count = int(exact.max()) + 1
    merged = _connected_components(count, (exact[pairs[0]], exact[pairs[1]]))
    is_pattern = np.bincount(merged)[merged] > max(_SMALL_GROUP, _LARGEST_SHARE * count)
    return renumbered(np.where(is_pattern, count + np.arange(count), merged)[exact])


def near_vectors(exact: Indices, vectors: Vectors, reach: float) -> Indices:
    """Near copies are points that lie far closer together than the density of the data round them explains.

    A near copy is also at most the share `reach` of the way to a point's 32nd nearest neighbour.
    """
    _, items = np.unique(exact, return_index=True)
    points = _projected(vectors[items])
    radius = _radius_of_copies(points, reach)
    if radius is None:
        return exact
    first, second = _pairs_within(points, radius)
    return linked(exact, (items[first], items[second]))


def repeated(groups: Indices, training: int) -> NDArray[np.bool_]:
    """For each item after the first `training` ones, whether it is a duplicate of one of those."""
    return np.isin(groups[training:], groups[:training])


def _connected_components(count: int, pairs: Pairs) -> Indices:
    if (pairs[0] == pairs[1]).all():
        return np.arange(count)
    from scipy.sparse import coo_array, csgraph  # slow to load, and most data has no duplicates

    graph = coo_array((np.ones(len(pairs[0]), bool), pairs), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1].astype(np.int64)


def _projected(vectors: Vectors) -> Vectors:
    """The vectors centred, and in few dimensions. A random projection nearly preserves the ratios of distances."""
    if vectors.shape[1] > _DIMENSIONS:
        vectors = vectors @ np.random.default_rng(0).standard_normal((vectors.shape[1], _DIMENSIONS), np.float32)
    return np.asarray(vectors - vectors.mean(0), np.float64)


def _squared_distances(some: Vectors, others: Vectors) -> Vectors:
    squares = (-2 * some) @ others.T
    squares += np.einsum("ij,ij->i", others, others)
    squares += np.einsum("ij,ij->i", some, some)[:, None]
    return np.maximum(squares, 0, out=squares)


def _radius_of_copies(points: Vectors, reach: float) -> float | None:
    """The distance within which points are near copies, judged from a sample of them; None if few have any.

    In d dimensions, the number of points within a distance r of a point grows as r^d. The distances to the k-th
    neighbour and to the (3k/4)-th give d. From d follows how near chance would put the nearest neighbour.
    """
    k = min(_NEIGHBOURS, len(points) // 2)
    if k < 4:
        return None
    count = max(_FEWEST_PROBES, _PROBED_DISTANCES // len(points))
    probes = points[np.random.default_rng(0).permutation(len(points))[:count]]
    nearest = np.empty((len(probes), 0))
    size = max(_DISTANCES_AT_ONCE // len(probes), _BLOCK)
    for first in range(0, len(points), size):
        nearest = np.hstack([nearest, _squared_distances(probes, points[first : first + size])])
        nearest.partition(k)
        nearest = nearest[:, : k + 1]
    distances = np.sqrt(np.sort(nearest))[:, 1:]  # without each probe's distance from itself
    furthest = distances[:, -1]
    growth = np.median(furthest / np.maximum(distances[:, 3 * k // 4 - 1], 1e-12))
    dimensions = math.log(k / (3 * k // 4)) / math.log(max(growth, 1.001))
    limits = furthest * min((_BY_CHANCE / k) ** (1 / dimensions), reach)
    is_copy = distances <= limits[:, None]
    if is_copy[:, 0].mean() < _RARE:
        return None
    return min(2 * float(distances[is_copy].max()), float(np.median(limits))) + 1e-6


def _pairs_within(points: Vectors, radius: float) -> Pairs:
    """The points are sorted along their principal axis, and each is compared only with those that follow closely."""
    principal_axis = np.linalg.eigh(points.T @ points).eigenvectors[:, -1]
    along = points @ principal_axis
    order = np.argsort(along)
    points = points[order]
    along = along[order]
    firsts: list[Indices] = []
    seconds: list[Indices] = []
    for start in range(0, len(points), _BLOCK):
        block = points[start : start + _BLOCK]
        farthest = along[start + len(block) - 1] + radius
        end = min(int(np.searchsorted(along, farthest, side="right")), start + _WINDOW)
        first, second = _first_pairs(_squared_distances(block, points[start:end]) <= radius**2)
        firsts.append(order[start + first])
        seconds.append(order[start + second])
    return np.concatenate(firsts), np.concatenate(seconds)


def _first_pairs(is_near: NDArray[np.bool_]) -> Sequence[Indices]:
    """The first few near pairs of each point, which are enough to join a whole crowd of equal points."""
    first, second = np.nonzero(is_near)
    following = second > first
    first = first[following]
    second = second[following]
    rank = np.arange(len(first)) - np.searchsorted(first, first)
    return first[rank < _NEIGHBOURS], second[rank < _NEIGHBOURS]
