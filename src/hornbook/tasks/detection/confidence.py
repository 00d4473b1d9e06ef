"""Choosing the confidence threshold, which is the score that a prediction must exceed, once a model is trained.

The scores of different models differ greatly, so no fixed threshold suits them all. The choice is made on training
images, so that the precision and the recall on the validation set are not tuned.
"""

from collections.abc import Sequence

import numpy as np

from hornbook.i18n import tr
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.detection.metrics import ScoredDetection
from hornbook.tasks.detection.settings import AnnotatedImageSettings
from hornbook.tasks.images.drawing import evenly_spaced

_IMAGES = 48
_THRESHOLDS = np.arange(1, 100) / 100
_NEARLY_BEST = 0.98  # This is a share of the best F1.


def best_threshold(detections: Sequence[ScoredDetection], objects: int) -> float | None:
    """Return the lower quartile of the thresholds whose F1 is nearly the best, or None if none finds any object.

    That is steadier than the very best threshold. It also allows for a model that scores new images lower than these.
    """
    scores, correct = np.array(detections, float).reshape(-1, 2).T
    is_kept = scores > _THRESHOLDS[:, None]  # (thresholds, detections)
    true_positives = is_kept @ correct
    if not true_positives.any():
        return None
    f1 = 2 * true_positives / (is_kept.sum(1) + objects)
    nearly_best = _THRESHOLDS[f1 >= _NEARLY_BEST * f1.max()]
    return float(nearly_best[(len(nearly_best) - 1) // 4])


class ConfidenceThreshold:
    """A run's setting `confidence`. The schema's `chooses_confidence` says whether training is to choose it."""

    def __init__(self, setup: Setup[AnnotatedImageSettings]) -> None:
        self.settings = setup.settings
        self.schema = setup.schema

    def start_at(self, threshold: float) -> None:
        """Unless the user gave a threshold, use this one until training has ended."""
        self.schema["chooses_confidence"] = not self.settings.is_set("confidence")
        self.settings.fill(confidence=threshold)

    @property
    def is_automatic(self) -> bool:
        """A run that was saved without the key keeps the threshold that it has."""
        return self.schema.get("chooses_confidence", False)

    def calibration_items(self, count: int) -> list[int]:
        """Of `count` training images, return the indices of those on which the threshold is chosen."""
        return evenly_spaced(count, _IMAGES) if self.is_automatic else []

    def choose(self, detections: Sequence[ScoredDetection], objects: int) -> str:
        """Set the threshold from the detections in images that hold so many objects. Return a sentence that says so."""
        best = best_threshold(detections, objects)
        if best is None:
            return tr(
                "The model finds nothing yet, so its confidence stays at {confidence:g}.",
                confidence=self.settings.confidence,
            )
        self.settings.confidence = best
        return tr(
            "Chose a confidence of {best:g}, for the best F1 on training pictures. --set confidence=0.5 sets another.",
            best=best,
        )
