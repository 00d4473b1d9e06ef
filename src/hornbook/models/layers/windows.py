"""The definitions of convolution and pooling, in NumPy. Both slide a window over a feature map.

The networks train with torch's faster forms, which are tested against these. Feature maps are (channels, rows,
columns). Kernels are (output channels, input channels of one group, rows, columns).
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hornbook.kernels.blocks import Array


def kernel_span(size: int, dilation: int) -> int:
    """How many cells a kernel reaches across, with the gaps that its dilation leaves."""
    return dilation * (size - 1) + 1


def pad(maps: Array, padding: int, value: float = 0) -> Array:
    """Put a border of `padding` cells round each feature map."""
    return np.pad(maps, [(0, 0), (padding, padding), (padding, padding)], constant_values=value)


def windows(maps: Array, shape: Sequence[int], stride: int = 1, dilation: int = 1) -> Array:
    """The cells under each position of a window: (channels, output rows, output columns, *shape)."""
    spans = [kernel_span(size, dilation) for size in shape]
    every_position = sliding_window_view(maps, spans, axis=(1, 2))
    return every_position[:, ::stride, ::stride, ::dilation, ::dilation]


def convolve(
    maps: Array, kernels: Array, stride: int = 1, padding: int = 0, dilation: int = 1, groups: int = 1
) -> Array:
    """Multiply each window by each kernel of its group, and add up the products. The kernel is not flipped."""
    patches = windows(pad(maps, padding), kernels.shape[2:], stride, dilation)
    outputs = [
        np.einsum("cijuv,ocuv->oij", own_patches, own_kernels)
        for own_patches, own_kernels in zip(np.split(patches, groups), np.split(kernels, groups), strict=True)
    ]
    return np.concatenate(outputs)


def spread(maps: Array, shape: Sequence[int], stride: int = 1, padding: int = 0, dilation: int = 1) -> Array:
    """Set the cells `stride` apart among zeros, with a border as wide as a kernel of this shape can overhang.

    In a transposed convolution, the padding is taken away from that border.
    """
    channels, rows, columns = maps.shape
    apart = np.zeros((channels, (rows - 1) * stride + 1, (columns - 1) * stride + 1))
    apart[:, ::stride, ::stride] = maps
    overhangs = [kernel_span(size, dilation) - 1 for size in shape]
    bordered = np.pad(apart, [(0, 0), *((overhang, overhang) for overhang in overhangs)])
    return bordered[:, padding : -padding or None, padding : -padding or None]


def transposed_convolve(
    maps: Array, kernels: Array, stride: int = 1, padding: int = 0, dilation: int = 1, groups: int = 1
) -> Array:
    """Each cell adds its multiple of the kernel to the output. That is a convolution with the kernel flipped."""
    spread_maps = spread(maps, kernels.shape[2:], stride, padding, dilation)
    return convolve(spread_maps, np.flip(kernels, (2, 3)), dilation=dilation, groups=groups)


def mean_pool(maps: Array, size: int, stride: int, padding: int = 0) -> Array:
    """The mean of each window. The zeros of the padding count."""
    return windows(pad(maps, padding), (size, size), stride).mean((3, 4))


def max_pool(maps: Array, size: int, stride: int, padding: int = 0) -> tuple[Array, Array]:
    """The maximum of each window, and its index in the flattened map. Of equal values, the first is taken."""
    cell_indices = np.indices((len(maps), maps[0].size))[1].reshape(maps.shape)
    patches = windows(pad(maps, padding, -np.inf), (size, size), stride)
    patch_indices = windows(pad(cell_indices, padding), (size, size), stride)
    flat = (*patches.shape[:3], size * size)
    winners = patches.reshape(flat).argmax(3, keepdims=True)
    indices = np.take_along_axis(patch_indices.reshape(flat), winners, 3)
    return patches.max((3, 4)), indices[..., 0]


def max_unpool(pooled: Array, indices: Array, shape: Sequence[int]) -> Array:
    """Put each value back at its index, in maps of this (rows, columns) that are otherwise zero."""
    channels = len(pooled)
    maps = np.zeros((channels, math.prod(shape)))
    np.put_along_axis(maps, indices.reshape(channels, -1), pooled.reshape(channels, -1), 1)
    return maps.reshape(channels, *shape)


def bins(length: int, count: int) -> list[slice]:
    """Cut a side into `count` bins. Where the count does not divide it, neighbouring bins may share a cell."""
    return [slice(index * length // count, math.ceil((index + 1) * length / count)) for index in range(count)]


def grid_max_pool(maps: Array, level: int) -> Array:
    """One level of a spatial pyramid: the maximum in each of `level` x `level` bins, whatever the size of the maps."""
    row_bins, column_bins = (bins(length, level) for length in maps.shape[1:])
    maxima = [[maps[:, rows, columns].max((1, 2)) for columns in column_bins] for rows in row_bins]
    return np.array(maxima).transpose(2, 0, 1)
