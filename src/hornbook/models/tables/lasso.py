"""The lasso: minimise half the mean squared error plus the L1 penalty alpha |w|_1.

Tibshirani, "Regression Shrinkage and Selection via the Lasso", 1996.

The solution is the MAP estimate of w under a Laplace prior. The penalty has a corner at zero, so many weights become
exactly zero, and the lasso selects features. The intercept is not penalised.

Departures: it is solved by coordinate descent (Friedman et al., "Pathwise Coordinate Optimization", 2007).

`Lasso` and `LassoCV` are in `estimators/lasso.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def soft_threshold(z: float, alpha: float) -> float:
    """Move z towards zero by alpha, and stop at zero."""
    return np.sign(z) * max(abs(z) - alpha, 0)


def coordinate_descent(X: Array, y: Array, alpha: float, sweeps: int) -> Array:
    """The definition, for centred data: each weight in turn takes its best value while the others stay fixed."""
    w = np.zeros(X.shape[1])
    for _ in range(sweeps):
        for j, x in enumerate(X.T):
            residual = y - X @ w + x * w[j]  # what the other features leave unexplained
            w[j] = soft_threshold(np.mean(x * residual), alpha) / np.mean(x * x)
    return w
