"""The batches and the objective of a segmenter. A batch is the fields of `Points`, followed by the network's inputs."""

import math
from collections.abc import Sequence

from torch import Tensor, nn

from hornbook.data.images.cache import Stored
from hornbook.data.images.decode import Pixels
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.hardware import Hardware
from hornbook.engine.norms import settle_norms
from hornbook.models.segmentation.segmenter import Segmenter
from hornbook.tasks.images.frozen import CachedViews, FrozenStages
from hornbook.tasks.segmentation.loss import PointLoss, Points


def on_tiles(model: nn.Module, tiles: Pixels | Stored, point_loss: PointLoss, seed: int) -> tuple[Objective, Batches]:
    """Each step takes newly augmented tiles through the whole network."""
    forward = model.coarse_logits if isinstance(model, Segmenter) else model

    def load(items: Items, step: int) -> tuple[Tensor, ...]:
        settle_norms(model, step)
        images, masks = point_loss.augmented(tiles[items])
        return *point_loss.points(masks), images

    def loss(batch: Sequence[Tensor]) -> Tensor:
        positions, targets, weights, images = batch
        return point_loss(forward(images), Points(positions, targets, weights))

    batches = Batches.shuffled(len(tiles), point_loss.settings.batch_size, seed, load)
    return Objective(model, loss, is_static=True), batches


def on_echoed_features(
    model: Segmenter, tiles: Pixels | Stored, point_loss: PointLoss, seed: int, echo: float, hardware: Hardware
) -> tuple[Objective, Batches]:
    """A view of a tile passes the frozen stages once, and the rest of the network `echo` times on average."""
    settings = point_loss.settings
    frozen = model.backbone.frozen
    trained_stages = model.backbone.stages[frozen:]
    maps_kept = max(model.maps_used - len(trained_stages), 1)
    frozen_stages = FrozenStages(model.backbone.stages[:frozen], hardware, math.prod(tiles.shape[:3]), maps_kept)

    def open_views(items: Items, is_augmented: bool) -> tuple[Tensor, Tensor]:
        if is_augmented:
            return point_loss.augmented(tiles[items], may_mirror=False)
        return point_loss.opened(tiles[items])

    cache = CachedViews(frozen_stages, tiles.shape[:3], open_views, settings.mirror, seed)

    def load(views: Items, step: int) -> tuple[Tensor, ...]:
        settle_norms(model, step)
        *feature_maps, masks = cache[views]
        return *point_loss.points(masks), *feature_maps

    def loss(batch: Sequence[Tensor]) -> Tensor:
        positions, targets, weights, *feature_maps = batch
        for stage in trained_stages:
            feature_maps.append(stage(feature_maps[-1]))
        return point_loss(model.decode(feature_maps[-model.maps_used :]), Points(positions, targets, weights))

    return Objective(model, loss, is_static=True), cache.batches(settings.batch_size, echo, load)
