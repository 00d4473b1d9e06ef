"""Logistic regression: P(y = 1 | x) = sigmoid(w.x + b). With more classes, it is the softmax of one score for each.

Cox, "The Regression Analysis of Binary Sequences", 1958.

Training minimises C times the total cross-entropy, plus the L2 penalty |w|^2 / 2. For both the sigmoid and the softmax,
the gradient of a row's cross-entropy by its score is p - y: the predicted probability minus the true label.

Departures: `LogisticRegression` reaches the same minimum by Newton's method, which needs no learning rate.

`LogisticRegression` is in `estimators/logistic.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.models.arrays import softmax


def logistic_regression(X: Array, y: Array, C: float, learning_rate: float, steps: int) -> tuple[Array, float]:
    """The definition for labels y of 0 and 1, by gradient descent. It returns w and b."""
    w = np.zeros(X.shape[1])
    b = 0.0
    for _ in range(steps):
        p = 1 / (1 + np.exp(-(X @ w + b)))
        w -= learning_rate * (C * X.T @ (p - y) + w)
        b -= learning_rate * C * (p - y).sum()
    return w, b


def softmax_regression(X: Array, Y: Array, C: float, learning_rate: float, steps: int) -> tuple[Array, Array]:
    """The definition for one-hot labels Y (rows, classes). It returns W (features, classes) and b (classes,)."""
    W = np.zeros((X.shape[1], Y.shape[1]))
    b = np.zeros(Y.shape[1])
    for _ in range(steps):
        P = softmax(X @ W + b)
        W -= learning_rate * (C * X.T @ (P - Y) + W)
        b -= learning_rate * C * (P - Y).sum(axis=0)
    return W, b
