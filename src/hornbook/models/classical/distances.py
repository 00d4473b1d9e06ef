"""The compiled loops of k-means and of the nearest-neighbour search.

Distances are sums over differences, never |x|^2 - 2 x.y + |y|^2, which cancels for points far from zero. The loops
share one file because numba's cache notices a change only in the file of the function that it compiled.
"""

from typing import Any

import numba
import numpy as np

from hornbook.models.classical.blocks import Array

_compiled = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})


@numba.njit(inline="always")
def _squared(x: Array, i: int, y: Array, j: int) -> Any:
    total = x.dtype.type(0)
    for column in range(x.shape[1]):
        difference = x[i, column] - y[j, column]
        total += difference * difference
    return total


@_compiled
def assigned_squares(X: Array, centres: Array, labels: Array) -> Array:
    """Each row's squared distance from its own centre."""
    squares = np.empty(len(X))
    for row in range(len(X)):
        squares[row] = _squared(X, row, centres, labels[row])
    return squares


@_compiled
def reassign(
    X: Array, centres: Array, moved: Array, group_moved: Array, labels: Array, upper: Array, lower: Array, origin: Array
) -> Array:
    """Give each row its nearest centre. Returns what each cluster gained: the rows less the origin, then their count.

    `upper` bounds a row's distance from its own centre, and `lower` (rows, groups) its distance from the others of
    each group of centres. A centre that moved by d changed no distance by more than d, so most need no second look.
    A row with no centre yet has the label -1.
    """
    count, groups = len(centres), lower.shape[1]
    size = -(-count // groups)
    gained = np.zeros((count, X.shape[1] + 1))
    for row in range(len(X)):
        old: Any = np.int64(labels[row])
        best = old
        reach = upper[row] + moved[old] if old >= 0 else X.dtype.type(np.inf)
        doubts = 0
        for group in range(groups):
            lower[row, group] -= group_moved[group]
            doubts += lower[row, group] < reach
        if not doubts:
            upper[row] = reach
            continue
        nearest = own = np.sqrt(_squared(X, row, centres, old)) if old >= 0 else np.inf
        for group in range(groups):
            if lower[row, group] >= nearest:
                continue
            lower[row, group] = np.inf
            for centre in range(group * size, min((group + 1) * size, count)):
                if centre == best:
                    continue
                loser, distance = centre, own if centre == old else np.sqrt(_squared(X, row, centres, centre))
                if distance < nearest or best < 0:
                    best, nearest, loser, distance = centre, distance, best, nearest
                if loser >= 0:
                    lower[row, loser // size] = min(lower[row, loser // size], distance)
        labels[row], upper[row] = best, nearest
        if best != old:
            for cluster, sign in ((best, 1.0), (old, -1.0)):
                if cluster >= 0:
                    gained[cluster, -1] += sign
                    for column in range(X.shape[1]):
                        gained[cluster, column] += sign * (X[row, column] - origin[column])
    return gained


@_compiled
def admit(queries: Array, points: Array, first: int, bounds: Array, unit: float, squares: Array, found: Array) -> None:
    """Update each query's sorted list of nearest points, from those numbered `first` and up.

    `bounds` (queries, points) times `unit` are at most the squared distances, so few points need measuring.
    """
    last, run = squares.shape[1] - 1, 64
    for query in range(len(queries)):
        worst = np.float32(squares[query, last] / unit)
        for start in range(0, bounds.shape[1], run):
            some, hopeful = bounds[query, start : start + run], 0
            for j in range(len(some)):  # a count compiles to vector instructions, and is nearly always zero
                hopeful += some[j] <= worst
            for j in range(len(some) if hopeful else 0):
                if some[j] > worst:
                    continue
                square, place = _squared(queries, query, points, first + start + j), last
                if square < squares[query, last]:
                    while place and squares[query, place - 1] > square:
                        squares[query, place], found[query, place] = squares[query, place - 1], found[query, place - 1]
                        place -= 1
                    squares[query, place], found[query, place] = square, first + start + j
                    worst = np.float32(squares[query, last] / unit)
