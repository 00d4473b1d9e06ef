"""Bounding boxes: their intersection over union (IoU), and the offsets that box regression predicts.

The offsets are those of Girshick et al., "Rich feature hierarchies for accurate object detection and semantic
segmentation", 2014, appendix C.
"""

import math
from typing import TYPE_CHECKING

from hornbook.models.arrays import AnyArray, array_module

if TYPE_CHECKING:
    from torch import Tensor

_SHIFT_STD = 0.1  # The usual sizes of the offsets. Dividing by them gives targets of about 1.
_LOG_SCALE_STD = 0.2
_MAX_LOG_SCALE = math.log(64)  # This keeps the boxes of an untrained network from overflowing.


def iou(boxes: AnyArray, others: AnyArray) -> AnyArray:
    """Intersection over union: the area that two boxes share, divided by the area that they cover together.

    Both arguments are (..., 4), and they broadcast. `iou(a[:, None], b)` compares every box of `a` with every box of
    `b`, as torchvision's `box_iou` does.
    """
    shared = intersection(boxes, others)
    union = area(boxes) + area(others) - shared
    return shared / union


def intersection(boxes: AnyArray, others: AnyArray) -> AnyArray:
    """The area that two boxes share. It is 0 if they do not overlap."""
    xp = array_module(boxes)
    top_left = xp.maximum(boxes[..., :2], others[..., :2])
    bottom_right = xp.minimum(boxes[..., 2:], others[..., 2:])
    return (bottom_right - top_left).clip(min=0).prod(-1)


def area(boxes: AnyArray) -> AnyArray:
    """Each box's width times its height."""
    return box_sizes(boxes).prod(-1)


def box_sizes(boxes: AnyArray) -> AnyArray:
    """The width and the height (..., 2) of boxes (..., 4)."""
    return boxes[..., 2:] - boxes[..., :2]


def box_centres(boxes: AnyArray) -> AnyArray:
    """The x and the y (..., 2) of the centres of boxes (..., 4)."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def boxes_from(centres: AnyArray, sizes: AnyArray) -> AnyArray:
    """The boxes (..., 4) that have these centres and sizes."""
    return array_module(centres).concat([centres - sizes / 2, centres + sizes / 2], -1)


def is_at_least_a_pixel(boxes: AnyArray) -> AnyArray:
    """Whether each box is at least one pixel wide and one pixel high."""
    return (boxes[..., 2:] >= boxes[..., :2] + 1).all(-1)


def scale_sizes(sizes: AnyArray, log_scales: AnyArray) -> AnyArray:
    """Multiply widths and heights by factors that are given as logarithms: w = w_a exp(t_w)."""
    return sizes * array_module(sizes).exp(log_scales.clip(max=_MAX_LOG_SCALE))


def box_offsets(boxes: AnyArray, anchors: AnyArray) -> tuple[AnyArray, AnyArray]:
    """What turns anchors into boxes: the shifts t_x = (x - x_a) / w_a, and the log scales t_w = ln(w / w_a)."""
    shifts = (box_centres(boxes) - box_centres(anchors)) / box_sizes(anchors)
    log_scales = array_module(boxes).log(box_sizes(boxes) / box_sizes(anchors))
    return shifts, log_scales


def encode_boxes(boxes: AnyArray, anchors: AnyArray) -> AnyArray:
    """The offsets (..., 4) as a network learns them, each divided by its usual size."""
    shifts, log_scales = box_offsets(boxes, anchors)
    return array_module(boxes).concat([shifts / _SHIFT_STD, log_scales / _LOG_SCALE_STD], -1)


def decode_boxes(offsets: "Tensor", anchors: "Tensor") -> "Tensor":
    """Apply offsets to anchors. This is the inverse of `encode_boxes`."""
    offsets = offsets.float()  # bf16 cannot tell neighbouring pixels apart.
    centres = box_centres(anchors) + offsets[..., :2] * _SHIFT_STD * box_sizes(anchors)
    sizes = scale_sizes(box_sizes(anchors), offsets[..., 2:] * _LOG_SCALE_STD)
    return boxes_from(centres, sizes)
