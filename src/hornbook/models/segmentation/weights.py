"""How much each pixel counts in the loss. Without weights, a network does well by ignoring what is thin, small or rare.

Masks are (batch, height, width) of class indices. Any index from `classes` up is unlabelled.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F


def class_weights(pixels: Tensor, power: float) -> Tensor:
    """(median pixels / a class's pixels) ^ power. At 1 this is Eigen and Fergus's median frequency balancing (2015)."""
    median = pixels[pixels > 0].float().quantile(0.5)
    return torch.where(pixels > 0, median / pixels, 1.0) ** power


def near_edges(masks: Tensor, classes: int, radius: int = 2) -> Tensor:
    """1 where another class lies within `radius` pixels, and otherwise 0. U-Net (2015) weighs such borders more."""
    is_unlabelled = masks[:, None] >= classes

    def local_maximum(values: Tensor) -> Tensor:
        return F.max_pool2d(values.masked_fill(is_unlabelled, -torch.inf), 2 * radius + 1, stride=1, padding=radius)

    indices = masks[:, None].float()
    highest = local_maximum(indices)
    lowest = -local_maximum(-indices)
    return (highest > lowest)[:, 0].float()


def in_small_regions(masks: Tensor, small: float = 0.01) -> Tensor:
    """Near 1 in a tiny connected region, 1/2 in one that covers a `small` share of the image, near 0 in a large one."""
    from scipy import ndimage

    areas = np.empty(masks.shape, np.float32)
    for mask, area in zip(masks.numpy(force=True), areas, strict=True):
        for class_index in np.unique(mask):
            in_class = mask == class_index
            regions, _ = ndimage.label(in_class)
            region_of_pixel = regions[in_class]
            area[in_class] = np.bincount(region_of_pixel)[region_of_pixel]
    return 1 / (1 + torch.from_numpy(areas).to(masks.device) / (small * masks[0].numel()))
