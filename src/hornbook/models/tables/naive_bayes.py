"""Naive Bayes: by Bayes' rule, the posterior of a class is in proportion to its prior times its likelihood.

Maron, "Automatic Indexing: An Experimental Inquiry", 1961.

The naive assumption is that the features are independent within each class. The likelihood of a row is then the product
of one likelihood for each feature, and each of those is estimated on its own.

Departures: the estimators add logarithms, since a product of many probabilities would round to zero.

`GaussianNB` and `MultinomialNB` are in `estimators/naive_bayes.py`.
"""

from collections.abc import Callable

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.models.tables.gaussian import normal_density


def bayes_rule(prior: Array, likelihood: Array) -> tuple[Array, float]:
    """From P(H) and P(E | H) of each hypothesis H, the posterior P(H | E) of each, and the evidence P(E)."""
    joint = prior * likelihood
    evidence = float(joint.sum())
    return joint / evidence, evidence


def posterior(X: Array, y: Array, query: Array, likelihoods: Callable[[Array, Array], Array]) -> Array:
    """The definition: P(class | query) for each class, under one of the two kinds of `likelihoods` below."""
    labels, counts = np.unique(y, return_counts=True)
    likelihood = np.array([likelihoods(X[y == label], query).prod() for label in labels])
    probabilities, _ = bayes_rule(counts / len(y), likelihood)
    return probabilities


def gaussian_likelihoods(rows: Array, query: Array) -> Array:
    """For numbers: the density of each feature of the query, under a Gaussian that is fitted to one class's rows."""
    return normal_density(query, rows.mean(axis=0), rows.var(axis=0))


def multinomial_likelihoods(rows: Array, query: Array, alpha: float = 1.0) -> Array:
    """For counts: each word's probability in one class's rows, once for each time that the query has that word."""
    counts = rows.sum(axis=0) + alpha  # Laplace smoothing, so that an unseen word does not rule the class out
    return (counts / counts.sum()) ** query
