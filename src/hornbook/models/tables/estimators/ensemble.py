"""A weighted mean of estimators. `tables/ensemble.py` chooses the weights."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin, clone

from hornbook.kernels.blocks import Array
from hornbook.models.tables.estimators.base import Classifier, Estimator

_SHARE_FOR_A_MEMBER = 0.5  # of the time that is left, at most, if others come after it


class _Ensemble(Estimator):
    """Several estimators, each fitted to all the rows.

    Args:
        members: The estimators. They are copied, and stay as they are.
        weights: One for each. Only their proportions count.
        max_seconds: The most time for training, for those members that can hurry.
        cv: The folds for those members that choose a hyperparameter. Left out, each has its own.

    Attributes:
        members_: The fitted copies.
    """

    def __init__(
        self, members: Sequence[Any], weights: Sequence[float], *, max_seconds: float | None = None, cv: Any = None
    ) -> None:
        self.members = members
        self.weights = weights
        self.max_seconds = max_seconds
        self.cv = cv

    def _fit(self, X: Array, y: Array) -> None:
        began = perf_counter()
        self.members_ = [clone(member) for member in self.members]
        for member in self.members_:
            if self.cv is not None and hasattr(member, "cv"):
                member.set_params(cv=self.cv)
            if self.max_seconds and hasattr(member, "max_seconds"):
                left = max(self.max_seconds - (perf_counter() - began), self.max_seconds / 10)
                member.set_params(max_seconds=left if member is self.members_[-1] else _SHARE_FOR_A_MEMBER * left)
            member.fit(X, y)
        self.is_hurried_ = any(getattr(member, "is_hurried_", False) for member in self.members_)


class EnsembleClassifier(Classifier, _Ensemble):
    """The weighted mean of the members' probabilities. The parameters are those of `_Ensemble`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and the labels y (rows,). Return the model."""
        self._fit(*self._validate_with_labels(X, y))
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probabilities (rows, classes) for X (rows, features)."""
        X = self._validate_new(X)
        return np.average([member.predict_proba(X) for member in self.members_], axis=0, weights=self.weights)

    def predict(self, X: Any) -> Array:
        """The most probable class (rows,) of each row of X (rows, features)."""
        indices = self.predict_proba(X).argmax(1)
        return self.classes_[indices]


class EnsembleRegressor(RegressorMixin, _Ensemble):
    """The weighted mean of the members' predictions. The parameters are those of `_Ensemble`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and the targets y (rows,). Return the model."""
        self._fit(*self._validate(X, y, y_numeric=True))
        return self

    def predict(self, X: Any) -> Array:
        """The prediction (rows,) for each row of X (rows, features)."""
        X = self._validate_new(X)
        return np.average([member.predict(X) for member in self.members_], axis=0, weights=self.weights)
