"""A heat map shows a joint as a Gaussian peak. This module makes heat maps, and finds their peaks again.

Coordinates are in cells here, counted from the top left corner of the map.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hornbook.kernels.blocks import Array
from hornbook.models.arrays import AnyArray, array_module

if TYPE_CHECKING:
    from torch import Tensor

SIGMA = 1.0
"""The standard deviation of a peak, in cells."""
PEAK_THRESHOLD = 0.2
"""Where there may be several people, a peak must be higher than this to count as a joint."""


def gaussian_heatmaps(points: AnyArray, is_labelled: AnyArray, rows: int, columns: int) -> AnyArray:
    """Turn points (batch, people, joints, 2) into heat maps (batch, joints, rows, columns).

    A map is the maximum over the people, and not the sum, so that two nearby peaks stay apart.
    """
    along_x = _gaussian(points[..., 0], columns)
    along_y = _gaussian(points[..., 1], rows) * is_labelled[..., None]
    return array_module(points).amax(along_y[..., :, None] * along_x[..., None, :], 1)


def _gaussian(means: AnyArray, cells: int) -> AnyArray:
    xp = array_module(means)
    distances = xp.arange(cells, device=means.device) + 0.5 - means[..., None]
    return xp.exp(-(distances**2) / (2 * SIGMA**2))


def local_maxima(heatmap: Array) -> Array:
    """Return the peaks of a heat map (rows, columns) that pass `PEAK_THRESHOLD`, as (peaks, 3): x, y and height.

    A peak is a cell that is higher than its eight neighbours. This is the definition of `find_peaks`.
    """
    untied = _break_ties(heatmap)
    windows = sliding_window_view(np.pad(untied, 1, constant_values=-np.inf), (3, 3))
    row, column = np.nonzero((untied == windows.max((2, 3))) & (heatmap > PEAK_THRESHOLD))
    return _locate(heatmap[None], row[None], column[None], heatmap[None, row, column])[0]


def find_peaks(heatmaps: "Tensor", count: int) -> "Tensor":
    """Return the highest local maxima of heat maps (joints, rows, columns), as (joints, count, 3): x, y and height."""
    from torch.nn import functional as F  # The rest of this module needs no torch.

    _, rows, columns = heatmaps.shape
    untied = _break_ties(heatmaps)
    is_peak = untied == F.max_pool2d(untied, kernel_size=3, stride=1, padding=1)
    heights, cells = (heatmaps * is_peak).flatten(1).topk(min(count, rows * columns))
    return _locate(heatmaps, cells // columns, cells % columns, heights)


def _break_ties(heatmaps: AnyArray) -> AnyArray:
    """Add a trifle that differs between neighbours, so that two equal neighbours count as one peak."""
    xp = array_module(heatmaps)
    ys = xp.arange(heatmaps.shape[-2], device=heatmaps.device)
    xs = xp.arange(heatmaps.shape[-1], device=heatmaps.device)
    return heatmaps + 1e-6 * (ys[:, None] % 3 * 3 + xs % 3)


def _locate(heatmaps: AnyArray, row: AnyArray, column: AnyArray, heights: AnyArray) -> AnyArray:
    """The x, y and height (joints, peaks, 3) of the peaks in these cells."""
    xp = array_module(heatmaps)
    log_maps = xp.log(heatmaps.clip(min=1e-4))
    x = _refine(log_maps, row, column)
    y = _refine(log_maps.mT, column, row)
    return xp.stack([x, y, heights], 2)


def _refine(log_maps: AnyArray, row: AnyArray, column: AnyArray) -> AnyArray:
    """Locate each peak along its row, to a fraction of a cell.

    The logarithm of a Gaussian is a parabola, and three points give its top. At either end of a row, the known sigma
    gives the value of the missing neighbour.
    """
    xp = array_module(log_maps)
    joint = xp.arange(len(log_maps), device=log_maps.device)[:, None]
    last = log_maps.shape[2] - 1
    middle = log_maps[joint, row, column]
    before = log_maps[joint, row, (column - 1).clip(min=0)]
    after = log_maps[joint, row, (column + 1).clip(max=last)]
    before = xp.where(column == 0, 2 * middle - after - SIGMA**-2, before)
    after = xp.where(column == last, 2 * middle - before - SIGMA**-2, after)
    curvature = 2 * middle - before - after
    offset = (after - before) / (2 * curvature).clip(min=1e-6)
    return column + 0.5 + offset.clip(-0.5, 0.5)
