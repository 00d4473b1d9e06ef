"""`LinearRegression`, as a scikit-learn estimator. The definition is in `tables/linear.py`."""

from typing import Any, Self

import numpy as np
from scipy import linalg

from hornbook.errors import EstimatorDiverged
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.kernels.least_squares import least_squares
from hornbook.kernels.moments import moments, safe_sqrt
from hornbook.models.tables.estimators.base import LinearRegressor
from hornbook.models.tables.estimators.checks import check_choice, check_count, check_number, warn_not_converged

_EXPLOSION = 1000  # times the first loss, at which a descent that diverges is stopped


class LinearRegression(LinearRegressor):
    """Ordinary least squares.

    Args:
        fit_intercept: Whether to learn b. Otherwise it is 0.
        solver: "qr" for the closed form, or "gd" for gradient descent.
        learning_rate: Of gradient descent, on standardised features. None chooses one that converges.
        max_iter: The most steps of gradient descent.
        tol: Gradient descent ends when the gradient is below this share of the targets' standard deviation.

    Attributes:
        coef_: w, as (features,) or (targets, features).
        intercept_: b.
        rank_: Under "qr", the rank of the centred X.
        loss_curve_: Under "gd", the mean squared error at each step.

    Example:
        >>> from hornbook.models import LinearRegression
        >>> model = LinearRegression().fit([[0], [1], [2]], [1, 3, 5])
        >>> model.coef_.round(3), round(model.intercept_, 3)
        (array([2.]), 1.0)
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        solver: str = "qr",
        learning_rate: float | None = None,
        max_iter: int = 10_000,
        tol: float = 1e-8,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and y, which is (rows,) or (rows, targets). Return the model."""
        check_choice("solver", self.solver, ("qr", "gd"))
        check_count("max_iter", self.max_iter)
        check_number("tol", self.tol)
        X, y = self._validate_with_targets(X, y)
        Y = y.reshape(len(y), -1)
        if self.solver == "gd":
            weights, intercepts = self._descend(X, Y)
        else:
            weights, intercepts, self.rank_ = least_squares(X, Y, self.fit_intercept)
            self.n_iter_ = 1
        self._set_weights(weights, intercepts, y)
        return self

    def _descend(self, X: Array, Y: Array) -> tuple[Array, Array]:
        """`gradient_descent` on standardised features. With X^T X computed once, a step never reads the rows."""
        count, width = X.shape
        mean, scatter = moments(X, Y, centre=self.fit_intercept)
        scale = safe_sqrt(scatter.diagonal()[:width] / count)[:, None]
        xx = scatter[:width, :width] / (count * scale * scale.T)  # X^T X / n
        xy = scatter[:width, width:] / (count * scale)  # X^T y / n
        yy = scatter.diagonal()[width:].sum() / count  # y^T y / n
        curvature = max(linalg.eigvalsh(xx)[-1], 1.0)
        learning_rate = 1 / curvature if self.learning_rate is None else self.learning_rate
        check_number("learning_rate", learning_rate, positive=True)
        diverges = learning_rate >= 2 / curvature
        w = np.zeros_like(xy)
        losses = []
        for _ in range(self.max_iter):
            gradient = xx @ w - xy
            losses.append((yy + np.vdot(w, gradient - xy)) / Y.shape[1])
            if np.abs(gradient).max() <= self.tol * np.sqrt(yy):
                break
            if diverges and (losses[-1] > _EXPLOSION * losses[0] or len(losses) == self.max_iter):
                raise _diverged(losses, limit=2 / curvature)
            w -= learning_rate * gradient
        else:
            warn_not_converged(self)
        self.n_iter_ = len(losses)
        self.loss_curve_ = np.maximum(losses, 0)
        weights = w / scale
        return weights, mean[width:] - mean[:width] @ weights


def _diverged(losses: list[float], limit: float) -> EstimatorDiverged:
    message = tr(
        "Gradient descent diverged. On this data learning_rate must be below {limit}.", limit=format(limit, "g")
    )
    history = [{"step": step, "train_loss": float(loss)} for step, loss in enumerate(losses, 1)]
    return EstimatorDiverged(message, history)
