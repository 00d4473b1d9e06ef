"""A model of faces as one ONNX file. It takes the bytes of a photo and one face's box, and crops and aligns the face.

A crop is the four numbers of a `FaceCrop` here: the x and y of its edge, and those of its corner.
"""

import copy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.data.faces.geometry import LANDMARKS, MOST_SAMPLES, FaceCrop
from hornbook.data.images.decode import Frame
from hornbook.engine.onnx import Input, Session, write_onnx
from hornbook.models.faces.embedder import FaceEmbedder
from hornbook.models.layers.convolution import folded
from hornbook.tasks.faces.augment import inference_views
from hornbook.tasks.faces.encoder import FaceEncoder
from hornbook.tasks.faces.pipeline import CASCADE_LEVELS, CROP_OVER_BOX, Face, FacePipeline, LandmarkCascade
from hornbook.tasks.images.export import any_picture, smooth_noise
from hornbook.tasks.images.inputs import Normalise, as_bytes, size_of, with_channels

_EMBEDDING_TOLERANCE = 0.05  # a distance between unit vectors
_LANDMARK_TOLERANCE = 1.0  # pixels
_CHECKED_BOX = (40.0, 30.0, 140.0, 135.0)
_CHECKED_IMAGES = 16


class _Cropper(nn.Module):
    """Does what `FaceCrop.pixels` does, and then normalises."""

    def __init__(self, normalise: Normalise, side: int) -> None:
        super().__init__()
        self.normalise = copy.deepcopy(normalise)
        self.frame = Frame(side, side, normalise.channels)

    def forward(self, images: Tensor, crop: Tensor) -> Tensor:
        side = self.frame.width
        samples = (crop[:2].norm() / side - 0.25).ceil().clamp(1, MOST_SAMPLES)
        steps = torch.arange(MOST_SAMPLES)
        shares = (torch.arange(side)[:, None] + (steps[steps < samples] + 0.5) / samples) / side  # (side, samples)
        x, y = torch.broadcast_tensors(shares[None, :, None, :], shares[:, None, :, None])
        points = _to_image(torch.stack([x, y], 4).flatten(2, 3).flatten(0, 1), crop)  # (pixels, samples, 2)
        grid = 2 * points / size_of(images[0, 0]) - 1
        values = F.grid_sample(images, grid[None], padding_mode="border", align_corners=False)
        values = (values + 1e-3).floor() * (grid.abs().amax(2) < 1)  # Pillow rounds each sample down.
        pixels = (values.mean(3) + 0.5).floor().unflatten(2, (side, side))
        return self.normalise(with_channels(pixels, self.frame).permute(0, 2, 3, 1)).contiguous()


def _to_image(points: Tensor, crop: Tensor) -> Tensor:
    """`FaceCrop.to_image`, for points (..., 2)."""
    downwards = torch.stack([-crop[1], crop[0]])
    return points[..., :1] * crop[:2] + points[..., 1:] * downwards + crop[2:]


def _crop_around(box: Tensor) -> Tensor:
    """`FaceCrop.from_box`."""
    side = CROP_OVER_BOX * (box[2:] - box[:2]).max()
    return torch.cat([side * torch.tensor([1.0, 0.0]), (box[:2] + box[2:] - side) / 2])


class _Cascade(nn.Module):
    """A `LandmarkCascade`. It maps an image and a rough crop to the landmarks (5, 2), and the crop that fits them."""

    fit: Tensor

    def __init__(self, cascade: LandmarkCascade) -> None:
        super().__init__()
        self.model = folded(cascade.model)
        self.cropper = _Cropper(cascade.normalise, cascade.image_size)
        # The least-squares fit is linear in the landmarks, so its matrix is the fit to each unit vector.
        fits = map(FaceCrop.from_landmarks, np.eye(2 * len(LANDMARKS)).view(complex))
        self.register_buffer(
            "fit", torch.tensor(np.array([[fit.edge, fit.corner] for fit in fits]).view(float)).float()
        )

    def forward(self, images: Tensor, crop: Tensor) -> tuple[Tensor, Tensor]:
        for _ in range(CASCADE_LEVELS):
            landmarks = _to_image(self.model(self.cropper(images, crop))[0], crop)
            crop = landmarks.flatten() @ self.fit
        return landmarks, crop


class _StandaloneAligner(nn.Module):
    def __init__(self, cascade: LandmarkCascade, frame: Frame) -> None:
        super().__init__()
        self.cascade = _Cascade(cascade)
        self.frame = frame

    def forward(self, pixels: Tensor, box: Tensor) -> Tensor:
        landmarks, _ = self.cascade(as_bytes(pixels[None], self.frame), _crop_around(box))
        return landmarks


class _StandaloneEmbedder(nn.Module):
    def __init__(self, model: FaceEmbedder, encoder: FaceEncoder, names_people: bool) -> None:
        super().__init__()
        self.model = folded(model)
        self.cascade = _Cascade(encoder.aligner) if encoder.aligner else None
        self.cropper = _Cropper(encoder.normalise, encoder.settings.image_size)
        self.frame = encoder.frame(encoder.settings.image_size, encoder.settings.image_size)
        self.names_people = names_people

    def forward(self, pixels: Tensor, box: Tensor) -> list[Tensor]:
        images = as_bytes(pixels[None], self.frame)
        crop = _crop_around(box)
        if self.cascade:
            _, crop = self.cascade(images, crop)
        views = torch.cat(inference_views(self.cropper(images, crop)))
        embeddings = F.normalize(self.model(views).sum(0, keepdim=True))
        return [embeddings[0], self.model.cosines(embeddings)[0]] if self.names_people else [embeddings[0]]


def export_aligner(pipeline: FacePipeline, frame: Frame, path: Path) -> None:
    """Write a file that gives a face's landmarks."""
    assert pipeline.aligner is not None

    def agrees(found: Any, image: Image.Image, face: Face) -> bool:
        return bool(abs(found @ [1, 1j] - face.landmarks).max() < _LANDMARK_TOLERANCE)

    module = _StandaloneAligner(pipeline.aligner, frame)
    _write(path, module, pipeline, ["landmarks"], {"landmarks": LANDMARKS}, agrees)


def export_embedder(
    model: FaceEmbedder, encoder: FaceEncoder, embed: Callable[[Any], Any], metadata: Mapping[str, object], path: Path
) -> None:
    """Write a file that gives a face's embedding. With `classes` in the metadata, it gives their similarities too."""
    module = _StandaloneEmbedder(model, encoder, names_people="classes" in metadata)

    def agrees(found: Any, image: Image.Image, face: Face) -> bool:
        (expected,) = embed(face.crop.pixels(image, module.frame.width, module.frame.channels)[None])
        return bool(np.linalg.norm(found - expected) < _EMBEDDING_TOLERANCE)

    outputs = ["embedding", "similarities"] if module.names_people else ["embedding"]
    _write(path, module, encoder.pipeline(), outputs, metadata, agrees)


def _write(
    path: Path,
    module: _StandaloneAligner | _StandaloneEmbedder,
    pipeline: FacePipeline,
    outputs: list[str],
    metadata: Mapping[str, object],
    agrees: Callable[[Any, Image.Image, Face], bool],
) -> None:
    """`agrees` is given the file's first output for a generated image, with the face that the pipeline finds there.

    One image that agrees is enough. With no face to settle on, a cascade magnifies any difference in rounding.
    """
    box = torch.tensor(_CHECKED_BOX)

    def agrees_on(session: Session, pixels: Any) -> bool:
        image = pipeline.open(pixels)
        return agrees(session(pixels, box.numpy())[0], image, pipeline.align(image, _CHECKED_BOX))

    def check(session: Session) -> bool:
        return any(agrees_on(session, pixels) for pixels in smooth_noise(_CHECKED_IMAGES, 150, 200, module.frame))

    module.cpu().to(memory_format=torch.contiguous_format)
    write_onnx(path, module, [any_picture(module.frame), Input("box", box, {})], outputs, metadata, check)
