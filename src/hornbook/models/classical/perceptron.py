"""The perceptron: on each mistake, add the row to the weights, or take it away.

Rosenblatt, "The Perceptron: A Probabilistic Model for Information Storage and Organization in the Brain", 1958.

If a plane separates the classes, the mistakes come to an end. If none does, as for XOR, they never do: `separated_` is
then False, and the weights are the average of all that were tried (Freund and Schapire, "Large Margin Classification
Using the Perceptron Algorithm", 1999), since the last are arbitrary. The rule runs on standardised columns. More than
two classes are each set against the rest.
"""

from typing import Any, Self

import numba
import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from hornbook.models.classical.base import LinearClassifier, check_count
from hornbook.models.classical.blocks import Array
from hornbook.models.classical.moments import Standardised


class Perceptron(LinearClassifier):
    """It gives up after `n_iter_no_change` epochs with no fewer mistakes; None waits longer the fewer the rows.

    `mistakes_` counts them in each epoch. `shuffle` mixes the rows once, before the first.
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
        X, labels = self._labelled(X, y)
        patience = 5 + 20_000 // len(labels) if self.n_iter_no_change is None else self.n_iter_no_change
        check_count("max_iter", self.max_iter)
        check_count("n_iter_no_change", patience)
        order = check_random_state(self.random_state).permutation(len(labels)) if self.shuffle else None
        table = Standardised.of(X, self.fit_intercept, order=order)
        signs = self._signs(labels if order is None else labels[order])
        weights, mistakes = zip(*(self._learn(table.rows, each, patience) for each in signs), strict=True)
        self.coef_, self.intercept_ = table.restore(np.array(weights))
        self.n_iter_ = max(map(len, mistakes))
        self.mistakes_ = np.sum([counts + [counts[-1]] * (self.n_iter_ - len(counts)) for counts in mistakes], axis=0)
        self.separated_ = bool(self.mistakes_[-1] == 0)
        return self

    def _learn(self, rows: Any, signs: Array, patience: int) -> tuple[Array, list[int]]:
        count, width = rows.shape
        if sparse.issparse(rows):
            cells = (rows.data, rows.indptr.astype(np.int64), rows.indices)
        else:
            cells = (rows.ravel(), np.arange(count + 1) * width, None)
        weights, dated, mistakes, best = np.zeros(width), np.zeros(width), [], 0
        for epoch in range(self.max_iter):
            mistakes.append(_epoch(*cells, signs, weights, dated, epoch * count))
            if mistakes[-1] == 0:
                return weights, mistakes
            if mistakes[-1] < 0.99 * mistakes[best]:
                best = epoch
            if epoch - best >= patience:
                break
        return weights - dated / (len(mistakes) * count), mistakes


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _epoch(values: Array, starts: Array, columns: Any, signs: Array, weights: Array, dated: Array, seen: int) -> int:
    """One pass over sparse rows, or with no `columns` over dense ones. `dated` sums each update times its date."""
    mistakes = 0
    for row in range(len(signs)):
        start, x = starts[row], values[starts[row] : starts[row + 1]]
        score = 0.0
        for j in range(len(x)):
            score += weights[j if columns is None else columns[start + j]] * x[j]
        if signs[row] * score <= 0:
            mistakes += 1
            for j in range(len(x)):
                column = j if columns is None else columns[start + j]
                weights[column] += signs[row] * x[j]  # w <- w + y x
                dated[column] += (seen + row) * signs[row] * x[j]
    return mistakes
