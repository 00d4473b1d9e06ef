"""A pose network as one ONNX file, which takes the bytes of an image of any size.

A top-down model gives its person's keypoints. A bottom-up model gives the candidate joints and the scores of the limbs
between them, since grouping them needs the Hungarian algorithm, for which ONNX has no operator.
"""

import copy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hornbook.data.pose.windows import Window
from hornbook.engine.onnx import Input, Session, write_onnx
from hornbook.models.layers.convolution import folded
from hornbook.models.pose.network import PoseNetwork
from hornbook.tasks.images.export import any_picture, smooth_noise
from hornbook.tasks.images.inputs import as_bytes, size_of, with_channels
from hornbook.tasks.pose.encoder import MARGIN, PoseEncoder, TopDownPoseEncoder

_CONFIDENCE_TOLERANCE = 0.02


class _StandalonePoseNetwork(nn.Module):
    """Maps RGB bytes (height, width, 3), and perhaps a person's box, to points in the image's own pixels."""

    def __init__(self, model: PoseNetwork, encoder: PoseEncoder) -> None:
        super().__init__()
        self.model = folded(model)
        self.normalise = copy.deepcopy(encoder.normalise)
        self.frame = encoder.input_frame
        self.is_top_down = isinstance(encoder, TopDownPoseEncoder)

    def forward(self, pixels: Tensor, box: Tensor | None = None) -> list[Tensor]:
        size = size_of(pixels)
        corner, side = _window(torch.zeros(2), size, 0.0) if box is None else _window(box[:2], box[2:], MARGIN)
        scale = side / self.frame.width
        columns = _resampling(corner[0], scale, pixels.size(1), self.frame.width)
        rows = _resampling(corner[1], scale, pixels.size(0), self.frame.height)
        crop = _rounded(rows @ _rounded(as_bytes(pixels[None], self.frame) @ columns.T))
        (maps,) = self.model(self.normalise(with_channels(crop, self.frame).permute(0, 2, 3, 1)).contiguous())
        points, *scores = self.model.decode(maps) if self.is_top_down else self.model.candidates(maps)
        return [torch.cat([points[..., :2] * scale + corner, points[..., 2:]], -1), *scores]


def _rounded(values: Tensor) -> Tensor:
    """Pillow rounds to bytes after each of its two passes, with halves going up."""
    return (values + 0.5).floor()


def _window(top_left: Tensor, bottom_right: Tensor, margin: float) -> tuple[Tensor, Tensor]:
    """The corner and the side of `Window.around`."""
    side = ((bottom_right - top_left).max() * (1 + 2 * margin)).ceil().clamp(min=1)
    return ((top_left + bottom_right - side) / 2).round(), side


def _resampling(start: Tensor, scale: Tensor, length: int, count: int) -> Tensor:
    """The weights (count, length) of `Window.crop` along one axis: Pillow's bilinear filter, and 0 beyond the image."""
    centres = start + (torch.arange(count) + 0.5)[:, None] * scale
    weights = (1 - (torch.arange(length) + 0.5 - centres).abs() / scale.clamp(min=1)).clamp(min=0)
    room = torch.minimum(centres, torch.full((), length, dtype=torch.float32) - centres) / scale
    return weights / weights.sum(1, keepdim=True).clamp(min=1e-6) * (room > 0.499)


def export_onnx(model: PoseNetwork, encoder: PoseEncoder, path: Path) -> None:
    """Write the file, and check its confidences against the model's. On noise, the places of peaks are not stable."""
    frame = encoder.input_frame
    module = _StandalonePoseNetwork(model, encoder).cpu().to(memory_format=torch.contiguous_format)
    takes_box = module.is_top_down and encoder.settings.window == "box"  # type: ignore[attr-defined]
    pixels = smooth_noise(1, frame.height + 9, 2 * frame.width, frame)[0]
    image = frame.open(pixels)
    box = np.array([0, 0, *image.size], np.float32)

    @torch.no_grad()
    def agrees(session: Session) -> bool:
        points, *_ = session(pixels, box) if takes_box else session(pixels)
        window = Window.around(tuple(box.tolist()), MARGIN if takes_box else 0.0)
        (maps,) = module.model(module.normalise.of(window.crop(image, frame)[None]))
        expected, *_ = module.model.decode(maps) if module.is_top_down else module.model.candidates(maps)
        found, wanted = (np.reshape(each[..., 2], (len(each), -1)).max(1) for each in (points, expected.numpy()))
        return np.allclose(found, wanted, rtol=0, atol=_CONFIDENCE_TOLERANCE)

    inputs = [any_picture(frame)] + ([Input("box", torch.tensor(box), {})] if takes_box else [])
    outputs = ["keypoints"] if module.is_top_down else ["candidates", "scores"]
    metadata = {"joints": encoder.skeleton.joints, "limbs": model.limbs, "confidence": encoder.settings.confidence}
    write_onnx(path, module, inputs, outputs, metadata, agrees)
