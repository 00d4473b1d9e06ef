"""The convolutions of which the light networks' blocks are made, and what they cost. This module needs no torch.

The blocks themselves are in `mobilenet`, `squeezenet` and `shufflenet`, and are tested against these lists.
"""

import math
from typing import NamedTuple

import numpy as np

from hornbook.kernels.blocks import Array


class Convolution(NamedTuple):
    """The shape of one convolutional layer."""

    in_channels: int
    out_channels: int
    kernel_size: int
    groups: int = 1

    @property
    def weights(self) -> int:
        """Each filter reads only the channels of its own group. Biases are not counted."""
        return self.kernel_size**2 * self.in_channels // self.groups * self.out_channels

    def multiply_adds(self, side: int) -> int:
        """Each weight is used once at each position of an output of side x side cells."""
        return self.weights * side**2


def depthwise_separable(in_channels: int, out_channels: int, kernel_size: int = 3) -> list[Convolution]:
    """MobileNet's block: a depthwise convolution, and a pointwise one."""
    return [
        Convolution(in_channels, in_channels, kernel_size, groups=in_channels),
        Convolution(in_channels, out_channels, 1),
    ]


def fire(in_channels: int, out_channels: int, squeeze: float, kernel_size: int = 3) -> list[Convolution]:
    """SqueezeNet's block: a squeeze layer, and two expand layers that share the output channels."""
    narrow = max(int(out_channels * squeeze), 1)
    half = out_channels // 2
    return [
        Convolution(in_channels, narrow, 1),
        Convolution(narrow, half, 1),
        Convolution(narrow, out_channels - half, kernel_size),
    ]


def shuffle_unit(in_channels: int, out_channels: int, groups: int, kernel_size: int = 3) -> list[Convolution]:
    """ShuffleNet's block: a depthwise convolution on a quarter of the channels, between two group convolutions."""
    narrow = groups * math.ceil(out_channels / 4 / groups)
    return [
        Convolution(in_channels, narrow, 1, groups),
        Convolution(narrow, narrow, kernel_size, groups=narrow),
        Convolution(narrow, out_channels, 1, groups),
    ]


def shuffled_order(channels: int, groups: int) -> Array:
    """The channel shuffle: write the channels with one row for each group, and read them column by column."""
    return np.arange(channels).reshape(groups, -1).T.ravel()
