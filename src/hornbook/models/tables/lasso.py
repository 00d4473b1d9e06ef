"""The lasso: minimise half the mean squared error plus the L1 penalty alpha |w|_1.

Tibshirani, "Regression Shrinkage and Selection via the Lasso", 1996.

The solution is the MAP estimate of w under a Laplace prior. The penalty has a corner at zero, so many weights become
exactly zero, and the lasso selects features. The intercept is not penalised.

Departures: it is solved by coordinate descent (Friedman et al., "Pathwise Coordinate Optimization", 2007).

`Lasso` and `LassoCV` are in `estimators/lasso.py`.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from hornbook.kernels.blocks import Array


def soft_threshold(z: float, alpha: float) -> float:
    """Move z towards zero by alpha, and stop at zero."""
    return np.sign(z) * max(abs(z) - alpha, 0)


def partial_residual(X: Array, y: Array, w: Array, j: int) -> Array:
    """What the features other than j leave unexplained."""
    return y - X @ w + X[:, j] * w[j]


def coordinate_sweeps(X: Array, y: Array, alpha: float) -> Iterator[Array]:
    """Zero, and then w after each sweep, in which each weight in turn takes its best value given the others."""
    w = np.zeros(X.shape[1])
    while True:
        yield w.copy()
        for j, x in enumerate(X.T):
            w[j] = soft_threshold(np.mean(x * partial_residual(X, y, w, j)), alpha) / np.mean(x * x)


def coordinate_descent(X: Array, y: Array, alpha: float, sweeps: int) -> Array:
    """The definition, for centred data: w after so many sweeps."""
    return next(islice(coordinate_sweeps(X, y, alpha), sweeps, None))
