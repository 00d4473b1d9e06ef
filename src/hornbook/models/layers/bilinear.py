"""Bilinear interpolation reads a map between its cells. This is the definition of what torch's `grid_sample` does.

Coordinates are in cells from the map's top left corner, so the first cell has its value at (0.5, 0.5). Beyond the
outermost centres, the value stays that of the border.
"""

import math

import numpy as np

from hornbook.kernels.blocks import Array


def bilinear_weights(x: float, y: float, rows: int, columns: int) -> list[tuple[int, int, float]]:
    """The row, the column and the weight of each of the four cells around a point."""
    return [
        (row, column, row_weight * column_weight)
        for row, row_weight in _neighbours(y, rows)
        for column, column_weight in _neighbours(x, columns)
    ]


def read_bilinear(values: Array, points: Array) -> Array:
    """Read a map (rows, columns) at points (..., 2), which are x and y."""
    read = [
        sum(weight * values[row, column] for row, column, weight in bilinear_weights(x, y, *values.shape))
        for x, y in points.reshape(-1, 2).tolist()
    ]
    return np.reshape(read, points.shape[:-1])


def _neighbours(position: float, cells: int) -> list[tuple[int, float]]:
    """The two nearest cells along one axis. The nearer one has the greater weight."""
    index = min(max(position - 0.5, 0), cells - 1)
    before = math.floor(index)
    after = min(before + 1, cells - 1)
    share = index - before
    return [(before, 1 - share), (after, share)]
