"""Autoregression: the next values of a series as a function of its last tau values.

Yule, "On a Method of Investigating Periodicities in Disturbed Series", 1927. The Markov assumption is that nothing
earlier matters: P(x_t | x_1 ... x_t-1) = P(x_t | x_t-tau ... x_t-1). Each stretch of tau values is then one row of a
table, and forecasting is regression.

Departures: each step of the horizon has its own output, so errors are not fed back in; the linear map has an L2
penalty; and the function may be a multilayer perceptron.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def lagged(series: NDArray[Any], origins: NDArray[np.int64], tau: int) -> NDArray[Any]:
    """(origins, tau): the values just before each origin. Before the series begins, its first value stands."""
    return series[np.maximum(origins[:, None] + np.arange(-tau, 0), 0)]


def ahead(series: NDArray[Any], origins: NDArray[np.int64], horizon: int) -> NDArray[Any]:
    """(origins, horizon): the values from each origin on, with NaN beyond the end."""
    return np.append(series, np.nan)[np.minimum(origins[:, None] + np.arange(horizon), len(series))]


def regressor(layers: int = 0, width: int = 128, alpha: float | None = None, **options: Any) -> Any:
    """From rows of `lagged` to rows of `ahead`: linear with no hidden `layers`. `options` are the perceptron's."""
    if layers:
        from hornbook.models.classical.mlp import MLPRegressor

        return MLPRegressor((width,) * layers, alpha=1e-4 if alpha is None else alpha, **options)
    from hornbook.models.classical.ridge import Ridge, RidgeCV

    return RidgeCV() if alpha is None else Ridge(alpha)
