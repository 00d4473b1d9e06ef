"""Boosted trees, which scikit-learn grows and which are kept as arrays. The definition is in `tables/boosting.py`."""

import math
from collections.abc import Sequence
from time import perf_counter
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin, is_classifier
from threadpoolctl import threadpool_limits

from hornbook.kernels.blocks import Array
from hornbook.kernels.moments import mean_and_scale
from hornbook.kernels.trees import sum_trees
from hornbook.models.arrays import softmax
from hornbook.models.tables.boosting import Trees
from hornbook.models.tables.estimators.base import Classifier, Estimator
from hornbook.models.tables.estimators.checks import check_number
from hornbook.models.tables.estimators.stages import stages

_FOLDS = 5
_MOST_ONE_HOT = 32  # values of a category
_PRIOR_ROWS = 10  # which pull the mean target of a rare value towards that of all rows
_ENOUGH_HELD_OUT = 400  # rows, after which no further fold is tried
_TRIAL_RATE = 0.3
_TRIAL_ROUNDS = 200
_TRIAL_PATIENCE = 6
_NEGLIGIBLE = 1e-4  # of the loss with no tree
_MARGIN = 1.4  # smaller steps and more rows both overfit later than the trial did
_SHARE_FOR_THE_TRIAL = 0.4  # of a time limit
_FEWEST_FOR_THREADS = 1_000_000  # cells. On fewer they gain little, and lose much if a core is busy
_MOST_ROTATED = 100  # features
_OUTLIER = 4  # standard deviations, beyond which a value does not turn the principal axes further


class _Boosting(Estimator):
    """Gradient-boosted decision trees.

    Args:
        learning_rate: The share of each tree that is added to the sum.
        max_iter: The rounds, each of one tree, or of one for each class if there are over two. With "auto", early
            stopping chooses: a quick trial at a high learning rate finds how far to go, and then all rows are fitted.
        max_leaf_nodes: The most leaves of a tree.
        min_samples_leaf: The fewest training rows in a leaf.
        l2_regularization: The L2 penalty on the values of the leaves.
        max_features: The share of the features that each split chooses among.
        max_bins: The most bins into which a feature is cut.
        categories: The one-hot groups of features, each as its first feature and its size. A large group is replaced
            by the mean target of each value, since trees are slow to go through its features one by one.
        n_components: So many principal components are added to the features, so that a split can be oblique.
        max_seconds: The most time for training. If need be, there are fewer rounds at a higher learning rate.
        cv: The folds of the trial, as pairs of training and validation indices. Left out, they are drawn at random.
        random_state: The seed.

    Attributes:
        n_iter_: The number of rounds.
        learning_rate_: The one that was used.
        is_hurried_: Whether `max_seconds` has changed the model.
        projection_: The trees test the features `kept_`, and then the columns of X @ projection_.
    """

    def __init__(
        self,
        *,
        learning_rate: float = 0.1,
        max_iter: int | str = "auto",
        max_leaf_nodes: int = 31,
        min_samples_leaf: int = 20,
        l2_regularization: float = 0.0,
        max_features: float = 1.0,
        max_bins: int = 255,
        categories: Sequence[tuple[int, int]] = (),
        n_components: int = 0,
        max_seconds: float | None = None,
        cv: Any = None,
        random_state: int = 0,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.min_samples_leaf = min_samples_leaf
        self.l2_regularization = l2_regularization
        self.max_features = max_features
        self.max_bins = max_bins
        self.categories = categories
        self.n_components = n_components
        self.max_seconds = max_seconds
        self.cv = cv
        self.random_state = random_state

    @property
    def trees(self) -> Trees:
        """The fitted trees."""
        return Trees(self.roots_, self.feature_, self.value_, self.children_)

    def _grower(self, **changes: Any) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        kind = HistGradientBoostingClassifier if is_classifier(self) else HistGradientBoostingRegressor
        parameters = self.get_params() | {"random_state": self.random_state % 2**32} | changes
        for own in ("cv", "categories", "n_components", "max_seconds"):
            del parameters[own]
        return kind(**parameters)

    def _grow(self, X: Array, y: Array) -> None:
        check_number("learning_rate", self.learning_rate, positive=True)
        check_number("max_features", self.max_features, positive=True)
        deadline = perf_counter() + (self.max_seconds or math.inf)
        X = self._fit_projection(X, y)
        self.is_hurried_ = False
        self.learning_rate_ = self.learning_rate
        rounds = self._rounds_by_trial(X, y, deadline) if self.max_iter == "auto" else int(self.max_iter)
        grown = self._grower(learning_rate=self.learning_rate_, early_stopping=False)
        self._fit_in_time(grown, rounds, deadline - perf_counter(), X, y)
        self.n_iter_ = grown.n_iter_
        self.start_ = np.ravel(grown._baseline_prediction)
        self.roots_, self.feature_, self.value_, self.children_ = _trees_of(grown)

    def _fit_in_time(self, grower: Any, rounds: int, seconds: float, X: Array, y: Array, **validation: Array) -> None:
        with threadpool_limits(1 if X.size < _FEWEST_FOR_THREADS else None, "openmp"):
            for number, count in enumerate(stages(rounds, None if seconds == math.inf else seconds)):
                grower.set_params(max_iter=count, warm_start=number > 0).fit(X, y, **validation)
                if grower.n_iter_ < count:  # it has stopped early
                    return
        self.is_hurried_ |= grower.n_iter_ < rounds

    def _fit_projection(self, X: Array, y: Array) -> Array:
        """The features that the trees learn from."""
        encoded, mean_targets = self._fit_target_encoding(X, y)
        axes = self._principal_axes(X)
        self.projection_ = np.hstack([mean_targets, axes])
        if not self.projection_.size:
            return X
        components = (X @ axes).round(6)  # or a tree could tell equal rows apart by their rounding errors
        return np.hstack([X[:, self.kept_], encoded, components])

    def _principal_axes(self, X: Array) -> Array:
        """Those of the standardised features that are not categories, as (features, components)."""
        is_number = np.ones(X.shape[1], bool)
        for first, size in self.categories:
            is_number[first : first + size] = False
        numbers = np.flatnonzero(is_number)[:_MOST_ROTATED]
        axes = np.zeros((X.shape[1], min(self.n_components, len(numbers))))
        if axes.size:
            mean, scale = mean_and_scale(X[:, numbers])
            standardised = ((X[:, numbers] - mean) / scale).clip(-_OUTLIER, _OUTLIER)
            directions = np.linalg.eigh(standardised.T @ standardised).eigenvectors
            axes[numbers] = directions[:, -axes.shape[1] :] / scale[:, None]
        return axes

    def _fit_target_encoding(self, X: Array, y: Array) -> tuple[Array, Array]:
        """The mean targets of the training rows, and the matrix that gives those of new rows.

        A row's own target is no part of its mean, or the trees would trust it.
        """
        Y = y[:, None] == np.arange(1, y.max() + 1) if is_classifier(self) else y[:, None]
        Y = Y - Y.mean(0)
        groups = [slice(first, first + size) for first, size in self.categories if size > _MOST_ONE_HOT + Y.shape[1]]
        fold_of = self._random_folds(len(y))
        is_kept = np.ones(X.shape[1], bool)
        means = np.zeros((X.shape[1], len(groups), Y.shape[1]))
        encoded = np.zeros((len(y), len(groups), Y.shape[1]))
        for number, group in enumerate(groups):
            is_kept[group] = False
            means[group, number] = _mean_targets(X[:, group], Y, np.ones(len(y)))
            for fold in range(_FOLDS):
                of_the_others = _mean_targets(X[:, group], Y, fold_of != fold)
                encoded[fold_of == fold, number] = (X[:, group] @ of_the_others)[fold_of == fold]
        self.kept_ = np.flatnonzero(is_kept)
        return encoded.reshape(len(y), -1), means.reshape(len(means), -1)

    def _rounds_by_trial(self, X: Array, y: Array, deadline: float) -> int:
        """The best number of rounds is nearly in inverse proportion to the learning rate.

        So where the trial's pace shows that time is short, `learning_rate_` is raised to get as far in fewer rounds.
        """
        rate = max(self.learning_rate, _TRIAL_RATE)
        trial = self._grower(learning_rate=rate, early_stopping=True, n_iter_no_change=_TRIAL_PATIENCE)
        began = perf_counter()
        trial_deadline = began + _SHARE_FOR_THE_TRIAL * (deadline - began)
        grown = 0
        best = []
        held_out = 0
        for train, val in reversed(self._folds(y)):  # of folds in time, the last has most to learn from
            seconds = trial_deadline - perf_counter()
            self._fit_in_time(trial, _TRIAL_ROUNDS, seconds, X[train], y[train], X_val=X[val], y_val=y[val])
            grown += trial.n_iter_
            losses = -trial.validation_score_
            best.append(max(int(np.argmax(losses <= losses.min() + _NEGLIGIBLE * losses[0])), 1))
            held_out += len(val)
            if held_out >= _ENOUGH_HELD_OUT or self.is_hurried_:
                break
        distance = _MARGIN * float(np.mean(best or [_TRIAL_PATIENCE])) * rate
        now = perf_counter()
        affordable = max(grown * (deadline - now) / (now - began), 1) if grown and self.max_seconds else math.inf
        if distance / self.learning_rate > affordable:
            self.learning_rate_ = min(distance / affordable, rate)
            self.is_hurried_ = True
        return math.ceil(distance / self.learning_rate_)

    def _folds(self, y: Array) -> list[tuple[Array, Array]]:
        """Those that can be scored: a fold must train on two classes, and cannot score any that it did not see."""
        if len(y) < _FOLDS:
            return []
        fold_of = self._random_folds(len(y))
        folds = self.cv or [(np.flatnonzero(fold_of != at), np.flatnonzero(fold_of == at)) for at in range(_FOLDS)]
        if is_classifier(self):
            folds = [(train, val[np.isin(y[val], y[train])]) for train, val in folds if len(np.unique(y[train])) > 1]
        return [(train, val) for train, val in folds if len(val)]

    def _random_folds(self, count: int) -> Array:
        """The fold of each of so many rows."""
        return np.random.default_rng(self.random_state).permutation(count) % _FOLDS

    def _scores(self, X: Any) -> Array:
        X = self._validate_new(X)
        if self.projection_.size:
            X = np.hstack([X[:, self.kept_], X @ self.projection_])
        return sum_trees(X, *self.trees) + self.start_


def _mean_targets(one_hot: Array, Y: Array, is_counted: Array) -> Array:
    """For each value of a category, the mean (values, outputs) of the centred targets Y over the counted rows."""
    return one_hot.T @ (Y * is_counted[:, None]) / (is_counted @ one_hot + _PRIOR_ROWS)[:, None]


def _trees_of(grown: Any) -> Trees:
    """scikit-learn has no public view of these trees, so a test checks that the copy predicts as they do."""
    each = [tree.nodes for trees in grown._predictors for tree in trees]
    sizes = [len(nodes) for nodes in each]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = np.concatenate(each)
    is_leaf = nodes["is_leaf"].astype(bool)
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    return Trees(
        roots.reshape(grown.n_iter_, -1).astype(np.int32),
        np.where(is_leaf, -1, nodes["feature_idx"]).astype(np.int32),
        np.where(is_leaf, nodes["value"], nodes["num_threshold"]),
        children.astype(np.int32),
    )


class BoostingClassifier(Classifier, _Boosting):
    """Boosted trees under the cross-entropy loss. The parameters are those of `_Boosting`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and the labels y (rows,). Return the model."""
        self._grow(*self._validate_with_labels(X, y))
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probabilities (rows, classes) for X (rows, features)."""
        scores = self._scores(X)
        if scores.shape[1] == 1:  # sigmoid(s) is the softmax of 0 and s
            scores = np.column_stack([np.zeros_like(scores), scores])
        return softmax(scores)

    def predict(self, X: Any) -> Array:
        """The most probable class (rows,) of each row of X (rows, features)."""
        indices = self.predict_proba(X).argmax(1)
        return self.classes_[indices]


class BoostingRegressor(RegressorMixin, _Boosting):
    """Boosted trees under the squared error. The parameters are those of `_Boosting`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features) and the targets y (rows,). Return the model."""
        X, y = self._validate(X, y, y_numeric=True)
        mean = np.mean(y, dtype=np.float64)
        size = np.abs(y - mean).max() or 1.0  # scikit-learn keeps gradients in float32, which a large target overflows
        self._grow(X, (y - mean) / size)
        self.start_ = mean + size * self.start_
        self.value_[self.feature_ < 0] *= size
        return self

    def predict(self, X: Any) -> Array:
        """The prediction (rows,) for each row of X (rows, features)."""
        return self._scores(X)[:, 0]
