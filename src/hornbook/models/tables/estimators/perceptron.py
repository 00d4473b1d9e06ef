"""`Perceptron`, as a scikit-learn estimator. The definition is in `tables/perceptron.py`."""

from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from hornbook.kernels.blocks import Array
from hornbook.kernels.design_matrix import DesignMatrix
from hornbook.kernels.sweeps import perceptron_epoch
from hornbook.models.tables.estimators.base import LinearClassifier
from hornbook.models.tables.estimators.checks import check_count


class Perceptron(LinearClassifier):
    """Rosenblatt's perceptron.

    Args:
        fit_intercept: Whether to learn b. Otherwise it is 0.
        max_iter: The most epochs.
        n_iter_no_change: It gives up after so many epochs with no fewer mistakes. None waits longer on fewer rows.
        shuffle: Whether to shuffle the rows once, before the first epoch.
        random_state: The seed of that shuffle.

    Attributes:
        separated_: Whether the last epoch made no mistake.
        mistakes_: The number of mistakes in each epoch.

    Example:
        >>> from hornbook.models import Perceptron
        >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
        >>> Perceptron().fit(X, [0, 0, 0, 1]).separated_  # AND
        True
        >>> Perceptron().fit(X, [0, 1, 1, 0]).separated_  # XOR
        False
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        n_iter_no_change: int | None = None,
        shuffle: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.n_iter_no_change = n_iter_no_change
        self.shuffle = shuffle
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features), which may be sparse, and the labels y (rows,). Return the model."""
        X, labels = self._validate_with_labels(X, y)
        patience = 5 + 20_000 // len(labels) if self.n_iter_no_change is None else self.n_iter_no_change
        check_count("max_iter", self.max_iter)
        check_count("n_iter_no_change", patience)
        order = None
        if self.shuffle:
            order = check_random_state(self.random_state).permutation(len(labels))
            labels = labels[order]
        design = DesignMatrix.of(X, self.fit_intercept, order=order)
        results = [self._train(design, signs, patience) for signs in self._one_vs_rest(labels)]
        weights, mistakes = zip(*results, strict=True)
        self.coef_, self.intercept_ = design.in_own_units(np.array(weights))
        self.n_iter_ = max(map(len, mistakes))
        # A class that has stopped goes on counting the mistakes of its last epoch.
        padded = [counts + counts[-1:] * (self.n_iter_ - len(counts)) for counts in mistakes]
        self.mistakes_ = np.sum(padded, axis=0)
        self.separated_ = bool(self.mistakes_[-1] == 0)
        return self

    def _train(self, design: DesignMatrix, y: Array, patience: int) -> tuple[Array, list[int]]:
        """The weights of one class against the rest, and the number of mistakes in each epoch."""
        count, width = design.rows.shape
        rows = design.flat()
        weights = np.zeros(width)
        timed_updates = np.zeros(width)
        mistakes = []
        best_epoch = 0
        for epoch in range(self.max_iter):
            mistakes.append(perceptron_epoch(*rows, y, weights, timed_updates, epoch * count))
            if mistakes[epoch] == 0:
                return weights, mistakes
            if mistakes[epoch] < 0.99 * mistakes[best_epoch]:
                best_epoch = epoch
            if epoch - best_epoch >= patience:
                break
        averaged = weights - timed_updates / (len(mistakes) * count)
        return averaged, mistakes
