"""The estimators whose class depends on the settings. Each is imported only if it is chosen."""

from collections.abc import Sequence
from typing import Any


def ridge(alpha: float | None = None) -> Any:
    """Ridge regression. With no `alpha`, cross-validation chooses it."""
    from hornbook.models.tables.estimators.ridge import Ridge, RidgeCV

    return RidgeCV() if alpha is None else Ridge(alpha)


def lasso(alpha: float | None = None, max_iter: int = 10_000) -> Any:
    """The lasso. With no `alpha`, cross-validation chooses it."""
    from hornbook.models.tables.estimators.lasso import Lasso, LassoCV

    return LassoCV(max_iter=max_iter) if alpha is None else Lasso(alpha, max_iter=max_iter)


def naive_bayes(likelihood: str, smoothing: float, categories: Sequence[tuple[int, int]]) -> Any:
    """Naive Bayes under the named likelihood. `categories` is as in `MixedNB`."""
    from hornbook.models.tables.estimators.mixed_bayes import MixedNB
    from hornbook.models.tables.estimators.naive_bayes import GaussianNB, MultinomialNB

    if likelihood == "mixed":
        return MixedNB(categories, alpha=smoothing)
    if likelihood == "gaussian":
        return GaussianNB(var_smoothing=smoothing)
    return MultinomialNB(alpha=smoothing)
