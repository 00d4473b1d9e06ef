"""The segments with which selective search starts. This is the definition of what OpenCV computes in training.

Each pixel is joined to its four neighbours by edges, whose weights are the distances between their colours. From the
lightest edge up, an edge merges its two segments unless it is much heavier than the edges inside either of them:

    weight <= the heaviest edge that has merged the segment + k / the segment's pixels

Felzenszwalb and Huttenlocher, "Efficient Graph-Based Image Segmentation", 2004.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hornbook.kernels.blocks import Array

SIGMA = 0.5
"""The standard deviation, in pixels, of the blur before the segmentation."""


def graph_segments(picture: Array, k: float, min_pixels: int) -> Array:
    """Number each pixel of a picture (height, width, channels) by its segment, from 0. A larger `k` merges more."""
    height, width, channels = picture.shape
    colours = gaussian_blur(picture, SIGMA).reshape(-1, channels)
    edges = neighbouring_pairs(np.arange(height * width).reshape(height, width))
    weights = np.linalg.norm(colours[edges[:, 0]] - colours[edges[:, 1]], axis=1)
    order = weights.argsort(stable=True)
    edges = edges[order].tolist()

    segments = _DisjointSets(height * width)
    limits = [k] * (height * width)
    for edge, weight in zip(edges, weights[order].tolist(), strict=True):
        first, second = map(segments.root, edge)
        if first != second and weight <= min(limits[first], limits[second]):
            root = segments.merge(first, second)
            limits[root] = weight + k / segments.sizes[root]
    for edge in edges:
        first, second = map(segments.root, edge)
        if first != second and min(segments.sizes[first], segments.sizes[second]) < min_pixels:
            segments.merge(first, second)
    _, labels = np.unique([segments.root(pixel) for pixel in range(height * width)], return_inverse=True)
    return labels.reshape(height, width)


def gaussian_blur(picture: Array, sigma: float) -> Array:
    """Blur a picture (height, width, channels) along its columns and then along its rows."""
    radius = math.ceil(4 * sigma)
    kernel = np.exp(-(np.arange(-radius, radius + 1) ** 2) / (2 * sigma**2))
    blurred = np.pad(picture, [(radius, radius), (radius, radius), (0, 0)], "reflect")
    for axis in (0, 1):
        blurred = sliding_window_view(blurred, len(kernel), axis) @ (kernel / kernel.sum())
    return blurred


def neighbouring_pairs(grid: Array) -> Array:
    """The values (pairs, 2) of every two cells of a grid that share a side."""
    across = np.stack([grid[:, :-1], grid[:, 1:]], 2)
    down = np.stack([grid[:-1], grid[1:]], 2)
    return np.concat([across.reshape(-1, 2), down.reshape(-1, 2)])


class _DisjointSets:
    """Each set is a tree, and is known by its root."""

    def __init__(self, count: int) -> None:
        self.parents = list(range(count))
        self.sizes = [1] * count

    def root(self, item: int) -> int:
        while self.parents[item] != item:
            item = self.parents[item]
        return item

    def merge(self, first: int, second: int) -> int:
        """Hang the smaller tree under the larger, which keeps them shallow. Return the new root."""
        if self.sizes[first] < self.sizes[second]:
            first, second = second, first
        self.parents[second] = first
        self.sizes[first] += self.sizes[second]
        return first
