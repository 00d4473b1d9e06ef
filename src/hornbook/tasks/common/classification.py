"""What every classifier is judged by, whatever it reads: its metrics, a trivial baseline, and the report's pictures.

Classes are indices into a list of names. A true class that training never saw takes an index past the model's own,
so that it counts as a mistake. `multi_label` has the same for items with several labels.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hornbook.data.label_sets import LabelSet
from hornbook.engine.learner import Metrics
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.setup import Schema

if TYPE_CHECKING:
    from torch import Tensor

    from hornbook.report.page import Section

BASELINE_NAME = "the commonest class"

_UNBALANCED = 1.5  # the commonest class has at least so many times the examples of the rarest
_MOST_DRAWN = 20  # classes
MOST_LISTED = 100


@dataclass(frozen=True)
class Decisions:
    """What a classifier makes of some items."""

    scores: NDArray[Any]
    """(items, classes). The class with the highest score is the prediction."""
    are_probabilities: bool = True
    chosen: NDArray[np.int64] | None = None
    """The predictions, where a threshold overrules the highest score."""

    @property
    def predicted(self) -> NDArray[np.int64]:
        """Each item's class."""
        return self.scores.argmax(1) if self.chosen is None else self.chosen


class Classes:
    """A classifier's classes, and the metrics that go by them. The schema holds `classes` and `class_counts`."""

    baseline_name = BASELINE_NAME
    is_multi_label = False

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def __len__(self) -> int:
        return len(self.values)

    @property
    def values(self) -> list[Any]:
        """The classes in order, as `predict` gives them."""
        return self.schema["classes"]

    @property
    def names(self) -> list[str]:
        """The same as text."""
        return [str(value) for value in self.values]

    def count(self, targets: ArrayLike) -> None:
        """Record how often each class occurs among the `targets` of the training set."""
        self.schema["class_counts"] = np.bincount(np.asarray(targets), minlength=len(self)).tolist()

    def targets(self, labels: Sequence[object]) -> tuple[NDArray[np.int64], list[str]]:
        """Each label's index, and the names that the indices stand for. New classes come after the model's own."""
        require_one_label(labels)
        names = self.names + sorted(set(map(str, labels)) - set(self.names))
        index = {name: number for number, name in enumerate(names)}
        return np.array([index[str(label)] for label in labels], np.int64), names

    @property
    def are_unbalanced(self) -> bool:
        """Whether some class is much rarer than another."""
        counts = self.schema.get("class_counts", [1])
        return max(counts) >= _UNBALANCED * min(counts)

    @property
    def ranking(self) -> str:
        """The metric by which to rank models. Where a class is rare, a model can be accurate and never find it."""
        if not self.are_unbalanced:
            return "accuracy"
        return "average_precision" if len(self) == 2 else "f1"

    @property
    def positive(self) -> int:
        """The class that has a threshold. If none has, then of two: the rare one, or else the second, such as `yes`."""
        if "threshold" in self.schema:
            return self.schema["threshold"]["positive"]
        return int(np.argmin(self.schema["class_counts"])) if self.are_unbalanced else 1

    @property
    def chooses_thresholds(self) -> bool:
        """Whether some of the training set must be held out, to choose a threshold for each label."""
        return False

    def findings(self) -> list[str]:
        """What the user should be told of the thresholds."""
        return []

    def probabilities(self, logits: "Tensor") -> "Tensor":
        """Those of a network's logits, whose last dimension is the classes."""
        return logits.softmax(-1)

    def decisions(self, logits: "Tensor") -> Decisions:
        """What `metrics` needs of a network's logits (items, classes)."""
        return Decisions(logits.numpy(), are_probabilities=False)

    def metrics(self, true: ArrayLike, decisions: Decisions) -> Metrics:
        """Score the decisions. With two classes, each has its own precision and recall, and there are the two areas."""
        metrics = classification_metrics(true, decisions.predicted)
        if len(self) != 2:
            return metrics | self._of_each([self.positive] if "threshold" in self.schema else [], true, decisions)
        binary = {"accuracy": metrics["accuracy"]}
        negative = 1 - self.positive
        is_positive = np.asarray(true) == self.positive
        if is_positive.any() and not is_positive.all():
            margins = decisions.scores[:, self.positive].astype(np.float64) - decisions.scores[:, negative]
            binary["auc"] = roc_auc(is_positive, margins)
            binary["average_precision"] = average_precision(is_positive, margins)
        return binary | self._of_each([self.positive, negative], true, decisions) | metrics

    def _of_each(self, indices: Sequence[int], true: ArrayLike, decisions: Decisions) -> Metrics:
        precision, recall, _ = precision_recall_f1(*_counts(true, decisions.predicted, len(self)))
        metrics = {}
        for index in indices:
            metrics[f"precision_{self.values[index]}"] = float(precision[index])
            metrics[f"recall_{self.values[index]}"] = float(recall[index])
        return metrics

    def baseline(self, trained_on: ArrayLike, true: ArrayLike) -> Metrics:
        """The metrics on the `true` classes of always answering the commonest class of those that were `trained_on`."""
        counts = np.bincount(np.asarray(trained_on, np.int64), minlength=len(self))
        scores = np.broadcast_to(counts, (np.size(true), len(counts)))
        return self.metrics(true, Decisions(scores, are_probabilities=False))

    def columns(self, decisions: Decisions) -> dict[str, list[Any]]:
        """For `predict`: the class, its `probability`, and that of every class unless there are over a hundred."""
        predicted = decisions.predicted
        columns = {"prediction": [self.values[index] for index in predicted]}
        if decisions.are_probabilities:
            columns["probability"] = decisions.scores[np.arange(len(predicted)), predicted].tolist()
            columns |= self.probability_columns(decisions.scores)
        return columns

    def probability_columns(self, probabilities: NDArray[Any]) -> dict[str, list[Any]]:
        """One for each class, unless there are over a hundred."""
        names = self.names if len(self) <= MOST_LISTED else []
        return {f"probability_{name}": probabilities[:, index].tolist() for index, name in enumerate(names)}


def require_one_label(labels: Sequence[object]) -> None:
    """Refuse to score a model of one class on data with sets of labels."""
    if len(labels) and isinstance(labels[0], LabelSet):
        raise HornbookError(
            tr(
                "This data has several labels for one example, but the model's training data had one class for each. "
                'To train a model of several labels, add --set "label_separator=;".'
            )
        )


def class_values(names: Sequence[str], in_memory: bool) -> list[Any]:
    """The classes in order, as `predict` gives them: as text, unless all are whole numbers or Python's truth values."""
    if in_memory and set(names) == {"false", "true"}:
        return [False, True]
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", name) for name in names)
    return sorted(map(int, names)) if whole else sorted(names)


def classification_metrics(true: ArrayLike, predicted: ArrayLike) -> Metrics:
    """Accuracy, and the plain means of precision, recall and F1 over the classes that are either true or predicted."""
    hits, actual, chosen = _counts(true, predicted)
    precision, recall, f1 = (score[actual + chosen > 0].mean() for score in precision_recall_f1(hits, actual, chosen))
    return {
        "accuracy": float(hits.sum() / actual.sum()),
        "precision": float(precision),
        "recall": float(recall),
        "f1": float(f1),
    }


def roc_auc(is_positive: NDArray[np.bool_], scores: NDArray[Any]) -> float:
    """The area under the ROC curve: the probability that a positive item outscores a negative one. A tie is half."""
    positives, negatives = _counts_by_score(is_positive, scores)
    positives_above = np.cumsum(positives) - positives
    return float(np.sum(negatives * (positives_above + positives / 2)) / (positives.sum() * negatives.sum()))


def average_precision(is_positive: NDArray[np.bool_], scores: NDArray[Any]) -> float:
    """The precision at each threshold, weighted by the recall that is gained there."""
    positives, negatives = _counts_by_score(is_positive, scores)
    precision = np.cumsum(positives) / np.cumsum(positives + negatives)
    return float(np.sum(precision * positives) / positives.sum())


def _counts_by_score(is_positive: NDArray[np.bool_], scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The numbers of positive and of negative items at each different score, from the highest down."""
    levels = np.unique(-scores, return_inverse=True)[1]
    return np.bincount(levels, is_positive), np.bincount(levels, ~is_positive)


def classification_sections(true: ArrayLike, predicted: ArrayLike, names: Sequence[str]) -> "list[Section]":
    """The confusion matrix, and precision and recall by class. Of many classes, those with most mistakes are shown."""
    from hornbook.report.charts import heat_map
    from hornbook.report.page import Figure, Table

    hits, actual, chosen = _counts(true, predicted, len(names))
    present = np.flatnonzero(actual + chosen)
    worst_first = present[np.argsort((2 * hits - actual - chosen)[present], kind="stable")]
    pictured = np.sort(worst_first[:_MOST_DRAWN])
    listed = np.sort(worst_first[:MOST_LISTED])

    def caption(shown: NDArray[np.int64]) -> str:
        if len(shown) == len(present):
            return ""
        return tr(
            " The {count} classes with most mistakes, of {other_count:,}.", count=len(shown), other_count=len(present)
        )

    matrix = _confusion(true, predicted, pictured)
    labels = [names[index] for index in pictured]
    shares = matrix / np.maximum(actual[pictured, None], 1)
    scores = np.column_stack(precision_recall_f1(hits, actual, chosen)).tolist()
    return [
        Figure(
            tr("Confusion matrix"),
            heat_map(labels, shares.tolist(), matrix.tolist(), tr("predicted"), tr("true")),
            caption=tr("Each row is a true class, and shows what it was taken for.") + caption(pictured),
        ),
        Table(
            tr("By class"),
            [tr("class"), tr("precision"), tr("recall"), "f1", tr("examples")],
            [[names[index], *scores[index], int(actual[index])] for index in listed],
            caption=tr(
                "Precision is the share of a class's predictions that were right; recall, the share of its examples "
                "that were found."
            )
            + caption(listed),
        ),
    ]


def _counts(true: ArrayLike, predicted: ArrayLike, least: int = 0) -> list[NDArray[np.int64]]:
    """For each class: how often it was rightly predicted, how often true, and how often predicted."""
    actual = np.asarray(true, np.int64)
    chosen = np.asarray(predicted, np.int64)
    count = max(least, int(actual.max()) + 1, int(chosen.max()) + 1)
    return [np.bincount(indices, minlength=count) for indices in (actual[actual == chosen], actual, chosen)]


def precision_recall_f1(hits: NDArray[Any], actual: NDArray[Any], chosen: NDArray[Any]) -> list[NDArray[np.float64]]:
    """Precision, recall and F1 of each class; 0 where there is nothing to divide by."""
    return [hits / np.maximum(total, 0.5) for total in (chosen, actual, (chosen + actual) / 2)]


def _confusion(true: ArrayLike, predicted: ArrayLike, classes: NDArray[np.int64]) -> NDArray[np.int64]:
    pairs = np.stack([np.asarray(true), np.asarray(predicted)])
    rows, columns = np.searchsorted(classes, pairs[:, np.isin(pairs, classes).all(axis=0)])
    return np.bincount(rows * len(classes) + columns, minlength=len(classes) ** 2).reshape(len(classes), -1)
