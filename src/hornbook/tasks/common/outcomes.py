"""What a model made of each item of some data. From that come the interval of its score, and where it fails."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbook.data.splits import Indices
from hornbook.i18n import tr
from hornbook.report.text import shown
from hornbook.tasks.common.classification import (
    Classes,
    Decisions,
    average_precision,
    classification_metrics,
    precision_recall_f1,
)
from hornbook.tasks.common.multi_label import MultiLabel, label_counts
from hornbook.tasks.common.regression import regression_metrics

Array = NDArray[Any]
Score = Callable[[Indices], float]
"""A metric on some of the items. It is NaN where they cannot give it."""

_FEWEST_OF_A_CLASS = 5  # fewer items say little of a class


@dataclass(frozen=True)
class Answers:
    """A classifier's or a regressor's outputs beside the truth, as plain data.

    Attributes:
        true: Each item's number, or its class as an index into `classes`.
        outputs: The predicted numbers (items,), or the probabilities (items, classes).
        places: Where each item stands in the user's data.
        classes: Their names. A regressor has none.
    """

    true: Array
    outputs: Array
    places: Sequence[str]
    classes: Sequence[str] = ()

    @property
    def errors(self) -> Array:
        """The outputs less what they should be, as (items, outputs). Of classes, the squares sum to the Brier score."""
        if not self.classes:
            return (self.outputs - self.true)[:, None]
        return self.outputs - (self.true[:, None] == np.arange(len(self.classes)))

    @classmethod
    def joined(cls, parts: Sequence["Answers"]) -> "Answers":
        """Those of several folds as one. A fold may lack some of the classes."""
        places = [place for part in parts for place in part.places]
        classes = list(dict.fromkeys(name for part in parts for name in part.classes))
        if not classes:
            return cls(np.hstack([part.true for part in parts]), np.hstack([part.outputs for part in parts]), places)
        true = []
        outputs = []
        for part in parts:
            columns = np.array([classes.index(name) for name in part.classes])
            true.append(columns[part.true])
            outputs.append(np.zeros((len(part.true), len(classes))))
            outputs[-1][:, columns] = part.outputs
        return cls(np.hstack(true), np.vstack(outputs), places, classes)


@dataclass(frozen=True)
class Outcomes:
    """How a model and its baseline did on some items.

    Attributes:
        metric: The one by which the model is judged.
        count: The number of items.
        score: The model's metric.
        baseline: The baseline's.
        weak_spots: Gives whole sentences on where the model fails.
        blocks: A number for each item, if the task itself knows which must be left out together.
        most_trials: The metric is no surer than a share of so many independent trials would be.
        answers: Those of a task that gives each item one class or one number.
    """

    metric: str
    count: int
    score: Score
    baseline: Score
    weak_spots: Callable[[], list[str]]
    blocks: Indices | None = None
    most_trials: float = math.inf
    answers: Answers | None = None


def classifier_outcomes(
    classes: Classes, true: Array, names: Sequence[str], decisions: Decisions, places: Sequence[str]
) -> Outcomes:
    """`true` holds indices into `names`, which are the model's classes and then any that training never saw."""
    if isinstance(classes, MultiLabel):
        return _multi_label_outcomes(classes, true, names, decisions.scores)
    predicted = decisions.predicted
    counts = np.bincount(true)
    counts = counts[counts > 0]
    metric = classes.ranking
    if metric == "average_precision":
        is_positive = true == classes.positive
        if is_positive.any() and not is_positive.all():
            margins = decisions.scores[:, classes.positive] - decisions.scores[:, 1 - classes.positive]
            score = _precision_of(is_positive, margins)
            baseline = _precision_of(is_positive, np.zeros(len(true)))
            most_trials = float(is_positive.sum())
        else:
            metric = "accuracy"
    if metric != "average_precision":
        score = _metric_of(metric, true, predicted)
        baseline = _metric_of(metric, true, np.full(len(true), np.argmax(classes.schema["class_counts"])))
        most_trials = len(true) if metric == "accuracy" else len(counts) ** 2 / np.sum(1 / counts)
    probabilities = np.pad(decisions.scores, ((0, 0), (0, len(names) - len(classes))))
    return Outcomes(
        metric,
        len(true),
        score,
        baseline,
        lambda: weakest_class(true, predicted, names),
        most_trials=most_trials,
        answers=Answers(true, probabilities, places, names) if decisions.are_probabilities else None,
    )


def _multi_label_outcomes(labels: MultiLabel, true: Array, names: Sequence[str], probabilities: Array) -> Outcomes:
    predicted = labels.predicted(probabilities, len(names))

    def micro_f1_of(answers: Array) -> Score:
        by_item = np.stack(label_counts(true.T, answers.T))
        return lambda items: float(precision_recall_f1(*by_item[:, items].sum(1))[2])

    def weak_spots() -> list[str]:
        f1 = precision_recall_f1(*label_counts(true, predicted))[2]
        return lowest_class("f1", names, np.where(true.sum(0) >= _FEWEST_OF_A_CLASS, f1, np.nan))

    baseline = micro_f1_of(labels.commonest(true))
    return Outcomes("micro_f1", len(true), micro_f1_of(predicted), baseline, weak_spots, most_trials=max(true.sum(), 1))


def _precision_of(is_positive: Array, margins: Array) -> Score:
    return lambda items: average_precision(is_positive[items], margins[items]) if is_positive[items].any() else math.nan


def _metric_of(metric: str, true: Array, predicted: Array) -> Score:
    return lambda items: classification_metrics(true[items], predicted[items])[metric]


def regressor_outcomes(true: Array, predicted: Array, constant: float, places: Sequence[str]) -> Outcomes:
    """The baseline predicts the `constant`."""

    def rmse_of(estimates: Array) -> Score:
        return lambda items: regression_metrics(true[items], estimates[items])["rmse"]

    def weak_spots() -> list[str]:
        usual, large = np.quantile(np.abs(predicted - true), [0.5, 0.9]).tolist()
        sentence = tr(
            "Half of its errors are above {usual}, and a tenth are above {large}.",
            usual=shown(usual),
            large=shown(large),
        )
        return [sentence]

    baseline = rmse_of(np.full(len(true), constant))
    answers = Answers(true, predicted, places)
    return Outcomes("rmse", len(true), rmse_of(predicted), baseline, weak_spots, answers=answers)


def weakest_class(true: Array, predicted: Array, names: Sequence[str]) -> list[str]:
    """Name the class with the lowest recall, and what it is taken for. Classes with very few items come last."""
    actual = np.bincount(true)
    missed = np.bincount(true[true != predicted], minlength=len(actual))
    if not missed.any():
        return [tr("It made no mistake on the validation set.")]
    shares = missed / np.maximum(actual, 1)
    worst = np.lexsort((shares, (missed > 0) & (actual >= _FEWEST_OF_A_CLASS)))[-1]
    taken_for = int(np.bincount(predicted[(true == worst) & (predicted != worst)]).argmax())
    sentence = tr(
        "It misses {missed:,} of the {count:,} examples of {label}, and most often takes them for {other_label}.",
        missed=missed[worst],
        count=actual[worst],
        label=repr(names[worst]),
        other_label=repr(names[taken_for]),
    )
    return [sentence]


def lowest_class(metric: str, names: Sequence[str], scores: Array) -> list[str]:
    """Name the class with the lowest of these `scores`, in which NaN stands for a class that is absent."""
    if np.count_nonzero(~np.isnan(scores)) < 2:
        return []
    worst = int(np.nanargmin(scores))
    sentence = tr(
        "It does worst on {label}, with {metric} {score}.",
        label=repr(names[worst]),
        metric=metric,
        score=shown(float(scores[worst])),
    )
    return [sentence]
