"""What a classifier makes of training rows that it did not learn from, by cross-validation."""

import math
from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np

from hornbook.data.splits import Split
from hornbook.tasks.common.classification import Decisions
from hornbook.tasks.common.estimator_state import warnings_into
from hornbook.tasks.tables.encoder import Array

_QUICK_RATE = 0.3
_QUICK_TREES = 40
_QUICK_WORK = 2_000_000  # cells times classes, summed over the folds
_FEWEST_ROWS = 150


def decisions_of(model: Any, features: Array) -> Decisions:
    """Each class's probability, or its score if the estimator gives no probabilities."""
    if hasattr(model, "predict_proba"):
        return Decisions(model.predict_proba(features))
    scores = model.decision_function(features)
    if scores.ndim == 1:  # two classes share one score, which favours the second
        scores = np.column_stack([-scores, scores])
    return Decisions(scores, are_probabilities=False)


def held_out_decisions(
    model: Any, X: Array, y: Array, folds: Sequence[Split], wanted: int, quickly: bool, deadline: float = math.inf
) -> tuple[Decisions, Array] | None:
    """Fit copies of a fitted model on folds, until so many rows are scored. Give their decisions and their classes.

    With `quickly`, a costly table gets fewer folds, a forest fewer trees, and boosting gets as far in fewer and larger
    steps. Then no further fold is begun that would end after the `deadline`.

    None means that no fold had two classes to learn.
    """
    classes = len(model.classes_)
    if quickly:
        affordable_folds = max(_QUICK_WORK // (X.size * classes), 1)
        in_those = sum(len(val) for _, val in folds[-affordable_folds:])
        wanted = min(wanted, max(in_those, _FEWEST_ROWS))
    began = perf_counter()
    scores = []
    scored: list[Array] = []
    for train, whole_val in reversed(folds):  # of folds in time, the last has most to learn from
        now = perf_counter()
        if quickly and sum(map(len, scored)) >= _FEWEST_ROWS and now + (now - began) / len(scored) > deadline:
            break
        if wanted <= 0 or len(np.unique(y[train])) < 2:
            continue
        val = np.random.default_rng(0).permutation(whole_val)[:wanted]
        wanted -= len(val)
        with warnings_into([]):
            copy = _unfitted_copy(model, len(train), quickly).fit(X[train], y[train])
        own = decisions_of(copy, X[val])
        of_unseen_classes = 0.0 if own.are_probabilities else own.scores.min(1, keepdims=True)
        scores.append(np.zeros((len(val), classes)) + of_unseen_classes)
        scores[-1][:, copy.classes_] = own.scores
        scored.append(val)
    return (Decisions(np.vstack(scores), own.are_probabilities), y[np.concatenate(scored)]) if scored else None


def _unfitted_copy(model: Any, rows: int, quickly: bool) -> Any:
    """What the model chose for itself is given to the copy, which then need not search again."""
    parameters = model.get_params()
    if hasattr(model, "n_neighbors_"):
        parameters.update(n_neighbors=min(model.n_neighbors_, rows), metric=model.metric_, cv=None)
    if hasattr(model, "members_"):
        parameters.update(members=[_unfitted_copy(member, rows, quickly) for member in model.members_])
        parameters.update(cv=None, max_seconds=None)
    if hasattr(model, "leaves_") and quickly:
        parameters.update(n_estimators=min(len(model.roots_), _QUICK_TREES))
    if hasattr(model, "learning_rate_"):
        distance = model.n_iter_ * model.learning_rate_
        rounds = min(math.ceil(distance / _QUICK_RATE), model.n_iter_) if quickly else model.n_iter_
        parameters.update(max_iter=rounds, learning_rate=distance / rounds, max_seconds=None)
    return type(model)(**parameters)
