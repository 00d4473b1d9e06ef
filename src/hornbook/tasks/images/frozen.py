"""Fine-tuning with the early stages frozen. Their feature maps never change, so they are computed once and cached.

The training set is seen as an endless sequence of views: every image as it is, then every image augmented, and so on.
A view's feature maps are computed when a step first asks for them. So learning starts at once, whatever the speed of
the machine, and no time goes to a view that the budget never reaches.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hornbook.engine.descent import Batches, Items
from hornbook.engine.hardware import Hardware
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.shard import Shard
from hornbook.tasks.images.inference import InferenceCopy, batch_size, map_side_by_side, thread_parts

_CACHED = torch.bfloat16  # it halves the memory, and its rounding is far below the noise of a mini-batch
_MOST_ECHOED = 1 << 29  # bytes of the latest views, from which echoes are drawn


class FrozenStages:
    """The first stages of a backbone, which give the last `maps_kept` of their feature maps.

    They run as a faster copy. That is made on first use, since a resumed run is given its weights after this is made.
    `pixels` counts those of the training set.
    """

    def __init__(self, stages: Iterable[nn.Module], hardware: Hardware, pixels: int = 0, maps_kept: int = 1) -> None:
        self.stages = list(stages)
        self.hardware = hardware
        self.pixels = pixels
        self.maps_kept = maps_kept

    @cached_property
    def _copies(self) -> list[InferenceCopy]:
        return [InferenceCopy(stage, self.hardware, self.pixels) for stage in self.stages]

    def __call__(self, images: Tensor) -> list[Tensor]:
        """Where the threads each take a part of the batch, they take it through all the stages with no wait between."""
        if not any(stage.uses_winograd for stage in self._copies):
            return self._feature_maps(images)
        parts = map_side_by_side(self._feature_maps, thread_parts(images))
        return [torch.cat(maps) for maps in zip(*parts, strict=True)]

    def _feature_maps(self, images: Tensor) -> list[Tensor]:
        feature_maps = [images]
        for stage in self._copies:
            feature_maps = [*feature_maps, stage(feature_maps[-1])][-self.maps_kept :]
        return feature_maps


class CachedViews:
    """The frozen stages' feature maps of the views of a training set. View number v shows the image `items(v)`.

    Views are computed in fixed chunks, each with its own seed. So they are the same whichever step or process asks.

    Args:
        stages: They compute the feature maps.
        shape: The number of training images, their height and their width.
        open_views: Takes some images and whether to augment them, which it must do without mirroring. It gives the
            network's input, and any masks that go with it.
        mirror: Whether every second view of an image is mirrored.
        seed: Fixes the order of the images, and their augmentation.
        views_an_image: So many are computed, and all are kept. With 0 they never end, and only the latest are kept.
    """

    def __init__(
        self,
        stages: FrozenStages,
        shape: Sequence[int],
        open_views: Callable[[Items, bool], Sequence[Tensor]],
        mirror: bool,
        seed: int,
        views_an_image: int = 0,
    ) -> None:
        self.stages = stages
        self.count, height, width = shape
        self.open_views = open_views
        self.mirror = mirror
        self.seed = seed
        self.views_an_image = views_an_image
        self._order = np.random.default_rng(seed).permutation(self.count)
        self._chunk_size = batch_size(height, width, stages.hardware)
        self._chunks: dict[int, list[Tensor]] = {}

    def batches(self, batch_size: int, echo: float, load: Callable[[Items, int], Any]) -> Batches:
        """Batches of views. Once all have been computed, an epoch shows a random view of each image.

        Until then one view in `echo` is new, and the others are drawn from those that are kept (Choi, Passos, Shallue
        and Dahl, "Faster Neural Network Training with Data Echoing", 2019).
        """
        shuffled = Batches.shuffled(self.count, batch_size, self.seed, load)
        per_epoch = shuffled.per_epoch

        def views(step: int) -> Items:
            rng = np.random.default_rng([self.seed, step, 2])
            shown_before = step * self.count // per_epoch
            shown_after = (step + 1) * self.count // per_epoch
            new = range(math.ceil(shown_before / echo), math.ceil(shown_after / echo))
            if 0 < self.views_an_image * self.count < new.stop:
                positions = shuffled.items(step)
                return positions + self.count * rng.integers(self.views_an_image, size=len(positions))
            echoes = rng.integers(max(new.stop - self._capacity, 0), new.stop, shown_after - shown_before - len(new))
            return np.concatenate([np.arange(new.start, new.stop), echoes])

        return Batches(per_epoch, views, load)

    def items(self, views: Items) -> Items:
        """The images that these views show."""
        return self._order[views % self.count]

    def __getitem__(self, views: Items) -> list[Tensor]:
        """The feature maps of these views, followed by their masks."""
        offsets = views % self.count % self._chunk_size
        rows = [
            [tensor[offset] for tensor in self._chunk(view - offset)]
            for view, offset in zip(views.tolist(), offsets.tolist(), strict=True)
        ]
        stacked = [torch.stack(column) for column in zip(*rows, strict=True)]
        kept = self.stages.maps_kept
        dtype = torch.bfloat16 if self.stages.hardware.bf16 else torch.float32
        return [*(maps.to(dtype).permute(0, 3, 1, 2) for maps in stacked[:kept]), *stacked[kept:]]

    @cached_property
    def _capacity(self) -> int:
        """How many views are kept."""
        image, *_ = self.open_views(self._order[:1], False)
        bytes_a_view = sum(map(torch.numel, self.stages(image))) * _CACHED.itemsize
        views = self.views_an_image
        if views * self.count * bytes_a_view > self.stages.hardware.memory / 2:
            raise HornbookError(
                tr("{views} views of every picture do not fit in memory. Use fewer, or --set views=0.", views=views)
            )
        return views * self.count or max(_MOST_ECHOED // bytes_a_view, self._chunk_size)

    def _chunk(self, first_view: int) -> list[Tensor]:
        if first_view not in self._chunks:
            oldest = first_view - self._capacity - self._chunk_size
            self._chunks = {first: chunk for first, chunk in self._chunks.items() if first >= oldest}
            self._chunks[first_view] = self._compute(first_view)
        return self._chunks[first_view]

    def _compute(self, first_view: int) -> list[Tensor]:
        """The feature maps are kept as (views, rows, columns, channels), which is how they lie in memory."""
        epoch, position = divmod(first_view, self.count)
        with Shard(np.random.default_rng([self.seed, first_view, 3])).active():
            tensors = self.open_views(self._order[position : position + self._chunk_size], epoch > 0)
        images, *masks = (tensor.flip(-1) if self.mirror and epoch % 2 else tensor for tensor in tensors)
        return [*(maps.permute(0, 2, 3, 1).to(_CACHED) for maps in self.stages(images)), *masks]


def check_echo(echo: float | None, frozen: int) -> None:
    """Refuse data echoing where no stage is frozen."""
    if echo and not frozen:
        raise HornbookError(tr("Only the output of frozen stages is echoed: set frozen too, or leave echo out."))
