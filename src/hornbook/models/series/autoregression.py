"""Autoregression: the next value of a series as a function of its last tau values.

Yule, "On a Method of Investigating Periodicities in Disturbed Series", 1927. The Markov assumption is that nothing
earlier matters: P(x_t | x_1 ... x_t-1) = P(x_t | x_t-tau ... x_t-1). Each window of tau values is then one row of a
table, and forecasting is regression. The linear model is

    x_t = c + phi_1 x_t-1 + ... + phi_tau x_t-tau + noise.

`fit_autoregression` is that definition. `regressor` makes the model that `hornbook train ar` uses.

Departures: each step of the horizon has its own output, so errors are not fed back in; the linear model has an L2
penalty; and the function may be a multilayer perceptron.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hornbook.kernels.ridge import ALPHAS, StandardisedRidgeSolver

_ENOUGH_SCORED = 8000  # windows, to choose the penalty

Bound = int | NDArray[np.int64]
"""One step for all origins, or a column with one step for each origin, where several series lie end to end."""


def fit_autoregression(x: NDArray[np.float64], tau: int) -> tuple[float, NDArray[np.float64]]:
    """Find the constant c and the coefficients phi_1 ... phi_tau of a series by least squares."""
    steps = range(tau, len(x))
    rows = [[1.0] + [x[t - lag] for lag in range(1, tau + 1)] for t in steps]
    targets = [x[t] for t in steps]
    weights = np.linalg.lstsq(np.array(rows), np.array(targets))[0]
    return float(weights[0]), weights[1:]


def lagged(series: NDArray[Any], origins: NDArray[np.int64], tau: int, first: Bound = 0) -> NDArray[Any]:
    """The windows of shape (origins, tau) that end just before each origin, with the oldest value first.

    A window that would begin before the step `first` is padded with the value at that step.
    """
    steps = origins[:, None] + np.arange(-tau, 0)
    return series[np.maximum(steps, first)]


def ahead(series: NDArray[Any], origins: NDArray[np.int64], horizon: int, end: Bound) -> NDArray[Any]:
    """The targets of shape (origins, horizon): the values from each origin on, with NaN from the step `end`."""
    steps = origins[:, None] + np.arange(horizon)
    return np.where(steps < end, series.take(steps, mode="clip"), np.nan)


class LinearAutoregression:
    """`RidgeCV` for standardised windows, without scikit-learn, whose import takes longer than most forecasts do."""

    def fit(self, X: NDArray[np.float64], y: NDArray[np.float64]) -> Self:
        """Learn from the windows X (origins, features) and y, which is (origins,) or (origins, horizon)."""
        solver = StandardisedRidgeSolver(X, y.reshape(len(y), -1), intercept=True)
        errors = solver.leave_one_out_errors(np.array(ALPHAS), every=max(len(X) // _ENOUGH_SCORED, 1))
        self.alpha_ = ALPHAS[errors.argmin()]
        weights, intercepts = solver.solve(self.alpha_)
        self.coef_ = weights.T if y.ndim > 1 else weights[:, 0]
        self.intercept_ = intercepts if y.ndim > 1 else float(intercepts[0])
        return self

    def predict(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        """The forecasts for the windows X, in the shape that y had."""
        return X @ self.coef_.T + self.intercept_


def regressor(layers: int = 0, width: int = 128, alpha: float | None = None, **options: Any) -> Any:
    """Make a model, with `fit` and `predict`, that maps the rows of `lagged` to those of `ahead`.

    Args:
        layers: The number of hidden layers. With none, the model is ridge regression.
        width: The units in each hidden layer.
        alpha: The L2 penalty. By default, cross-validation chooses that of ridge regression.
        **options: Further arguments of the multilayer perceptron.
    """
    if layers:
        from hornbook.models.tables.estimators.mlp import MLPRegressor

        return MLPRegressor((width,) * layers, alpha=1e-4 if alpha is None else alpha, **options)
    if alpha is None:
        return LinearAutoregression()
    from hornbook.models.tables.estimators.ridge import Ridge

    return Ridge(alpha)
