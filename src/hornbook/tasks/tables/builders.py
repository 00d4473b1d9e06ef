"""The estimators whose class depends on the settings."""

from typing import Any


def ridge(alpha: float | None = None) -> Any:
    from hornbook.models.classical.ridge import Ridge, RidgeCV

    return RidgeCV() if alpha is None else Ridge(alpha)


def lasso(alpha: float | None = None, max_iter: int = 10_000, random_state: int = 0) -> Any:
    """The folds are shuffled, since a user's rows are often sorted."""
    from sklearn.model_selection import KFold

    from hornbook.models.classical.lasso import Lasso, LassoCV

    if alpha is not None:
        return Lasso(alpha, max_iter=max_iter)
    return LassoCV(cv=KFold(5, shuffle=True, random_state=random_state), max_iter=max_iter)


def naive_bayes(likelihood: str, smoothing: float) -> Any:
    from hornbook.models.classical.naive_bayes import GaussianNB, MultinomialNB

    return GaussianNB(var_smoothing=smoothing) if likelihood == "gaussian" else MultinomialNB(alpha=smoothing)
