"""`PCA`, as a scikit-learn estimator. The definition is in `tables/pca.py`."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from hornbook.errors import EstimatorError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array, block_rows, stack_blocks
from hornbook.kernels.factorisations import qr_triangle, svd
from hornbook.kernels.moments import diagonal_of, moments, safe_sqrt
from hornbook.models.tables.estimators.base import FLOATS, Estimator
from hornbook.models.tables.estimators.checks import check_count, check_number

_LEAST_ACCURATE_EIGENVALUE = 1e-9  # as a share of the largest


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Principal component analysis.

    Args:
        n_components: How many to keep. A float below 1 is the share of the variance to keep, and None keeps all.
        whiten: Whether `transform` gives each component a variance of 1.

    Attributes:
        components_: The directions, as (components, features). The largest entry of each is positive.
        explained_variance_: The variance along each.
        explained_variance_ratio_: The same, as a share of the total variance.

    Example:
        >>> from hornbook.models import PCA
        >>> model = PCA(1).fit([[0, 0], [3, 4], [6, 8]])
        >>> model.components_.round(3), model.transform([[6, 8]]).round(3)
        (array([[0.6, 0.8]]), array([[5.]]))
    """

    def __init__(self, n_components: float | None = None, *, whiten: bool = False) -> None:
        self.n_components = n_components
        self.whiten = whiten

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of X (rows, features), and return the model. y is ignored."""
        X = self._validate(X)
        self.mean_, scatter = moments(X, diagonal=len(X) < X.shape[1])
        total = diagonal_of(scatter).sum() or 1.0
        eigenvalues, components = self._decompose(X, scatter, total)
        k = self._count(eigenvalues / total)
        eigenvalues = eigenvalues[:k]
        components = components[:k]
        largest_entries = components[np.arange(k), np.abs(components).argmax(1)]
        self.n_components_ = k
        self.components_ = components * np.sign(largest_entries)[:, None]
        self.singular_values_ = np.sqrt(eigenvalues)
        self.explained_variance_ = eigenvalues / max(len(X) - 1, 1)
        self.explained_variance_ratio_ = eigenvalues / total
        return self

    def _decompose(self, X: Array, scatter: Array, total: float) -> tuple[Array, Array]:
        """The eigenvalues of the scatter matrix from the largest down, and its eigenvectors as rows."""
        if len(X) < X.shape[1]:
            _, singular_values, components = svd(X - self.mean_)
            return singular_values**2, components
        eigenvalues, eigenvectors = np.linalg.eigh(scatter)
        eigenvalues = eigenvalues[::-1]
        k = self._count(eigenvalues / total)
        if eigenvalues[k - 1] > _LEAST_ACCURATE_EIGENVALUE * eigenvalues[0]:
            return eigenvalues, eigenvectors.T[::-1]
        _, singular_values, components = svd(qr_triangle(X, mean=self.mean_))
        return singular_values**2, components

    def _count(self, ratios: Array) -> int:
        """How many components to keep, given each one's share of the variance."""
        wanted = len(ratios) if self.n_components is None else self.n_components
        if not isinstance(wanted, Integral):
            check_number(tr("n_components, as a share of the variance,"), wanted, positive=True, below=1)
            too_few = int(np.searchsorted(ratios.cumsum(), wanted, side="right"))
            return min(too_few + 1, len(ratios))
        check_count("n_components", wanted)
        if wanted > len(ratios):
            raise EstimatorError(
                tr(
                    "n_components is {wanted}, but a table of this shape has at most {count}.",
                    wanted=wanted,
                    count=len(ratios),
                )
            )
        return int(wanted)

    def transform(self, X: Any) -> Array:
        """Project X (rows, features) on the components, which gives (rows, components)."""
        X = self._validate_new(X)
        projection = self.components_.T / self._whitening_scale
        return stack_blocks(lambda rows: (X[rows] - self.mean_) @ projection, len(X), block_rows(X.shape[1]))

    def inverse_transform(self, X: Any) -> Array:
        """Reconstruct rows (rows, features) from their projections X (rows, components)."""
        check_is_fitted(self)
        return (check_array(X, dtype=FLOATS) * self._whitening_scale) @ self.components_ + self.mean_

    @property
    def _whitening_scale(self) -> Array | float:
        return safe_sqrt(self.explained_variance_) if self.whiten else 1.0

    @property
    def _n_features_out(self) -> int:
        return self.n_components_
