"""A box as a correction to another: a shift in units of its size, and the logarithm of a stretch.

Girshick et al., "Rich feature hierarchies for accurate object detection and semantic segmentation", 2014, appendix C.
"""

import math

import torch
from torch import Tensor

_MOST_STRETCH = math.log(64)  # so that an untrained network cannot overflow


def centred(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """(..., 4) to centres and sizes, each (..., 2) as x and y."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]


def cornered(centres: Tensor, sizes: Tensor) -> Tensor:
    return torch.cat([centres - sizes / 2, centres + sizes / 2], -1)


def paired_iou(boxes: Tensor, others: Tensor) -> Tensor:
    """Of each box with its own counterpart. torchvision's is of every box with every other."""
    sides = torch.minimum(boxes[..., 2:], others[..., 2:]) - torch.maximum(boxes[..., :2], others[..., :2])
    shared = sides.clamp(min=0).prod(-1)
    return shared / (centred(boxes)[1].prod(-1) + centred(others)[1].prod(-1) - shared)


def stretched(sizes: Tensor, logarithms: Tensor) -> Tensor:
    return sizes * logarithms.clamp(max=_MOST_STRETCH).exp()


def encode(boxes: Tensor, anchors: Tensor, spread: tuple[float, float] = (0.1, 0.2)) -> Tensor:
    """t_x = (x - x_a) / w_a and t_w = ln(w / w_a), each over its usual `spread`, so that targets are about 1."""
    (centres, sizes), (anchor_centres, anchor_sizes) = centred(boxes), centred(anchors)
    return torch.cat(
        [(centres - anchor_centres) / anchor_sizes / spread[0], (sizes / anchor_sizes).log() / spread[1]], -1
    )


def decode(offsets: Tensor, anchors: Tensor, spread: tuple[float, float] = (0.1, 0.2)) -> Tensor:
    """The inverse of `encode`, in float32: bf16 cannot tell neighbouring pixels apart."""
    (centres, sizes), offsets = centred(anchors), offsets.float()
    return cornered(centres + offsets[..., :2] * spread[0] * sizes, stretched(sizes, offsets[..., 2:] * spread[1]))
