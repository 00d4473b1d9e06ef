"""A 3 x 3 convolution with a quarter of the multiplications, by Winograd's minimal filtering F(4 x 4, 3 x 3).

Each 4 x 4 tile of the output is A^T [(G g G^T) * (B^T d B)] A, where d is the 6 x 6 tile of the input, g is the filter,
and * is elementwise. That takes 36 multiplications, where the definition takes 144. The sum over the input channels is
taken inside the brackets, so it is one matrix product for each of the 36 points, and the transforms cost little.

Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016. The result is that of `nn.Conv2d`, with
rounding errors of about 1e-5 of the largest output.

The compiled functions see every array as rows of `LANES` channels.
"""

import math
from typing import Any

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hornbook.kernels.simd import LANES, load, store, zeros

Rows = NDArray[np.float32]

_G = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_OUT = 4  # the side of a tile of the output
_IN = 6  # and of the input
_POINTS = _IN * _IN
_AT_ONCE = 6  # tiles, whose sums fill the vector registers
_MOST_TILES = 48  # that are transformed together, and share each read of the filters
_TWO = np.float32(2)
_FOUR = np.float32(4)
_FIVE = np.float32(5)
_EIGHT = np.float32(8)

_njit: Any = numba.njit  # its types lack the options that spare it half of its time to compile
_helper = _njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)


def transformed(weight: Tensor) -> Rows:
    """G g G^T of a convolution's filters, as (output channels / LANES, points, input channels x LANES)."""
    filters = weight.reshape(-1, LANES, weight.size(1), 9).permute(0, 3, 2, 1).flatten(2)
    return (torch.kron(_G, _G) @ filters).numpy()


def convolve(images: Tensor, filters: Rows, bias: Rows) -> Tensor:
    """Convolve images (count, channels, height, width) with `transformed` filters, under a padding of 1."""
    count, channels, height, width = images.shape
    tiles = count * math.ceil(height / _OUT) * math.ceil(width / _OUT)
    rounds = math.ceil(tiles / _MOST_TILES)
    together = _AT_ONCE * math.ceil(tiles / rounds / _AT_ONCE)
    inputs = torch.zeros(_POINTS, together, channels).numpy()  # torch's arrays start on a cache line
    products = torch.empty(_POINTS * together, LANES).numpy()
    patch = torch.empty(_POINTS, LANES).numpy()
    output = torch.empty(count, height, width, len(bias))
    _convolve(
        images.permute(0, 2, 3, 1).contiguous().numpy(), filters, bias, output.numpy(), tiles, inputs, products, patch
    )
    return output.permute(0, 3, 1, 2)


def load_kernel() -> None:
    """Load the compiled code now, or compile it, by convolving a single pixel."""
    convolve(torch.zeros(1, LANES, 1, 1), transformed(torch.zeros(LANES, LANES, 3, 3)), np.zeros(LANES, np.float32))


@_njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def _convolve(
    images: Rows, filters: Rows, bias: Rows, output: Rows, tiles: int, inputs: Rows, products: Rows, patch: Rows
) -> None:
    """The last three arrays are working space, for the transformed tiles, their products, and a single tile."""
    together = inputs.shape[1]
    for first in range(0, tiles, together):
        count = min(together, tiles - first)
        for tile in range(count):
            _transform_input(images, first + tile, inputs, tile, patch)
        for block in range(len(filters)):
            for point in range(_POINTS):
                for tile in range(0, count, _AT_ONCE):
                    _multiply(inputs, point, tile, filters, block, products)
            for tile in range(count):
                _transform_output(products, tile, together, bias, block, output, first + tile, patch)


@_helper
def _corner(images: Rows, tile: int) -> tuple[int, int, int]:
    """The image that a tile of the output is in, its top row and its left column."""
    rows = (images.shape[1] + _OUT - 1) // _OUT
    columns = (images.shape[2] + _OUT - 1) // _OUT
    return tile // (rows * columns), tile // columns % rows * _OUT, tile % columns * _OUT


@_helper
def _transform_input(images: Rows, tile: int, inputs: Rows, slot: int, patch: Rows) -> None:
    """Write B^T d B to `inputs[:, slot]`."""
    _, height, width, channels = images.shape
    blocks = channels // LANES
    point_step = inputs.shape[1] * blocks
    image, top, left = _corner(images, tile)
    for block in range(blocks):
        for i in range(_IN):
            for j in range(_IN):
                y = top + i - 1
                x = left + j - 1
                if 0 <= y < height and 0 <= x < width:
                    store(patch, i * _IN + j, load(images, ((image * height + y) * width + x) * blocks + block, LANES))
                else:
                    store(patch, i * _IN + j, zeros(LANES))
        for j in range(_IN):
            _times_b(patch, j, _IN, patch, j, _IN)
        for i in range(_IN):
            _times_b(patch, i * _IN, 1, inputs, i * _IN * point_step + slot * blocks + block, point_step)


@_helper
def _multiply(inputs: Rows, point: int, tile: int, filters: Rows, block: int, products: Rows) -> None:
    """At one point of six tiles, the sums over the input channels for one block of output channels."""
    _, together, channels = inputs.shape
    first_filter = (block * _POINTS + point) * channels
    sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = zeros(LANES)
    for channel in range(channels):
        weights = load(filters, first_filter + channel, LANES)
        sum0 += inputs[point, tile, channel] * weights
        sum1 += inputs[point, tile + 1, channel] * weights
        sum2 += inputs[point, tile + 2, channel] * weights
        sum3 += inputs[point, tile + 3, channel] * weights
        sum4 += inputs[point, tile + 4, channel] * weights
        sum5 += inputs[point, tile + 5, channel] * weights
    first = point * together + tile
    store(products, first, sum0)
    store(products, first + 1, sum1)
    store(products, first + 2, sum2)
    store(products, first + 3, sum3)
    store(products, first + 4, sum4)
    store(products, first + 5, sum5)


@_helper
def _transform_output(
    products: Rows, slot: int, together: int, bias: Rows, block: int, output: Rows, tile: int, patch: Rows
) -> None:
    """Write A^T m A plus the bias to as much of a tile as lies within the output."""
    _, height, width, channels = output.shape
    blocks = channels // LANES
    image, top, left = _corner(output, tile)
    for j in range(_IN):
        _times_a(products, j * together + slot, _IN * together, patch, j, _IN)
    for i in range(min(_OUT, height - top)):
        _times_a(patch, i * _IN, 1, patch, i * _IN, 1)
        for j in range(min(_OUT, width - left)):
            pixel = (image * height + top + i) * width + left + j
            store(output, pixel * blocks + block, load(patch, i * _IN + j, LANES) + load(bias, block, LANES))


@_helper
def _six(rows: Rows, first: int, step: int) -> tuple[Any, ...]:
    return (
        load(rows, first, LANES),
        load(rows, first + step, LANES),
        load(rows, first + 2 * step, LANES),
        load(rows, first + 3 * step, LANES),
        load(rows, first + 4 * step, LANES),
        load(rows, first + 5 * step, LANES),
    )


@_helper
def _times_b(source: Rows, first: int, step: int, target: Rows, start: int, stride: int) -> None:
    """B^T d, along one line of a tile."""
    d0, d1, d2, d3, d4, d5 = _six(source, first, step)
    store(target, start, _FOUR * d0 - _FIVE * d2 + d4)
    store(target, start + stride, (d4 - _FOUR * d2) + (d3 - _FOUR * d1))
    store(target, start + 2 * stride, (d4 - _FOUR * d2) - (d3 - _FOUR * d1))
    store(target, start + 3 * stride, (d4 - d2) + _TWO * (d3 - d1))
    store(target, start + 4 * stride, (d4 - d2) - _TWO * (d3 - d1))
    store(target, start + 5 * stride, _FOUR * d1 - _FIVE * d3 + d5)


@_helper
def _times_a(source: Rows, first: int, step: int, target: Rows, start: int, stride: int) -> None:
    """A^T m, along one line of a tile."""
    m0, m1, m2, m3, m4, m5 = _six(source, first, step)
    store(target, start, m0 + (m1 + m2) + (m3 + m4))
    store(target, start + stride, (m1 - m2) + _TWO * (m3 - m4))
    store(target, start + 2 * stride, (m1 + m2) + _FOUR * (m3 + m4))
    store(target, start + 3 * stride, (m1 - m2) + _EIGHT * (m3 - m4) + m5)
