"""Density estimation with one multivariate Gaussian, by maximum likelihood or by maximum a posteriori (MAP).

Gauss, "Theoria motus corporum coelestium", 1809.

Maximum likelihood gives the rows' own mean and covariance. MAP gives the mode of the posterior under the conjugate
normal-inverse-Wishart prior. The prior counts once, like a few imagined rows, so it matters when the real rows are few.

`Gaussian` is in `estimators/gaussian.py`.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def normal_density(x: Array, mean: Array | float, variance: Array | float) -> Array:
    """N(x; mean, variance) in one dimension, for each number of x."""
    return np.exp(-((x - mean) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


def log_density(x: Array, mean: Array, covariance: Array) -> float:
    """The definition of ln N(x; mean, covariance)."""
    squared_mahalanobis = (x - mean) @ np.linalg.inv(covariance) @ (x - mean)
    return -(squared_mahalanobis + np.log(np.linalg.det(2 * np.pi * covariance))) / 2


def maximum_likelihood(X: Array) -> tuple[Array, Array]:
    """The definition of the mean and the covariance under which the rows are most likely."""
    mean = X.mean(axis=0)
    return mean, (X - mean).T @ (X - mean) / len(X)


def maximum_a_posteriori(
    n: int, mean: Array, scatter: Array, prior_mean: Array, prior_covariance: Array, strength: float
) -> tuple[Array, Array]:
    """The most probable mean and covariance. Each is a weighted average of the prior's mode and of the data.

    The data is n rows, with this `mean`, and with `scatter` as n times their covariance. The prior's weight on the mean
    is `strength` rows. Its inverse-Wishart part has `strength` more degrees of freedom than there are features.
    """
    d = len(mean)
    prior_share = strength / (strength + n)
    deviation = mean - prior_mean
    prior_rows = (strength + d) + d + 2  # the prior's weight on the covariance
    total_scatter = prior_rows * prior_covariance + scatter + n * prior_share * np.outer(deviation, deviation)
    return mean - prior_share * deviation, total_scatter / (prior_rows + n)
