"""Anchors: boxes of set shapes at every cell of a map, which a network has only to score and to correct."""

from collections.abc import Sequence

import torch
from torch import Tensor

from hornbook.models.detection.boxes import cornered

_ROUNDS = 30


def shapes(sides: Sequence[float], ratios: Sequence[float]) -> Tensor:
    """Widths and heights (sides x ratios, 2): the area of each side's square, at each ratio of width to height."""
    return torch.tensor([[side * ratio**0.5, side / ratio**0.5] for side in sides for ratio in ratios])


def cell_centres(maps: Tensor, images: Tensor) -> Tensor:
    """(rows x columns, 2) as x and y, row by row. The cells share the picture evenly, however the map was padded."""
    ys, xs = (
        (torch.arange(cells, device=maps.device) + 0.5) * (pixels / cells)
        for cells, pixels in zip(maps.shape[2:], images.shape[2:], strict=True)
    )
    return torch.stack(torch.meshgrid(xs, ys, indexing="xy"), 2).flatten(0, 1)


def grid_anchors(sizes: Tensor, maps: Tensor, images: Tensor) -> Tensor:
    """(rows x columns x shapes, 4), in the order of `by_anchor`."""
    return cornered(cell_centres(maps, images)[:, None], sizes).flatten(0, 1)


def by_anchor(outputs: Tensor, values: int) -> Tensor:
    """A convolution's (batch, shapes x values, rows, columns) to (batch, rows x columns x shapes, values)."""
    return outputs.permute(0, 2, 3, 1).reshape(outputs.size(0), -1, values).float()


def shape_iou(sizes: Tensor, others: Tensor) -> Tensor:
    """(sizes, others): the IoU of boxes with one centre."""
    shared = torch.minimum(sizes[:, None], others).prod(2)
    return shared / (sizes.prod(1)[:, None] + others.prod(1) - shared)


def cluster_shapes(sizes: Tensor, count: int) -> Tensor:
    """k-means on widths and heights with 1 - IoU as the distance, so that large boxes weigh no more than small.

    It starts from evenly spaced ranks of area, and so needs no seed. The smallest comes first.
    """
    centres = sizes[sizes.prod(1).argsort()[((torch.arange(count) + 0.5) * len(sizes) / count).long()]]
    for _ in range(_ROUNDS):
        nearest = shape_iou(sizes, centres).argmax(1)
        centres = centres.scatter_reduce(0, nearest[:, None].expand(-1, 2), sizes, "mean", include_self=False)
    return centres[centres.prod(1).argsort()]
