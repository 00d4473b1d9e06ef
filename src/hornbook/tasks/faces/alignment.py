"""Face alignment: finding a face's five landmarks."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from hornbook.data.faces.geometry import FLIP_INDICES, LANDMARKS, TEMPLATE, FaceCrop, Points
from hornbook.data.faces.landmarks import LandmarkDataset
from hornbook.data.images.decode import Unreadable, each, intensity_in, measure
from hornbook.data.images.tiff import stem_of
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.engine.norms import settle_norms
from hornbook.files import require_empty, write
from hornbook.i18n import tr
from hornbook.kernels import batch_rng
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.faces.augment import random_lighting, random_warp
from hornbook.tasks.faces.drawing import draw_landmarks
from hornbook.tasks.faces.encoder import CONTEXT, LandmarkEncoder
from hornbook.tasks.faces.pipeline import DETECTORS, Face, FacePipeline, LandmarkCascade, whole_image
from hornbook.tasks.faces.settings import AlignmentSettings, FaceFacts
from hornbook.tasks.images.backbones import build_on_backbone, fix_backbone, load_origin
from hornbook.tasks.images.report import png

if TYPE_CHECKING:
    from hornbook.report.page import Section

_MOST_VALIDATED = 40  # faces, during training
_PCK_THRESHOLD = 0.1  # of the distance between the eyes
_SAVED_SIDE = 160  # pixels, of an aligned face in a file
_LOOSE = 1.1  # the strength of the augmentation that imitates the input of the cascade's first level
_TIGHT = 0.4  # and of its later levels


class FaceAlignment(NetworkTask[LandmarkDataset, AlignmentSettings, LandmarkEncoder]):
    """The model maps crops (batch, channels, side, side) to landmarks (batch, 5, 2), as shares of the side."""

    headline = "landmark_error"
    baseline_name = "the mean shape"
    _last_predicted: Points
    """The landmarks that the last `evaluate` found, for the report."""

    # The model

    def start_from(self, origin: AnyTask) -> None:
        fix_backbone(self, origin)

    def prepare(self, train: LandmarkDataset) -> FaceFacts:
        return self.encoder.fit_landmarks(train)

    def build(self) -> None:
        self.model = build_on_backbone(self)

    def example(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.settings.channels, self.settings.image_size, self.settings.image_size),)

    # Training

    def initialise(self, train: LandmarkDataset, val: LandmarkDataset) -> None:
        self.encoder.crops(val)  # so that what cannot be read is listed before training starts
        _, readable = self.encoder.crops(train)
        train.notes.say(tr("Training on {count:,} faces.", count=len(readable)))
        load_origin(self)

    def learner(self, train: LandmarkDataset, val: LandmarkDataset) -> Learner:
        side = self.settings.image_size
        pixels, readable = self.encoder.crops(train)
        keypoints = _keypoints_in_crops(readable.landmarks, side)

        def load(items: Items, step: int) -> tuple[Tensor, Tensor]:
            settle_norms(self.model, step)
            strength = torch.where(batch_rng.keep_mask(0.5, len(items)), _LOOSE, _TIGHT)
            warp = random_warp(strength, side, CONTEXT)
            images = random_lighting(warp.images(self.encoder.normalise.of(pixels[items])))
            targets = warp.keypoints(keypoints[items], FLIP_INDICES)[:, 0, :, :2] / side
            return images, targets.to(images.device)

        def loss(batch: tuple[Tensor, Tensor]) -> Tensor:
            images, targets = batch
            distances = (self.model(images) - targets).norm(dim=2)
            return distances.mean() / abs(TEMPLATE[1] - TEMPLATE[0])

        batches = Batches.shuffled(len(pixels), self.settings.batch_size, self.setup.seed, load)
        _, readable_val = self.encoder.crops(val)
        every = math.ceil(len(readable_val) / _MOST_VALIDATED)
        subset = readable_val.subset(np.arange(0, len(readable_val), every))
        share = len(subset) / len(val)
        return self.descent([Objective(self.model, loss)], batches, lambda: self.evaluate(subset), share)

    # Use

    def _pipeline(self) -> FacePipeline:
        """It runs a copy of the model on the CPU, since several threads call it at once, which MPS does not allow."""
        model = copy.deepcopy(self.model).cpu().eval()
        normalise = copy.deepcopy(self.encoder.normalise).cpu()
        aligner = LandmarkCascade(model, normalise, self.settings.image_size)
        return FacePipeline(DETECTORS[self.settings.detector], aligner, intensity_in(self.schema))

    def evaluate(self, data: LandmarkDataset) -> Metrics:
        """The cascade starts from the detected box that holds the labelled face, or else from the whole image."""
        pipeline = self._pipeline()

        def find_landmarks(item: int) -> Points:
            image = pipeline.open(data.pictures.sources[item])
            centre = data.landmarks[item].mean()
            boxes = [box for box in pipeline.detect(image) if _contains(box, centre)] or whole_image(image)
            return pipeline.align(image, boxes[0]).landmarks

        predicted = np.full(data.landmarks.shape, np.nan, complex)
        failures = {}
        for item, result in enumerate(each(find_landmarks, range(len(data)))):
            if isinstance(result, Unreadable):
                failures[item] = str(result)
            else:
                predicted[item] = result
        data.note_unreadable(failures)
        self._last_predicted = predicted
        return _metrics(predicted, data.landmarks)

    def baseline(self, train: LandmarkDataset, val: LandmarkDataset) -> Metrics:
        """Put each landmark at its mean place in the training images, as shares of their width and height."""
        train_widths, train_heights = _image_sizes(train)
        x = np.nanmean(train.landmarks.real / train_widths, 0)
        y = np.nanmean(train.landmarks.imag / train_heights, 0)
        val_widths, val_heights = _image_sizes(val)
        return _metrics(x * val_widths + 1j * y * val_heights, val.landmarks)

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        def with_png(image: Image.Image, face: Face) -> tuple[Face, bytes]:
            pixels = face.crop.pixels(image, _SAVED_SIDE, len(image.getbands()))
            return face, png(pixels, _SAVED_SIDE, _SAVED_SIDE)

        result = _AlignedFaces({"input": [], "box": [], "prediction": []}, one_each=False)
        for name, faces in self._pipeline().map_faces(Unlabelled.find(inputs, encoding), with_png, result.notes):
            for face, file in faces:
                points = np.column_stack([face.landmarks.real, face.landmarks.imag]).round(2).tolist()
                result.columns["input"].append(name)
                result.columns["box"].append(np.round(face.box, 1).tolist())
                result.columns["prediction"].append(dict(zip(LANDMARKS, points, strict=True)))
                result.files.append(file)
        return result

    def annotate(self, image: Image.Image, rows: Sequence[Mapping[str, Any]]) -> Image.Image:
        return draw_landmarks(image, rows)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.faces.export import export_aligner

        frame = self.encoder.frame(self.settings.image_size, self.settings.image_size)
        return {"onnx": partial(export_aligner, self._pipeline(), frame)}

    def sections(self, train: LandmarkDataset, val: LandmarkDataset) -> "list[Section]":
        from hornbook.tasks.faces.report import landmark_gallery

        errors = _normalised_errors(self._last_predicted, val.landmarks).mean(1)
        return [landmark_gallery(val, self._last_predicted, errors, intensity_in(self.schema))]


@dataclass
class _AlignedFaces(Predictions):
    files: list[bytes] = field(default_factory=list)
    """Each face, centred and upright, as a PNG."""

    def save(self, out: Path) -> None:
        """A name with no suffix is a folder, which gets the aligned faces as well as the landmarks."""
        if out.suffix and not out.is_dir():
            super().save(out)
            return
        require_empty(out)
        names = [f"{number}-{stem_of(name)}.png" for number, name in enumerate(self.columns["input"], start=1)]
        for name, file in zip(names, self.files, strict=True):
            write(out / name, file)
        self.columns["file"] = names
        super().save(out / "landmarks.json")


def _keypoints_in_crops(landmarks: Points, side: int) -> Tensor:
    """Where the landmarks lie in the training crops, as `Warp` takes them: (faces, 1, 5, 3) of x, y and visibility."""
    in_crops = [FaceCrop.from_landmarks(face).enlarged(CONTEXT).from_image(face) for face in landmarks]
    points = np.array(in_crops) * side * CONTEXT
    return torch.tensor(np.stack([points.real, points.imag, np.ones(points.shape)], 2)[:, None]).float()


def _contains(box: Sequence[float], point: complex) -> bool:
    left, top, right, bottom = box
    return left < point.real < right and top < point.imag < bottom


def _normalised_errors(predicted: Points, true: Points) -> NDArray[np.float64]:
    """Each landmark's error as a share of the distance between the eyes, (faces, 5)."""
    between_eyes = abs(true[:, 1] - true[:, 0])
    eyes_to_mouth = abs(true[:, :2].mean(1) - true[:, 3:].mean(1))
    unit = np.maximum(between_eyes, eyes_to_mouth / 10)  # in a profile, the eyes may coincide
    return abs(predicted - true) / unit[:, None]


def _metrics(predicted: Points, true: Points) -> Metrics:
    """The normalised mean error, and the percentage of correct keypoints. Faces predicted as NaN are left out."""
    errors = _normalised_errors(predicted, true)
    errors = errors[np.isfinite(errors).all(1)]
    return {"landmark_error": float(errors.mean()), "pck": float((errors < _PCK_THRESHOLD).mean())}


def _image_sizes(data: LandmarkDataset) -> list[NDArray[np.float64]]:
    """The widths and the heights, each (images, 1). They are NaN for an image that cannot be read."""
    results = each(lambda source: measure(source)[0], data.pictures.sources)
    sizes = [(np.nan, np.nan) if isinstance(result, Unreadable) else result for result in results]
    return np.hsplit(np.array(sizes, float), 2)
