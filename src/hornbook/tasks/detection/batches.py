"""From annotated images to the augmented batches that a detector trains on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torchvision.ops import box_area

from hornbook.data.annotations.dataset import DecodedDataset
from hornbook.data.images.augment import Warp, tint
from hornbook.data.images.decode import Pixels
from hornbook.engine.descent import Items
from hornbook.kernels import batch_rng
from hornbook.models.detection.detector import Target
from hornbook.tasks.detection.background import paint_over_objects
from hornbook.tasks.detection.settings import DetectionSettings
from hornbook.tasks.images.inputs import Normalise

CROWD = -1
"""The label of a crowd."""
NO_AUGMENTATION = DetectionSettings(shift=0, zoom=1, shrink=1, mirror=False, tint=0, background=0)

_MIN_VISIBLE = 0.3  # An object with a smaller share left in view is ignored, as a crowd is.
_CACHED_MASK_PIXELS = 1 << 27


@dataclass(frozen=True)
class DetectionBatch:
    """The augmented `images` of some `items`, with their `targets`. Anything else can be moved by the same `warp`."""

    items: Items
    images: Tensor
    targets: list[Target]
    warp: Warp


class DetectionLoader:
    """Holds decoded images with their boxes and labels, and makes batches of them."""

    def __init__(
        self, data: DecodedDataset, classes: Sequence[str], normalise: Normalise, with_masks: bool = False
    ) -> None:
        self.data = data
        self.normalise = normalise
        self.with_masks = with_masks
        self.height: int = data.pixels.shape[1]
        self.width: int = data.pixels.shape[2]
        self.boxes = [torch.from_numpy(image.boxes(self.height, self.width)) for image in data.images]
        self.labels = []
        index = {name: number for number, name in enumerate(classes)}
        for image in data.images:
            labels = [CROWD if annotation.crowd else index[annotation.label] for annotation in image.annotations]
            self.labels.append(torch.tensor(labels, dtype=torch.long))

        @lru_cache(_CACHED_MASK_PIXELS // (self.height * self.width))
        def instance_map(item: int) -> Tensor:
            return torch.from_numpy(data.images[item].instance_map(*data.pixels.shape[1:3]))

        self._instance_map = instance_map

    def __len__(self) -> int:
        return len(self.boxes)

    def object_sizes(self) -> Tensor:
        """The widths and heights (objects, 2) of all the boxes but the crowds', in pixels of the network's input."""
        boxes = torch.cat(self.boxes)[torch.cat(self.labels) != CROWD]
        return (boxes[:, 2:] - boxes[:, :2]).clamp(min=1)

    def batch(self, items: Items, settings: DetectionSettings = NO_AUGMENTATION) -> DetectionBatch:
        """Load these images, and augment each at random under the settings."""
        pixels = self.data.pixels[items]
        warp = Warp.random(
            len(items),
            self.height,
            self.width,
            shift=settings.shift,
            zoom=settings.zoom,
            shrink=settings.shrink,
            degrees=settings.degrees,
            mirror=settings.mirror,
            vertical_flip=settings.vertical_flip,
        )
        emptied = self._paint_over_some(items, pixels, settings.background) if settings.background else []
        images = self.normalise.of(pixels)
        is_resized = settings.zoom != 1 or settings.shrink != 1
        if is_resized or settings.shift or settings.degrees or settings.mirror or settings.vertical_flip:
            # A repeated border would stretch the objects that touch it.
            images = warp.images(images, padding_mode="zeros")
        if settings.tint:
            images = tint(images, settings.tint)
        targets = self._targets(items, warp, emptied, images.device)
        return DetectionBatch(items, images.contiguous(memory_format=torch.channels_last), targets, warp)

    def _paint_over_some(self, items: Items, pixels: Pixels, share: float) -> list[int]:
        """Paint over the objects of about this share of the images, in place. Return the rows of those images."""
        emptied = []
        for row, rng in enumerate(batch_rng.generators(len(items))):
            if rng.random() < share:
                painted = paint_over_objects(pixels[row], self.boxes[items[row]].numpy(), rng)
                if painted is not None:
                    pixels[row] = painted
                    emptied.append(row)
        return emptied

    def _targets(self, items: Items, warp: Warp, emptied: list[int], device: torch.device) -> list[Target]:
        """Move the ground truth as the images were moved."""
        original = pad_sequence([self.boxes[item] for item in items], batch_first=True)  # (batch, objects, 4)
        warped = warp.boxes(original)
        area_scales = torch.linalg.det(warp.matrices[:, :, :2]).abs()[:, None]
        visible_shares = box_area(warped) * area_scales / box_area(original)
        visible_shares[emptied] = 0
        instance_maps = None
        if self.with_masks:
            instance_maps = warp.masks(torch.stack([self._instance_map(item) for item in items]), outside=-1)

        targets = []
        for row, item in enumerate(items):
            labels = self.labels[item]
            boxes = warped[row, : len(labels)]
            visible = visible_shares[row, : len(labels)]
            is_learnt = (labels != CROWD) & (visible >= _MIN_VISIBLE)
            is_ignored = ~is_learnt & (visible > 0)
            masks = None
            if instance_maps is not None:
                masks = instance_maps[row].to(device) == is_learnt.nonzero()[:, None].to(device)
            targets.append(
                Target(boxes[is_learnt].to(device), labels[is_learnt].to(device), boxes[is_ignored].to(device), masks)
            )
        return targets
