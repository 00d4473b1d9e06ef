"""Anchors are boxes of fixed shapes at every cell of a feature map. A network only has to score and correct them.

YOLOv2 calls them prior boxes, and SSD calls them default boxes.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hornbook.models.arrays import AnyArray, array_module
from hornbook.models.detection.boxes import box_centres, boxes_from

if TYPE_CHECKING:
    from torch import Tensor

PRIOR_IOU = 0.6
"""A prior whose size fits an object better than this learns it, even if another prior fits better still."""

_KMEANS_ITERATIONS = 30


def anchor_sizes(side: float, aspect_ratios: Sequence[float]) -> list[tuple[float, float]]:
    """The widths and heights of boxes that have these aspect ratios and the area of a square of `side`."""
    return [(side * ratio**0.5, side / ratio**0.5) for ratio in aspect_ratios]


def cell_centres(feature_map: AnyArray, images: AnyArray) -> AnyArray:
    """The x and y of each cell, row by row: (rows * columns, 2). The cells divide the image evenly."""
    xp = array_module(feature_map)
    rows, columns = feature_map.shape[-2:]
    height, width = images.shape[-2:]
    ys = (xp.arange(rows, device=feature_map.device) + 0.5) * (height / rows)
    xs = (xp.arange(columns, device=feature_map.device) + 0.5) * (width / columns)
    return xp.stack(xp.meshgrid(xs, ys, indexing="xy"), 2).reshape(-1, 2)


def grid_anchors(sizes: AnyArray, feature_map: AnyArray, images: AnyArray) -> AnyArray:
    """An anchor of each size at each cell: (rows * columns * sizes, 4), in the same order as `per_anchor`."""
    return boxes_from(cell_centres(feature_map, images)[:, None], sizes).reshape(-1, 4)


def responsible_cells(boxes: AnyArray, rows: int, columns: int, images: AnyArray) -> AnyArray:
    """The cell of a grid in which each box has its centre, counted row by row."""
    xp = array_module(boxes)
    height, width = images.shape[-2:]
    x, y = box_centres(boxes).T
    row = xp.asarray(y * rows / height, dtype=xp.int64).clip(0, rows - 1)
    column = xp.asarray(x * columns / width, dtype=xp.int64).clip(0, columns - 1)
    return row * columns + column


def responsible_priors(ious: AnyArray) -> AnyArray:
    """From `size_iou` (objects, priors), whether each prior learns each object: it fits best, or it fits well."""
    best = array_module(ious).amax(ious, 1)
    return (ious == best[:, None]) | (ious > PRIOR_IOU)


def positive_anchors(ious: AnyArray, threshold: float) -> AnyArray:
    """From the anchors' IoUs with one object, whether each learns it: it overlaps most, or it overlaps enough.

    This is SSD's rule. `matching.match` applies it to all the objects of an image.
    """
    is_positive = ious >= threshold
    is_positive[ious.argmax()] = True
    return is_positive


def per_anchor(outputs: "Tensor", values: int) -> "Tensor":
    """Reshape a convolution's (batch, sizes * values, rows, columns) to (batch, rows * columns * sizes, values)."""
    return outputs.permute(0, 2, 3, 1).reshape(outputs.size(0), -1, values).float()


def size_iou(sizes: AnyArray, others: AnyArray) -> AnyArray:
    """The IoU (sizes, others) that boxes of these widths and heights have when their centres coincide."""
    intersection = array_module(sizes).minimum(sizes[:, None], others).prod(2)
    union = sizes.prod(1)[:, None] + others.prod(1) - intersection
    return intersection / union


def kmeans_anchors(sizes: "Tensor", count: int) -> "Tensor":
    """Cluster widths and heights (boxes, 2) into `count` anchor sizes, the smallest first.

    The distance is 1 - IoU, so that a large box counts no more than a small one. The centroids start at evenly spaced
    ranks of area, so no seed is needed.
    """
    ranks = [int((number + 0.5) * len(sizes) / count) for number in range(count)]
    centroids = sizes[sizes.prod(1).argsort()[ranks]]
    for _ in range(_KMEANS_ITERATIONS):
        nearest = size_iou(sizes, centroids).argmax(1)
        centroids = centroids.scatter_reduce(0, nearest[:, None].expand(-1, 2), sizes, "mean", include_self=False)
    return centroids[centroids.prod(1).argsort()]
