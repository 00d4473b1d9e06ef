"""The merging of selective search. This is the definition of what OpenCV computes in `selective_search.py`.

The similarity of two neighbouring regions is a sum of four measures, each from 0 to 1:

    colour, texture     the overlap of their histograms, which is the sum of the smaller value of each bin
    size                1 - their pixels / the picture's pixels, so that small regions merge first
    fill                1 - the gaps in the box around both / the picture's pixels, so that holes are filled

Departure: the texture comes from central differences of the blurred picture, and not from rotated filters.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.models.detection.boxes import area
from hornbook.models.regions.graph_segments import gaussian_blur, neighbouring_pairs

_COLOUR_BINS = 25
_TEXTURE_BINS = 10
_ORIENTATIONS = 8


class Region(NamedTuple):
    """A region's number of pixels, its bounding box, and its two histograms, each of which adds up to 1."""

    size: int
    box: Array
    colour: Array
    texture: Array


class Merge(NamedTuple):
    """Two regions, by their numbers, and the region that they become. It gets the next free number."""

    first: int
    second: int
    region: Region


MEASURES: dict[str, Callable[[Region, Region, int], float]] = {
    "colour": lambda a, b, _: np.minimum(a.colour, b.colour).sum(),
    "texture": lambda a, b, _: np.minimum(a.texture, b.texture).sum(),
    "size": lambda a, b, pixels: 1 - (a.size + b.size) / pixels,
    "fill": lambda a, b, pixels: 1 - (float(area(box_around(a, b))) - a.size - b.size) / pixels,
}
"""Each takes two regions and the number of pixels in the picture."""


def similarity(a: Region, b: Region, pixels: int, measures: Sequence[str]) -> float:
    """The sum of some of the `MEASURES`."""
    return sum(MEASURES[name](a, b, pixels) for name in measures)


def merges(segments: Sequence[Region], labels: Array, measures: Sequence[str]) -> Iterator[Merge]:
    """Merge the two most similar neighbours, again and again, until one region is left."""
    regions = list(segments)
    similarities = {(i, j): similarity(regions[i], regions[j], labels.size, measures) for i, j in neighbours(labels)}
    while similarities:
        first, second = max(similarities, key=similarities.__getitem__)
        region = _union(regions[first], regions[second])
        touching = [pair for pair in similarities if first in pair or second in pair]
        for pair in touching:
            del similarities[pair]
        for other in sorted({number for pair in touching for number in pair} - {first, second}):
            similarities[other, len(regions)] = similarity(regions[other], region, labels.size, measures)
        regions.append(region)
        yield Merge(first, second, region)


def neighbours(labels: Array) -> list[tuple[int, int]]:
    """The pairs of segments that share a side. The lower number is first."""
    pairs = np.sort(neighbouring_pairs(labels))
    return sorted({(first, second) for first, second in pairs.tolist() if first != second})


def describe_segments(picture: Array, labels: Array) -> list[Region]:
    """A region for each segment of a picture of bytes (height, width, channels). `labels` numbers them from 0."""
    colours = picture.astype(int) * _COLOUR_BINS // 256
    textures = _texture_bins(picture)
    regions = []
    for label in range(labels.max() + 1):
        ys, xs = np.nonzero(labels == label)
        box = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])
        colour = _histogram(colours[ys, xs], _COLOUR_BINS)
        texture = _histogram(textures[ys, xs], _TEXTURE_BINS)
        regions.append(Region(len(xs), box, colour, texture))
    return regions


def box_around(a: Region, b: Region) -> Array:
    """The smallest box that holds both regions."""
    return np.concat([np.minimum(a.box, b.box)[:2], np.maximum(a.box, b.box)[2:]])


def _union(a: Region, b: Region) -> Region:
    """The histograms are averaged by size, so no pixel is looked at again."""
    size = a.size + b.size
    colour = (a.size * a.colour + b.size * b.colour) / size
    texture = (a.size * a.texture + b.size * b.texture) / size
    return Region(size, box_around(a, b), colour, texture)


def _texture_bins(picture: Array) -> Array:
    """How steeply each channel rises in each direction, as a bin: (height, width, channels * orientations)."""
    blurred = np.pad(gaussian_blur(picture, 1), [(1, 1), (1, 1), (0, 0)], "edge")
    down, across = (slope[1:-1, 1:-1] for slope in np.gradient(blurred, axis=(0, 1)))
    angles = np.linspace(0, 2 * np.pi, _ORIENTATIONS, endpoint=False)
    rises = np.concat([across * np.cos(angle) + down * np.sin(angle) for angle in angles], 2).clip(min=0)
    steepest = rises.max((0, 1)).clip(min=1)
    return (rises / steepest * _TEXTURE_BINS).astype(int).clip(max=_TEXTURE_BINS - 1)


def _histogram(values: Array, bins: int) -> Array:
    """From the bins (pixels, channels), the channels' histograms, set end to end."""
    channels = values.shape[1]
    return np.bincount((values + bins * np.arange(channels)).ravel(), minlength=bins * channels) / values.size
