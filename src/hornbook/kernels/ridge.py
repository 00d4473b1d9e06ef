"""Ridge regression for many alphas from one factorisation. The definitions are in `hornbook.models.tables.ridge`."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hornbook.kernels.blocks import Array, block_rows, sum_blocks
from hornbook.kernels.factorisations import EPSILON, cholesky, qr_triangle, svd
from hornbook.kernels.moments import centred_block, moments

ALPHAS = tuple(10.0 ** (power / 2) for power in range(-6, 11))
"""The penalties that are usually tried."""


class _SVD(NamedTuple):
    """The centred X = U diag(s) V^T. U is as large as X, so only U^T Y is kept."""

    s: Array
    Vt: Array
    UtY: Array

    def rotated_weights(self, alpha: float) -> Array:
        """V^T w. Least squares would divide U^T y by s, and the penalty shrinks that by s^2 / (s^2 + alpha)."""
        return self.UtY * (self.s / (self.s**2 + alpha))[:, None]


class RidgeSolver:
    """One regression of Y (rows, targets) on X (rows, features), with or without an intercept."""

    def __init__(self, X: Array, Y: Array, intercept: bool) -> None:
        self.X = X
        self.Y = Y
        self.intercept = intercept
        self.count, self.width = X.shape
        self.is_wide = self.count <= self.width
        self.mean, self.scatter = moments(X, Y, centre=intercept, diagonal=self.is_wide)
        self.x_mean, self.y_mean = np.split(self.mean, [self.width])

    def solve(self, alpha: float) -> tuple[Array, Array]:
        """The weights (features, targets) and the intercepts (targets,)."""
        upper = self._cholesky(alpha)
        if upper is None:
            factors = self._svd()
            weights = factors.Vt.T @ factors.rotated_weights(alpha)
        else:
            from scipy.linalg import cho_solve

            weights = cho_solve((upper, False), self.scatter[: self.width, self.width :], check_finite=False)
        return weights, self.y_mean - self.x_mean @ weights

    def leave_one_out_errors(self, alphas: Array, every: int = 1) -> Array:
        """Each alpha's mean squared error under leave-one-out cross-validation, of one row in `every`, with no refit.

        The error of a row that is left out is its residual divided by 1 - h. The leverage h is how much the row's own
        target moves its fitted value.
        """
        s, Vt, UtY = self._svd()
        inverse_eigenvalues = 1 / (s[:, None] ** 2 + alphas)  # (components, alphas)
        weights = inverse_eigenvalues[:, None] * (s[:, None] * UtY)[:, :, None]  # (components, targets, alphas)
        weights = weights.reshape(len(s), -1)
        scored = self.X[::every], self.Y[::every]
        intercept_leverage = 1 / self.count if self.intercept else 0.0

        def squared_errors(rows: slice) -> Array:
            X, Y = np.hsplit(centred_block(scored, rows, self.mean), [self.width])
            rotated = X @ Vt.T
            errors = (rotated @ weights).reshape(*Y.shape, -1) - Y[:, :, None]  # (rows, targets, alphas)
            one_minus_h = 1 - intercept_leverage - np.square(rotated, out=rotated) @ inverse_eigenvalues
            errors /= np.maximum(one_minus_h, EPSILON, out=one_minus_h)[:, None]
            return np.einsum("rta,rta->a", errors, errors)

        return sum_blocks(squared_errors, len(scored[0]), block_rows(self.width + weights.shape[1])) / scored[1].size

    def fold_errors(self, alphas: Array, train: Array, val: Array) -> Array:
        """Each alpha's mean squared error on the rows `val`, after a fit to the rows `train`."""
        fold = RidgeSolver(self.X[train], self.Y[train], self.intercept)
        factors = fold._svd()
        rotated = (self.X[val] - fold.x_mean) @ factors.Vt.T
        targets = self.Y[val] - fold.y_mean
        return np.array([np.mean((rotated @ factors.rotated_weights(alpha) - targets) ** 2) for alpha in alphas])

    def _cholesky(self, alpha: float) -> Array | None:
        """The Cholesky factor of X^T X + alpha I, if it can be trusted."""
        if self.is_wide:
            return None
        return cholesky(self.scatter[: self.width, : self.width] + alpha * np.eye(self.width))

    def _svd(self) -> _SVD:
        """X = QR has the singular values and the V of the small triangle R."""
        from scipy.linalg import solve_triangular

        width = self.width
        upper = self._cholesky(0.0)
        if upper is not None and self.scatter.diagonal()[:width].all():
            QtY = solve_triangular(upper, self.scatter[:width, width:], trans="T", check_finite=False)
        else:
            upper, QtY = np.hsplit(qr_triangle(self.X, self.Y, mean=self.mean)[:width], [width])
        U, s, Vt = svd(upper)
        return _SVD(s, Vt, U.T @ QtY)


class StandardisedRidgeSolver(RidgeSolver):
    """For features of about unit size, and no alpha below those of `ALPHAS`. It needs only NumPy.

    The eigenvectors of X^T X are the V of X. Its small eigenvalues are inexact, but the penalty outweighs their errors.
    """

    def _cholesky(self, alpha: float) -> None:
        return None

    def _svd(self) -> _SVD:
        return super()._svd() if self.is_wide else self._factors

    @cached_property
    def _factors(self) -> _SVD:
        XtX, XtY = np.hsplit(self.scatter[: self.width], [self.width])
        eigenvalues, V = np.linalg.eigh(XtX)
        s = np.sqrt(eigenvalues.clip(EPSILON))
        return _SVD(s, V.T, V.T @ XtY / s[:, None])
