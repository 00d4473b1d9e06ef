"""Principal component analysis: find the perpendicular directions along which the rows vary most.

Pearson, "On Lines and Planes of Closest Fit to Systems of Points in Space", 1901.

The principal components are the eigenvectors of the covariance matrix, and each eigenvalue is the variance along its
eigenvector. Projecting the rows on the first few reduces their dimension with the least squared error.

Departures: forming the covariance matrix loses the components whose variance is tiny. Where such a component is wanted,
or there are more features than rows, `PCA` takes the singular value decomposition of the centred rows instead.

`PCA` is in `estimators/pca.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def principal_components(X: Array, k: int) -> tuple[Array, Array]:
    """The definition: the first k components as (k, features), and the variance along each."""
    centred = X - X.mean(axis=0)
    covariance = centred.T @ centred / (len(X) - 1)
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    largest = np.argsort(-eigenvalues)[:k]
    return eigenvectors[:, largest].T, eigenvalues[largest]
