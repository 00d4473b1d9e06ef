"""The losses of segmentation and the edges of a mask, defined for one image.

Training uses the fast forms in `layers/losses.py` and `weights.py`, which are tested against these. A mask is
(height, width) of class indices, and probabilities are (classes, height, width).
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hornbook.kernels.blocks import Array
from hornbook.models.information import self_information


def pixel_losses(probabilities: Array, mask: Array) -> Array:
    """Each pixel's -ln of the probability of its true class."""
    return self_information(np.take_along_axis(probabilities, mask[None], 0)[0], math.e)


def pixel_cross_entropy(probabilities: Array, mask: Array, weights: Array | None = None) -> float:
    """The mean of the pixels' losses, under a weight for each pixel."""
    return float(np.average(pixel_losses(probabilities, mask), weights=weights))


def soft_areas(probabilities: Array, mask: Array) -> tuple[Array, Array, Array]:
    """Each class's intersection, predicted area and true area. A pixel is predicted as much as its probability."""
    is_true = mask == np.arange(len(probabilities))[:, None, None]
    return (probabilities * is_true).sum((1, 2)), probabilities.sum((1, 2)), is_true.sum((1, 2))


def dice_coefficients(probabilities: Array, mask: Array, smooth: float) -> Array:
    """Each class's 2 |P and T| / (|P| + |T|), with `smooth` added above and below."""
    intersection, predicted, true = soft_areas(probabilities, mask)
    return (2 * intersection + smooth) / (predicted + true + smooth)


def dice_loss(probabilities: Array, mask: Array, smooth: float) -> float:
    """One minus the mean Dice coefficient of the classes."""
    return float(1 - dice_coefficients(probabilities, mask, smooth).mean())


def near_edges(mask: Array, radius: int) -> Array:
    """Whether another class lies within `radius` pixels of each pixel, diagonals included."""
    side = 2 * radius + 1
    windows = sliding_window_view(np.pad(mask, radius, "edge"), (side, side))
    return windows.max((2, 3)) > windows.min((2, 3))
