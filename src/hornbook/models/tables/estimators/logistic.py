"""`LogisticRegression`, as a scikit-learn estimator. The definition is in `tables/logistic.py`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.kernels.newton import NewtonSolver, ScoreLoss
from hornbook.models.arrays import softmax
from hornbook.models.tables.estimators.base import PenalisedClassifier
from hornbook.models.tables.estimators.checks import check_number, warn_not_converged


class LogisticRegression(PenalisedClassifier):
    """Logistic regression for two classes, and softmax regression for more.

    Args:
        C: The weight of the loss against the L2 penalty. `np.inf` drops the penalty.
        fit_intercept: Whether to learn b. Otherwise it is 0.
        class_weight: A weight for each class in a dict, or "balanced" to make every class count equally.
        max_iter: The most steps of the solver.
        tol: It ends when a step would lower the objective by less than this share.

    Attributes:
        coef_: w, as (1, features) for two classes, or else (classes, features).
        loss_curve_: The objective after each step, divided by the number of rows.

    Example:
        >>> from hornbook.models import LogisticRegression
        >>> model = LogisticRegression().fit([[1], [2], [4], [5]], ["fail", "fail", "pass", "pass"])
        >>> model.predict([[6]]).tolist(), model.predict_proba([[3]]).round(2).tolist()
        (['pass'], [[0.5, 0.5]])
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        fit_intercept: bool = True,
        class_weight: Any = None,
        max_iter: int = 1000,
        tol: float = 1e-4,
    ) -> None:
        self.C = C
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X (rows, features), which may be sparse, and the labels y (rows,). Return the model."""
        if np.inf != self.C:
            check_number("C", self.C, positive=True)
        design, Y, sample_weight, penalty = self._problem(X, y)
        outputs, count = Y.shape
        loss: ScoreLoss = _SigmoidCrossEntropy(Y.astype(design.rows.dtype)) if outputs == 1 else _CrossEntropy(Y > 0)
        solver = NewtonSolver(design.rows, outputs, penalty, sample_weight)
        if not solver.minimise(loss, self.max_iter, self.tol):
            warn_not_converged(self)
        self.coef_, self.intercept_ = design.in_own_units(solver.weights)
        self.n_iter_ = max(len(solver.objectives), 1)
        self.loss_curve_ = np.array(solver.objectives) / count
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probabilities (rows, classes) for X (rows, features)."""
        scores = self.decision_function(X)
        if scores.ndim == 1:  # sigmoid(s) is the softmax of 0 and s
            scores = np.column_stack([np.zeros_like(scores), scores])
        return softmax(scores)


@dataclass(frozen=True)
class _SigmoidCrossEntropy:
    """-ln sigmoid(sign s), where `signs` is 2 y - 1. To avoid overflow, the sigmoid is (1 + tanh(s / 2)) / 2."""

    signs: Array

    def value(self, scores: Array) -> Array:
        return np.log1p(np.exp(-np.abs(scores))) - np.minimum(self.signs * scores, 0)

    def gradient(self, scores: Array) -> Array:
        return (np.tanh(scores / 2) - self.signs) / 2  # p - y

    def curvature(self, scores: Array) -> Array:
        return (1 - np.tanh(scores / 2) ** 2) / 4  # p (1 - p)


@dataclass(frozen=True)
class _CrossEntropy:
    """-ln softmax(s)[class], for scores and `one_hot` labels of the shape (classes, rows)."""

    one_hot: Array

    def value(self, scores: Array) -> Array:
        scores = scores - scores.max(0)
        return np.log(np.exp(scores).sum(0)) - (scores * self.one_hot).sum(0)

    def gradient(self, scores: Array) -> Array:
        return softmax(scores, axis=0) - self.one_hot

    def curvature(self, scores: Array) -> Array:
        p = softmax(scores, axis=0)
        return p * (1 - p)
