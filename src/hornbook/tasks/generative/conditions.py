"""The encoders of the conditional GANs, which also turn classes and captions into the model's conditions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from hornbook.data.images.captions import Captioned
from hornbook.data.images.pictures import Label, Pictures
from hornbook.data.language.corpus import Corpus
from hornbook.data.tokens import Tokenizer, fit_tokenizer, read_tokenizer
from hornbook.engine.descent import Items
from hornbook.engine.progress import Display
from hornbook.errors import HornbookError, unknown
from hornbook.files import normalised
from hornbook.i18n import tr
from hornbook.kernels import batch_rng
from hornbook.models.generative.base import GenerativeBatch
from hornbook.models.generative.text_gan import PADDING
from hornbook.tasks.common.classification import Classes
from hornbook.tasks.common.outputs import Request
from hornbook.tasks.generative.common import TrainingSet
from hornbook.tasks.generative.encoder import GenerativeEncoder, fixed_subset
from hornbook.tasks.generative.settings import GenerativeFacts, TextGANSettings
from hornbook.tasks.images.probe import ProbeSample
from hornbook.tasks.images.probe_sample import of_pictures

T = TypeVar("T")

_TOKENIZER = "tokenizer.json"
_MOST_WORDS = 10_000  # in the vocabulary
_MOST_TOKENS = 64  # in a caption
_SPACES_AND_PUNCTUATION = re.compile(r"[\s!-/:-@\u2010-\u2027\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]+")


class ClassConditionEncoder(GenerativeEncoder):
    """A condition is the index of a class. The schema also holds the `classes`."""

    @property
    def classes(self) -> Classes:
        """What the model can be asked to generate."""
        return Classes(self.schema)

    def fit(self, train: Pictures) -> GenerativeFacts:
        facts = super().fit(train)
        self.schema["classes"] = sorted(set(map(str, train.labels)))
        return facts

    def model_arguments(self) -> dict[str, Any]:
        return super().model_arguments() | {"classes": len(self.classes)}

    def probe_sample(self, train: Pictures) -> ProbeSample:
        decoded = train.decoded(self.frame)
        return of_pictures(decoded.pixels, decoded.labels)

    def encode(self, labels: Sequence[Label]) -> Tensor:
        """The index of each label's class."""
        targets, _ = self.classes.targets(labels)
        return torch.from_numpy(targets)

    def training_set(self, train: Pictures) -> TrainingSet:
        images = super().training_set(train)
        targets = self.encode(train.decoded(self.frame).labels).to(self.hardware.device)
        return TrainingSet(images.size, lambda items: replace(images.load(items), conditions=targets[items]))

    def labels_like(self, data: Pictures, count: int) -> list[str]:
        """`count` of the model's classes, in the proportions that they have in the data."""
        classes = set(self.classes.names)
        labels = sorted(name for name in map(str, data.decoded(self.frame).labels) if name in classes)
        if not labels:
            raise HornbookError(
                tr(
                    "{origin} has none of the model's classes, such as {label!r}.",
                    origin=data.origin,
                    label=min(classes),
                )
            )
        return _evenly_spaced(labels, count)

    def conditions_like(self, data: Pictures, count: int) -> tuple[Tensor, ...]:
        return (self.encode(self.labels_like(data, count)),)

    def conditions_for(self, request: Request, count: int) -> tuple[Tensor, ...]:
        """With no label, the classes take turns."""
        request.refuse(self.setup.model, "prompt")
        if request.label is None:
            return (torch.arange(count) % len(self.classes),)
        label = normalised(str(request.label))
        if label not in self.classes.names:
            raise unknown(tr("label"), label, self.classes.names)
        return (self.encode([label] * count),)


class TextConditionEncoder(GenerativeEncoder):
    """A condition is the tokens of a caption. The schema also holds the `vocab_size`."""

    settings: TextGANSettings
    tokenizer: Tokenizer

    def domains(self, data: Captioned) -> list[Pictures]:
        return [data.pictures]

    def fit(self, train: Captioned) -> GenerativeFacts:
        facts = super().fit(train)
        if self.setup.origin is not None:
            self.tokenizer = self.setup.origin.encoder.tokenizer
        else:
            corpus = Corpus.of(_simplified(caption) for captions in train.captions for caption in captions)
            self.tokenizer = fit_tokenizer(self.settings.tokens, corpus, _MOST_WORDS)
        self.schema["vocab_size"] = len(self.tokenizer)
        return facts

    def model_arguments(self) -> dict[str, Any]:
        return super().model_arguments() | {"vocab_size": self.schema["vocab_size"]}

    def files(self) -> dict[str, str | bytes]:
        return super().files() | {_TOKENIZER: self.tokenizer.to_json()}

    def restore(self, folder: Path) -> None:
        super().restore(folder)
        self.tokenizer = read_tokenizer(folder / _TOKENIZER)

    def encode(self, captions: Sequence[str]) -> Tensor:
        """Padded tokens (captions, length). An unknown word would mean nothing to the model, so it is left out."""
        ids, starts = self.tokenizer.encode_lines([_simplified(caption) for caption in captions])
        sequences = []
        for tokens in np.split(ids.astype(np.int64), starts[1:]):
            known = tokens[tokens != self.tokenizer.unknown]
            sequences.append(torch.from_numpy(known[:_MOST_TOKENS]))
        return pad_sequence(sequences, batch_first=True, padding_value=PADDING)

    def training_set(self, train: Captioned) -> TrainingSet:
        """Each time that an image is loaded, it gets one of its captions at random."""
        images = super().training_set(train)
        _, captions = train.decoded(self.frame)
        tokens = self.encode([caption for own in captions for caption in own]).to(self.hardware.device)
        counts = torch.tensor([len(own) for own in captions])
        starts = counts.cumsum(0) - counts

        def load(items: Items) -> GenerativeBatch:
            batch = images.load(items)
            offsets = batch_rng.integers(1 << 30, len(items)) % counts[items]
            return replace(batch, conditions=tokens[starts[items] + offsets])

        return TrainingSet(images.size, load)

    def captions_like(self, data: Captioned, count: int) -> tuple[list[str], list[int]]:
        """The first caption of each of `count` images, and the position of each image in the data's `fixed_subset`."""
        _, image_numbers = fixed_subset(data.pictures, self.frame)
        positions = _evenly_spaced(range(len(image_numbers)), count)
        return [data.captions[cast(int, image_numbers[position])][0] for position in positions], positions

    def conditions_like(self, data: Captioned, count: int) -> tuple[Tensor, ...]:
        captions, _ = self.captions_like(data, count)
        return (self.encode(captions),)

    def conditions_for(self, request: Request, count: int) -> tuple[Tensor, ...]:
        request.refuse(self.setup.model, "label")
        if request.prompt is None:
            raise HornbookError(tr("Say what {model} should draw, with --prompt TEXT.", model=self.setup.model))
        words = _simplified(request.prompt).split()[:_MOST_TOKENS]
        unknown_words = [word for word in words if self.tokenizer.unknown in self.tokenizer.encode(word)]
        if unknown_words:
            Display(quiet=False).say(
                tr("Left out what no training caption has, in: {unknown_words}", unknown_words=" ".join(unknown_words))
            )
        return (self.encode([request.prompt]).expand(count, -1),)


def _evenly_spaced(items: Sequence[T], count: int) -> list[T]:
    """Take `count` of the items at even spacing. They repeat if there are too few."""
    return [items[number * len(items) // count] for number in range(count)]


def _simplified(caption: str) -> str:
    """Remove capitals and punctuation, which say nothing about an image."""
    return _SPACES_AND_PUNCTUATION.sub(" ", normalised(caption).casefold()).strip()
