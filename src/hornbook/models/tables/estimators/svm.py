"""`LinearSVC`, as a scikit-learn estimator. The definition is in `tables/svm.py`."""

from typing import Any, Self

import numpy as np

from hornbook.kernels.factorisations import have_similar_scales
from hornbook.kernels.newton import NewtonSolver, is_wide
from hornbook.kernels.svm import solve_dual, solve_primal
from hornbook.models.tables.estimators.base import PenalisedClassifier
from hornbook.models.tables.estimators.checks import check_choice, check_number, warn_not_converged


class LinearSVC(PenalisedClassifier):
    """A linear support vector classifier.

    Args:
        C: The cost of a row inside the margin. A smaller C gives a wider margin.
        loss: "hinge", as in the paper, or "squared_hinge".
        fit_intercept: Whether to learn b. Otherwise it is 0.
        class_weight: A factor of C for each class in a dict, or "balanced" to make every class count equally.
        max_iter: The most steps of the solver.
        tol: It ends when the objective is within about ten times this share of its minimum.

    Example:
        >>> from hornbook.models import LinearSVC
        >>> model = LinearSVC(C=100).fit([[0], [1], [3], [9]], [0, 0, 1, 1])
        >>> model.decision_function([[1], [3]]).round(1)  # the support vectors lie on the margin
        array([-1.,  1.])
    """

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
        """Learn from X (rows, features), which may be sparse, and the labels y (rows,). Return the model."""
        check_choice("loss", self.loss, ("hinge", "squared_hinge"))
        check_number("C", self.C, positive=True)
        squared = self.loss == "squared_hinge"
        design, Y, sample_weight, penalty = self._problem(X, y)
        if is_wide(design.rows) and have_similar_scales(design.scale):
            design = design.unscaled()
            costs = self.C * (np.ones(Y.shape[1]) if sample_weight is None else sample_weight.astype(float))
            fits = solve_dual(design, Y, costs, squared, self.max_iter, self.tol)
        else:
            fits = []
            for labels in Y:
                solver = NewtonSolver(design.rows, 1, penalty, sample_weight)
                fits.append(solve_primal(solver, labels, squared, self.max_iter, self.tol))
        if not all(fit.converged for fit in fits):
            warn_not_converged(self)
        self.coef_, self.intercept_ = design.in_own_units(np.vstack([fit.weights for fit in fits]))
        self.n_iter_ = max(1, *(fit.steps for fit in fits))
        return self
