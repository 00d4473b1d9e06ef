"""ShuffleNet: even the 1 x 1 convolutions are group convolutions, and a channel shuffle connects the groups.

In MobileNet nearly all the arithmetic is in the pointwise convolutions. With g groups, each with its own weights, it is
g times less. But stacked groups would never exchange information, so the channels are shuffled between the layers.

Zhang, Zhou, Lin and Sun, "ShuffleNet: An Extremely Efficient Convolutional Neural Network for Mobile Devices", 2017.

The defaults are its "1x, g = 3". Departure: for small images the first convolution has a stride of 1.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.i18n import tr
from hornbook.models.images.backbone import Backbone, check_stages, pooled_head
from hornbook.models.layers.convolution import ConvUnit

UNITS = (4, 8, 4)
"""The number of ShuffleNet units in each of the last three stages."""

_STEM_CHANNELS = 24


class ChannelShuffle(nn.Module):
    """Write the channels as a matrix with one row for each group, transpose it, and flatten it again."""

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1)  # the channels are last in memory, and they stay so
        matrix = x.unflatten(3, (self.groups, -1))
        transposed = torch.stack(matrix.unbind(3), dim=4)
        return transposed.flatten(3).permute(0, 3, 1, 2)


class ShuffleUnit(nn.Module):
    """A residual bottleneck block. With a stride, its output is concatenated with the pooled input, and not added."""

    def __init__(self, in_channels: int, out_channels: int, stride: int, groups: int, first_groups: int) -> None:
        super().__init__()
        narrow = out_channels // 4
        new_channels = out_channels - in_channels if stride > 1 else out_channels
        self.correction = nn.Sequential(
            ConvUnit(in_channels, narrow, 1, groups=first_groups),
            ChannelShuffle(groups),
            ConvUnit(narrow, narrow, 3, stride, groups=narrow, activation=None),
            ConvUnit(narrow, new_channels, 1, groups=groups, activation=None),
        )
        self.pool = nn.AvgPool2d(3, stride=2, padding=1) if stride > 1 else None

    def forward(self, x: Tensor) -> Tensor:
        y = self.correction(x)
        if self.pool:
            x = x if x.is_cpu else x.contiguous()  # with channels last, GPUs have given this pooling wrong gradients
            return F.relu_(torch.cat([self.pool(x), y], dim=1))
        return F.relu_(x + y)


class ShuffleNet(Backbone):
    """ShuffleNet v1. It maps images (batch, channels, height, width) to logits (batch, classes).

    Args:
        classes: The number of classes.
        channels: 1 for grey images, or 3 for colour.
        width: The channels of the third stage, which is the first with units. Each later stage doubles them.
        stages: How many of the five stages to build. Each after the first halves the feature map.
        stride: The stride of the first convolution: 2 as in the paper, or 1 for small images.
        dropout: The probability of dropout before the last layer.
        groups: The number of groups in each 1 x 1 convolution. It must divide 24.
        blocks: The most units in one stage.

    Example:
        >>> import torch
        >>> from hornbook.models import ShuffleNet
        >>> model = ShuffleNet(classes=10, groups=3)
        >>> model(torch.randn(2, 3, 64, 64)).shape
        torch.Size([2, 10])
    """

    def __init__(
        self,
        classes: int = 1000,
        channels: int = 3,
        width: int = 240,
        stages: int = 5,
        stride: int = 2,
        dropout: float = 0.0,
        groups: int = 3,
        blocks: int = 8,
    ) -> None:
        if width % (4 * groups) or _STEM_CHANNELS % groups or width <= _STEM_CHANNELS:
            raise ValueError(tr("groups must divide 24, and width must be above 24 and a multiple of 4 x groups"))
        check_stages(stages, 5)
        layers = [ConvUnit(channels, _STEM_CHANNELS, 3, stride), nn.MaxPool2d(3, stride=2, padding=1)]
        widths = [_STEM_CHANNELS, _STEM_CHANNELS]
        for index, published_units in enumerate(UNITS[: max(stages - 2, 0)]):
            out_channels = width * 2**index
            first_groups = 1 if index == 0 else groups  # the stem has too few channels to divide
            stage = nn.Sequential(ShuffleUnit(widths[-1], out_channels, 2, groups, first_groups))
            for _ in range(min(published_units, blocks) - 1):
                stage.append(ShuffleUnit(out_channels, out_channels, 1, groups, groups))
            layers.append(stage)
            widths.append(out_channels)
        super().__init__(layers[:stages], widths[:stages], stride)
        self.head = pooled_head(self.widths[-1], classes, dropout)
