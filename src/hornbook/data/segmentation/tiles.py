"""Images of any size as tiles of the one size that a network takes."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from hornbook.cores import usable_cores
from hornbook.data.images.cache import Stored
from hornbook.data.images.crops import crop_once
from hornbook.data.images.decode import Frame, Pixels, Source
from hornbook.data.segmentation.dataset import MaskDataset, MaskExample
from hornbook.data.segmentation.legend import IGNORE_INDEX, Legend
from hornbook.data.segmentation.values import resize_mask


@dataclass(frozen=True)
class Tiling:
    """How images are cut up.

    Attributes:
        frame: The shape of one tile.
        scale: The factor by which every image is resized first. With 0, each is stretched to a single tile.
    """

    frame: Frame
    scale: float

    def resized_shape(self, width: int, height: int) -> tuple[int, int]:
        """The (height, width) to which an image of this size is resized."""
        if not self.scale:
            return self.frame.height, self.frame.width
        return max(round(height * self.scale), 1), max(round(width * self.scale), 1)

    def open(self, source: Source) -> tuple[Pixels, tuple[int, int]]:
        """Decode and resize an image. Its original (height, width) is returned with it."""
        image = self.frame.open(source, None if self.scale else max(self.frame.height, self.frame.width))
        width, height = image.info["size"]
        rows, columns = self.resized_shape(width, height)
        return replace(self.frame, height=rows, width=columns).fit(image), (height, width)

    def corners(self, width: int, height: int) -> list[tuple[int, int]]:
        """The (top, left) of each of the fewest tiles that cover an image of this size."""
        rows, columns = self.resized_shape(width, height)
        return list(itertools.product(_starts(rows, self.frame.height), _starts(columns, self.frame.width)))

    def tiles(self, data: MaskDataset, legend: Legend) -> Pixels | Stored:
        """(tiles, height, width, channels + 1), with the mask as the last channel. They are kept in the cache."""

        @lru_cache(usable_cores())  # each thread cuts up one image at a time
        def whole(item: int) -> Pixels:
            return self._with_mask(data.examples[item], legend)

        def tile(item: int, top: int, left: int) -> Pixels:
            return whole(item)[top : top + self.frame.height, left : left + self.frame.width]

        crops = [
            partial(tile, item, top, left)
            for item, example in enumerate(data.examples)
            for top, left in self.corners(*example.size)
        ]
        shape = replace(self.frame, channels=self.frame.channels + 1)
        return crop_once(crops, (data.fingerprint, legend, self.scale), shape)

    def _with_mask(self, example: MaskExample, legend: Legend) -> Pixels:
        """The resized image and its mask in one array. If it is smaller than a tile, its padding is to be ignored."""
        pixels, _ = self.open(example.image)
        height, width = pixels.shape[:2]
        mask = resize_mask(legend.read(example.mask), height, width)
        padded = reflection_pad(
            np.dstack([pixels, mask]), (0, self.frame.height - height), (0, self.frame.width - width)
        )
        padded[height:, :, -1] = IGNORE_INDEX
        padded[:, width:, -1] = IGNORE_INDEX
        return padded


def reflection_pad(pixels: Pixels, rows: tuple[int, int], columns: tuple[int, int]) -> Pixels:
    """Pad an image with its mirror image, so that a network sees no false edge. A negative amount adds nothing."""
    return np.pad(pixels, np.maximum([rows, columns, (0, 0)], 0), "symmetric")


def _starts(length: int, tile: int) -> list[int]:
    """Where evenly spread tiles start along one axis."""
    return np.linspace(0, max(length - tile, 0), math.ceil(length / tile)).astype(int).tolist()
