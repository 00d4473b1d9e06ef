"""RoI pooling and RoIAlign, defined for one region of one channel. The layers of `pooling.py` are tested against these.

A feature map is (rows, columns). A region is left, top, right and bottom in cells, and lies inside the map.
"""

import math
from itertools import pairwise

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.models.arrays import AnyArray, array_module
from hornbook.models.layers.bilinear import read_bilinear


def round_to_cells(regions: AnyArray) -> AnyArray:
    """Round regions (..., 4) to whole cells. Each keeps at least one cell."""
    xp = array_module(regions)
    start = regions[..., :2].round()
    end = regions[..., 2:].round()
    start = xp.minimum(start, end - 1).clip(min=0)
    end = xp.maximum(end, start + 1)
    return xp.concat([start, end], -1)


def pooling_bins(region: Array, bins: int) -> tuple[list[slice], list[slice]]:
    """The rows and the columns of RoI pooling's bins. The region is rounded, and then each bin is rounded outwards."""

    def spans(start: int, end: int) -> list[slice]:
        edges = [start + number * (end - start) / bins for number in range(bins + 1)]
        return [slice(math.floor(low), math.ceil(high)) for low, high in pairwise(edges)]

    left, top, right, bottom = map(int, round_to_cells(region))
    return spans(top, bottom), spans(left, right)


def roi_pool(feature_map: Array, region: Array, bins: int) -> Array:
    """The maximum of each bin: (bins, bins)."""
    bin_rows, bin_columns = pooling_bins(region, bins)
    return np.array([[feature_map[rows, columns].max() for columns in bin_columns] for rows in bin_rows])


def sampling_points(region: Array, bins: int, samples: int) -> Array:
    """The x and y of RoIAlign's evenly spread points in each bin: (bins, bins, samples * samples, 2)."""
    left, top, right, bottom = region
    shares = (np.arange(bins * samples).reshape(bins, samples) + 0.5) / (bins * samples)
    xs = left + shares * (right - left)
    ys = top + shares * (bottom - top)
    return np.array([[[(x, y) for y in bin_ys for x in bin_xs] for bin_xs in xs] for bin_ys in ys])


def roi_align(feature_map: Array, region: Array, bins: int, samples: int) -> Array:
    """The mean of the interpolated values at each bin's points: (bins, bins). Nothing is rounded."""
    return read_bilinear(feature_map, sampling_points(region, bins, samples)).mean(2)
