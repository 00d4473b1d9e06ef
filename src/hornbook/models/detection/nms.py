"""Non-maximum suppression (NMS). A detector finds each object many times, and NMS keeps only the best of those boxes.

`non_maximum_suppression` is the definition. The detectors call torchvision's compiled `nms`, which gives the same
result faster.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from hornbook.models.arrays import AnyArray, array_module
from hornbook.models.detection.boxes import box_sizes, iou

if TYPE_CHECKING:
    from torch import Tensor

CANDIDATES_PER_DETECTION = 10  # Only the best-scoring boxes enter NMS, whose time grows as the square of their number.


class Round(NamedTuple):
    """One round of NMS: the box that is kept, the others that were left, their IoUs with it, and which it drops."""

    best: int
    others: list[int]
    ious: list[float]
    is_suppressed: list[bool]


def suppression_rounds(boxes: AnyArray, scores: AnyArray, iou_threshold: float) -> Iterator[Round]:
    """Keep the box with the highest score, drop the boxes that overlap it too much, and repeat with the rest."""
    remaining = array_module(scores).argsort(-scores, stable=True)
    while len(remaining):
        best = remaining[0]
        others = remaining[1:]
        ious = iou(boxes[best], boxes[others])
        is_suppressed = ious > iou_threshold
        yield Round(int(best), others.tolist(), ious.tolist(), is_suppressed.tolist())
        remaining = others[~is_suppressed]


def non_maximum_suppression(boxes: AnyArray, scores: AnyArray, iou_threshold: float) -> list[int]:
    """Return the indices of the boxes that are kept, from the highest score down."""
    return [each.best for each in suppression_rounds(boxes, scores, iou_threshold)]


@dataclass(frozen=True)
class Detections:
    """The objects that were detected in one image, from the highest score down.

    Attributes:
        boxes: (detections, 4).
        scores: (detections,), from 0 to 1.
        labels: (detections,), the classes, counted from 0.
        masks: (detections, side, side), the probability that each part of the box shows the object.
    """

    boxes: "Tensor"
    scores: "Tensor"
    labels: "Tensor"
    masks: "Tensor | None" = None


@dataclass(frozen=True)
class NMS:
    """The step that turns the many boxes that a network scores into its detections. Each class is suppressed alone.

    Attributes:
        score_threshold: A box must score higher than this.
        iou_threshold: Of two boxes of one class with a greater IoU than this, the one with the lower score is dropped.
        max_detections: The most detections in one image.
    """

    score_threshold: float = 0.25
    iou_threshold: float = 0.5
    max_detections: int = 100

    def __call__(self, boxes: "Tensor", scores: "Tensor", height: int, width: int) -> Detections:
        """Choose the detections of one image.

        Args:
            boxes: (candidates, 4), or (candidates, classes, 4) if each class has a box of its own.
            scores: (candidates, classes).
            height: The height of the image, to which the boxes are clipped.
            width: Its width.
        """
        from torchvision.ops import clip_boxes_to_image, nms  # The definition above needs no torch.

        classes = scores.size(1)
        count = min(scores.numel(), CANDIDATES_PER_DETECTION * self.max_detections)
        scores, indices = scores.flatten().float().topk(count)
        is_confident = scores > self.score_threshold
        scores = scores[is_confident]
        indices = indices[is_confident]
        candidates = indices // classes
        labels = indices % classes
        boxes = boxes[candidates] if boxes.ndim == 2 else boxes[candidates, labels]
        boxes = clip_boxes_to_image(boxes.float(), (height, width))

        # Each class is moved to a place of its own, so that boxes of different classes never overlap.
        kept = nms(boxes + labels[:, None] * (height + width), scores, self.iou_threshold)
        has_area = (box_sizes(boxes[kept]) > 0).all(1)
        kept = kept[has_area][: self.max_detections]
        return Detections(boxes[kept], scores[kept], labels[kept])
