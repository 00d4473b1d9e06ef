"""The judge: a classifier in whose features samples are compared with real images, as FID does with Inception.

By default it is a small ResNet that is trained on the training images in a second or two, with a fixed seed. So it
needs no download, and every model that is trained on those images gets the same judge. If the images have fewer than
three classes, it must also predict how each was rotated, which takes a knowledge of shapes (Gidaris et al., 2018).
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor
from torch.nn import functional as F

from hornbook.data.hub import format_of
from hornbook.data.hub_cache import locate
from hornbook.data.images.decode import Frame, Pixels
from hornbook.data.images.pictures import Pictures
from hornbook.engine.descent import Batches, Descent, Items, Objective, to_arrays, to_tensors
from hornbook.engine.folder import RunFolder
from hornbook.engine.group import Group
from hornbook.engine.hardware import Hardware
from hornbook.engine.learner import Arrays
from hornbook.engine.settings import DescentSettings
from hornbook.errors import HornbookError
from hornbook.files import opening, reading_saved
from hornbook.i18n import tr
from hornbook.models.images.resnet import ResNet
from hornbook.models.layers.convolution import folded
from hornbook.tasks.images.backbones import backbone_shape
from hornbook.tasks.images.inference import batch_size
from hornbook.tasks.images.inputs import Normalise

_CONFIG_FILE = "judge.json"
_WEIGHTS_FILE = "judge.safetensors"
_SMALLEST_NAMED_SIZE = 64  # pixels on a side, since a classifier of photos shrinks its input 32 times

_DESCENT = DescentSettings(optimizer="adamw", lr=0.01, momentum=0.9, weight_decay=0.05, clip=0.0)
_BATCH_SIZE = 48
_EPOCHS = 3
_FEWEST_STEPS = 30
_MOST_PIXELS = 10_000_000  # that training shows to the default judge
_FEWEST_IN_A_CLASS = 4  # images, on average; with fewer, the labels are names or captions and not classes


@dataclass(frozen=True)
class JudgeConfig:
    """What judge.json holds.

    Attributes:
        name: What the report calls the judge.
        shape: The arguments of its `ResNet`.
        classes: What it can answer. If it also predicts rotations, it has four outputs for each class.
        side: The height and the width of its input, in pixels.
        mean: For each channel, by which its input is normalised.
        std: Likewise.
    """

    name: str
    shape: dict[str, Any]
    classes: list[Any]
    side: int
    mean: list[float]
    std: list[float]


class Judge:
    """A frozen ResNet that extracts the features of images and classifies them."""

    def __init__(self, config: JudgeConfig, weights: Arrays, hardware: Hardware) -> None:
        self.config = config
        self.weights = weights
        self.hardware = hardware
        self.classes = [str(name) for name in config.classes]
        network = ResNet(**config.shape)
        network.load_state_dict(to_tensors(weights))
        self.network = folded(network).to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.normalise = Normalise(config.mean, config.std).to(hardware.device)

    @torch.no_grad()
    def features(self, pixels: Pixels) -> Tensor:
        """The mean of each channel of each stage: (images, features). Early stages see texture, and late ones shape."""
        side = self.config.side
        size = batch_size(side, side, self.hardware)
        is_grey = len(self.config.mean) == 1
        features = []
        for start in range(0, len(pixels), size):
            batch = torch.tensor(pixels[start : start + size], device=self.hardware.device).float()
            batch = batch.mean(3, keepdim=True) if is_grey else batch.expand(-1, -1, -1, 3)
            images = F.interpolate(self.normalise(batch), (side, side), mode="bilinear", antialias=True)
            features.append(torch.cat([feature_map.mean((2, 3)) for feature_map in self.network.features(images)], 1))
        return torch.cat(features).cpu()

    @torch.no_grad()
    def classify(self, features: Tensor) -> list[str]:
        """The most probable class of each image, from its `features`."""
        last_stage = features[:, -self.network.widths[-1] :, None, None].to(self.hardware.device)
        probabilities = self.network.head(last_stage).softmax(1)
        by_class = probabilities.unflatten(1, (len(self.classes), -1)).sum(2)  # summed over the rotations
        return [self.classes[index] for index in by_class.argmax(1).tolist()]

    def files(self) -> dict[str, str | bytes]:
        """What to save in the run folder, by file name."""
        arrays = {name: np.asarray(array, order="C") for name, array in self.weights.items()}
        config = json.dumps(asdict(self.config), ensure_ascii=False)
        return {_CONFIG_FILE: config, _WEIGHTS_FILE: safetensors.numpy.save(arrays)}

    @classmethod
    def saved(cls, folder: Path, hardware: Hardware) -> "Judge":
        """Load the judge of a generative run."""
        with reading_saved(folder / _CONFIG_FILE) as path:
            saved = json.loads(path.read_bytes())
            config = JudgeConfig(**{each.name: saved[each.name] for each in fields(JudgeConfig)})
        with reading_saved(folder / _WEIGHTS_FILE) as path:
            return cls(config, safetensors.numpy.load_file(opening(path)), hardware)

    @classmethod
    def named(cls, reference: str, image_size: int, hardware: Hardware) -> "Judge":
        """Load a run of `resnet`, or one of timm's ResNets, as the judge of images of this size."""
        settings, schema, weights = _read_resnet(reference)
        head = {"classes": len(schema["classes"]), "skip_to_head": bool(settings.get("skip_to_head"))}
        shape = backbone_shape(settings) | head
        side = min(settings["image_size"], max(image_size, _SMALLEST_NAMED_SIZE))
        name = tr("{reference}, at {side} pixels", reference=reference, side=side)
        return cls(JudgeConfig(name, shape, schema["classes"], side, schema["mean"], schema["std"]), weights, hardware)


def _read_resnet(reference: str) -> tuple[dict[str, Any], dict[str, Any], Arrays]:
    """The settings, the schema and the weights of a trained ResNet."""
    from hornbook.data.images.timm import read_timm

    folder = RunFolder(locate(reference, lambda path: _read_resnet(str(path))))
    if folder.exists:
        record = folder.read_record()
        if record.model == "resnet" and not record.own_model and "timm" not in record.settings:
            return record.settings, record.schema, folder.read_weights()
    elif format_of(folder.path).startswith("resnet"):
        published = read_timm(folder.path)
        if "timm" not in published.settings:
            return published.settings, published.schema, published.weights
    raise HornbookError(
        tr("judge must be a run of resnet, or a hub id such as timm/resnet18.a1_in1k: {reference}", reference=reference)
    )


def train_judge(domains: Sequence[Pictures], frame: Frame, hardware: Hardware) -> Judge:
    """The default judge for these training images. The models of one comparison share it, so it is trained once."""
    return _train(_JudgeData(tuple(images.fingerprint for images in domains), frame, domains), hardware)


@dataclass(frozen=True)
class _JudgeData:
    """The judge's training images. They are compared by their fingerprints, so that they can be a cache's key."""

    fingerprints: tuple[str, ...]
    frame: Frame
    domains: Sequence[Pictures] = field(compare=False)

    def load(self) -> tuple[Pixels, list[str]]:
        """As many images as training has time for, from all over each domain, and their labels."""
        most = _MOST_PIXELS // self.frame.height**2 // len(self.domains)
        rng = np.random.default_rng(0)
        pixels = []
        labels = []
        for images in self.domains:
            decoded = images.decoded(self.frame)
            items = np.sort(rng.permutation(len(decoded.labels))[:most])
            pixels.append(decoded.pixels[items])
            labels += [str(decoded.labels[item]) for item in items]
        are_classes = len(labels) >= _FEWEST_IN_A_CLASS * len(set(labels))
        return np.concatenate(pixels), labels if are_classes else [""] * len(labels)


@lru_cache(maxsize=3)
def _train(data: _JudgeData, hardware: Hardware) -> Judge:
    pixels, labels = data.load()
    classes, targets = np.unique(labels, return_inverse=True)
    rotations = 1 if len(classes) > 2 else 4
    config = _default_config(data.frame, classes.tolist(), rotations)
    torch.manual_seed(0)
    network = ResNet(**config.shape).to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    normalise = Normalise(config.mean, config.std).to(hardware.device)

    def load(items: Items, step: int) -> tuple[Tensor, Tensor]:
        items = np.resize(items, max(len(items), rotations, 2))  # a batch holds every rotation, and at least two images
        quarter_turns = np.arange(len(items)) % rotations
        rotated = [np.rot90(pixels[item], int(turns)) for item, turns in zip(items, quarter_turns, strict=True)]
        target = torch.tensor(targets[items] * rotations + quarter_turns, device=hardware.device)
        return normalise.of(np.stack(rotated)), target

    def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
        images, target = batch
        return F.cross_entropy(network(images).float(), target)

    objectives = [Objective(network, loss)]
    batches = Batches.shuffled(len(pixels), _BATCH_SIZE, 0, load)
    learner = Descent(network, objectives, batches, None, settings=_DESCENT, hardware=hardware, group=Group(), seed=0)
    images_shown = min(_EPOCHS * len(pixels), _MOST_PIXELS // data.frame.height**2)
    steps = max(images_shown // _BATCH_SIZE, _FEWEST_STEPS)
    for step in range(steps):
        learner.step(step, step / steps)
    return Judge(config, to_arrays(network.state_dict()), hardware)


def _default_config(frame: Frame, classes: list[str], rotations: int) -> JudgeConfig:
    lessons = []
    if len(classes) > 1:
        lessons.append(tr("their {count:,} classes", count=len(classes)))
    if rotations > 1:
        lessons.append(tr("which way each is turned"))
    name = tr(
        "a small ResNet, fitted to the training pictures at {height} pixels to tell {lessons}",
        height=frame.height,
        lessons=tr(" and ").join(lessons),
    )
    shape = {"classes": len(classes) * rotations, "channels": frame.channels, "width": 32, "stages": 3, "depth": 10}
    shape["stride"] = 1 if frame.height <= 16 else 2
    return JudgeConfig(name, shape, classes, frame.height, mean=[0.5] * frame.channels, std=[0.25] * frame.channels)
