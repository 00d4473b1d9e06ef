"""Image classification: naming what an image shows."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.data.images.decode import Frame
from hornbook.data.images.pictures import Decoded, Label, Pictures
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.engine.norms import settle_norms
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.images.backbone import Backbone
from hornbook.tasks.common.classification import BASELINE_NAME, Classes, Decisions
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.outcomes import Outcomes, classifier_outcomes
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.images.drawing import draw_class
from hornbook.tasks.images.encoder import PictureEncoder, augmented
from hornbook.tasks.images.fine_tuning import FineTuning
from hornbook.tasks.images.frozen import check_echo
from hornbook.tasks.images.inference import ClassifierInference, batch_size, warm_up
from hornbook.tasks.images.own_model import accepted_arguments, check_output_shape
from hornbook.tasks.images.probe_sample import of_pictures
from hornbook.tasks.images.reader import require_a_known_class, require_two_classes
from hornbook.tasks.images.settings import ClassifierFacts, ClassifierSettings, StagedSettings
from hornbook.tasks.images.sizing import MOST_VALIDATED
from hornbook.tasks.images.timm_models import build_classifier, input_sides, require_classes
from hornbook.tasks.images.transfer import copy_origin, fix_architecture, open_published

if TYPE_CHECKING:
    from hornbook.report.page import Section

_MOST_PIXELS_VALIDATED = 1 << 24  # during training


class ImageClassification(NetworkTask[Pictures, ClassifierSettings, PictureEncoder]):
    """The model maps images (batch, channels, height, width) to logits (batch, classes)."""

    headline = "accuracy"
    baseline_name = BASELINE_NAME
    _logits: Tensor
    """Those of the last `evaluate`, for the report."""
    _kept_inference: ClassifierInference | None = None
    _fine_tuning: FineTuning | None = None
    """It is kept from `learner` until the first `evaluate`."""

    @property
    def classes(self) -> Classes:
        """What the model can answer."""
        return Classes(self.schema)

    @property
    def ranking(self) -> str:
        return self.classes.ranking

    @property
    def frame(self) -> Frame:
        """How each image is decoded and resized."""
        return self.encoder.frame(self.settings.image_size, self.settings.image_size, self.settings.crop)

    # The model

    def open_published(self, path: Path) -> None:
        open_published(self, path)

    def start_from(self, origin: AnyTask) -> None:
        fix_architecture(self, origin)

    def prepare(self, train: Pictures) -> ClassifierFacts:
        require_two_classes(train, train.labels)
        self.schema["classes"] = sorted(set(train.labels))
        self.classes.count(self._targets(train.labels))
        facts = self.encoder.fit(train.survey())
        origin = self.setup.origin
        same_classes = origin is not None and origin.schema["classes"] == self.classes.values
        sides = input_sides(origin and origin.model)
        classes = len(self.classes)
        return ClassifierFacts(**vars(facts), images=len(train), classes=classes, same_classes=same_classes, **sides)

    def build(self) -> None:
        """A user's class is given those of `classes`, `num_classes`, `channels` and `image_size` that it names."""
        arguments = {"classes": len(self.classes), "channels": self.settings.channels}
        if not isinstance(self.settings, StagedSettings):
            arguments |= {"num_classes": len(self.classes), "image_size": self.settings.image_size}
            arguments = accepted_arguments(self.setup.builder, **arguments)
        self.model = build_classifier(self, len(self.classes)) if self.settings.timm else self.construct(**arguments)
        if isinstance(self.model, Backbone):
            self.model.to(memory_format=torch.channels_last)

    def describe(self) -> str:
        if self.settings.timm:
            return super().describe().replace(self.setup.model, f"{self.settings.timm} (timm)", 1)
        return super().describe()

    def example(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.frame.channels, self.frame.height, self.frame.width),)

    def summary(self) -> dict[str, Any]:
        if self.settings.size == "paper":  # published counts are for ImageNet's classes
            self.schema["classes"] = list(range(1000))
            self.build()
        return super().summary()

    # Training

    def initialise(self, train: Pictures, val: Pictures) -> None:
        self._check_the_model()
        frame = self.frame
        labels = self._readable_labels(train)
        self._readable_labels(val)
        require_two_classes(train, labels)
        train.notes.say(
            tr(
                "Training on {count:,} pictures of {classes:,} classes, {colours}, at {width} x {height} pixels.",
                count=len(labels),
                classes=len(self.classes),
                colours=tr("in colour") if frame.channels == 3 else tr("grey"),
                width=frame.width,
                height=frame.height,
            )
        )
        if self.settings.timm:
            train.notes.say(tr("The network is timm's {name}, and not the course's ResNet.", name=self.settings.timm))
        self.encoder.check_augmentation(lambda: of_pictures(train.decoded(frame).pixels, labels), train.notes)
        _, names = self.classes.targets(val.labels)
        if unseen := names[len(self.classes) :]:
            train.notes.say(
                tr("Validation has classes that training lacks, which count as mistakes: {unseen}.", unseen=unseen[:10])
            )
        if isinstance(self.settings, StagedSettings):
            for weight in list(self.model.head.parameters())[-2:]:
                nn.init.normal_(weight, std=1e-4)  # the gradients through a random last layer would be mere noise
        if self.setup.origin:
            copy_origin(self, self.setup.origin)

    def _targets(self, labels: Sequence[Label]) -> Items:
        return self.classes.targets(labels)[0]

    def _readable_labels(self, data: Pictures) -> list[Label]:
        """The labels of the images that can be decoded, which lists the rest in the notes. An array needs no check."""
        return data.labels if isinstance(data.sources, np.ndarray) else data.decoded(self.frame).labels

    def _check_the_model(self) -> None:
        images = self.example()[0].repeat(2, 1, 1, 1).to(self.hardware.device)
        check_output_shape(self.model, images, (2, len(self.classes)))
        if isinstance(self.model, Backbone) and self.settings.frozen > len(self.model.stages):
            count = len(self.model.stages)
            raise HornbookError(tr("frozen must be at most {count}, the number of stages.", count=count))
        if self.settings.views and not self.settings.frozen:
            raise HornbookError(tr("views are kept only of frozen stages: set frozen too, or leave views out."))
        check_echo(self.settings.echo, self.settings.frozen)

    def learner(self, train: Pictures, val: Pictures) -> Learner:
        settings = self.settings
        normalise = self.encoder.normalise
        data = train.decoded(self.frame)
        targets = torch.tensor(self._targets(data.labels), device=self.hardware.device)
        decoded_val = val.decoded(self.frame)
        is_backbone = isinstance(self.model, Backbone)
        tuning = None
        if is_backbone and settings.frozen:
            fits = len(decoded_val.labels) <= self._most_validated(_MOST_PIXELS_VALIDATED)
            tuning = FineTuning(self.model, data, decoded_val if fits else None, normalise, settings, self.hardware)
        self._fine_tuning = tuning
        trainable = tuning.trainable if tuning else self.model
        layout = torch.channels_last if is_backbone else torch.contiguous_format  # a user's module may call `view`

        def make_batch(x: Tensor, items: Items, step: int) -> tuple[Tensor, Tensor]:
            if is_backbone:
                settle_norms(trainable, step)
            return torch.empty_like(x, memory_format=layout).copy_(x), targets[items]

        def load(items: Items, step: int) -> tuple[Tensor, Tensor]:
            return make_batch(augmented(normalise.of(data.pixels[items]), settings), items, step)

        def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
            x, target = batch
            return F.cross_entropy(trainable(x).float(), target, label_smoothing=settings.smoothing)

        if tuning:
            batches = tuning.batches(make_batch, self.setup.seed)
        else:
            batches = Batches.shuffled(len(targets), settings.batch_size, self.setup.seed, load)
        validate, share = self._validation(decoded_val, tuning)
        return self.descent([Objective(trainable, loss, is_static=True)], batches, validate, share)

    def _validation(self, val: Decoded, tuning: FineTuning | None) -> tuple[Callable[[], Metrics], float]:
        """A score on evenly spaced validation images, and its cost as a share of scoring them all."""
        targets = torch.from_numpy(self._targets(val.labels))
        if tuning and tuning.val:
            return lambda: _loss_and_accuracy(tuning.val_logits(), targets), 1.0
        most_pixels = _MOST_PIXELS_VALIDATED
        if tuning and not self.stops_early:  # one validation image then costs as much as several of training
            most_pixels //= 4
        every = math.ceil(len(targets) / self._most_validated(most_pixels))
        pixels = val.pixels[::every]
        warm_up(self.model, self.hardware, math.prod(pixels.shape[:3]))
        return lambda: _loss_and_accuracy(self.logits(pixels), targets[::every]), len(pixels) / len(targets)

    def _most_validated(self, most_pixels: int) -> int:
        return max(min(MOST_VALIDATED, most_pixels // self.frame.height**2), 1)

    # Use

    def logits(self, pixels: Any, known: Tensor | None = None) -> Tensor:
        """The logits (images, classes) of decoded `pixels`. They may be `known` already in the hardware's precision."""
        size = batch_size(self.frame.height, self.frame.width, self.hardware)
        inference = self._inference(len(pixels))

        def of_batch(start: int) -> Tensor:
            batch = slice(start, start + size)
            return inference(self.encoder.normalise.of(pixels[batch]), None if known is None else known[batch])

        return torch.cat(self.setup.group.map(of_batch, range(0, len(pixels), size)))

    def _inference(self, count: int) -> ClassifierInference:
        return ClassifierInference(self.model, self.hardware, count, self.frame.height * self.frame.width)

    def evaluate(self, data: Pictures) -> Metrics:
        """At the end of a fine-tuning, the validation images need not pass the frozen stages again."""
        require_classes(self.classes.values)
        require_a_known_class(data, self.classes)
        decoded = data.decoded(self.frame)
        tuning = self._fine_tuning
        self._fine_tuning = None
        self._logits = self.logits(decoded.pixels, tuning.val_logits() if tuning and tuning.val is decoded else None)
        decisions = Decisions(self._logits.numpy(), are_probabilities=False)
        return self.classes.metrics(self._targets(decoded.labels), decisions)

    def baseline(self, train: Pictures, val: Pictures) -> Metrics:
        trained_on = self._targets(train.decoded(self.frame).labels)
        return self.classes.baseline(trained_on, self._targets(val.decoded(self.frame).labels))

    def outcomes(self, train: Pictures, val: Pictures) -> Outcomes:
        decoded = val.decoded(self.frame)
        decisions = Decisions(self._logits.double().softmax(1).numpy())
        return classifier_outcomes(self.classes, *self.classes.targets(decoded.labels), decisions, decoded.names)

    @contextmanager
    def keeping_work(self) -> Iterator[None]:
        """Every call then uses one fast copy of the model. It is in float32, where a batch barely changes a result."""
        self._kept_inference = ClassifierInference(self.model, replace(self.hardware, bf16=False), sys.maxsize)
        try:
            yield
        finally:
            self._kept_inference = None

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        require_classes(self.classes.values)
        found = Unlabelled.find(inputs, encoding)
        inference = self._kept_inference or self._inference(len(found.sources))
        columns: dict[str, list[Any]] = {"input": [], "prediction": [], "probability": []}
        for names, pixels in found.batches(self.frame, batch_size(self.frame.height, self.frame.width, self.hardware)):
            probabilities = inference(self.encoder.normalise.of(pixels)).softmax(1)
            batch = {"input": names} | self.classes.columns(Decisions(probabilities.numpy()))
            for name, cells in batch.items():
                columns.setdefault(name, []).extend(cells)
        return Predictions(columns, found.one_each, found.notes)

    def annotate(self, image: Image.Image, rows: Sequence[Mapping[str, Any]]) -> Image.Image:
        (row,) = rows
        return draw_class(image, row["prediction"], row["probability"], self.classes.values)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.images.export import export_onnx

        def predict(images: Any) -> Predictions:
            return self.predict([images], encoding=None)

        normalise = self.encoder.normalise
        return {"onnx": partial(export_onnx, self.model, self.frame, normalise, self.classes.values, predict)}

    def sections(self, train: Pictures, val: Pictures) -> "list[Section]":
        from hornbook.tasks.images.report import sections

        decoded = val.decoded(self.frame)
        targets, names = self.classes.targets(decoded.labels)
        return sections(self.model, self.encoder.normalise, decoded, self._logits, torch.from_numpy(targets), names)


def _loss_and_accuracy(logits: Tensor, targets: Tensor) -> Metrics:
    """A class that training lacks counts as a mistake, but has no loss."""
    is_known = targets < logits.size(1)
    loss = F.cross_entropy(logits[is_known], targets[is_known], reduction="sum") / is_known.sum().clamp(min=1)
    accuracy = (logits.argmax(1) == targets).float().mean()
    return {"loss": loss.item(), "accuracy": accuracy.item()}
