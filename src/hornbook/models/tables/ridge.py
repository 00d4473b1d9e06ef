"""Ridge regression: minimise the sum of the squared errors plus the L2 penalty alpha |w|^2.

Hoerl and Kennard, "Ridge Regression: Biased Estimation for Nonorthogonal Problems", 1970.

The penalty shrinks the weights, which reduces overfitting. The solution is the MAP estimate of w under Gaussian noise
of variance s^2, and a Gaussian prior of variance s^2 / alpha on each weight. The prior counts once, however many rows
there are. The intercept is not penalised.

`Ridge` and `RidgeCV` are in `estimators/ridge.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def ridge_regression(X: Array, y: Array, alpha: float) -> tuple[Array, float]:
    """The definition: w = (X^T X + alpha I)^-1 X^T y on the centred data, and the intercept b."""
    centred = X - X.mean(axis=0)
    w = np.linalg.solve(centred.T @ centred + alpha * np.eye(X.shape[1]), centred.T @ y)
    b = y.mean() - X.mean(axis=0) @ w
    return w, b


def leave_one_out_error(X: Array, y: Array, alpha: float) -> float:
    """The definition of leave-one-out cross-validation: predict each row from a fit to all the others."""
    errors = []
    for row in range(len(X)):
        w, b = ridge_regression(np.delete(X, row, axis=0), np.delete(y, row), alpha)
        errors.append(X[row] @ w + b - y[row])
    return float(np.mean(np.square(errors)))
