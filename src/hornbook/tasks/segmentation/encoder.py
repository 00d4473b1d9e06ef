"""Turning images into tiles of one size, and the values in their masks into class indices."""

from dataclasses import asdict

import numpy as np

from hornbook.data.segmentation.dataset import MaskDataset
from hornbook.data.segmentation.legend import Legend
from hornbook.data.segmentation.tiles import Tiling
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.images.encoder import PictureEncoder
from hornbook.tasks.segmentation.settings import SegmentationFacts, SegmentationSettings


class MaskEncoder(PictureEncoder):
    """The schema also holds the `legend`, its `classes`, the training `pixels` of each, and the usual image `shape`."""

    settings: SegmentationSettings

    def fit_masks(self, train: MaskDataset) -> SegmentationFacts:
        """Fix the classes and the normalisation from the training set."""
        legend = Legend.infer(train, self.settings.masks, self.settings.ignore)
        pixels = legend.pixel_counts(train)[: len(legend.classes)]
        if np.count_nonzero(pixels) < 2:
            raise HornbookError(
                tr(
                    "The masks of {origin} show {count} class, and a segmenter needs two or more. "
                    "If 255 is a class, --set ignore=none.",
                    origin=train.origin,
                    count=np.count_nonzero(pixels),
                )
            )
        facts = self.fit(train.pictures.survey())
        self.schema.update(classes=legend.classes, legend=asdict(legend), pixels=pixels.tolist())
        self.schema["shape"] = [facts.height, facts.width]
        area = sum(width * height for width, height in (example.size for example in train.examples))
        return SegmentationFacts(**vars(facts), images=len(train), area=area)

    @property
    def legend(self) -> Legend:
        """What the values in the training masks stand for."""
        return Legend(**self.schema["legend"])

    def legend_for(self, data: MaskDataset) -> Legend:
        """What the values stand for in other data, which must show at least one of the model's classes."""
        legend = self.legend.adapted_to(data)
        if not legend.pixel_counts(data)[: len(self.schema["classes"])].any():
            raise HornbookError(
                tr(
                    "No pixel of {origin} has one of the model's classes, {classes}.",
                    origin=data.origin,
                    classes=legend.classes[:5],
                )
            )
        return legend

    @property
    def tiling(self) -> Tiling:
        """How images are cut up. A tile has a typical image's proportions, as nearly as multiples of 16 allow."""
        height, width = self.schema["shape"]
        return Tiling(self.frame(self._tile_side(height), self._tile_side(width)), self.settings.scale)

    def _tile_side(self, image_side: int) -> int:
        longer_side = max(self.schema["shape"])
        size = self.settings.image_size
        if image_side == longer_side:
            return size
        return min(max(16 * round(size * image_side / longer_side / 16), 32), size)
