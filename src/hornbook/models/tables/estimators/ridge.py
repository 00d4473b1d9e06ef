"""`Ridge` and `RidgeCV`, as scikit-learn estimators. The definition is in `tables/ridge.py`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from hornbook.errors import EstimatorError
from hornbook.i18n import tr
from hornbook.kernels.least_squares import least_squares
from hornbook.kernels.ridge import ALPHAS, RidgeSolver
from hornbook.models.tables.estimators.base import LinearRegressor
from hornbook.models.tables.estimators.checks import check_number


class Ridge(LinearRegressor):
    """Ridge regression with a given alpha.

    Args:
        alpha: The strength of the penalty. 0 gives ordinary least squares.
        fit_intercept: Whether to learn b. Otherwise it is 0.

    Example:
        >>> from hornbook.models import Ridge
        >>> Ridge(alpha=2).fit([[0], [1], [2]], [1, 3, 5]).coef_.round(3)  # least squares gives 2
        array([1.])
    """

    def __init__(self, alpha: float = 1.0, *, fit_intercept: bool = True) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and y, which is (rows,) or (rows, targets). Return the model."""
        check_number("alpha", self.alpha)
        X, y = self._validate_with_targets(X, y)
        Y = y.reshape(len(y), -1)
        if self.alpha == 0:
            weights, intercepts, _ = least_squares(X, Y, self.fit_intercept)
        else:
            weights, intercepts = RidgeSolver(X, Y, self.fit_intercept).solve(self.alpha)
        self._set_weights(weights, intercepts, y)
        return self


class RidgeCV(LinearRegressor):
    """Ridge regression that chooses alpha by cross-validation.

    Args:
        alphas: The strengths to try.
        fit_intercept: Whether to learn b. Otherwise it is 0.
        cv: The folds, as a list of pairs of training and validation indices. None means leave-one-out.

    Attributes:
        alpha_: The chosen strength.
        mse_path_: The cross-validated mean squared error of each of `alphas_`.

    Example:
        >>> from hornbook.models import RidgeCV
        >>> RidgeCV([0.1, 1, 10]).fit([[0], [1], [2], [3]], [1, 3, 5, 7]).alpha_  # with no noise, the least is best
        0.1
    """

    def __init__(self, alphas: Sequence[float] = ALPHAS, *, fit_intercept: bool = True, cv: Any = None) -> None:
        self.alphas = alphas
        self.fit_intercept = fit_intercept
        self.cv = cv

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and y, which is (rows,) or (rows, targets). Return the model."""
        for alpha in np.ravel(self.alphas).tolist() or [None]:
            check_number(tr("Each of alphas"), alpha, positive=True)
        X, y = self._validate_with_targets(X, y)
        if len(X) < 2:
            raise EstimatorError(tr("Cross-validation needs two rows or more, and there is 1 sample."))
        solver = RidgeSolver(X, y.reshape(len(y), -1), self.fit_intercept)
        self.alphas_ = np.ravel(self.alphas).astype(np.float64)
        if self.cv is None:
            self.mse_path_ = solver.leave_one_out_errors(self.alphas_)
        else:
            self.mse_path_ = np.mean([solver.fold_errors(self.alphas_, train, val) for train, val in self.cv], axis=0)
        self.alpha_ = float(self.alphas_[self.mse_path_.argmin()])
        self.best_score_ = -float(self.mse_path_.min())
        weights, intercepts = solver.solve(self.alpha_)
        self._set_weights(weights, intercepts, y)
        return self
