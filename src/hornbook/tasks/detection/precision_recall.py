"""From the detections of one class to its average precision (AP). Detections are in order, from the highest score down.

`metrics.py` matches with `match_detections`. It takes the curves from a compiled library, which agrees with the
definitions here.
"""

import numpy as np

from hornbook.kernels.blocks import Array

COCO_RECALLS = np.linspace(0, 1, 101)
"""COCO's AP is the mean of the interpolated precision at these recalls."""


def match_detections(ious: Array, iou_threshold: float, is_ignored: Array, is_crowd: Array) -> list[int | None]:
    """For each detection, return the index of the object that it takes, or None.

    By COCO's rule, each detection in turn takes the unmatched object that it overlaps most. It takes an ignored object
    only if there is no other. A crowd can be taken any number of times.

    Args:
        ious: (detections, objects).
        iou_threshold: The least IoU of a match.
        is_ignored: (objects,).
        is_crowd: (objects,).
    """
    if not len(is_ignored):
        return [None] * len(ious)
    is_available = np.ones(len(is_ignored), bool)
    matches: list[int | None] = []
    for row in ious:
        is_candidate = is_available & (row >= iou_threshold)
        if not is_candidate.any():
            matches.append(None)
            continue
        if (is_candidate & ~is_ignored).any():
            is_candidate &= ~is_ignored
        best = int((row * is_candidate).argmax())
        is_available[best] = is_crowd[best]
        matches.append(best)
    return matches


def precision_recall_curve(is_true_positive: Array, objects: int) -> tuple[Array, Array]:
    """The precision and the recall of the first detection, of the first two, and so on."""
    true_positives = np.cumsum(is_true_positive)
    detections = np.arange(1, len(true_positives) + 1)
    return true_positives / detections, true_positives / objects


def interpolated_precision(precision: Array, recall: Array, levels: Array) -> Array:
    """For each level of recall, the best precision at that recall or above. It is 0 if the level is never reached."""
    return np.where(recall >= levels[:, None], precision, 0).max(1)


def average_precision(precision: Array, recall: Array) -> float:
    """The area under the interpolated curve, as Pascal VOC has measured it since 2010."""
    return float(np.diff(recall, prepend=0) @ interpolated_precision(precision, recall, recall))
