"""What the classifiers have in common. It is all that a detector, a segmenter or a pose model knows of them."""

from collections.abc import Sequence
from typing import Self

from torch import Tensor, nn

from hornbook.i18n import tr
from hornbook.models.layers.dropout import Dropout
from hornbook.models.layers.pooling import GridAverage


class Backbone(nn.Module):
    """A convolutional network in stages, followed by a head that classifies.

    The first stage has its own stride, and each later one halves the feature map. Every subclass takes `classes`,
    `channels`, `width`, `stages`, `stride` and `dropout`, and with no arguments is the published network for ImageNet.

    Args:
        stages: The modules, in the order in which an image passes through them.
        widths: The channels of each stage's feature map.
        stride: The stride of the first stage.

    Attributes:
        strides: For each stage, how many pixels of the input lie between two cells of its feature map.
        head: Maps the last feature map to logits. A model that wants only `features` may set it to `nn.Identity()`.

    Examples:
        >>> import torch
        >>> from torch import nn
        >>> from hornbook.models import Backbone
        >>> backbone = Backbone([nn.Conv2d(3, 8, 3, 1, 1), nn.Conv2d(8, 16, 3, 2, 1)], widths=[8, 16], stride=1)
        >>> [tuple(feature_map.shape) for feature_map in backbone.features(torch.randn(1, 3, 32, 32))]
        [(1, 8, 32, 32), (1, 16, 16, 16)]
    """

    def __init__(self, stages: Sequence[nn.Module], widths: Sequence[int], stride: int) -> None:
        super().__init__()
        self.stages = nn.Sequential(*stages)
        self.head: nn.Module
        self.widths = list(widths)
        self.strides = [stride * 2**index for index in range(len(stages))]
        self.frozen = 0

    def forward(self, images: Tensor) -> Tensor:
        """Map images (batch, channels, height, width) to logits (batch, classes)."""
        return self.head(self.stages(images))

    def features(self, images: Tensor) -> list[Tensor]:
        """Give each stage's feature map (batch, channels, rows, columns), from the finest to the coarsest."""
        feature_maps = []
        x = images
        for stage in self.stages:
            x = stage(x)
            feature_maps.append(x)
        return feature_maps

    def freeze(self, stages: int) -> Self:
        """Stop the first `stages` from learning. The statistics of their batch normalisation stay fixed too."""
        if stages > len(self.stages):
            raise ValueError(tr("frozen must be at most {count}, the number of stages", count=len(self.stages)))
        self.frozen = stages
        self.stages[:stages].requires_grad_(False)
        return self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        """Set the training mode, as for any module. Frozen stages stay in evaluation mode."""
        super().train(mode)
        self.stages[: self.frozen].eval()
        return self

    def dilate(self, stride: int) -> Self:
        """Stop downsampling at this output stride, and dilate the later convolutions instead (Yu and Koltun, 2016).

        The receptive field stays as large as it was. No weight changes its shape or its meaning, so pretrained weights
        still fit.
        """
        if stride not in self.strides:
            raise ValueError(tr("the stride must be one of {strides}", strides=self.strides))
        for index, stage in enumerate(self.stages):
            if self.strides[index] > stride:
                _replace_stride_with_dilation(stage, self.strides[index] // stride)
                self.strides[index] = stride
        return self


def _replace_stride_with_dilation(stage: nn.Module, stage_dilation: int) -> None:
    for layer in stage.modules():
        if isinstance(layer, nn.Conv2d):
            dilation = stage_dilation // layer.stride[0]  # the strided layer still reads the grid of the stage before
            padding = layer.kernel_size[0] // 2 * dilation
            layer.stride = (1, 1)
            layer.dilation = (dilation, dilation)
            layer.padding = (padding, padding)
        elif isinstance(layer, nn.MaxPool2d | nn.AvgPool2d):
            kernel_size = 3 if layer.kernel_size == 3 else 1  # an even kernel has no centre, so that pool is dropped
            layer.kernel_size = kernel_size
            layer.stride = 1
            layer.padding = kernel_size // 2


def check_stages(stages: int, most: int) -> None:
    """Refuse a number of stages that the architecture does not have."""
    if not 1 <= stages <= most:
        raise ValueError(tr("stages must be from 1 to {most}, not {stages}", most=most, stages=stages))


def max_pool() -> nn.Module:
    """Max pooling over 2 x 2 cells, which halves a feature map. An odd row or column at the edge is kept."""
    return nn.MaxPool2d(2, ceil_mode=True)


def pooled_head(in_channels: int, classes: int, dropout: float) -> nn.Module:
    """Global average pooling (Lin et al., "Network in Network", 2014), and then one fully connected layer."""
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), Dropout(dropout), nn.Linear(in_channels, classes))


def fully_connected_head(in_channels: int, grid: int, hidden: int, classes: int, dropout: float) -> nn.Module:
    """Three fully connected layers on a feature map of grid x grid cells. A map of another size is averaged to that."""
    return nn.Sequential(
        GridAverage(grid),
        nn.Flatten(),
        nn.Linear(in_channels * grid**2, hidden),
        nn.ReLU(),
        Dropout(dropout),
        nn.Linear(hidden, hidden),
        nn.ReLU(),
        Dropout(dropout),
        nn.Linear(hidden, classes),
    )
