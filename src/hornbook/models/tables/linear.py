"""Linear regression: find the w and b that minimise the sum of the squared errors (y - w.x - b)^2.

Legendre, "Nouvelles méthodes pour la détermination des orbites des comètes", 1805.

At the minimum the gradient is zero, which gives the normal equation X^T X w = X^T y. It can be solved in closed form,
or approached by gradient descent.

Departures: forming X^T X loses digits when columns are nearly dependent, so `LinearRegression` solves the equation by a
QR factorisation. Where many solutions fit equally well, as with more features than rows, it gives the least norm.

`LinearRegression` is in `estimators/linear.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def normal_equation(X: Array, y: Array) -> Array:
    """The definition, in closed form. For an intercept b, give X a column of ones."""
    return np.linalg.solve(X.T @ X, X.T @ y)


def gradient_descent(X: Array, y: Array, learning_rate: float, steps: int) -> Array:
    """The definition, by gradient descent on half the mean squared error."""
    w = np.zeros(X.shape[1])
    for _ in range(steps):
        gradient = X.T @ (X @ w - y) / len(X)
        w -= learning_rate * gradient
    return w
