"""Extremely randomised trees: a forest whose splits are at random thresholds, so that its trees err independently.

Geurts, Ernst and Wehenkel, "Extremely Randomized Trees", 2006.

They serve as a member of an ensemble. scikit-learn grows them, and they are kept as arrays, as boosted trees are.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from hornbook.kernels.blocks import Array, thread_count
from hornbook.kernels.trees import sum_leaves
from hornbook.models.tables.boosting import Trees
from hornbook.models.tables.estimators.base import Classifier, Estimator
from hornbook.models.tables.estimators.stages import stages

_MOST_NUMBERS = 2_500_000  # in the saved forest, roughly. A larger table gets larger leaves
_NUMBERS_OF_A_LEAF = 4  # besides its outputs


class _ExtraTrees(Estimator):
    """The mean of many deep trees.

    Args:
        n_estimators: The number of trees.
        min_samples_leaf: The fewest training rows in a leaf. It is raised where the forest would be too large.
        max_features: The share of the features that each split chooses among.
        max_seconds: The most time for training. Fewer trees are grown if need be.
        random_state: The seed.

    Attributes:
        leaves_: The mean targets (leaves, outputs). The `value` of a leaf among the `trees` is its row here.
        is_hurried_: Whether `max_seconds` has changed the model.
    """

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        min_samples_leaf: int = 2,
        max_features: float = 0.5,
        max_seconds: float | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_seconds = max_seconds
        self.random_state = random_state

    @property
    def trees(self) -> Trees:
        """The fitted trees."""
        return Trees(self.roots_, self.feature_, self.value_, self.children_)

    def _grow(self, kind: Any, X: Array, y: Array, outputs: int) -> None:
        numbers = len(X) * self.n_estimators * (outputs + _NUMBERS_OF_A_LEAF)
        forest = kind(
            min_samples_leaf=max(self.min_samples_leaf, numbers // _MOST_NUMBERS),
            max_features=float(self.max_features),
            random_state=self.random_state % 2**32,
            n_jobs=thread_count(),
            warm_start=True,
        )
        for count in stages(self.n_estimators, self.max_seconds):
            forest.set_params(n_estimators=count).fit(X, y)
        self.is_hurried_ = len(forest) < self.n_estimators
        self._keep([tree.tree_ for tree in forest])

    def _keep(self, trees: list[Any]) -> None:
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        is_leaf = children[:, 0] < 0
        self.roots_ = roots[:, None].astype(np.int32)
        self.feature_ = np.where(is_leaf, -1, np.hstack([tree.feature for tree in trees])).astype(np.int32)
        self.value_ = np.where(is_leaf, is_leaf.cumsum() - 1, np.hstack([tree.threshold for tree in trees]))
        self.children_ = (children.clip(0) + np.repeat(roots, sizes)[:, None]).astype(np.int32)
        self.leaves_ = np.vstack([tree.value[tree.children_left < 0, 0] for tree in trees])

    def _mean(self, X: Any) -> Array:
        X = self._validate_new(X)
        return sum_leaves(X, *self.trees, self.leaves_) / len(self.roots_)


class ExtraTreesClassifier(Classifier, _ExtraTrees):
    """Each leaf holds the shares of the classes. The parameters are those of `_ExtraTrees`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and the labels y (rows,). Return the model."""
        from sklearn import ensemble

        X, labels = self._validate_with_labels(X, y)
        self._grow(ensemble.ExtraTreesClassifier, X, labels, len(self.classes_))
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probabilities (rows, classes) for X (rows, features)."""
        return self._mean(X)

    def predict(self, X: Any) -> Array:
        """The most probable class (rows,) of each row of X (rows, features)."""
        indices = self.predict_proba(X).argmax(1)
        return self.classes_[indices]


class ExtraTreesRegressor(RegressorMixin, _ExtraTrees):
    """Each leaf holds the mean target. The parameters are those of `_ExtraTrees`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and the targets y (rows,). Return the model."""
        from sklearn import ensemble

        X, y = self._validate(X, y, y_numeric=True)
        mean = np.mean(y, dtype=np.float64)
        size = np.abs(y - mean).max() or 1.0  # scikit-learn takes a tiny variance for none, and does not split
        self._grow(ensemble.ExtraTreesRegressor, X, (y - mean) / size, outputs=1)
        self.leaves_ = mean + size * self.leaves_
        return self

    def predict(self, X: Any) -> Array:
        """The prediction (rows,) for each row of X (rows, features)."""
        return self._mean(X)[:, 0]
