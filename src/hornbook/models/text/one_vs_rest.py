"""Several labels from a linear classifier of two classes: one copy learns each label against the rest."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, clone


class OneVsRest(BaseEstimator):
    """The copies are kept as one matrix of weights, and a label's probability is the sigmoid of its score.

    Args:
        classifier: A logistic regression, or a multinomial naive Bayes, whose log odds are linear too.

    Attributes:
        coef_: (labels, features).
        intercept_: (labels,).
    """

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier

    def fit(self, X: Any, Y: NDArray[np.bool_]) -> Self:
        """Learn from X (rows, features), which may be sparse, and the multi-hot Y (rows, labels). Return the model."""
        self.coef_ = np.zeros((Y.shape[1], X.shape[1]))
        self.intercept_ = logit((Y.sum(0) + 1) / (len(Y) + 2))  # it stays for a label that every row has, or none
        for label in np.flatnonzero(Y.any(0) & ~Y.all(0)):
            self.coef_[label], self.intercept_[label] = _log_odds(clone(self.classifier).fit(X, Y[:, label]))
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probabilities (rows, labels) for X (rows, features)."""
        return expit(X @ self.coef_.T + self.intercept_)


def _log_odds(model: Any) -> tuple[NDArray[np.float64], float]:
    """The weights and the intercept of the log odds of the second class."""
    if hasattr(model, "feature_log_prob_"):
        return np.diff(model.feature_log_prob_, axis=0)[0], np.diff(model.class_log_prior_)[0]
    return model.coef_[0], model.intercept_[0]
