"""Image captioning: saying in a sentence what an image shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from hornbook.data.buckets import Items
from hornbook.data.images.cache import Stored
from hornbook.data.images.captions import Captioned
from hornbook.data.images.decode import Frame, Pixels
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.data.notes import Notes
from hornbook.data.text.limits import note_stopped
from hornbook.engine.learner import Metrics
from hornbook.models.translation.captioner import Captioner, global_average_pool
from hornbook.models.translation.encoder_decoder import DecoderState
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.images.backbones import build_on_backbone, fix_backbone, load_origin
from hornbook.tasks.images.encoder import PictureEncoder
from hornbook.tasks.images.inference import InferenceCopy, batch_size
from hornbook.tasks.language.settings import TextFacts
from hornbook.tasks.translation.encoder import ExampleEncoder
from hornbook.tasks.translation.metrics import text_scores
from hornbook.tasks.translation.settings import CaptionerSettings, CaptionFacts
from hornbook.tasks.translation.task import ConditionalGeneration

if TYPE_CHECKING:
    from hornbook.report.page import Section

_PREDICTED_AT_ONCE = 256  # images


@dataclass
class ImageSources:
    """Decoded images, and a cache of a frozen backbone's `features`, by whether they are for training."""

    pixels: Pixels | Stored
    features: dict[bool, Tensor] = field(default_factory=dict)

    @property
    def lengths(self) -> Items:
        return np.ones(len(self.pixels), np.int64)


class CaptioningEncoder(ExampleEncoder[Captioned, CaptionerSettings]):
    """It tokenizes the captions, and leaves the images to a `PictureEncoder`."""

    def __init__(self, setup: Setup[CaptionerSettings]) -> None:
        super().__init__(setup)
        self.images = PictureEncoder(setup)

    @property
    def frame(self) -> Frame:
        """How each image is decoded and resized."""
        return self.images.frame(self.settings.image_size, self.settings.image_size)

    def fit(self, train: Captioned) -> CaptionFacts:
        texts = [text for captions in train.captions for text in captions]
        self.fit_vocabulary(texts)
        ids, _ = self.tokenizer.encode_lines(texts)
        captions = TextFacts(len(ids), vocab_size=len(self.tokenizer), texts=len(texts))
        image_facts = self.images.fit(train.pictures.survey())
        return CaptionFacts(**vars(image_facts), images=len(train), captions=captions)

    def sources(self, data: Captioned) -> ImageSources:
        pixels, _ = data.decoded(self.frame)
        return ImageSources(pixels)

    def references(self, data: Captioned) -> list[list[str]]:
        _, captions = data.decoded(self.frame)
        return captions


class Captioning(ConditionalGeneration[Captioned, CaptionerSettings, CaptioningEncoder]):
    """--weights may be any network for images, which gives the backbone, or a captioner, which gives everything."""

    baseline_name = "the same captions, given to the wrong pictures"
    model: Captioner

    # The model

    def start_from(self, origin: AnyTask) -> None:
        fix_backbone(self, origin)
        if isinstance(origin, Captioning):
            super().start_from(origin)

    def build(self) -> None:
        self.model = build_on_backbone(self, vocab_size=len(self.encoder.tokenizer))

    def initialise(self, train: Captioned, val: Captioned) -> None:
        super().initialise(train, val)
        load_origin(self)

    def example(self) -> tuple[Tensor, ...]:
        frame = self.encoder.frame
        return torch.zeros(1, frame.channels, frame.height, frame.width), torch.zeros(1, 12, dtype=torch.long)

    def run_encoder(self, sources: ImageSources, items: Items) -> DecoderState:
        """A frozen backbone runs only once. That happens on first use, after a resumed run has loaded its weights."""
        if self.settings.frozen != self.settings.stages:
            return self.model.encode(self.encoder.images.normalise.of(sources.pixels[items]))
        is_training = self.model.training
        if is_training not in sources.features:
            sources.features[is_training] = self._features(sources.pixels, is_training)
        return self.model.encode_features(sources.features[is_training][items])

    @torch.no_grad()
    def _features(self, pixels: Pixels | Stored, is_training: bool) -> Tensor:
        """For training they are computed in the hardware's fastest precision, and otherwise in float32."""
        stages = self.model.backbone.stages
        backbone = (
            InferenceCopy(stages, self.hardware, len(pixels) * self.settings.image_size**2) if is_training else stages
        )
        size = batch_size(self.settings.image_size, self.settings.image_size, self.hardware)
        features = []
        for start in range(0, len(pixels), size):
            images = self.encoder.images.normalise.of(pixels[start : start + size])
            features.append(global_average_pool(backbone(images).float()))
        return torch.cat(features)

    # Use

    def write_all(self, data: Captioned, notes: Notes) -> list[str]:
        return self.write(self.encoder.examples(data).sources, notes)

    def baseline(self, train: Captioned, val: Captioned) -> Metrics:
        """This shows how much of the score comes from the image, and how much from sounding like any caption."""
        order = np.random.default_rng(0).permutation(len(self.hypotheses))
        references = self.encoder.references(val)
        wrong_references = [references[item] for item in np.roll(order, 1)]
        return text_scores([self.hypotheses[item] for item in order], wrong_references)

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        found = Unlabelled.find(inputs, encoding)
        columns: dict[str, list[Any]] = {"input": [], "prediction": []}
        stopped = 0
        for names, pixels in found.batches(self.encoder.frame, _PREDICTED_AT_ONCE):
            captions, stopped_in_batch = self.search(ImageSources(pixels))
            columns["input"] += names
            columns["prediction"] += captions
            stopped += stopped_in_batch
        note_stopped(found.notes, stopped, len(columns["input"]))
        return Predictions(columns, found.one_each, found.notes)

    def sections(self, train: Captioned, val: Captioned) -> "list[Section]":
        from hornbook.tasks.translation.report import caption_gallery

        return [caption_gallery(self.encoder.sources(val).pixels, self.hypotheses)]
