"""Object detection: all that is the same for every detector."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from hornbook.data.annotations.dataset import AnnotatedDataset, AnnotatedImage, DecodedDataset, with_intensity_of
from hornbook.data.images.decode import Frame, Pixels
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.engine.norms import settle_norms
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.detection.detector import Detector
from hornbook.models.detection.nms import NMS, Detections
from hornbook.models.layers.convolution import folded
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.outcomes import Outcomes, Score, lowest_class
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.detection.background import paint_over_objects
from hornbook.tasks.detection.batches import DetectionBatch, DetectionLoader
from hornbook.tasks.detection.confidence import ConfidenceThreshold
from hornbook.tasks.detection.drawing import draw_objects
from hornbook.tasks.detection.encoder import DetectionEncoder
from hornbook.tasks.detection.metrics import DetectionScores, IouType, score_detections
from hornbook.tasks.detection.predictions import DetectionPredictions, ImageResults
from hornbook.tasks.detection.reader import find_images
from hornbook.tasks.detection.settings import DetectionFacts, DetectionSettings
from hornbook.tasks.images.backbones import build_on_backbone, fix_backbone, load_origin
from hornbook.tasks.images.inference import batch_size
from hornbook.tasks.images.probe_sample import of_objects

if TYPE_CHECKING:
    from hornbook.report.page import Section

_MAX_VALIDATED = 48  # A validation during training uses at most this many images.
_MIN_SCORE = 0.005  # Average precision counts the detections down to this score.
_INITIAL_CONFIDENCE = 0.3
_TINY_PIXELS = 8  # An object that is fewer pixels across is seldom detected.


class _Evaluation(NamedTuple):
    images: list[AnnotatedImage]
    results: list[ImageResults]
    scores: DetectionScores


class ObjectDetection(NetworkTask[AnnotatedDataset, DetectionSettings, DetectionEncoder]):
    """The model is a `Detector`."""

    headline = "map50"
    baseline_name = "each class's mean box"
    with_masks: ClassVar[bool] = False
    predictions_type: ClassVar[type[DetectionPredictions]] = DetectionPredictions
    model: Detector
    _evaluation: _Evaluation
    """The last one, for the report."""
    _seconds_per_image = 0.0
    _findings: tuple[str, ...] = ()

    @property
    def frame(self) -> Frame:
        """How each image is decoded and resized."""
        return self.encoder.input_frame

    @property
    def threshold(self) -> ConfidenceThreshold:
        """The setting `confidence`, which training may choose."""
        return ConfidenceThreshold(self.setup)

    def nms(self, score_threshold: float) -> NMS:
        """Non-maximum suppression under the run's settings."""
        return NMS(score_threshold, self.settings.overlap, self.settings.most_boxes)

    # The model

    def start_from(self, origin: AnyTask) -> None:
        fix_backbone(self, origin)

    def prepare(self, train: AnnotatedDataset) -> DetectionFacts:
        self.threshold.start_at(_INITIAL_CONFIDENCE)
        return self.encoder.fit_objects(train)

    def build(self) -> None:
        self.model = build_on_backbone(self, classes=len(self.encoder.classes))
        if not isinstance(self.model, Detector):
            raise HornbookError(tr("A model that finds objects must be a hornbook.models.Detector."))

    def example(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.frame.channels, self.frame.height, self.frame.width),)

    # Training

    def initialise(self, train: AnnotatedDataset, val: AnnotatedDataset) -> None:
        frame = self.frame
        classes = self.encoder.classes
        loader = self.loader(train)
        val.decoded(frame)  # This lists the images that cannot be read before training starts.
        self._require_a_known_class(val)
        train.notes.say(
            tr(
                "Training on {count:,} pictures with {objects:,} objects of {classes:,} {noun}, {colours}, "
                "at {width} x {height} pixels.",
                count=len(loader),
                objects=train.counts.total(),
                classes=len(classes),
                noun=tr("classes") if len(classes) > 1 else tr("class"),
                colours=tr("in colour") if frame.channels == 3 else tr("grey"),
                width=frame.width,
                height=frame.height,
            )
        )
        self.encoder.check_augmentation(lambda: of_objects(loader.data), train.notes)
        if unseen := sorted(set(val.counts) - set(classes)):
            train.notes.say(
                tr("Validation has classes that training lacks, which count as missed: {unseen}.", unseen=unseen[:10])
            )
        sizes = loader.object_sizes()
        tiny_share = (sizes.amax(1) < _TINY_PIXELS).float().mean().item()
        if tiny_share > 0.25:
            train.notes.say(
                tr(
                    "At that size {tiny_share:.0%} of the objects are under {tiny_pixels} pixels: try a larger "
                    "image_size.",
                    tiny_share=tiny_share,
                    tiny_pixels=_TINY_PIXELS,
                )
            )
        has_all_weights = load_origin(self)
        if not has_all_weights and len(sizes):
            self.model.fit_priors(sizes)

    def _require_a_known_class(self, data: AnnotatedDataset) -> None:
        classes = self.encoder.classes
        if not data.counts:
            raise HornbookError(
                tr("{origin} has no objects to score by. Validate on pictures that have some.", origin=data.origin)
            )
        if set(data.counts).isdisjoint(classes):
            theirs = sorted(data.counts)
            raise HornbookError(
                tr(
                    "{origin} has the classes {theirs}, not the model's {classes}.",
                    origin=data.origin,
                    theirs=theirs[:5],
                    classes=classes[:5],
                )
            )

    def loader(self, data: AnnotatedDataset) -> DetectionLoader:
        """Decode the images, and make the loader of their batches."""
        return DetectionLoader(data.decoded(self.frame), self.encoder.classes, self.encoder.normalise, self.with_masks)

    def learner(self, train: AnnotatedDataset, val: AnnotatedDataset) -> Learner:
        loader = self.loader(train)

        def load(items: Items, step: int) -> DetectionBatch:
            settle_norms(self.model, step)
            return loader.batch(items, self.settings)

        def loss(batch: DetectionBatch) -> Tensor:
            return torch.stack(list(self.losses(batch, loader).values())).sum()

        batches = Batches.shuffled(len(loader), self.settings.batch_size, self.setup.seed, load)
        validate, share = self.validation(val, loader)
        # The loop must also leave time for the images of `calibrate`, and for painted copies of half of them.
        calibrated = 1.5 * len(self.threshold.calibration_items(len(loader)))
        share *= len(val) / (len(val) + calibrated)
        return self.descent([Objective(self.model, loss)], batches, validate, share)

    def losses(self, batch: DetectionBatch, loader: DetectionLoader) -> dict[str, Tensor]:
        """The terms of the model's loss on a batch that comes from this loader."""
        return self.model.losses(batch.images, batch.targets)

    def validation(self, val: AnnotatedDataset, loader: DetectionLoader) -> tuple[Callable[[], Metrics], float]:
        """Return a function that scores evenly spaced validation images, and its cost as a share of scoring all."""
        whole = val.decoded(self.frame)
        every = math.ceil(len(whole.images) / _MAX_VALIDATED)
        subset = DecodedDataset(whole.images[::every], whole.pixels[::every])

        def validate() -> Metrics:
            metrics = self.score(subset.images, self.detect_all(subset)).metrics
            if self.threshold.is_automatic:  # These two depend on a threshold that is not chosen yet.
                del metrics["precision"], metrics["recall"]
            return metrics

        return validate, len(subset.images) / len(whole.images)

    def calibrate(self, train: AnnotatedDataset, val: AnnotatedDataset) -> None:
        """Choose the confidence threshold."""
        if not self.threshold.is_automatic:
            return
        whole = train.decoded(self.frame)
        items = self.threshold.calibration_items(len(whole.images))
        images = [whole.images[item] for item in items]
        pixels = list(whole.pixels[items])
        if self.settings.background:  # Any detection in a painted copy is a false positive.
            rng = np.random.default_rng(self.setup.seed)
            for image, original in zip(images[::2], pixels[::2], strict=True):
                painted = paint_over_objects(original, image.boxes(*original.shape[:2]), rng)
                if painted is not None:
                    images.append(replace(image, annotations=[]))
                    pixels.append(painted)
        results = self.detect_all(DecodedDataset(images, np.stack(pixels)))
        settings = self.settings
        scores = score_detections(images, results, iou_threshold=settings.iou, max_detections=settings.most_boxes)
        self._findings = (self.threshold.choose(scores.detections, int(scores.objects.sum())),)

    def findings(self) -> list[str]:
        return list(self._findings)

    # Use

    def detect(self, model: Any, pixels: Pixels, nms: NMS) -> list[Detections]:
        """Run `model`, which is a copy for inference, on a batch of decoded images."""
        return model.detect(self.encoder.normalise.of(pixels), nms)

    def decode(self, detections: Detections, height: int, width: int) -> ImageResults:
        """Turn detections into plain data, in the pixels of an original image of this size."""
        return self.encoder.decode(detections, height, width)

    def detect_all(self, data: DecodedDataset) -> list[ImageResults]:
        """Return the results of every image, down to the lowest score that average precision counts."""
        size = batch_size(self.frame.height, self.frame.width, self.hardware)
        model = folded(self.model)
        nms = self.nms(min(_MIN_SCORE, self.settings.confidence))

        def of_batch(start: int) -> list[ImageResults]:
            detections = self.detect(model, data.pixels[start : start + size], nms)
            pairs = zip(detections, data.images[start : start + size], strict=True)
            return [self.decode(own, image.height, image.width) for own, image in pairs]

        began = perf_counter()
        batches = self.setup.group.map(of_batch, range(0, len(data.images), size))
        self._seconds_per_image = (perf_counter() - began) * self.setup.group.size / len(data.images)
        return list(chain.from_iterable(batches))

    def score(
        self, images: Sequence[AnnotatedImage], results: Sequence[ImageResults], iou_type: IouType = "bbox"
    ) -> DetectionScores:
        """Compare results with the ground truth, under the run's settings."""
        return score_detections(
            images,
            results,
            iou_type,
            iou_threshold=self.settings.iou,
            score_threshold=self.settings.confidence,
            max_detections=self.settings.most_boxes,
        )

    def evaluate(self, data: AnnotatedDataset) -> Metrics:
        self._require_a_known_class(data)
        decoded = data.decoded(self.frame)
        results = self.detect_all(decoded)
        self._evaluation = _Evaluation(decoded.images, results, self.score(decoded.images, results))
        return self._evaluation.scores.metrics

    def costs(self) -> Metrics:
        return {"ms an image": round(1000 * self._seconds_per_image, 2)}

    def baseline(self, train: AnnotatedDataset, val: AnnotatedDataset) -> Metrics:
        images = val.decoded(self.frame).images
        return self.score(images, self._mean_boxes(train, images)).metrics

    def _mean_boxes(self, train: AnnotatedDataset, images: Sequence[AnnotatedImage]) -> list[ImageResults]:
        relative_boxes: dict[str, list[Any]] = {name: [] for name in self.encoder.classes}
        for image in train.images:
            for annotation, box in zip(image.annotations, image.boxes(1, 1), strict=True):
                if not annotation.crowd:
                    relative_boxes[annotation.label].append(box)
        mean_boxes = {name: np.mean(boxes, 0) for name, boxes in relative_boxes.items()}

        def guess(image: AnnotatedImage) -> ImageResults:
            size = [image.width, image.height] * 2
            return ImageResults(
                {"label": name, "score": 1.0, "box": (box * size).tolist()} for name, box in mean_boxes.items()
            )

        return [guess(image) for image in images]

    def outcomes(self, train: AnnotatedDataset, val: AnnotatedDataset) -> Outcomes:
        """There are few blocks, since the images are scored again without each."""
        images, results, scores = self._evaluation

        def map50_of(found: Sequence[ImageResults]) -> Score:
            return lambda items: self.score([images[i] for i in items], [found[i] for i in items]).metrics["map50"]

        return Outcomes(
            "map50",
            len(images),
            map50_of(results),
            map50_of(self._mean_boxes(train, images)),
            lambda: lowest_class("map50", scores.classes, scores.by_class["map50"]),
            blocks=np.arange(len(images)) % 6,
        )

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> DetectionPredictions:
        images, image_ids = find_images(inputs, encoding)
        frame = self.frame
        model = folded(self.model)
        nms = self.nms(self.settings.confidence)
        results: dict[int, ImageResults] = {}  # An image that cannot be read has no entry.
        for batch in images.map_batches(frame.fit_and_measure, batch_size(frame.height, frame.width, self.hardware)):
            pixels, sizes = zip(*batch.values(), strict=True)
            detections = self.detect(model, np.stack(pixels), nms)
            for index, own, (width, height) in zip(batch, detections, sizes, strict=True):
                results[index] = self.decode(own, height, width)
        return self.predictions_type(
            {"input": [images.names[index] for index in results], "prediction": list(results.values())},
            images.one_each,
            images.notes,
            sources=[frame.bound(images.sources[index]) for index in results],
            image_ids=[image_ids[index] for index in results],
            class_ids=dict(zip(self.encoder.classes, self.schema["ids"], strict=True)),
        )

    def annotate(self, image: Image.Image, rows: Sequence[Mapping[str, Any]]) -> Image.Image:
        (row,) = rows
        return draw_objects(image, row["prediction"], self.encoder.classes)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.detection.export import export_onnx

        return {"onnx": partial(export_onnx, self.model, self.encoder, self.nms(0.0))}

    def sections(self, train: AnnotatedDataset, val: AnnotatedDataset) -> "list[Section]":
        from hornbook.tasks.detection import report

        images, results, scores = self._evaluation
        classes = self.encoder.classes
        confident = [own.above(self.settings.confidence) for own in results]
        return [
            report.precision_recall_curves(scores),
            report.scores_by_class(scores, self.settings.iou, self.settings.confidence),
            report.predictions_gallery(with_intensity_of(self.frame, images), confident, scores, classes),
            report.labels_gallery(with_intensity_of(self.frame, train.decoded(self.frame).images), classes),
        ]
