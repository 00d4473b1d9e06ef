"""Image-to-image translation: turning an image of one domain into an image of the other."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from hornbook.data.images.collection import Domains
from hornbook.data.images.decode import Pixels
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.engine.learner import Learner, Metrics
from hornbook.i18n import tr
from hornbook.models.images.resnet import ResNet
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.common.transfer import copy_weights
from hornbook.tasks.generative.common import copy_origin, fix_architecture, summarise_networks
from hornbook.tasks.generative.encoder import DomainEncoder, fixed_subset
from hornbook.tasks.generative.image_files import ImageCell, ImagePredictions
from hornbook.tasks.generative.learner import AveragedDescent
from hornbook.tasks.generative.metrics import rmse
from hornbook.tasks.generative.scorer import SampleScorer
from hornbook.tasks.generative.settings import CycleGANSettings, GenerativeFacts
from hornbook.tasks.images.backbones import backbone_shape

if TYPE_CHECKING:
    from hornbook.report.page import Section

_SHOWN = 8  # images in one row of the report
_PREDICTION_BATCH_SIZE = 8
_MOST_STAGES = 4  # the fifth has too few cells to say where a change belongs


class ImageTranslation(NetworkTask[Domains, CycleGANSettings, DomainEncoder]):
    """The model's `to_a` and `to_b` map images (batch, channels, height, width) to images of that shape.

    If --weights is a ResNet, the discriminators use its first stages, whose shape the schema holds as `backbone`.
    """

    scores_each_item = False
    headline = "frechet_distance"
    baseline_name = "no translation"
    _train: Domains
    _learner: AveragedDescent

    def __init__(self, setup: Setup[CycleGANSettings], reader: Reader[Domains, Any], encoder: DomainEncoder) -> None:
        super().__init__(setup, reader, encoder)
        self.scorer = SampleScorer(encoder, self.sample)

    # The model

    def start_from(self, origin: AnyTask) -> None:
        if isinstance(origin.model, ResNet) and origin.settings.channels == 3:
            shape = backbone_shape(origin.settings.to_dict())
            self.schema["backbone"] = shape | {"stages": min(len(origin.model.stages), _MOST_STAGES)}
        else:
            fix_architecture(self, origin)
            self.schema["backbone"] = origin.schema.get("backbone")

    def prepare(self, train: Domains) -> GenerativeFacts:
        self._train = train
        return replace(self.encoder.fit(train), has_backbone=bool(self.schema.get("backbone")))

    def build(self) -> None:
        backbone = None
        if shape := self.schema.get("backbone"):
            with self.building():
                backbone = ResNet(classes=1, **shape)
        model = self.construct(channels=self.settings.channels, backbone=backbone)
        self.model = model.eval().to(memory_format=torch.channels_last)

    def example(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.settings.channels, self.settings.image_size, self.settings.image_size),)

    def summary(self) -> dict[str, Any]:
        return summarise_networks(self.model, self.encoder.training_set(self._train).first_batch())

    # Training

    def initialise(self, train: Domains, val: Domains) -> None:
        origin = self.setup.origin
        if origin is not None and isinstance(origin.model, ResNet):
            copy_weights(self.model.backbone, origin.model.state_dict())
        else:
            copy_origin(self)
        self.encoder.check(train, val)

    def learner(self, train: Domains, val: Domains) -> Learner:
        validate, share = self.scorer.validation(val)
        data = self.encoder.training_set(train)
        self._learner = AveragedDescent(self, data, validate, share, lambda: self.scorer.snapshot(val))
        return self._learner

    # Translating

    def translate(self, pixels: Pixels, to: str) -> Pixels:
        """Translate images into the domain "A" or "B"."""
        generator = self.model.to_a if to == "A" else self.model.to_b
        return self.encoder.output_pixels(generator, self.encoder.to_tensor(pixels))

    def sample(self, data: Domains, count: int) -> list[Pixels]:
        """Up to `count` images of B that are translated into A, and as many of A that are translated into B."""
        a, b = self._originals(data, count)
        return [self.translate(b, to="A"), self.translate(a, to="B")]

    def _originals(self, data: Domains, count: int) -> tuple[Pixels, Pixels]:
        a, _ = fixed_subset(data.a, self.encoder.frame, count)
        b, _ = fixed_subset(data.b, self.encoder.frame, count)
        return a, b

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        """Translate each image both ways: the `prediction` is in B, and the `reverse` is in A."""
        found = Unlabelled.find(inputs, encoding)
        columns: dict[str, list[Any]] = {"input": [], "prediction": [], "reverse": []}
        for names, pixels in found.batches(self.encoder.frame, _PREDICTION_BATCH_SIZE):
            # Every batch is filled to the same size, since another size would round the pixels differently.
            full_batch = np.resize(pixels, (_PREDICTION_BATCH_SIZE, *pixels.shape[1:]))
            columns["input"] += names
            columns["prediction"] += list(self.translate(full_batch, to="B")[: len(names)].view(ImageCell))
            columns["reverse"] += list(self.translate(full_batch, to="A")[: len(names)].view(ImageCell))
        return ImagePredictions(columns, found.one_each, found.notes, suffixes={"prediction": "B", "reverse": "A"})

    # Scoring and reporting

    def evaluate(self, data: Domains) -> Metrics:
        """`rmse` is the error between an image and its translation that has been translated back."""
        metrics = self.scorer.evaluate(data) | self._accuracy(self.scorer.sample_features)
        a, b = self._originals(data, self.schema["samples"])
        fake_a, fake_b = self.scorer.samples
        errors = [rmse(a, self.translate(fake_b, to="A")), rmse(b, self.translate(fake_a, to="B"))]
        return metrics | {"rmse": fmean(errors)}

    def baseline(self, train: Domains, val: Domains) -> Metrics:
        """Leave the images as they are: those of B stand in for A, and those of A for B."""
        self.scorer.baseline(train, val)
        a, b = self._originals(val, self.schema["samples"])
        features = self.scorer.features([b, a])
        return self.scorer.add_to_table(self.baseline_name, features, val) | self._accuracy(features)

    def _accuracy(self, features: Sequence[Tensor]) -> Metrics:
        """The share of the images that the judge puts in their target domain, if the judge knows the domains."""
        judge = self.encoder.judge
        if judge.classes != ["A", "B"]:
            return {}
        in_a, in_b = map(judge.classify, features)
        return {"accuracy": fmean([in_a.count("A") / len(in_a), in_b.count("B") / len(in_b)])}

    def findings(self) -> list[str]:
        return self.scorer.findings(self._learner.steps_taken)

    def sections(self, train: Domains, val: Domains) -> "list[Section]":
        from hornbook.tasks.generative import report

        a, b = self._originals(val, _SHOWN)
        caption = tr("Validation pictures, their translations, and those translated back.")
        galleries = []
        for pixels, source, target in ((a, "A", "B"), (b, "B", "A")):
            translated = self.translate(pixels, target)
            rows = {
                source: pixels,
                tr("to {target}", target=target): translated,
                tr("back to {source}", source=source): self.translate(translated, source),
            }
            galleries.append(
                report.labelled_rows(tr("From {source} to {target}", source=source, target=target), rows, caption)
            )
        return report.sections(self.scorer, val, galleries, self._learner.snapshots)
