"""A classifier that is cut in two. Its frozen stages are a fixed feature extractor, and the rest learns."""

import math
from collections import OrderedDict
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from hornbook.data.images.pictures import Decoded
from hornbook.engine.descent import Batches, Items
from hornbook.engine.hardware import Hardware
from hornbook.models.images.backbone import Backbone
from hornbook.models.images.timm_backbone import TimmPool
from hornbook.tasks.images.encoder import augmented
from hornbook.tasks.images.frozen import CachedViews, FrozenStages
from hornbook.tasks.images.inference import batch_size
from hornbook.tasks.images.inputs import Normalise
from hornbook.tasks.images.settings import ClassifierSettings

MakeBatch = Callable[[Tensor, Items, int], Any]
"""Takes the input of the trainable part, the images that it is from, and the step."""


class FineTuning:
    """Gives the `trainable` part of a classifier its batches, and its logits on the validation images.

    Args:
        model: The whole classifier.
        train: The training images.
        val: The validation images, if they are few enough for their features to be kept.
        normalise: Turns pixels into the model's input.
        settings: They say how many stages are `frozen`, and how many `views` of each image to cache.
        hardware: Where the model runs.
    """

    def __init__(
        self,
        model: Backbone,
        train: Decoded,
        val: Decoded | None,
        normalise: Normalise,
        settings: ClassifierSettings,
        hardware: Hardware,
    ) -> None:
        self.model = model
        self.train = train
        self.val = val
        self.normalise = normalise
        self.settings = settings
        self.hardware = hardware
        fixed_layers, head = _cut(model, settings.frozen)
        self.frozen_stages = FrozenStages(fixed_layers, hardware, math.prod(train.pixels.shape[:3]))
        self.trainable = nn.Sequential(OrderedDict(stages=model.stages[settings.frozen :], head=head))

    def batches(self, make_batch: MakeBatch, seed: int) -> Batches:
        """Without `views` or `echo`, the frozen stages compute a new view of each image at every step."""
        settings = self.settings
        train = self.train

        def open_views(items: Items, is_augmented: bool) -> list[Tensor]:
            images = self.normalise.of(train.pixels[items])
            return [augmented(images, settings, may_mirror=False) if is_augmented else images]

        shape = train.pixels.shape[:3]
        cache = CachedViews(self.frozen_stages, shape, open_views, settings.mirror, seed, settings.views)
        is_cached = bool(settings.views or settings.echo)

        def load(items: Items, step: int) -> Any:
            _ = self._val_features  # computed now, or the loop would take this cost for that of every validation
            if is_cached:
                return make_batch(cache[items][0], cache.items(items), step)
            images = augmented(self.normalise.of(train.pixels[items]), settings)
            return make_batch(self.frozen_stages(images)[0], items, step)

        if is_cached:
            return cache.batches(settings.batch_size, settings.echo or 1, load)
        return Batches.shuffled(len(train.labels), settings.batch_size, seed, load)

    def val_logits(self) -> Tensor:
        """The logits of the validation images, in the hardware's precision."""
        self.model.eval()
        with torch.no_grad(), self.hardware.autocast():
            return torch.cat([self.trainable(features) for features in self._val_features]).float().cpu()

    @cached_property
    def _val_features(self) -> list[Tensor]:
        if self.val is None:
            return []
        pixels = self.val.pixels
        size = batch_size(pixels.shape[1], pixels.shape[2], self.hardware)
        starts = range(0, len(pixels), size)
        return [self.frozen_stages(self.normalise.of(pixels[start : start + size]))[0] for start in starts]


def _cut(model: Backbone, frozen: int) -> tuple[list[nn.Module], nn.Module]:
    """The frozen stages with the head's pooling if it comes next, and the head that learns.

    To average a second time changes nothing, so only timm's pooling is taken out of the head.
    """
    layers = list(model.stages[:frozen])
    first_of_head = next(model.head.children(), None)
    if frozen == len(model.stages) and isinstance(first_of_head, nn.AdaptiveAvgPool2d):
        layers.append(first_of_head)
    if frozen == len(model.stages) and isinstance(first_of_head, TimmPool):
        _, *rest = model.head.children()
        return [*layers, first_of_head], nn.Sequential(*rest)
    return layers, model.head
