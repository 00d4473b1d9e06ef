"""Sending rows down many decision trees, in compiled code. The definition is in `models/tables/boosting.py`."""

import numba
import numpy as np

from hornbook.kernels.blocks import Array, stack_blocks

_ROWS_IN_A_BLOCK = 1024
_LANES = 16


def sum_trees(X: Array, roots: Array, feature: Array, value: Array, children: Array) -> Array:
    """The sums (rows, outputs) of the leaves that the rows of X reach."""

    def of_block(rows: slice) -> Array:
        return _sum_trees(np.ascontiguousarray(X[rows], np.float64), roots, feature, value, children)

    return stack_blocks(of_block, len(X), _ROWS_IN_A_BLOCK)


def sum_leaves(X: Array, roots: Array, feature: Array, value: Array, children: Array, leaves: Array) -> Array:
    """The same for trees whose leaves hold all the outputs. The value of such a leaf is its row of `leaves`."""

    def of_block(rows: slice) -> Array:
        return _sum_leaves(np.ascontiguousarray(X[rows], np.float64), roots, feature, value, children, leaves)

    return stack_blocks(of_block, len(X), _ROWS_IN_A_BLOCK)


@numba.njit(cache=True, nogil=True)
def _sum_trees(X: Array, roots: Array, feature: Array, value: Array, children: Array) -> Array:
    sums = np.zeros((len(X), roots.shape[1]))
    nodes = np.empty(len(X), np.int32)
    for round_ in range(roots.shape[0]):
        for output in range(roots.shape[1]):
            _descend(X, roots[round_, output], feature, value, children, nodes)
            for row in range(len(X)):
                sums[row, output] += value[nodes[row]]
    return sums


@numba.njit(cache=True, nogil=True)
def _sum_leaves(X: Array, roots: Array, feature: Array, value: Array, children: Array, leaves: Array) -> Array:
    sums = np.zeros((len(X), leaves.shape[1]))
    nodes = np.empty(len(X), np.int32)
    for tree in range(len(roots)):
        _descend(X, roots[tree, 0], feature, value, children, nodes)
        for row in range(len(X)):
            for output in range(leaves.shape[1]):
                sums[row, output] += leaves[int(value[nodes[row]]), output]
    return sums


@numba.njit(cache=True, nogil=True)
def _descend(X: Array, root: int, feature: Array, value: Array, children: Array, nodes: Array) -> None:
    """Write each row's leaf into `nodes`.

    Several rows go down together, so that the processor need not wait for one row's next node.
    """
    nodes[:] = root
    for first in range(0, len(X), _LANES):
        moving = 1
        while moving:
            moving = 0
            for row in range(np.uintp(first), np.uintp(min(first + _LANES, len(X)))):
                node = np.uintp(nodes[row])
                tested = feature[node]
                child = children[node, np.uintp(X[row, np.uintp(max(tested, 0))] > value[node])]
                nodes[row] = child if tested >= 0 else nodes[row]
                moving += tested >= 0
