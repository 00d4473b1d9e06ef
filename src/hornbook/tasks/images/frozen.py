"""Fine-tuning with the early stages frozen. Their feature maps never change, so they are computed once and cached."""

from collections import OrderedDict
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from hornbook.data.images.decode import Pixels
from hornbook.data.images.pictures import Decoded
from hornbook.engine.descent import Items
from hornbook.engine.hardware import Hardware
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels import batch_rng
from hornbook.kernels.shard import Shard
from hornbook.models.images.backbone import Backbone
from hornbook.tasks.images.encoder import augmented
from hornbook.tasks.images.inference import InferenceCopy, batch_size
from hornbook.tasks.images.inputs import Normalise
from hornbook.tasks.images.settings import ClassifierSettings


class FrozenFeatures:
    """A classifier that is cut in two. The frozen stages give features, on which the `trainable` part learns.

    Nothing is computed until it is first needed, since a resumed run is given its weights after this is made.

    Args:
        model: The whole classifier.
        train: The training images.
        val_pixels: The validation images that are scored during training.
        normalise: Turns pixels into the model's input.
        settings: They say how many stages are `frozen`, and how many `views` of each image to cache.
        hardware: Where the model runs.
        seed: Fixes the augmentation of the cached views.
    """

    def __init__(
        self,
        model: Backbone,
        train: Decoded,
        val_pixels: Pixels,
        normalise: Normalise,
        settings: ClassifierSettings,
        hardware: Hardware,
        seed: int,
    ) -> None:
        self.model = model
        self.train = train
        self.val_pixels = val_pixels
        self.normalise = normalise
        self.settings = settings
        self.hardware = hardware
        self.seed = seed
        self.trainable = nn.Sequential(OrderedDict(stages=model.stages[settings.frozen :], head=model.head))
        self._batch_size = batch_size(train.pixels.shape[1], train.pixels.shape[2], hardware)

    @property
    def trainable_share(self) -> float:
        """The share of the network's arithmetic that is in the trainable stages."""
        parameters = [sum(map(torch.numel, stage.parameters())) for stage in self.model.stages]
        costs = [count / stride**2 for count, stride in zip(parameters, self.model.strides, strict=True)]
        return sum(costs[self.settings.frozen :]) / sum(costs)

    def batch(self, items: Items) -> Tensor:
        """The features of one augmented view of each of these training images."""
        _ = self._val_features  # computed now, or the loop would take this cost for that of every validation
        if not self.settings.views:
            return self._frozen_stages(augmented(self.normalise.of(self.train.pixels[items]), self.settings))
        views = batch_rng.integers(self.settings.views, len(items))
        return self._train_features[views, torch.from_numpy(items)].permute(0, 3, 1, 2)

    def val_logits(self) -> Tensor:
        """The logits of the validation images."""
        self.model.eval()
        with torch.no_grad(), self.hardware.autocast():
            logits = [self.trainable(features) for features in self._val_features.split(4 * self._batch_size)]
        return torch.cat(logits).float().cpu()

    @cached_property
    def _frozen_stages(self) -> InferenceCopy:
        return InferenceCopy(self.model.stages[: self.settings.frozen], self.hardware)

    @cached_property
    def _train_features(self) -> Tensor:
        """(views, images, rows, columns, channels)."""
        count = len(self.train.labels)
        views = self.settings.views
        first = self._frozen_stages(self.normalise.of(self.train.pixels[:1]))[0].permute(1, 2, 0)
        if views * count * first.nbytes > self.hardware.memory / 2:
            raise HornbookError(
                tr("{views} views of every picture do not fit in memory. Use fewer, or --set views=0.", views=views)
            )
        features = first.new_empty(views, count, *first.shape)
        with Shard(np.random.default_rng(self.seed)).active():  # the views are the same whichever step asks first
            for view in range(views):
                for items in self._slices(count):
                    images = self._augment(self.normalise.of(self.train.pixels[items]), view)
                    features[view, items] = self._frozen_stages(images).permute(0, 2, 3, 1)
        return features

    def _augment(self, images: Tensor, view: int) -> Tensor:
        """View 0 is the image itself, and the others are random. The odd views are mirrored."""
        if view > 0:
            images = augmented(images, self.settings, may_mirror=False)
        return images.flip(3) if view % 2 and self.settings.mirror else images

    @cached_property
    def _val_features(self) -> Tensor:
        batches = (self.normalise.of(self.val_pixels[items]) for items in self._slices(len(self.val_pixels)))
        return torch.cat([self._frozen_stages(images) for images in batches])

    def _slices(self, count: int) -> list[slice]:
        return [slice(start, start + self._batch_size) for start in range(0, count, self._batch_size)]
