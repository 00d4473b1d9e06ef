"""`KNNClassifier` and `KNNRegressor`, as scikit-learn estimators. The definition is in `tables/knn.py`."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from scipy import sparse

from hornbook.errors import EstimatorError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.kernels.neighbours import METRICS, NeighbourIndex
from hornbook.models.tables.estimators.base import Classifier, Estimator, Regressor
from hornbook.models.tables.estimators.checks import check_choice, check_count

_CANDIDATE_KS = (1, 3, 5, 7, 9, 11, 15, 21, 31, 45)
_MOST_VALIDATED = 2000  # rows, in cross-validation
_FEWEST_VALIDATED = 200
_VALIDATION_WORK = 2e9  # validated rows times the cells of the table


class _KNN(Estimator):
    """What the classifier and the regressor share: the search, and the choice of k and of the distance."""

    _accepts_sparse = True

    def __init__(
        self,
        n_neighbors: int | str = 5,
        *,
        weights: str = "uniform",
        metric: str = "euclidean",
        ties: str = "any",
        cv: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.ties = ties
        self.cv = cv

    @abstractmethod
    def _average(self, targets: Array, weights: Array) -> Array:
        """Each query's output, from the targets of its neighbours and from their weights (queries, k)."""

    @abstractmethod
    def _error(self, outputs: Array, targets: Array) -> float:
        """What cross-validation minimises."""

    def _fit(self, X: Array, targets: Array) -> None:
        check_choice("weights", self.weights, ("uniform", "distance"))
        check_choice("metric", self.metric, (*METRICS, "auto"))
        check_choice("ties", self.ties, ("any", "shuffled"))
        self.rows_ = X
        self.targets_ = targets
        self._indexes: dict[str, Any] = {}
        fewest_rows = len(targets) if self.cv is None else min(len(train) for train, _ in self.cv)
        metrics = METRICS if self.metric == "auto" else (self.metric,)
        if self.n_neighbors == "auto":
            ks = [k for k in _CANDIDATE_KS if k < max(fewest_rows, 2)]
        else:
            self._check_k(self.n_neighbors)
            ks = [int(self.n_neighbors)]
        self.metric_ = metrics[0]
        self.n_neighbors_ = ks[0]
        if len(metrics) * len(ks) > 1 and ks[-1] < fewest_rows:
            self._cross_validate(metrics, ks)

    def _check_k(self, k: Any) -> None:
        check_count("n_neighbors", k)
        if k > len(self.targets_):
            raise EstimatorError(
                tr(
                    "n_neighbors is {k}, but there are fewer training rows (n_samples={count}).",
                    k=k,
                    count=len(self.targets_),
                )
            )

    def _cross_validate(self, metrics: tuple[str, ...], ks: list[int]) -> None:
        """Choose the pair with the least error. One search for the largest k serves all the smaller ones."""
        errors_of = self._leave_one_out_errors if self.cv is None else self._fold_errors
        self.cv_metrics_ = np.array(metrics)
        self.cv_counts_ = np.array(ks)
        self.cv_errors_ = np.array([errors_of(metric, ks) for metric in metrics])
        best_metric, best_k = np.unravel_index(self.cv_errors_.argmin(), self.cv_errors_.shape)
        self.metric_ = metrics[best_metric]
        self.n_neighbors_ = ks[best_k]

    def _leave_one_out_errors(self, metric: str, ks: list[int]) -> list[float]:
        val = self._subsample(np.arange(len(self.targets_)), folds=1)
        distances, indices = self._index_of(self.rows_, metric).nearest(self.rows_[val], ks[-1] + 1)
        # A row is among its own neighbours, though not always first if it has duplicates. This moves it to the end.
        order = np.argsort(indices == val[:, None], axis=1, kind="stable")
        return self._errors(np.take_along_axis(distances, order, 1), np.take_along_axis(indices, order, 1), val, ks)

    def _fold_errors(self, metric: str, ks: list[int]) -> list[float]:
        errors = []
        for train, whole_val in self.cv:
            val = self._subsample(whole_val, len(self.cv))
            distances, indices = self._index_of(self.rows_[train], metric).nearest(self.rows_[val], ks[-1])
            errors.append(self._errors(distances, train[indices], val, ks))
        return np.mean(errors, axis=0).tolist()

    def _subsample(self, rows: Array, folds: int) -> Array:
        """Of a large table, only a fixed sample of the rows is validated."""
        total = int(np.clip(_VALIDATION_WORK / self.rows_.size, _FEWEST_VALIDATED, _MOST_VALIDATED))
        return np.random.default_rng(0).permutation(rows)[: total // folds]

    def _errors(self, distances: Array, indices: Array, val: Array, ks: list[int]) -> list[float]:
        return [self._error(self._vote(distances[:, :k], indices[:, :k]), self.targets_[val]) for k in ks]

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> tuple[Array, Array]:
        """Find the neighbours of each row of X (rows, features). By default, there are `n_neighbors_` of them.

        Returns:
            Their distances, and their indices among the training rows. Each is (rows, neighbours), the nearest first.
        """
        X = self._validate_new(X)
        k = self.n_neighbors_ if n_neighbors is None else n_neighbors
        self._check_k(k)
        if sparse.issparse(X) and not sparse.issparse(self.rows_):
            X = X.toarray()
        return self.index().nearest(X, k)

    def index(self) -> Any:
        """The training rows, ready to be searched."""
        indexes = self.__dict__.setdefault("_indexes", {})  # a model that was loaded has none yet
        if self.metric_ not in indexes:
            indexes[self.metric_] = self._index_of(self.rows_, self.metric_)
        return indexes[self.metric_]

    def _index_of(self, rows: Any, metric: str) -> Any:
        if sparse.issparse(rows):
            from hornbook.kernels.sparse_neighbours import SparseNeighbourIndex  # numba is slow to load

            return SparseNeighbourIndex(rows, metric, breaks_ties=self.ties == "shuffled")
        return NeighbourIndex(rows, metric, breaks_ties=self.ties == "shuffled")

    def _vote(self, distances: Array, indices: Array) -> Array:
        """The neighbours have equal weights, or weights of 1 / distance. Then any exact matches take all the weight."""
        if self.weights == "uniform":
            weights = np.full(distances.shape, 1 / distances.shape[1])
        else:
            weights = np.divide(distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0)
            weights /= weights.sum(1, keepdims=True)
        return self._average(self.targets_[indices], weights)


class KNNClassifier(Classifier, _KNN):
    """Classification by the vote of the k nearest neighbours.

    Args:
        n_neighbors: k, or "auto" to choose it by cross-validation.
        weights: "uniform", or "distance" to let nearer neighbours count for more.
        metric: "euclidean", "manhattan" or "cosine", or "auto" to choose by cross-validation.
        ties: Among rows that are equally near, "any" lets the search choose, and "shuffled" goes by one fixed order.
        cv: The folds, as a list of pairs of training and validation indices. None means leave-one-out, which
            flatters a small k where rows have duplicates or follow each other in time.

    Attributes:
        n_neighbors_: The k that is in use.
        metric_: The distance that is in use.
        cv_errors_: After a choice, the error rate for each of `cv_metrics_` and each k of `cv_counts_`.

    Example:
        >>> from hornbook.models import KNNClassifier
        >>> model = KNNClassifier(3).fit([[0], [1], [2], [8], [9]], ["a", "a", "a", "b", "b"])
        >>> model.predict([[7]]).tolist(), model.predict_proba([[7]]).round(2).tolist()
        (['b'], [[0.33, 0.67]])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Store X (rows, features) and the labels y (rows,). Return the model."""
        self._fit(*self._validate_with_labels(X, y, fewest_classes=1))
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the vote (rows, classes), for X (rows, features)."""
        return self._vote(*self.kneighbors(X)).clip(max=1)  # k shares of 1 / k can round to more

    def predict(self, X: Any) -> Array:
        """The class (rows,) with the most votes, for each row of X (rows, features)."""
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def _average(self, targets: Array, weights: Array) -> Array:
        queries = len(targets)
        classes = len(self.classes_)
        cells = targets + classes * np.arange(queries)[:, None]  # each vote's place in the flattened result
        return np.bincount(cells.ravel(), weights.ravel(), queries * classes).reshape(queries, classes)

    def _error(self, outputs: Array, targets: Array) -> float:
        return float(np.mean(outputs.argmax(1) != targets))


class KNNRegressor(Regressor, _KNN):
    """Regression by the mean target of the k nearest neighbours. It has the attributes of `KNNClassifier`.

    Args:
        n_neighbors: k, or "auto" to choose it by cross-validation.
        weights: "uniform", or "distance" to let nearer neighbours count for more.
        metric: "euclidean", "manhattan" or "cosine", or "auto" to choose by cross-validation.
        ties: Among rows that are equally near, "any" lets the search choose, and "shuffled" goes by one fixed order.
        cv: The folds, as a list of pairs of training and validation indices. None means leave-one-out.

    Example:
        >>> from hornbook.models import KNNRegressor
        >>> KNNRegressor(2).fit([[0], [1], [5]], [10, 20, 90]).predict([[0.4]])
        array([15.])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Store X (rows, features) and y, which is (rows,) or (rows, targets). Return the model."""
        self._fit(*self._validate_with_targets(X, y))
        return self

    def predict(self, X: Any) -> Array:
        """The neighbours' mean target for each row of X (rows, features), as (rows,) or (rows, targets)."""
        return self._vote(*self.kneighbors(X))

    def _average(self, targets: Array, weights: Array) -> Array:
        return np.einsum("qk,qk...->q...", weights, targets)

    def _error(self, outputs: Array, targets: Array) -> float:
        return float(np.mean((outputs - targets) ** 2))
