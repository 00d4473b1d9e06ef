"""From a classifier's own scores to its answers: the calibration and the threshold, which a run's schema holds."""

import math
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from hornbook.errors import HornbookError, unknown
from hornbook.i18n import tr
from hornbook.tasks.common.calibration import (
    FEWEST_ITEMS,
    Array,
    Calibration,
    fit_calibration,
    log_loss,
    reliability_diagram,
)
from hornbook.tasks.common.classification import Classes, Decisions
from hornbook.tasks.common.settings import DecisionSettings
from hornbook.tasks.common.thresholds import threshold_for_cost, threshold_for_recall

if TYPE_CHECKING:
    from hornbook.engine.onnx_graph import Value
    from hornbook.report.page import Section

_ENOUGH_ITEMS = 1000
_ENOUGH_POSITIVES = 100
_POSITIVES_FOR_A_THRESHOLD = 1000


class Decider:
    """It serves a classifier of anything. Until `fit` is called, it leaves the model's own decisions as they are.

    A task calls `check` before training, and `fit` after it, with items of the training set that the model did not
    learn from. The schema then holds `calibration`, `keeps_own_class` and `threshold`, as far as they apply.
    """

    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        self.schema = classes.schema

    @property
    def calibration(self) -> Calibration | None:
        """None if the model's own probabilities are given."""
        return Calibration(**self.schema["calibration"]) if "calibration" in self.schema else None

    def decide(self, own: Decisions) -> Decisions:
        """An item is positive if its probability reaches the threshold. If not, it is of the likeliest other class."""
        calibration = self.calibration
        decisions = Decisions(calibration.probabilities(own.scores)) if calibration else own
        if threshold := self.schema.get("threshold"):
            is_positive = np.arange(len(self.classes)) == threshold["positive"]
            is_reached = decisions.scores[:, [threshold["positive"]]] >= threshold["probability"]
            ranks = np.where(is_positive, np.where(is_reached, 2, -1), decisions.scores)
            return Decisions(decisions.scores, chosen=ranks.argmax(1))
        if calibration and self.schema.get("keeps_own_class"):
            return Decisions(decisions.scores, chosen=own.predicted)
        return decisions

    def in_graph(self, own: "Value") -> tuple["Value", "Value"]:
        """`decide` in ONNX: from the model's own scores in float64, each item's class and the final scores."""
        graph = own.graph
        scores = own
        if calibration := self.calibration:
            if calibration.floor is not None:
                scores = graph.op("Log", scores + calibration.floor)
            gaps = scores - scores.max(1, keepdims=True)
            if calibration.compresses:
                gaps = graph.op("Log", gaps * -1 + 1) * -1
            scores = graph.op("Softmax", gaps * calibration.slope + (calibration.intercepts or 0.0))
        ranks = own if self.schema.get("keeps_own_class") else scores
        if threshold := self.schema.get("threshold"):
            is_positive = graph.constant(np.arange(len(self.classes)) == threshold["positive"])
            is_reached = scores.take([threshold["positive"]], 1) >= threshold["probability"]
            ranks = graph.where(is_positive, is_reached.astype(np.float64) * 3 - 1, scores)
        return graph.constant(self.classes.values).take(ranks.argmax(1), 0), scores

    # Training

    def check(self, settings: DecisionSettings, has_probabilities: bool = True) -> None:
        """Refuse settings that cannot be obeyed."""
        if settings.recall is not None and settings.miss_cost is not None:
            raise HornbookError(tr("A threshold is chosen by recall or by miss_cost. Leave one of them out."))
        if settings.positive is not None and not settings.wants_threshold:
            raise HornbookError(tr("positive belongs to a threshold: add --set recall=0.9 or --set miss_cost=5."))
        if not settings.wants_threshold:
            return
        if not (has_probabilities or settings.calibrate):
            raise HornbookError(tr("This model has probabilities only by calibration. Leave out calibrate=false."))
        self._positive(settings)

    def _positive(self, settings: DecisionSettings) -> int:
        names = self.classes.names
        if settings.positive is None and len(names) == 2:
            return self.classes.positive
        if settings.positive is None:
            raise HornbookError(
                tr("Say which class the threshold is for, as in --set positive={label}.", label=names[-1])
            )
        if settings.positive not in names:
            raise unknown(tr("class"), settings.positive, names)
        return names.index(settings.positive)

    def items_wanted(self, settings: DecisionSettings) -> int:
        """How many held-out items are enough for `fit`. The rarer the positive class, the more."""
        if not (settings.calibrate or settings.wants_threshold):
            return 0
        counts = self.schema["class_counts"]
        if settings.wants_threshold:
            return math.ceil(_POSITIVES_FOR_A_THRESHOLD * sum(counts) / counts[self._positive(settings)])
        if sum(counts) < FEWEST_ITEMS:
            return 0
        for_the_rarer = math.ceil(_ENOUGH_POSITIVES * sum(counts) / min(counts)) if len(counts) == 2 else 0
        return max(_ENOUGH_ITEMS, for_the_rarer)

    def fit(
        self, settings: DecisionSettings, held_out: tuple[Decisions, Array] | None, keeps_own_class: bool = False
    ) -> list[str]:
        """Calibrate, and choose the threshold. Give what the user should be told.

        Args:
            settings: The run's settings.
            held_out: The model's own decisions on held-out items, and their true classes. None if there are none.
            keeps_own_class: Whether the model was made to favour some classes, which calibration must not undo.
        """
        for key in ("calibration", "keeps_own_class", "threshold"):
            self.schema.pop(key, None)
        findings = []
        if settings.calibrate and held_out and (len(held_out[1]) >= FEWEST_ITEMS or settings.wants_threshold):
            findings.append(self._calibrate(*held_out))
            self.schema["keeps_own_class"] = keeps_own_class
        elif settings.calibrate:
            findings.append(tr("Too little of the training set could be held out to calibrate probabilities."))
        if settings.wants_threshold:
            findings.append(self._choose_threshold(settings, held_out))
        return findings

    def _calibrate(self, own: Decisions, true: Array) -> str:
        calibration = fit_calibration(own, true)
        if calibration is None:
            return tr(
                "On {count:,} held-out training examples, calibration did not improve the model's own probabilities.",
                count=len(true),
            )
        self.schema["calibration"] = asdict(calibration) | {"intercepts": list(calibration.intercepts)}
        if not own.are_probabilities:
            return tr("The scores became probabilities, on {count:,} held-out training examples.", count=len(true))
        return tr(
            "The probabilities are calibrated on {count:,} held-out training examples, "
            "where the log loss fell from {before:.3f} to {after:.3f}.",
            count=len(true),
            before=log_loss(own.scores, true),
            after=log_loss(calibration.probabilities(own.scores), true),
        )

    def _choose_threshold(self, settings: DecisionSettings, held_out: tuple[Decisions, Array] | None) -> str:
        positive = self._positive(settings)
        label = self.classes.names[positive]
        if held_out is None or positive not in held_out[1]:
            raise HornbookError(
                tr("No threshold can be chosen, since no example of {label} could be held out. Give more.", label=label)
            )
        own, true = held_out
        probabilities = self.decide(own).scores[:, positive]
        is_positive = true == positive
        if settings.recall is not None:
            threshold = threshold_for_recall(probabilities, is_positive, settings.recall)
        else:
            assert settings.miss_cost is not None
            threshold = threshold_for_cost(probabilities, is_positive, settings.miss_cost)
        self.schema["threshold"] = {"positive": positive, "probability": threshold}
        is_called = probabilities >= threshold
        return tr(
            "The answer is {label} from a probability of {threshold:.3g}. Among held-out training examples, that "
            "found {found:,} of {positives:,}, with {false_alarms:,} false alarms.",
            label=label,
            threshold=threshold,
            found=np.count_nonzero(is_called & is_positive),
            positives=np.count_nonzero(is_positive),
            false_alarms=np.count_nonzero(is_called & ~is_positive),
        )

    def sections(self, own: Decisions, true: Array) -> "list[Section]":
        """The reliability diagram of the validation set, from the model's own decisions on it."""
        named = {}
        if calibration := self.calibration:
            named[tr("calibrated")] = calibration.probabilities(own.scores)
        if own.are_probabilities:
            named[tr("the model's own")] = own.scores
        if not named:
            return []
        has_a_positive = len(self.classes) == 2 or "threshold" in self.schema
        positive = self.classes.positive
        return reliability_diagram(true, named, (positive, self.classes.names[positive]) if has_a_positive else None)
