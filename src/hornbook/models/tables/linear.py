"""Linear regression: find the w and b that minimise the sum of the squared errors (y - w.x - b)^2.

Legendre, "Nouvelles méthodes pour la détermination des orbites des comètes", 1805.

At the minimum the gradient is zero, which gives the normal equation X^T X w = X^T y. It can be solved in closed form,
or approached by gradient descent.

Departures: forming X^T X loses digits when columns are nearly dependent, so `LinearRegression` solves the equation by a
QR factorisation. Where many solutions fit equally well, as with more features than rows, it gives the least norm.

`LinearRegression` is in `estimators/linear.py`.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from hornbook.kernels.blocks import Array

RANK_TOLERANCE = 1e-10
"""A singular value below this share of the largest counts as zero."""


def normal_equation(X: Array, y: Array) -> Array:
    """The definition, in closed form. For an intercept b, give X a column of ones."""
    return np.linalg.solve(X.T @ X, X.T @ y)


def least_norm(X: Array, y: Array) -> tuple[Array, float]:
    """The definition for an X of any rank: the shortest w among those that fit best, and its intercept b."""
    shifted = X - X[0]  # a constant column becomes exactly zero
    w = np.linalg.pinv(shifted - shifted.mean(axis=0), RANK_TOLERANCE) @ (y - y.mean())
    b = y.mean() - X.mean(axis=0) @ w
    return w, b


def loss(X: Array, y: Array, w: Array) -> float:
    """Half the mean squared error."""
    return float(np.mean((X @ w - y) ** 2)) / 2


def gradient(X: Array, y: Array, w: Array) -> Array:
    """The gradient of `loss` by w."""
    return X.T @ (X @ w - y) / len(X)


def descent_path(X: Array, y: Array, w: Array, learning_rate: float) -> Iterator[Array]:
    """The first w, and then w after each step of gradient descent, without end."""
    while True:
        yield w
        w = w - learning_rate * gradient(X, y, w)


def gradient_descent(X: Array, y: Array, learning_rate: float, steps: int) -> Array:
    """The definition, by so many steps of gradient descent from zero."""
    return next(islice(descent_path(X, y, np.zeros(X.shape[1]), learning_rate), steps, None))
