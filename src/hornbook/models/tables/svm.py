"""The linear support vector machine: separate the classes with the widest margin, and pay for each row inside it.

Cortes and Vapnik, "Support-Vector Networks", 1995.

The labels y are +1 and -1, and the margin has the width 2 / |w|. The soft-margin SVM minimises |w|^2 / 2 plus C times
the sum of the hinge losses max(0, 1 - y (w.x + b)). Only the rows on or inside the margin, the support vectors, affect
the solution. As in the paper, and unlike in scikit-learn's LinearSVC, the intercept is not penalised.

Departures: there is no kernel. With more than two classes, each is trained against the rest.

`LinearSVC` is in `estimators/svm.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def svm_objective(w: Array, b: float, X: Array, y: Array, C: float) -> float:
    """The definition of what the SVM minimises."""
    hinge_losses = np.maximum(0, 1 - y * (X @ w + b))
    return w @ w / 2 + C * hinge_losses.sum()


def subgradient_descent(X: Array, y: Array, C: float, steps: int) -> tuple[Array, float]:
    """The plainest way to minimise it. The learning rate must fall, because the hinge has a corner."""
    w = np.zeros(X.shape[1])
    b = 0.0
    for step in range(1, steps + 1):
        is_inside = y * (X @ w + b) < 1
        w -= (w - C * y[is_inside] @ X[is_inside]) / step
        b -= (-C * y[is_inside].sum()) / step
    return w, b
