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
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from hornbook.data.images.decode import Frame
from hornbook.data.images.pictures import Decoded, Label, Pictures
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.data.label_sets import strata
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.engine.norms import settle_norms
from hornbook.models.images.backbone import Backbone
from hornbook.tasks.common.classification import BASELINE_NAME, Classes, Decisions
from hornbook.tasks.common.logits import classification_loss, loss_and_score, start_at_shares
from hornbook.tasks.common.multi_label import MultiLabel
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.outcomes import Outcomes, classifier_outcomes
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.images.checks import check_model, say_unseen_classes, say_what_is_learnt
from hornbook.tasks.images.drawing import draw_classes
from hornbook.tasks.images.encoder import PictureEncoder, augmented
from hornbook.tasks.images.fine_tuning import FineTuning
from hornbook.tasks.images.inference import ClassifierInference, batch_size, warm_up
from hornbook.tasks.images.own_model import accepted_arguments
from hornbook.tasks.images.probe_sample import of_pictures
from hornbook.tasks.images.reader import classes_of, fit_classes, require_a_known_class, require_two_classes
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
    _held_out: Decoded
    """What the learner validates on."""
    _kept_inference: ClassifierInference | None = None
    _fine_tuning: FineTuning | None = None
    """It is kept from `learner` until the first `evaluate`."""

    @property
    def classes(self) -> Classes:
        """What the model can answer."""
        return classes_of(self.setup)

    @property
    def ranking(self) -> str:
        return self.classes.ranking

    @property
    def chooses_thresholds(self) -> bool:
        return self.classes.chooses_thresholds

    @property
    def monitor(self) -> str | None:
        return self.ranking if self.stops_early and self.classes.is_multi_label else super().monitor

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
        fit_classes(self.setup, train)
        facts = self.encoder.fit(train.survey())
        if self.classes.is_multi_label:  # a label may be of a small thing, anywhere in the picture
            self.settings.fill(crop=0.0, zoom=1.0, erase=0.0)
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
        check_model(self.model, self.example()[0].to(self.hardware.device), self.classes, self.settings)
        frame = self.frame
        labels = self._readable_labels(train)
        self._readable_labels(val)
        require_two_classes(train, labels)
        say_what_is_learnt(train.notes, len(labels), self.classes, frame, self.settings)
        self.encoder.check_augmentation(lambda: of_pictures(train.decoded(frame).pixels, strata(labels)), train.notes)
        say_unseen_classes(train.notes, val, self.classes)
        if isinstance(self.settings, StagedSettings):
            for weight in list(self.model.head.parameters())[-2:]:
                nn.init.normal_(weight, std=1e-4)  # the gradients through a random last layer would be mere noise
            start_at_shares(self.model.head, self.classes)
        if self.setup.origin:
            copy_origin(self, self.setup.origin)

    def _targets(self, labels: Sequence[Label]) -> Items:
        return self.classes.targets(labels)[0]

    def _readable_labels(self, data: Pictures) -> list[Label]:
        """The labels of the images that can be decoded, which lists the rest in the notes. An array needs no check."""
        return data.labels if isinstance(data.sources, np.ndarray) else data.decoded(self.frame).labels

    def learner(self, train: Pictures, val: Pictures) -> Learner:
        settings = self.settings
        normalise = self.encoder.normalise
        data = train.decoded(self.frame)
        targets = torch.tensor(self._targets(data.labels), device=self.hardware.device)
        decoded_val = self._held_out = val.decoded(self.frame)
        is_backbone = isinstance(self.model, Backbone)
        tuning = None
        if is_backbone and settings.frozen:
            fits = len(decoded_val.labels) <= self._most_validated(_MOST_PIXELS_VALIDATED)
            fits &= not self.chooses_thresholds  # kept features would hide from the loop what the closing costs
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
            return classification_loss(trainable(x).float(), target, settings.smoothing)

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
            return lambda: loss_and_score(tuning.val_logits(), targets), 1.0
        most_pixels = _MOST_PIXELS_VALIDATED
        if tuning and not self.stops_early:  # one validation image then costs as much as several of training
            most_pixels //= 4
        every = math.ceil(len(targets) / self._most_validated(most_pixels))
        pixels = val.pixels[::every]
        warm_up(self.model, self.hardware, math.prod(pixels.shape[:3]))
        return lambda: loss_and_score(self.logits(pixels), targets[::every]), len(pixels) / len(targets)

    def _most_validated(self, most_pixels: int) -> int:
        return max(min(MOST_VALIDATED, most_pixels // self.frame.height**2), 1)

    def calibrate(self, train: Pictures, val: Pictures) -> None:
        classes = self.classes
        if isinstance(classes, MultiLabel) and classes.chooses_thresholds:
            probabilities = classes.probabilities(self.logits(self._held_out.pixels)).numpy()
            classes.choose_thresholds(probabilities, self._targets(self._held_out.labels))

    def findings(self) -> list[str]:
        return self.classes.findings()

    # Use

    def logits(self, pixels: Any, known: Tensor | None = None) -> Tensor:
        """The logits (images, classes) of decoded `pixels`. They may be `known` already in the hardware's precision."""
        size = batch_size(self.frame.height, self.frame.width, self.hardware)
        inference = self._inference(len(pixels))

        def of_batch(start: int) -> Tensor:
            batch = slice(start, start + size)
            return inference(
                self.encoder.normalise.of(pixels[batch]), None if known is None else known[batch], self._thresholds
            )

        return torch.cat(self.setup.group.map(of_batch, range(0, len(pixels), size)))

    def _inference(self, count: int) -> ClassifierInference:
        return ClassifierInference(self.model, self.hardware, count, self.frame.height * self.frame.width)

    @property
    def _thresholds(self) -> Tensor | None:
        classes = self.classes
        return torch.from_numpy(classes.thresholds) if isinstance(classes, MultiLabel) else None

    def evaluate(self, data: Pictures) -> Metrics:
        """At the end of a fine-tuning, the validation images need not pass the frozen stages again."""
        require_classes(self.classes.values)
        require_a_known_class(data, self.classes)
        decoded = data.decoded(self.frame)
        tuning = self._fine_tuning
        self._fine_tuning = None
        self._logits = self.logits(decoded.pixels, tuning.val_logits() if tuning and tuning.val is decoded else None)
        return self.classes.metrics(self._targets(decoded.labels), self.classes.decisions(self._logits))

    def baseline(self, train: Pictures, val: Pictures) -> Metrics:
        self.baseline_name = self.classes.baseline_name
        trained_on = self._targets(train.decoded(self.frame).labels)
        return self.classes.baseline(trained_on, self._targets(val.decoded(self.frame).labels))

    def outcomes(self, train: Pictures, val: Pictures) -> Outcomes:
        decoded = val.decoded(self.frame)
        decisions = Decisions(self.classes.probabilities(self._logits.double()).numpy())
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
        columns: dict[str, list[Any]] = {"input": [], "prediction": [], "probability": []}
        for names, probabilities in self._probabilities(found):
            batch = {"input": names} | self.classes.columns(Decisions(probabilities))
            for name, cells in batch.items():
                columns.setdefault(name, []).extend(cells)
        return Predictions(columns, found.one_each, found.notes)

    def _probabilities(self, found: Unlabelled) -> Iterator[tuple[list[str], NDArray[Any]]]:
        inference = self._kept_inference or self._inference(len(found.sources))
        for names, pixels in found.batches(self.frame, batch_size(self.frame.height, self.frame.width, self.hardware)):
            logits = inference(self.encoder.normalise.of(pixels), thresholds=self._thresholds)
            yield names, self.classes.probabilities(logits).numpy()

    def annotate(self, image: Image.Image, rows: Sequence[Mapping[str, Any]]) -> Image.Image:
        (row,) = rows
        answer = (row["prediction"], row["probability"])
        answers = zip(*answer, strict=True) if self.classes.is_multi_label else [answer]
        return draw_classes(image, answers, self.classes.values)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.images.export import export_onnx

        def predict(images: Any) -> NDArray[Any]:
            require_classes(self.classes.values)
            return np.vstack([batch for _, batch in self._probabilities(Unlabelled.find([images], None))])

        normalise = self.encoder.normalise
        return {"onnx": partial(export_onnx, self.model, self.frame, normalise, self.classes, predict)}

    def sections(self, train: Pictures, val: Pictures) -> "list[Section]":
        from hornbook.tasks.images.report import sections

        decoded = val.decoded(self.frame)
        return sections(self.model, self.encoder.normalise, decoded, self._logits, self.classes)
