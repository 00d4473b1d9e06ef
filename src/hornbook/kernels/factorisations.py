"""The matrix factorisations behind least squares and PCA. Each stays accurate whatever the columns' units are.

SciPy is imported late, since a forecast needs none of it and would start a fifth slower.
"""

import numpy as np

from hornbook.kernels.blocks import Array, block_rows, map_blocks
from hornbook.kernels.moments import centred_block, safe_sqrt

EPSILON = float(np.finfo(np.float64).eps)

_WORST_CONDITION_NUMBER = 1e7
_WIDEST_RANGE_OF_SCALES = 1e5


def cholesky(scatter: Array) -> Array | None:
    """The upper triangular R with R^T R = scatter, or None if the matrix is too ill-conditioned to be trusted."""
    from scipy.linalg import lapack

    scale = safe_sqrt(scatter.diagonal())
    correlations = scatter / np.outer(scale, scale)
    np.fill_diagonal(correlations, 1.0)  # a constant column is then independent of the rest, and gets a weight of zero
    upper, failed = lapack.dpotrf(correlations)
    if failed:
        return None
    inverse_condition_number, _ = lapack.dpocon(upper, np.abs(correlations).sum(0).max())
    return None if inverse_condition_number * _WORST_CONDITION_NUMBER < 1 else upper * scale


def qr_triangle(*tables: Array, mean: Array) -> Array:
    """The R of X = QR, where X is the centred tables side by side. R^T R = X^T X, but R has far fewer rows.

    Each block of rows is reduced by Householder reflections, and then their triangles are reduced together. This is
    the tall-skinny QR of Demmel et al., 2012.
    """

    def reduce(rows: slice) -> Array:
        return _r_factor(centred_block(tables, rows, mean))

    triangles = list(map_blocks(reduce, len(tables[0]), max(block_rows(len(mean)), 8 * len(mean))))
    return triangles[0] if len(triangles) == 1 else _r_factor(np.vstack(triangles))


def _r_factor(block: Array) -> Array:
    return np.asarray(np.linalg.qr(block, mode="r"))


def have_similar_scales(scale: Array) -> bool:
    """Whether columns of these sizes can be used together without the small ones being lost in rounding errors."""
    smallest = scale.min(where=scale > 0, initial=np.inf)
    return bool(scale.max() <= _WIDEST_RANGE_OF_SCALES * smallest)


def svd(matrix: Array) -> tuple[Array, Array, Array]:
    """U, the singular values and V^T. If columns differ widely in size, the Jacobi method keeps small values."""
    from scipy import linalg

    if have_similar_scales(np.linalg.norm(matrix, axis=0)):
        return linalg.svd(matrix, full_matrices=False, check_finite=False)
    is_wide = matrix.shape[0] < matrix.shape[1]
    values, left, right, work, _, _ = linalg.lapack.dgejsv(matrix.T if is_wide else matrix, joba=2, jobr=0, jobp=0)
    values = values * (work[0] / work[1])  # LAPACK scales them to avoid overflow
    return (right, values, left.T) if is_wide else (left, values, right.T)
