"""Matching decides which ground-truth object, if any, each anchor, proposal or cell must learn."""

from typing import NamedTuple

import torch
from torch import Tensor
from torchvision.ops import box_iou

from hornbook.models.detection.anchors import responsible_cells
from hornbook.models.detection.boxes import area, intersection
from hornbook.models.detection.detector import Target

BACKGROUND = -1
IGNORED = -2


def match(boxes: Tensor, target: Target, low: float, high: float, *, match_every_object: bool = False) -> Tensor:
    """For each box, return the index of the object that it overlaps most, or BACKGROUND, or IGNORED.

    Args:
        boxes: (boxes, 4).
        target: The ground truth of their image.
        low: A box whose best IoU is below this is BACKGROUND, unless it lies in a crowd.
        high: A box whose best IoU is at least this is matched. One between `low` and `high` is IGNORED.
        match_every_object: Whether each object is also given the box that overlaps it most, however little.
    """
    unmatched = torch.where(is_in_crowd(boxes, target.crowds), IGNORED, BACKGROUND)
    if not len(target.boxes):
        return unmatched
    ious = box_iou(target.boxes, boxes)  # (objects, boxes)
    best_iou, best_object = ious.max(0)
    unmatched = unmatched.masked_fill(best_iou >= low, IGNORED)
    matches = torch.where(best_iou >= high, best_object, unmatched)
    if match_every_object:
        objects = torch.arange(len(ious), dtype=torch.float32, device=boxes.device)  # MPS cannot reduce integers
        best_box = ious.argmax(1)
        # This is `matches[best_box] = objects`, made repeatable where two objects have the same best box.
        matches = matches.float().scatter_reduce(0, best_box, objects, "amax", include_self=False).long()
    return matches


def is_in_crowd(boxes: Tensor, crowds: Tensor) -> Tensor:
    """Whether more than half of each box lies inside one of the crowds."""
    return (intersection(boxes[:, None], crowds) > area(boxes)[:, None] / 2).any(1)


class BatchObjects(NamedTuple):
    """The ground-truth objects of a whole batch, with a row for each object."""

    image_indices: Tensor
    boxes: Tensor
    labels: Tensor

    @classmethod
    def of(cls, targets: list[Target]) -> "BatchObjects":
        """Concatenate the targets of the images."""
        return cls(
            torch.cat([torch.full_like(target.labels, index) for index, target in enumerate(targets)]),
            torch.cat([target.boxes for target in targets]),
            torch.cat([target.labels for target in targets]),
        )

    def select(self, indices: Tensor) -> "BatchObjects":
        """Take some of the objects."""
        return BatchObjects(self.image_indices[indices], self.boxes[indices], self.labels[indices])

    def cells(self, rows: int, columns: int, images: Tensor) -> Tensor:
        """The cell of a grid in which each object has its centre, counted row by row."""
        return responsible_cells(self.boxes, rows, columns, images)
