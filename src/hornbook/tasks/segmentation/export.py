"""A segmenter as one ONNX file, which takes the bytes of an image and gives its mask."""

import copy
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.data.images.decode import Pixels
from hornbook.engine.onnx import Input, Session, write_onnx
from hornbook.models.layers.convolution import folded
from hornbook.tasks.images.export import any_picture, smooth_noise
from hornbook.tasks.images.inputs import framed
from hornbook.tasks.segmentation.encoder import MaskEncoder

_LEAST_AGREEMENT = 0.99  # a share of the pixels. At the rest, two classes may tie to within rounding


class _ExportedSegmenter(nn.Module):
    """Maps RGB bytes (height, width, 3) to classes (height, width). The whole image is stretched to one tile."""

    def __init__(self, model: nn.Module, encoder: MaskEncoder) -> None:
        super().__init__()
        self.model = folded(model)
        self.normalise = copy.deepcopy(encoder.normalise)
        self.frame = encoder.tiling.frame

    def forward(self, pixels: Tensor) -> Tensor:
        images = self.normalise(framed(pixels[None], self.frame)).contiguous()
        logits = F.interpolate(self.model(images), pixels.shape[:2], mode="bilinear")
        return logits[0].argmax(0).to(torch.uint8)


def export_onnx(model: nn.Module, encoder: MaskEncoder, predict_mask: Callable[[Pixels], Pixels], path: Path) -> None:
    """Write the file, and check it against `predict_mask`.

    A model that was trained on tiles takes exactly one tile, since it knows objects only at their size in training.
    """
    frame = encoder.tiling.frame
    scale = encoder.tiling.scale
    height = round(frame.height / (scale or 1))
    width = round(frame.width / (scale or 1))
    image = smooth_noise(1, height, width, frame)[0]

    def agrees(session: Session) -> bool:
        (mask,) = session(image)
        return bool((mask == predict_mask(image)).mean() >= _LEAST_AGREEMENT)

    module = _ExportedSegmenter(model, encoder).cpu().to(memory_format=torch.contiguous_format)
    pixels = Input("pixels", torch.tensor(image), {}) if scale else any_picture(frame)
    write_onnx(path, module, [pixels], ["mask"], {"classes": encoder.schema["classes"]}, agrees)
