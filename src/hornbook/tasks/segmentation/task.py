"""Semantic segmentation: giving every pixel a class."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from hornbook.data.images.decode import Pixels, Source
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.data.segmentation.dataset import MaskDataset
from hornbook.data.segmentation.legend import Legend
from hornbook.data.segmentation.values import resize_mask
from hornbook.engine.descent import Items
from hornbook.engine.learner import Learner, Metrics
from hornbook.i18n import tr
from hornbook.models.segmentation.segmenter import Segmenter
from hornbook.models.segmentation.weights import class_weights
from hornbook.tasks.common.classification import BASELINE_NAME
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.outcomes import Outcomes, lowest_class
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.images.backbones import build_on_backbone, fix_backbone, load_origin
from hornbook.tasks.images.frozen import check_echo
from hornbook.tasks.images.inference import InferenceCopy, map_side_by_side, warm_up
from hornbook.tasks.images.own_model import accepted_arguments, check_output_shape
from hornbook.tasks.images.probe_sample import of_regions
from hornbook.tasks.segmentation.encoder import MaskEncoder
from hornbook.tasks.segmentation.inference import segment_by_tiles
from hornbook.tasks.segmentation.loss import PointLoss
from hornbook.tasks.segmentation.metrics import (
    ConfusionMatrix,
    class_scores,
    confusion_matrix,
    margins_of,
    miou_of_margins,
    segmentation_metrics,
)
from hornbook.tasks.segmentation.settings import SegmentationFacts, SegmentationSettings, SegmenterSettings
from hornbook.tasks.segmentation.training import on_echoed_features, on_tiles

if TYPE_CHECKING:
    from hornbook.report.page import Section

_MOST_PIXELS_VALIDATED = 1 << 20  # during training
_LARGEST_SIDE_BY_SIDE = 1 << 21  # pixels. Each thread holds several maps of its image's size
_MOST_PARTS = 128


class _Comparison(NamedTuple):
    """How the predicted masks of some images differ from the ground truth."""

    confusion: ConfusionMatrix
    error_rates: list[float]
    """The share of each image's pixels that are wrong."""
    margins: list[ConfusionMatrix]
    """Those of each image's own confusion matrix."""

    @classmethod
    def joined(cls, parts: Sequence["_Comparison"]) -> "_Comparison":
        error_rates = [rate for part in parts for rate in part.error_rates]
        margins = [own for part in parts for own in part.margins]
        return cls(np.sum([part.confusion for part in parts], axis=0), error_rates, margins)


class Segmentation(NetworkTask[MaskDataset, SegmentationSettings, MaskEncoder]):
    """The model maps images (batch, channels, height, width) to logits (batch, classes, height, width)."""

    headline = "miou"
    baseline_name = BASELINE_NAME
    _last_comparison: _Comparison
    """What the last `evaluate` found, for the report."""

    # The model

    def start_from(self, origin: AnyTask) -> None:
        fix_backbone(self, origin)

    def prepare(self, train: MaskDataset) -> SegmentationFacts:
        return self.encoder.fit_masks(train)

    def build(self) -> None:
        """A user's class is given those of `classes`, `num_classes` and `channels` that it names."""
        classes = len(self.schema["classes"])
        arguments = {"classes": classes}
        if not isinstance(self.settings, SegmenterSettings):
            channels = self.settings.channels
            arguments = accepted_arguments(self.setup.builder, classes=classes, num_classes=classes, channels=channels)
        self.model = build_on_backbone(self, **arguments)

    def example(self) -> tuple[Tensor, ...]:
        frame = self.encoder.tiling.frame
        return (torch.zeros(1, frame.channels, frame.height, frame.width),)

    # Training

    def initialise(self, train: MaskDataset, val: MaskDataset) -> None:
        legend = self.encoder.legend
        tiling = self.encoder.tiling
        frame = tiling.frame
        images = self.example()[0].to(self.hardware.device)
        check_output_shape(self.model, images, (1, len(legend.classes), frame.height, frame.width))
        if isinstance(self.settings, SegmenterSettings):
            check_echo(self.settings.echo, self.settings.frozen)

        resizing = (
            tr("resized by {scale:g} and cut into tiles of", scale=tiling.scale) if tiling.scale else tr("stretched to")
        )
        train.notes.say(legend.describe())
        train.notes.say(
            tr(
                "Training on {count:,} pictures, {resizing} {width} x {height} pixels.",
                count=len(train),
                resizing=resizing,
                width=frame.width,
                height=frame.height,
            )
        )
        self.encoder.check_augmentation(lambda: of_regions(tiling.tiles(train, legend), legend.classes), train.notes)
        if unseen := self.encoder.legend_for(val).classes[len(legend.classes) :]:
            train.notes.say(
                tr("Validation has classes that training lacks, which count as mistakes: {unseen}.", unseen=unseen[:10])
            )
        self._set_prior()
        load_origin(self)

    def _set_prior(self) -> None:
        """Start the last bias at the log of each class's share, or the first steps would go to learning that."""
        head = getattr(self.model, "head", None)
        if isinstance(head, nn.Conv2d) and head.bias is not None:
            pixels = torch.tensor(self.schema["pixels"]) + 1
            weighted = pixels * class_weights(pixels, self.settings.class_weight)
            head.bias.data.copy_(torch.log(weighted / weighted.sum()))

    def learner(self, train: MaskDataset, val: MaskDataset) -> Learner:
        tiles = self.encoder.tiling.tiles(train, self.encoder.legend)
        point_loss = PointLoss(self.settings, self.encoder.normalise, torch.tensor(self.schema["pixels"]))
        seed = self.setup.seed
        if self._echo:
            objective, batches = on_echoed_features(self.model, tiles, point_loss, seed, self._echo, self.hardware)
        else:
            objective, batches = on_tiles(self.model, tiles, point_loss, seed)
        validate, share = self._validation(val)
        return self.descent([objective], batches, validate, share)

    @property
    def _echo(self) -> float | None:
        return self.settings.echo if isinstance(self.settings, SegmenterSettings) else None

    def _validation(self, val: MaskDataset) -> tuple[Callable[[], Metrics], float]:
        """A score on evenly spaced validation images, and its cost as a share of scoring them all."""
        pixels = self._tiled_pixels(val)
        warm_up(self.model, self.hardware, pixels)
        most_pixels = _MOST_PIXELS_VALIDATED
        if self._echo and not self.stops_early:  # one validation tile then costs as much as several of training
            most_pixels //= 2
        every = math.ceil(pixels / most_pixels)
        subset = val.subset(range(0, len(val), every))
        legend = self.encoder.legend_for(val)

        def validate() -> Metrics:
            return segmentation_metrics(self._compare(subset, legend, pixels).confusion)

        return validate, len(subset) / len(val)

    def _tiled_pixels(self, data: MaskDataset) -> int:
        tiling = self.encoder.tiling
        tiles = sum(len(tiling.corners(*example.size)) for example in data.examples)
        return tiles * tiling.frame.height * tiling.frame.width

    # Use

    def mask_predictor(self, exact: bool = False, pixels_in_all: int = 0) -> Callable[[Source], Pixels]:
        """A function from an image to its mask. Unless it must be `exact`, it runs a faster copy of the model.

        Tiles go through the model one by one, so that no rounding depends on the other images.
        """
        tiling = self.encoder.tiling
        has_faster_copy = isinstance(self.model, Segmenter) and not exact
        model = InferenceCopy(self.model, self.hardware, pixels_in_all) if has_faster_copy else self.model.eval()

        @torch.no_grad()
        def predict_tile(tile: Pixels) -> Tensor:
            return model(self.encoder.normalise.of(tile[None]))[0]

        def predict_mask(source: Source) -> Pixels:
            pixels, original_shape = tiling.open(source)
            return segment_by_tiles(predict_tile, pixels, tiling.frame, original_shape)

        return predict_mask

    def _compare(self, data: MaskDataset, legend: Legend, pixels_in_all: int) -> _Comparison:
        """Score each image at its own size, by the route that suits so many pixels."""
        predict_mask = self.mask_predictor(pixels_in_all=pixels_in_all)
        classes = len(legend.classes)

        def compare_part(items: Items) -> _Comparison:
            total = np.zeros((classes, classes), np.int64)
            error_rates = []
            margins = []
            for example in data.subset(items).examples:
                predicted = predict_mask(example.image)
                true = resize_mask(legend.read(example.mask), *predicted.shape)
                confusion = confusion_matrix(true, predicted, classes)
                total += confusion
                error_rates.append(float(confusion.sum() - confusion.trace()) / predicted.size)
                margins.append(margins_of(confusion))
            return _Comparison(total, error_rates, margins)

        def compare_shard(items: Items) -> _Comparison:
            if not self._suits_threads(data):
                return compare_part(items)
            parts = np.array_split(items, min(max(len(items), 1), _MOST_PARTS))
            return _Comparison.joined(map_side_by_side(compare_part, parts))

        group = self.setup.group
        return _Comparison.joined(group.map(compare_shard, np.array_split(np.arange(len(data)), group.size)))

    def _suits_threads(self, data: MaskDataset) -> bool:
        """Whether several images may be scored at once. A user's own model may keep a state."""
        are_small = all(math.prod(example.size) <= _LARGEST_SIDE_BY_SIDE for example in data.examples)
        return are_small and isinstance(self.model, Segmenter) and self.hardware.device.type == "cpu"

    def evaluate(self, data: MaskDataset) -> Metrics:
        self._last_comparison = self._compare(data, self.encoder.legend_for(data), self._tiled_pixels(data))
        return segmentation_metrics(self._last_comparison.confusion)

    def baseline(self, train: MaskDataset, val: MaskDataset) -> Metrics:
        legend = self.encoder.legend_for(val)
        classes = len(legend.classes)
        commonest = np.argmax(self.schema["pixels"])
        confusion = np.zeros((classes, classes), np.int64)
        confusion[:, commonest] = legend.pixel_counts(val)[:classes]
        return segmentation_metrics(confusion)

    def outcomes(self, train: MaskDataset, val: MaskDataset) -> Outcomes:
        margins = np.array(self._last_comparison.margins)
        commonest = np.argmax(self.schema["pixels"])
        trivial = margins * [[0], [1], [0]]
        trivial[:, 0, commonest] = margins[:, 1, commonest]
        trivial[:, 2, commonest] = margins[:, 1].sum(1)
        ious = class_scores(self._last_comparison.confusion)["iou"]
        return Outcomes(
            "miou",
            len(margins),
            lambda items: miou_of_margins(margins[items].sum(0)),
            lambda items: miou_of_margins(trivial[items].sum(0)),
            lambda: lowest_class("iou", self.encoder.legend_for(val).classes, ious),
        )

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        from hornbook.tasks.segmentation.predictions import MaskPredictions

        found = Unlabelled.find(inputs, encoding)
        frame = self.encoder.tiling.frame
        readable = [index for (index,) in found.map_batches(lambda source: frame.open(source, 1).size, 1)]
        sources = [frame.bound(found.sources[index]) for index in readable]
        columns: dict[str, list[Any]] = {
            "input": [found.names[index] for index in readable],
            "prediction": list(map(self.mask_predictor(), sources)),
        }
        return MaskPredictions(columns, found.one_each, found.notes, sources, self.schema["classes"])

    def annotate(self, image: Image.Image, rows: Sequence[Mapping[str, Any]]) -> Image.Image:
        from hornbook.tasks.segmentation.predictions import overlay_with_legend

        (row,) = rows
        return overlay_with_legend(image, row["prediction"], self.schema["classes"])

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.segmentation.export import export_onnx

        return {"onnx": partial(export_onnx, self.model, self.encoder, self.mask_predictor(exact=True))}

    def sections(self, train: MaskDataset, val: MaskDataset) -> "list[Section]":
        from hornbook.tasks.segmentation.report import label_gallery, prediction_gallery, score_sections

        confusion, error_rates, _ = self._last_comparison
        legend = self.encoder.legend_for(val)
        frame = self.encoder.tiling.frame
        return [
            *score_sections(confusion, legend.classes),
            prediction_gallery(val, legend, error_rates, self.mask_predictor(), frame),
            label_gallery(train, self.encoder.legend, frame),
        ]
