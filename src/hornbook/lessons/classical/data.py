"""The rows on which this chapter's lessons work."""

import numpy as np

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array

_ROUNDING_ERROR = 1e-12


def paired(x: Array, y: Array | None, default_y: Array) -> Array:
    """One target for each row of x. If none are given, the default ones are repeated or cut to fit."""
    if y is None:
        return np.resize(default_y, len(x))
    if len(y) != len(x):
        raise HornbookError(
            tr("Each row of x needs one target, but x has {rows} rows and y has {count}.", rows=len(x), count=len(y))
        )
    return y


def counting(y: Array | None, default_y: Array) -> Array:
    """1, 2, 3 and so on: a feature for targets that were given without one."""
    return np.arange(1.0, len(default_y if y is None else y) + 1)


def with_ones(x: Array) -> Array:
    """The design matrix. Its last column is all ones, so the last weight is the intercept."""
    return np.column_stack([x, np.ones(len(x))])


def without_noise(values: Array, beside: Array) -> Array:
    """With 0 for each value that is only a rounding error beside the numbers from which it came."""
    return np.where(np.abs(values) <= _ROUNDING_ERROR * np.abs(beside).max(), 0.0, values)


def two_moons(count: int, noise: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Points (count, 2) on two interlocking half circles, with Gaussian noise, and their classes 0 and 1."""
    labels = np.arange(count) % 2
    angles = rng.uniform(0, np.pi, count)
    upper = np.column_stack([np.cos(angles) - 0.5, np.sin(angles) - 0.25])
    points = np.where(labels[:, None] == 0, upper, -upper)
    return points + rng.normal(0, noise, points.shape), labels
