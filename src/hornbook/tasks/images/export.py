"""A classifier as one ONNX file, with its preprocessing and the names of its classes."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from hornbook.data.images.decode import Frame
from hornbook.engine.onnx import Input, Session, write_onnx
from hornbook.models.layers.convolution import folded
from hornbook.tasks.common.classification import Classes
from hornbook.tasks.common.multi_label import MultiLabel
from hornbook.tasks.images.inputs import Normalise, framed

_TOLERANCE = 1e-3  # a difference in probability
_TOLERANCE_IF_RESIZED = 0.05  # Pillow rounds between its two passes of resizing, and the file does not


class _ExportedClassifier(nn.Module):
    """Maps RGB bytes (batch, height, width, 3) of any size to probabilities (batch, classes)."""

    def __init__(self, model: nn.Module, frame: Frame, normalise: Normalise) -> None:
        super().__init__()
        self.model = folded(model)
        self.frame = frame
        self.normalise = copy.deepcopy(normalise)

    def logits(self, pixels: Tensor) -> Tensor:
        return self.model(self.normalise(framed(pixels, self.frame)).contiguous())

    def forward(self, pixels: Tensor) -> Tensor:
        return self.logits(pixels).softmax(1)


class _ExportedMultiLabel(_ExportedClassifier):
    """Gives each label's sigmoid, and whether that reaches its threshold. Both are (batch, labels)."""

    def __init__(self, model: nn.Module, frame: Frame, normalise: Normalise, thresholds: NDArray[Any]) -> None:
        super().__init__(model, frame, normalise)
        self.thresholds = nn.Buffer(torch.tensor(thresholds, dtype=torch.float32))

    def forward(self, pixels: Tensor) -> Any:
        probabilities = self.logits(pixels).sigmoid()
        return probabilities, probabilities >= self.thresholds


def export_onnx(
    model: nn.Module,
    frame: Frame,
    normalise: Normalise,
    classes: Classes,
    predict: Callable[[NDArray[Any]], NDArray[Any]],
    path: Path,
) -> None:
    """Write the file, and check it against the probabilities of `predict` on images of the frame's size and another."""
    side = frame.height

    def agrees_on(session: Session, images: NDArray[Any], tolerance: float) -> bool:
        return np.allclose(session(images)[0], predict(images), rtol=0, atol=tolerance)

    def agrees(session: Session) -> bool:
        tolerance = _TOLERANCE_IF_RESIZED if frame.crop else _TOLERANCE
        if not agrees_on(session, smooth_noise(3, side, side, frame), tolerance):
            return False
        return agrees_on(session, smooth_noise(1, side + 9, 2 * side, frame), _TOLERANCE_IF_RESIZED)

    module = _ExportedClassifier(model, frame, normalise)
    outputs = ["probabilities"]
    metadata = {"classes": classes.values, "image_size": side}
    if isinstance(classes, MultiLabel):
        module = _ExportedMultiLabel(model, frame, normalise, classes.thresholds)
        outputs.append("prediction")
        metadata["thresholds"] = classes.thresholds.tolist()
    module = module.cpu().to(memory_format=torch.contiguous_format)
    example = torch.tensor(smooth_noise(2, side + 5, side + 11, frame))
    pixels = Input("pixels", example, {0: "batch", 1: "height", 2: "width"})
    write_onnx(path, module, [pixels], outputs, metadata, agrees)


def any_picture(frame: Frame) -> Input:
    """The input `pixels` of a file that takes one RGB image of any size."""
    example = smooth_noise(1, frame.height + 5, frame.width + 11, frame)[0]
    return Input("pixels", torch.tensor(example), {0: "height", 1: "width"})


def smooth_noise(count: int, height: int, width: int, frame: Frame) -> NDArray[Any]:
    """Generate smooth random images to check an export with, since the run's own data may be gone.

    They are (count, height, width, 3) of bytes, or of floats if the frame has a range of intensity.
    """
    coarse = np.random.default_rng(0).integers(256, size=(count, 5, 5, 3), dtype=np.uint8)
    pixels = np.stack([np.asarray(Image.fromarray(image).resize((width, height))) for image in coarse])
    if isinstance(frame.intensity, tuple):
        return np.interp(pixels, (0, 255), frame.intensity).astype(np.float32)
    return pixels
