"""Multi-label classification, in which each picture or text has any number of labels.

The target is a multi-hot vector. Each label has its own sigmoid, and is given where its probability reaches a
threshold. A true label that training never saw takes a column past the model's own, so that it counts as missed.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hornbook.data.label_sets import LabelSet, each_label
from hornbook.data.notes import Notes
from hornbook.engine.learner import Metrics
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.classification import (
    MOST_LISTED,
    Classes,
    Decisions,
    average_precision,
    class_values,
    precision_recall_f1,
)
from hornbook.tasks.common.settings import MultiLabelSettings
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.common.thresholds import threshold_for_f1

if TYPE_CHECKING:
    from torch import Tensor

    from hornbook.report.page import Section

Array = NDArray[Any]

USUAL_THRESHOLD = 0.5

_SURELY_LABELS = 20  # up to so many different labels are accepted, however seldom each is given
_FEWEST_FOR_ITS_OWN = 30  # held-out items with a label. A threshold that is chosen on fewer follows their noise
_SMALLEST_PROBABILITY = 1e-7


class Mistake(NamedTuple):
    """An `item` of some data, the true labels that were `missed`, and those that were `wrong`."""

    item: int
    missed: LabelSet
    wrong: LabelSet


class MultiLabel(Classes):
    """The schema holds `multi_label`, the labels as `classes`, their `label_shares`, and perhaps their `thresholds`."""

    baseline_name = "the commonest labels"
    is_multi_label = True

    def __init__(self, setup: Setup[Any]) -> None:
        self.setup = setup
        self.schema = setup.schema

    @property
    def ranking(self) -> str:
        """It needs no thresholds, so models can be ranked before those are chosen."""
        return "average_precision"

    # Training

    def fit_labels(self, labels: Sequence[object], origin: str, notes: Notes) -> None:
        """Find the labels of the training set, which `origin` names. Those that differ only in spelling are one."""
        import polars as pl  # it is slow to load, and `predict` does without it

        from hornbook.data.tables.categories import distinct_values

        given = [label for each in labels for label in each_label(each)]
        names = distinct_values(pl.Series(given, dtype=pl.String))
        if len(names) < 2:
            raise HornbookError(tr("{origin} has fewer than two different labels to learn.", origin=origin))
        if len(names) > max(_SURELY_LABELS, len(given) / 2):
            raise HornbookError(
                tr(
                    "{origin} has {count:,} different labels, and they hardly recur. "
                    "Choose another --target, or another label_separator.",
                    origin=origin,
                    count=len(names),
                )
            )
        self.schema["classes"] = class_values(names, in_memory=False)
        self.schema["label_shares"] = self.targets(labels)[0].mean(0).tolist()
        notes.say(
            tr(
                "Each example may have several labels. There are {count:,}, and an example has {mean:.1f} on average.",
                count=len(names),
                mean=len(given) / len(labels),
            )
        )

    def targets(self, labels: Sequence[object]) -> tuple[Array, list[str]]:
        """The multi-hot targets (items, labels), and the names of their columns. New ones follow the model's own."""
        import polars as pl

        from hornbook.data.tables.categories import distinct_values, indices_among

        sets = list(map(each_label, labels))
        given = pl.Series([label for each in sets for label in each], dtype=pl.String)
        is_new = indices_among(given, self.names) < 0 if len(given) else np.zeros(0, bool)
        names = self.names + distinct_values(given.filter(pl.Series(is_new)))
        multi_hot = np.zeros((len(sets), len(names)), bool)
        if len(given):
            multi_hot[np.repeat(np.arange(len(sets)), list(map(len, sets))), indices_among(given, names)] = True
        return multi_hot, names

    @property
    def chooses_thresholds(self) -> bool:
        return self.setup.settings.threshold is None

    def choose_thresholds(self, probabilities: Array, true: Array) -> None:
        """Choose them for the best F1 on items of the training set that the model did not learn from.

        One threshold serves all the labels, except those that are common enough to have their own.
        """
        true = true[:, : len(self)]
        shared = threshold_for_f1(probabilities.ravel(), true.ravel(), USUAL_THRESHOLD)
        thresholds = [shared] * len(self)
        for label in np.flatnonzero(true.sum(0) >= _FEWEST_FOR_ITS_OWN):
            thresholds[label] = threshold_for_f1(probabilities[:, label], true[:, label], shared)
        self.schema.update(thresholds=thresholds, thresholds_chosen_on=len(true))

    def findings(self) -> list[str]:
        if not self.chooses_thresholds or "thresholds_chosen_on" not in self.schema:
            return []
        thresholds = self.thresholds
        bounds = dict.fromkeys(f"{value:.2g}" for value in (thresholds.min(), thresholds.max()))
        sentence = tr(
            "A label is given from a probability of {threshold}, which had the best F1 on {count:,} held-out training "
            "examples. To change that: --set threshold=0.5",
            threshold="–".join(bounds),
            count=self.schema["thresholds_chosen_on"],
        )
        return [sentence]

    # Deciding

    @property
    def thresholds(self) -> Array:
        """For each label, the probability from which it is given. The setting `threshold` overrules those chosen."""
        given = self.setup.settings.threshold
        return np.full(len(self), self.schema.get("thresholds", USUAL_THRESHOLD) if given is None else given)

    def probabilities(self, logits: "Tensor") -> "Tensor":
        return logits.double().sigmoid()

    def decisions(self, logits: "Tensor") -> Decisions:
        return Decisions(self.probabilities(logits).numpy())

    def predicted(self, probabilities: Array, width: int) -> Array:
        """Whether each label is given, as (items, width). One that training never saw is not."""
        return _widened(probabilities >= self.thresholds, width)

    def columns(self, decisions: Decisions) -> dict[str, list[Any]]:
        """For `predict`: a list of labels, the likeliest first, and a list of their probabilities."""
        scores = decisions.scores
        columns: dict[str, list[Any]] = {"prediction": [], "probability": []}
        for row, is_given in zip(scores, self.predicted(scores, len(self)), strict=True):
            given = sorted(np.flatnonzero(is_given), key=lambda label: -row[label])
            columns["prediction"].append([self.values[label] for label in given])
            columns["probability"].append(row[given].tolist())
        return columns | self.probability_columns(scores)

    # Scoring

    def metrics(self, true: ArrayLike, decisions: Decisions) -> Metrics:
        true = np.asarray(true)
        return multi_label_metrics(true, self.predicted(decisions.scores, true.shape[1]), decisions.scores)

    def commonest(self, true: Array) -> Array:
        """The baseline gives every item the same labels: so many of the commonest as have the best F1 in training."""
        shares = np.array(self.schema["label_shares"])
        order = np.argsort(-shares, kind="stable")
        f1 = 2 * np.cumsum(shares[order]) / (np.arange(1, len(shares) + 1) + shares.sum())
        predicted = np.zeros_like(true)
        predicted[:, order[: f1.argmax() + 1]] = True
        return predicted

    def baseline(self, trained_on: ArrayLike, true: ArrayLike) -> Metrics:
        true = np.asarray(true)
        return multi_label_metrics(true, self.commonest(true), np.zeros(true.shape))

    def mistakes(self, true: Array, probabilities: Array, names: Sequence[str], most: int) -> list[Mistake]:
        """The items with a mistake, by the sum of their wrong decisions' distances from the truth."""
        predicted = self.predicted(probabilities, len(names))
        errors = (np.abs(_widened(probabilities, len(names)) - true) * (predicted != true)).sum(1)
        items = [item for item in np.argsort(-errors, kind="stable")[:most] if errors[item]]
        labels = np.array(names)
        return [
            Mistake(
                item, LabelSet(labels[true[item] > predicted[item]]), LabelSet(labels[true[item] < predicted[item]])
            )
            for item in items
        ]

    def table(self, true: Array, probabilities: Array, names: Sequence[str]) -> "Section":
        """For the report: each label that is true or predicted of some item, the commonest first."""
        from hornbook.report.page import Table

        hits, actual, chosen = label_counts(true, self.predicted(probabilities, len(names)))
        scores = np.column_stack(precision_recall_f1(hits, actual, chosen)).tolist()
        ranking = _widened(probabilities, len(names))
        thresholds = self.thresholds.tolist() + [None] * (len(names) - len(self))
        present = [label for label in np.argsort(-actual, kind="stable") if actual[label] + chosen[label]]
        rows = []
        for label in present[:MOST_LISTED]:
            area = average_precision(true[:, label], ranking[:, label]) if actual[label] else None
            rows.append([names[label], *scores[label], area, thresholds[label], int(actual[label])])
        caption = tr(
            "Precision is the share of a label's predictions that were right; recall, the share of its examples that "
            "were found. Average precision judges the ranking by probability, whatever the threshold."
        )
        if len(present) > len(rows):
            caption += " " + tr("The first {count} of {total:,}.", count=len(rows), total=len(present))
        headings = [tr("precision"), tr("recall"), "f1", tr("average precision"), tr("threshold"), tr("examples")]
        return Table(tr("By label"), [tr("label"), *headings], rows, caption=caption)


def is_multi_label(setup: Setup[MultiLabelSettings]) -> bool:
    """Whether the model gives several labels. If it is known to give one, a `threshold` is refused."""
    if setup.schema.get("multi_label"):
        return True
    if "classes" in setup.schema and setup.settings.threshold is not None:
        raise HornbookError(tr("threshold is for data with several labels for each example. Leave it out."))
    return False


def note_multi_label(setup: Setup[MultiLabelSettings], labels: Sequence[object]) -> None:
    """Record in the schema that these, the labels of the training set, are sets."""
    if any(isinstance(label, LabelSet) for label in labels):
        setup.schema["multi_label"] = True


def multi_label_metrics(true: Array, predicted: Array, scores: Array) -> Metrics:
    """Score multi-hot predictions (items, labels), and the `scores` by which each label ranks the items.

    A micro average pools the decisions of all the labels. `macro_f1` is the plain mean over the labels that are true
    or predicted of some item, and `average_precision` that over the labels that are true of some.
    """
    hits, actual, chosen = label_counts(true, predicted)
    precision, recall, f1 = precision_recall_f1(hits.sum(), actual.sum(), chosen.sum())
    each_f1 = precision_recall_f1(hits, actual, chosen)[2][actual + chosen > 0]
    return {
        "micro_f1": float(f1),
        "macro_f1": float(each_f1.sum() / max(len(each_f1), 1)),
        "average_precision": mean_average_precision(true, scores),
        "micro_precision": float(precision),
        "micro_recall": float(recall),
        "exact_match": float((true == predicted).all(1).mean()),
    }


def mean_average_precision(true: Array, scores: Array) -> float:
    """The mean over the labels that are true of some item, or 0 if none is."""
    scores = _widened(scores, true.shape[1])
    areas = [average_precision(true[:, label], scores[:, label]) for label in np.flatnonzero(true.any(0))]
    return sum(areas) / max(len(areas), 1)


def validation_metrics(true: Array, probabilities: Array) -> Metrics:
    """The binary cross-entropy and the average precision, for the checks during training."""
    of_the_truth = np.where(true[:, : probabilities.shape[1]], probabilities, 1 - probabilities)
    loss = -np.log(np.maximum(of_the_truth, _SMALLEST_PROBABILITY)).sum(1).mean()
    return {"loss": float(loss), "average_precision": mean_average_precision(true, probabilities)}


def label_counts(true: Array, predicted: Array) -> tuple[Array, Array, Array]:
    """For each label: how often it was rightly predicted, how often true, and how often predicted."""
    return (true & predicted).sum(0), true.sum(0), predicted.sum(0)


def _widened(array: Array, width: int) -> Array:
    return np.pad(array, ((0, 0), (0, width - array.shape[1])))
