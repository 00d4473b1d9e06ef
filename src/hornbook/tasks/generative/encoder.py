"""Turning images into a generative model's batches, and its outputs back into pixels."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hornbook.data.images.augment import Warp, erase
from hornbook.data.images.collection import Domains
from hornbook.data.images.decode import Frame, Pixels
from hornbook.data.images.pictures import Label, Pictures
from hornbook.data.images.survey import survey
from hornbook.engine.descent import Items
from hornbook.engine.hardware import Hardware
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels import batch_rng
from hornbook.models.generative.base import GenerativeBatch
from hornbook.tasks.common.encoder import Encoder
from hornbook.tasks.common.outputs import Request
from hornbook.tasks.generative.common import TrainingSet
from hornbook.tasks.generative.judge import Judge, train_judge
from hornbook.tasks.generative.settings import GenerativeFacts, GenerativeImageSettings
from hornbook.tasks.images.augmentation_check import keep_labels_true
from hornbook.tasks.images.inference import batch_size
from hornbook.tasks.images.probe import ProbeSample
from hornbook.tasks.images.probe_sample import of_pictures

MOST_SCORED = 2000
"""The most images of one domain that are scored."""

_SMALLEST_SIZE = 8  # pixels on a side
_LARGEST_JUDGED_SIZE = 64
_MOST_PROBED = 200  # images of each domain


class GenerativeEncoder(Encoder[GenerativeImageSettings]):
    """For one set of images with no conditions. A subclass adds classes, captions or a second domain.

    The schema holds the `side` at which images are scored, and the number of `samples` that are. Both depend on the
    data alone, so that the scores of different models and settings can be compared. The judge is saved in `files`.
    """

    _training_images: list[Pictures]
    _run_folder: Path | None = None
    _given: set[str] | None = None
    """The settings that the recipe did not choose. None in a saved run, whose settings are all settled."""

    def domains(self, data: Any) -> list[Pictures]:
        """The real images of each domain. Most models have just one."""
        return [data]

    # Fitting and saving

    def fit(self, train: Any) -> GenerativeFacts:
        """Fix `channels`, `crop` and the schema from a survey of the training set."""
        self._training_images = self.domains(train)
        self._given = set(self.settings.to_dict())
        surveys = survey(self._training_images)
        are_square = all(each.height == each.width for each in surveys)
        self.settings.fill(channels=max(each.channels for each in surveys), crop=0.0 if are_square else 1.0)
        if self.settings.channels == 2:
            raise HornbookError(tr("channels must be 1 or 3, not 2."))

        shortest_side = min(min(each.height, each.width) for each in surveys)
        image_size = min(max(shortest_side, _SMALLEST_SIZE), _LARGEST_JUDGED_SIZE)
        counts = [len(images) for images in self._training_images]
        self.schema.update(side=image_size, samples=min(*counts, MOST_SCORED), **surveys[0].schema)
        return GenerativeFacts(max(counts), image_size)

    def check(self, train: Any, val: Any) -> None:
        """Before a run folder is made: list the images that cannot be read, and settle the augmentation."""
        frame = self.frame
        for images in self.domains(val):
            images.decoded(frame)
        if self.settings.judge is not None:
            _ = self.judge  # loading it now refuses a wrong one in time
        count = sum(len(images.decoded(frame).labels) for images in self.domains(train))
        train.notes.say(
            tr(
                "Training on {count:,} pictures, {colours}, at {width} x {height} pixels.",
                count=count,
                colours=tr("in colour") if frame.channels == 3 else tr("grey"),
                width=frame.width,
                height=frame.height,
            )
        )
        if self._given is not None:
            keep_labels_true(self.settings, self.schema, self._given, lambda: self.probe_sample(train), train.notes)

    def probe_sample(self, train: Any) -> ProbeSample:
        """The images on which to test whether a flip is harmless. Here they have no classes that it could confuse."""
        pixels = self.domains(train)[0].decoded(self.frame).pixels
        return of_pictures(pixels, [""] * len(pixels))

    @cached_property
    def judge(self) -> Judge:
        """The classifier in whose features samples are compared with real images."""
        if self._run_folder:
            return Judge.saved(self._run_folder, self.hardware)
        if self.settings.judge is not None:
            return Judge.named(self.settings.judge, self.schema["side"], self.hardware)
        return train_judge(self._training_images, self.judged_frame, self.hardware)

    def files(self) -> dict[str, str | bytes]:
        return self.judge.files()

    def restore(self, folder: Path) -> None:
        self._run_folder = folder

    def model_arguments(self) -> dict[str, Any]:
        """The arguments of the model's constructor that come from the data."""
        return {"channels": self.settings.channels, "image_size": self.settings.image_size}

    # Pixels and tensors

    @cached_property
    def hardware(self) -> Hardware:
        """The run's device and precision."""
        return Hardware.choose(self.setup.device, self.setup.precision)

    @property
    def frame(self) -> Frame:
        """How each image is decoded and resized for the model."""
        settings = self.settings
        frame = Frame(settings.image_size, settings.image_size, settings.channels, settings.crop)
        return frame.with_schema(self.schema)

    @property
    def judged_frame(self) -> Frame:
        """How each real image is decoded and resized for the judge."""
        return replace(self.frame, height=self.schema["side"], width=self.schema["side"])

    @property
    def inference_batch_size(self) -> int:
        """How many images go through a trained network at once."""
        return batch_size(self.settings.image_size, self.settings.image_size, self.hardware)

    def to_tensor(self, pixels: Pixels) -> Tensor:
        """Convert bytes (count, height, width, channels) to floats (count, channels, height, width) from -1 to 1."""
        return (torch.tensor(pixels, device=self.hardware.device) / 127.5 - 1).permute(0, 3, 1, 2)

    @torch.no_grad()
    def output_pixels(self, network: Callable[..., Tensor], *inputs: Tensor) -> Pixels:
        """Run a network a batch at a time, in float32, and convert the images that it gives to bytes."""
        outputs = []
        for batch in zip(*(tensor.split(self.inference_batch_size) for tensor in inputs), strict=True):
            images = network(*(tensor.to(self.hardware.device) for tensor in batch))
            outputs.append(((images + 1) * 127.5).round().byte().permute(0, 2, 3, 1).cpu())
        return torch.cat(outputs).numpy()

    # Training batches

    def training_set(self, train: Any) -> TrainingSet:
        """The batches of the training set."""
        pixels = self.domains(train)[0].decoded(self.frame).pixels
        return TrainingSet(len(pixels), lambda items: GenerativeBatch(self._real(pixels[items]), augment=self._augment))

    def _real(self, pixels: Pixels) -> Tensor:
        """Real images for a batch. With `mirror`, half of them are flipped horizontally."""
        if self.settings.mirror:
            is_unchanged = batch_rng.keep_mask(0.5, len(pixels), 1, 1, 1).numpy()
            pixels = np.where(is_unchanged, pixels, pixels[:, :, ::-1])
        return self.to_tensor(pixels)

    def _augment(self, images: Tensor) -> Tensor:
        if self.settings.shift:
            count, _, height, width = images.shape
            images = Warp.random(count, height, width, shift=self.settings.shift).images(images.float())
        if self.settings.erase:
            images = erase(images, self.settings.erase)
        return images

    # Conditions

    def conditions_like(self, data: Any, count: int) -> tuple[Tensor, ...]:
        """What the model takes beside `count` latent codes, to generate images like those of the data."""
        return ()

    def conditions_for(self, request: Request, count: int) -> tuple[Tensor, ...]:
        """What the model takes beside `count` latent codes, to generate what the user asks for."""
        request.refuse(self.setup.model, "prompt", "label")
        return ()


class DomainEncoder(GenerativeEncoder):
    """For two domains of images, A and B."""

    def domains(self, data: Domains) -> list[Pictures]:
        return [data.a, data.b]

    def probe_sample(self, train: Domains) -> ProbeSample:
        a, _ = fixed_subset(train.a, self.frame, _MOST_PROBED)
        b, _ = fixed_subset(train.b, self.frame, _MOST_PROBED)
        return of_pictures(np.concatenate([a, b]), ["A"] * len(a) + ["B"] * len(b))

    def training_set(self, train: Domains) -> TrainingSet:
        """The images of B are drawn at random, so that files that happen to be in pairs teach nothing."""
        domain_a = super().training_set(train)
        pixels_b = train.b.decoded(self.frame).pixels

        def load(items: Items) -> GenerativeBatch:
            batch = domain_a.load(items % domain_a.size)
            items_b = batch_rng.integers(len(pixels_b), len(items)).numpy()
            return replace(batch, real_b=self._real(pixels_b[items_b]))

        return TrainingSet(max(domain_a.size, len(pixels_b)), load)


def fixed_subset(images: Pictures, frame: Frame, most: int = MOST_SCORED) -> tuple[Pixels, list[Label]]:
    """The pixels and labels of up to `most` images from all over the set. They are the same ones every time."""
    decoded = images.decoded(frame)
    items = np.random.default_rng(0).permutation(len(decoded.labels))[:most]
    return decoded.pixels[items], [decoded.labels[item] for item in items]
