"""`Lasso` and `LassoCV`, as scikit-learn estimators. The definition is in `tables/lasso.py`."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_X_y

from hornbook.errors import EstimatorError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.kernels.lasso import LassoSolver
from hornbook.models.tables.estimators.base import FLOATS, LinearRegressor
from hornbook.models.tables.estimators.checks import check_count, check_number, warn_not_converged

Alphas = int | Sequence[float] | Array


class Lasso(LinearRegressor):
    """The lasso with a given alpha.

    Args:
        alpha: The strength of the penalty.
        fit_intercept: Whether to learn b. Otherwise it is 0.
        max_iter: The most sweeps of coordinate descent.
        tol: It ends when a sweep changes no standardised weight by more than this.

    Example:
        >>> from hornbook.models import Lasso
        >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
        >>> Lasso(alpha=0.5).fit(X, [3.1, 2.9, -2.9, -3.1]).coef_.round(3)  # least squares gives 3 and 0.1
        array([2.5, 0. ])
    """

    def __init__(
        self, alpha: float = 1.0, *, fit_intercept: bool = True, max_iter: int = 10_000, tol: float = 1e-7
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and y, which is (rows,) or (rows, targets). Return the model."""
        check_number("alpha", self.alpha)
        _check_stopping(self.max_iter, self.tol)
        X, y = self._validate_with_targets(X, y)
        weights = []
        intercepts = []
        self.n_iter_ = 0
        for target in y.reshape(len(y), -1).T:
            solver = LassoSolver(X, target, self.fit_intercept)
            path, sweeps = solver.path(np.array([self.alpha]), self.max_iter, self.tol)
            weights.append(path)
            intercepts.append(solver.intercepts(path))
            self.n_iter_ = max(self.n_iter_, sweeps)
        if self.n_iter_ > self.max_iter:
            warn_not_converged(self)
        self._set_weights(np.hstack(weights), np.hstack(intercepts), y)
        return self


class LassoCV(LinearRegressor):
    """The lasso that chooses alpha by cross-validation.

    Args:
        eps: The smallest alpha to try, as a share of the largest.
        alphas: How many strengths to try, or the strengths themselves.
        cv: The number of folds of consecutive rows, a scikit-learn splitter, or a list of pairs of indices.
        fit_intercept: Whether to learn b. Otherwise it is 0.
        max_iter: The most sweeps of coordinate descent for each alpha.
        tol: It ends when a sweep changes no standardised weight by more than this.

    Attributes:
        alpha_: The chosen strength.
        coef_path_: The coefficients (features, alphas) on all the rows, at each of `alphas_`.
        mse_path_: The validation errors (alphas, folds).

    Example:
        >>> from sklearn.datasets import load_diabetes
        >>> from hornbook.models import LassoCV
        >>> model = LassoCV(alphas=[0.1, 1, 10]).fit(*load_diabetes(return_X_y=True))
        >>> model.alpha_, model.coef_path_.shape
        (0.1, (10, 3))
    """

    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: Alphas = 100,
        cv: Any = 5,
        fit_intercept: bool = True,
        max_iter: int = 10_000,
        tol: float = 1e-7,
    ) -> None:
        self.eps = eps
        self.alphas = alphas
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and y (rows,). Return the model."""
        from sklearn.model_selection import check_cv  # it is slow to import, and is needed only here

        _check_stopping(self.max_iter, self.tol)
        X, y = self._validate(X, y, y_numeric=True)
        if np.isscalar(self.cv) and self.cv not in range(2, len(X) + 1):
            raise EstimatorError(
                tr("cv must be from 2 to the number of rows (n_samples={count}), not {cv!r}.", count=len(X), cv=self.cv)
            )
        solver = LassoSolver(X, y, self.fit_intercept)
        self.alphas_ = _alpha_grid(solver, self.alphas, self.eps)
        errors = []
        for train, val in check_cv(self.cv).split(X, y):
            fold = LassoSolver(X.take(train, axis=0), y[train], self.fit_intercept)
            path, _ = fold.path(self.alphas_, self.max_iter, self.tol)
            errors.append(fold.mean_squared_errors(path, X[val], y[val]))
        self.mse_path_ = np.column_stack(errors)
        self.coef_path_, self.n_iter_ = solver.path(self.alphas_, self.max_iter, self.tol)
        if self.n_iter_ > self.max_iter:
            warn_not_converged(self)
        best = self.mse_path_.mean(1).argmin()
        self.alpha_ = float(self.alphas_[best])
        weights = self.coef_path_[:, [best]]
        self._set_weights(weights, solver.intercepts(weights), y)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags


def lasso_path(
    X: Any,
    y: Any,
    *,
    eps: float = 1e-3,
    alphas: Alphas = 100,
    fit_intercept: bool = True,
    max_iter: int = 10_000,
    tol: float = 1e-7,
) -> tuple[Array, Array]:
    """The regularization path: the lasso's coefficients as alpha falls.

    Args:
        X: The rows, as (rows, features).
        y: The targets, as (rows,).
        eps: The smallest alpha, as a share of the largest.
        alphas: The strengths, or how many to take, down from the least at which every weight is zero.
        fit_intercept: Whether to learn b, as `Lasso` does. scikit-learn's function never does.
        max_iter: The most sweeps of coordinate descent for each alpha.
        tol: It ends when a sweep changes no standardised weight by more than this.

    Returns:
        The alphas from the largest down, and the coefficients (features, alphas).

    Example:
        >>> from hornbook.models import lasso_path
        >>> X = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
        >>> alphas, path = lasso_path(X, [4, 2, -2, -4], alphas=[4, 2, 0.5])
        >>> path.round(3)
        array([[0. , 1. , 2.5],
               [0. , 0. , 0.5]])
    """
    _check_stopping(max_iter, tol)
    X, y = check_X_y(X, y, dtype=FLOATS, y_numeric=True)
    solver = LassoSolver(X, y, fit_intercept)
    grid = _alpha_grid(solver, alphas, eps)
    path, _ = solver.path(grid, max_iter, tol)
    return grid, path


def _alpha_grid(solver: LassoSolver, alphas: Alphas, eps: float) -> Array:
    """The alphas of a path, from the largest down."""
    if isinstance(alphas, Integral):
        check_count("alphas", alphas)
        check_number("eps", eps, positive=True, below=1)
        return (solver.largest_alpha or 1.0) * np.geomspace(1, eps, int(alphas))
    for alpha in np.ravel(alphas).tolist() or [None]:
        check_number(tr("Each of alphas"), alpha)
    return np.sort(np.ravel(alphas).astype(np.float64))[::-1].copy()


def _check_stopping(max_iter: int, tol: float) -> None:
    check_count("max_iter", max_iter)
    check_number("tol", tol)
