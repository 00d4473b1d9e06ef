"""Entropy, KL divergence and perplexity of discrete distributions.

Shannon, "A Mathematical Theory of Communication", 1948; Kullback and Leibler, "On Information and Sufficiency", 1951.

An outcome of probability p carries -ln p of information. That is measured in nats, or with `base=2` in bits.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hornbook.errors import HornbookError
from hornbook.i18n import tr


def self_information(p: ArrayLike, base: float = math.e) -> NDArray[np.float64]:
    """-ln p, for each probability. It is infinite for an outcome that cannot happen."""
    with np.errstate(divide="ignore"):
        return -np.log(p) / _log_of_base(base) + 0.0  # adding zero turns -0.0 into 0.0


def entropy(p: ArrayLike, base: float = math.e) -> Any:
    """H(p) = -sum p ln p, which is the mean information of an outcome.

    Args:
        p: Probabilities or counts, along the last axis. The result has the other axes.
        base: The base of the logarithm.

    Example:
        >>> from hornbook.models import entropy
        >>> float(entropy([0.5, 0.25, 0.25], base=2))
        1.5
    """
    p = _normalised(p)
    return _cross_entropy(p, p) / _log_of_base(base)


def cross_entropy(p: ArrayLike, q: ArrayLike, base: float = math.e) -> Any:
    """H(p, q) = -sum p ln q, which is the mean information of an outcome of p to someone who believes q."""
    return _cross_entropy(_normalised(p), _normalised(q)) / _log_of_base(base)


def kl_divergence(p: ArrayLike, q: ArrayLike, base: float = math.e) -> Any:
    """KL(p || q) = sum p ln(p / q), which is the cross-entropy of p and q minus the entropy of p.

    It is zero where p and q are equal, and infinite where q rules out an outcome that p allows.

    Args:
        p: The true distribution, as probabilities or counts along the last axis. The result has the other axes.
        q: The model's distribution over the same outcomes.
        base: The base of the logarithm.

    Example:
        >>> from hornbook.models import kl_divergence
        >>> float(kl_divergence([1, 0], [0.5, 0.5], base=2))
        1.0
    """
    p = _normalised(p)
    q = _normalised(q)
    return np.maximum(_cross_entropy(p, q) - _cross_entropy(p, p), 0) / _log_of_base(base)


def perplexity(p: ArrayLike, q: ArrayLike | None = None) -> Any:
    """exp(-sum p ln q), which is the number of equally likely outcomes that would be as hard to predict.

    Args:
        p: The true distribution, as probabilities or counts along the last axis. The result has the other axes.
        q: The model's distribution over the same outcomes. None means p itself.

    Example:
        >>> from hornbook.models import perplexity
        >>> round(perplexity([1, 1, 1, 1, 1, 1]))  # a fair die
        6
    """
    p = _normalised(p)
    q = p if q is None else _normalised(q)
    return np.exp(_cross_entropy(p, q))


def _cross_entropy(p: NDArray[np.float64], q: NDArray[np.float64]) -> Any:
    """-sum p ln q. An outcome that never happens adds nothing, even where q is zero too."""
    if p.shape[-1] != q.shape[-1]:
        raise HornbookError(
            tr(
                "The distributions must have the same outcomes, not {first} and {second}.",
                first=p.shape[-1],
                second=q.shape[-1],
            )
        )
    return (p * self_information(np.where(p > 0, q, 1.0))).sum(-1)


def _normalised(weights: ArrayLike) -> NDArray[np.float64]:
    array = np.atleast_1d(np.asarray(weights, np.float64))
    total = array.sum(-1, keepdims=True)
    if (array < 0).any() or not (np.isfinite(total) & (total > 0)).all():
        raise HornbookError(tr("A distribution is finite probabilities or counts: none negative, and not all zero."))
    return array / total


def _log_of_base(base: float) -> float:
    if not base > 1:
        raise HornbookError(tr("The logarithm's base must be above 1, not {base}.", base=base))
    return math.log(base)
