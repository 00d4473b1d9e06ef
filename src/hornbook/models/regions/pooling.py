"""Pooling turns a region of any shape into a fixed number of features. The R-CNN family differs most in this step.

Regions of interest (RoIs) are (rois, 5), as in torchvision: the index of an image in the batch, and then left, top,
right and bottom in its pixels. Feature maps are (batch, channels, rows, columns), with one cell to `stride` pixels.
These layers call torchvision's compiled operators. `bins.py` has the definitions.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import roi_align, roi_pool

from hornbook.models.regions.bins import round_to_cells


def boxes_to_rois(boxes: Sequence[Tensor]) -> Tensor:
    """Concatenate the boxes (count, 4) of each image into one tensor of RoIs."""
    return torch.cat([F.pad(own, (1, 0), value=index) for index, own in enumerate(boxes)])


class SpatialPyramidPooling(nn.Module):
    """Max pooling in the bins of several grids, such as 4 x 4, 2 x 2 and 1 x 1 (He et al., 2014).

    The bins are shares of the input, so an input of any size gives the same number of features. That lets a classifier
    take images of any size. With a single level, this is Fast R-CNN's RoI pooling.

    Args:
        levels: The number of bins on each side of each grid.
        stride: The pixels of the image to one cell of the feature map. It matters only for pooling regions.

    Example:
        >>> import torch
        >>> from hornbook.models import SpatialPyramidPooling
        >>> pyramid = SpatialPyramidPooling([4, 2, 1])
        >>> pyramid(torch.randn(2, 10, 13, 17)).shape  # 10 channels in 16 + 4 + 1 bins
        torch.Size([2, 210])
    """

    def __init__(self, levels: Sequence[int] = (4, 2, 1), stride: int = 1) -> None:
        super().__init__()
        self.levels = tuple(levels)
        self.stride = stride
        self.bins = sum(level**2 for level in levels)

    def forward(self, maps: Tensor, regions: Tensor | None = None) -> Tensor:
        """Pool whole feature maps to (batch, channels * bins), or the RoIs `regions` to (rois, channels * bins)."""
        if regions is None:
            source = maps.cpu() if maps.is_mps else maps  # MPS takes the wrong bins where a grid does not divide a map
            pooled = [F.adaptive_max_pool2d(source, level).flatten(1) for level in self.levels]
            return torch.cat(pooled, 1).to(maps.device)
        image_indices = regions[:, :1]
        cells = self.quantize(regions[:, 1:]) / self.stride
        first_cells = cells[:, :2]
        last_cells = cells[:, 2:] - 1  # torchvision includes the last cell in the region.
        rois = torch.cat([image_indices, first_cells, last_cells], 1)
        maps = maps.float().contiguous()
        return torch.cat([roi_pool(maps, rois, level).flatten(1) for level in self.levels], 1)

    def quantize(self, boxes: Tensor) -> Tensor:
        """Return the boxes (count, 4) that are really pooled. Each is rounded to whole cells, and to at least one."""
        return round_to_cells(boxes / self.stride) * self.stride


class RoIAlign(nn.Module):
    """Reads the feature map at a grid of points in each RoI, by bilinear interpolation (He et al., 2017).

    Nothing is rounded, so the features line up with the RoI to a fraction of a cell. A mask needs that.

    Args:
        grid: The number of bins on each side.
        stride: The pixels of the image to one cell of the feature map.
        samples: Each bin is the mean of `samples` x `samples` points.
    """

    def __init__(self, grid: int, stride: int = 1, samples: int = 1) -> None:
        super().__init__()
        self.grid = grid
        self.stride = stride
        self.samples = samples
        self.bins = grid**2

    def forward(self, maps: Tensor, rois: Tensor) -> Tensor:
        """Return (rois, channels, grid, grid)."""
        return roi_align(maps.float().contiguous(), rois, self.grid, 1 / self.stride, self.samples, aligned=True)

    def quantize(self, boxes: Tensor) -> Tensor:
        """RoIAlign pools the boxes exactly as they are."""
        return boxes


RoIPooling = SpatialPyramidPooling | RoIAlign
