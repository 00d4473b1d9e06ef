"""The linear support vector machine: the widest margin, paying C for each unit by which a row falls short of it.

Cortes and Vapnik, "Support-Vector Networks", 1995.

It minimises |w|^2 / 2 + C times the sum of max(0, 1 - y (w.x + b)). The hinge's corner is rounded off so that Newton's
method applies (Chapelle, "Training a Support Vector Machine in the Primal", 2007), and then sharpened until the
rounding no longer matters. More than two classes are each set against the rest. As in the paper, and unlike
scikit-learn's LinearSVC, the default loss is the plain hinge and the intercept is not penalised.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hornbook.models.classical.base import check_choice, warn_unfinished
from hornbook.models.classical.blocks import Array
from hornbook.models.classical.newton import Newton, PenalisedClassifier


class LinearSVC(PenalisedClassifier):
    def __init__(
        self,
        *,
        C: float = 1.0,
        loss: str = "hinge",
        fit_intercept: bool = True,
        class_weight: Any = None,
        max_iter: int = 1000,
        tol: float = 1e-4,
    ) -> None:
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: Any, y: Any) -> Self:
        check_choice("loss", self.loss, ("hinge", "squared_hinge"))
        table, labels, importance, penalty = self._prepare(X, y)
        weights, self.n_iter_, finished = [], 1, True
        for signs in self._signs(labels):
            solver = Newton(table.rows, 1, penalty, importance)
            finished &= self._separate(solver, signs.astype(table.rows.dtype))
            weights.append(solver.weights)
            self.n_iter_ = max(self.n_iter_, len(solver.losses))
        if not finished:
            warn_unfinished(self)
        self.coef_, self.intercept_ = table.restore(np.vstack(weights))
        return self

    def _separate(self, solver: Newton, signs: Array) -> bool:
        if self.loss == "squared_hinge":
            return solver.minimise(_SquaredHinge(signs), self.max_iter, self.tol)
        hinge = _RoundedHinge(signs, 2.0)
        while solver.minimise(hinge, self.max_iter, self.tol):
            if not solver.losses or hinge.width < 1e-7 or hinge.gap(solver.scores) <= 10 * self.tol * solver.losses[-1]:
                return True
            hinge = _RoundedHinge(signs, hinge.width / 5)
        return False


@dataclass(frozen=True)
class _RoundedHinge:
    """A parabola while the shortfall 1 - y s is within `width` of zero, and a line of slope 1 beyond."""

    signs: Array
    width: float

    def _support(self, scores: Array) -> Array:
        """Each row's Lagrange multiplier over C: 0 outside the margin, and 1 well inside it."""
        return ((1 - self.signs * scores) / self.width).clip(0, 1)

    def value(self, scores: Array) -> Array:
        support = self._support(scores)
        return support * (1 - self.signs * scores - support * (self.width / 2))

    def slope(self, scores: Array) -> Array:
        return -self.signs * self._support(scores)

    def curvature(self, scores: Array) -> Array:
        support = self._support(scores)
        return ((support > 0) & (support < 1)).astype(scores.dtype) / self.width

    def gap(self, scores: Array) -> float:
        """The duality gap at this loss's minimum: the true hinge's minimum is at most this much better."""
        support = self._support(scores)
        return self.width * float(np.vdot(support, 1 - support))


@dataclass(frozen=True)
class _SquaredHinge:
    signs: Array

    def value(self, scores: Array) -> Array:
        return np.maximum(1 - self.signs * scores, 0) ** 2

    def slope(self, scores: Array) -> Array:
        return -2 * self.signs * np.maximum(1 - self.signs * scores, 0)

    def curvature(self, scores: Array) -> Array:
        return 2 * (self.signs * scores < 1).astype(scores.dtype)
