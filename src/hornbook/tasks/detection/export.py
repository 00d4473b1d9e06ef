"""A detector as one ONNX file, which maps the bytes of an image of any size to its detections."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hornbook.data.images.decode import Pixels
from hornbook.engine.onnx import Input, Session, write_onnx
from hornbook.models.detection.detector import Detector
from hornbook.models.detection.nms import NMS
from hornbook.models.layers.convolution import folded
from hornbook.tasks.detection.encoder import DetectionEncoder
from hornbook.tasks.images.export import any_picture, smooth_noise
from hornbook.tasks.images.inputs import framed, size_of

_SCORE_TOLERANCE = 1e-3
_BOX_TOLERANCE = 0.5  # This is in pixels.


class Proposer(NamedTuple):
    """What makes a detector's proposals, where that cannot be in a graph. The `metadata` tells the file's user how."""

    propose: Callable[[Pixels], list[Tensor]]
    metadata: Mapping[str, object]


class StandaloneDetector(nn.Module):
    """A detector with its resizing, its normalisation and its non-maximum suppression."""

    def __init__(self, model: Detector, encoder: DetectionEncoder, nms: NMS) -> None:
        super().__init__()
        self.model: Any = folded(model)
        self.normalise = copy.deepcopy(encoder.normalise)
        self.frame = encoder.input_frame
        self.nms = nms

    def forward(self, pixels: Tensor, confidence: Any, proposals: Tensor | None = None) -> list[Tensor]:
        """Map RGB bytes (height, width, 3) and a threshold to boxes, scores, labels and any masks.

        The boxes and the proposals are in the image's own pixels.
        """
        frame = self.frame
        images = self.normalise(framed(pixels[None], frame)).contiguous()
        scale = (size_of(pixels) / torch.tensor([frame.width, frame.height])).repeat(2)
        given = [] if proposals is None else [[proposals / scale]]
        (found,) = self.model.detect(images, replace(self.nms, score_threshold=confidence), *given)
        masks = [] if found.masks is None else [found.masks]
        return [found.boxes * scale, found.scores, found.labels, *masks]


def export_onnx(
    model: Detector, encoder: DetectionEncoder, nms: NMS, path: Path, proposer: Proposer | None = None
) -> None:
    """Write the file and check it against the model. The score threshold of `nms` must be 0, as the file takes one."""
    frame = encoder.input_frame
    image = smooth_noise(1, frame.height, frame.width, frame)[0]
    fitted = frame.fit(image)[None]
    proposals = [proposer.propose(fitted)] if proposer else []
    (expected,) = folded(model).detect(encoder.normalise.of(fitted), nms, *proposals)

    def agrees(session: Session) -> bool:
        """Compare only the best detection. Among weak ones, rounding may change the order, and so what NMS keeps."""
        given = [own.numpy(force=True) for (own,) in proposals]
        boxes, scores, _, *masks = session(image, np.array(0, np.float32), *given)
        if not len(expected.boxes):
            return not len(boxes)
        is_same = np.abs(boxes - expected.boxes[0].numpy(force=True)).max(1) < _BOX_TOLERANCE
        is_same &= np.abs(scores - expected.scores[0].item()) < _SCORE_TOLERANCE
        if expected.masks is not None:
            is_same &= np.abs(masks[0] - expected.masks[0].numpy(force=True)).mean((1, 2)) < _SCORE_TOLERANCE
        return bool(is_same.any())

    module = StandaloneDetector(model, encoder, nms).cpu().to(memory_format=torch.contiguous_format)
    inputs = [any_picture(frame), Input("confidence", torch.tensor(0.0), {})]
    outputs = ["boxes", "scores", "labels"] + ([] if expected.masks is None else ["masks"])
    metadata = {"classes": encoder.classes, "ids": encoder.schema["ids"], "confidence": encoder.settings.confidence}
    if proposer:
        inputs.append(Input("proposals", torch.tensor([[0.0, 0, 8, 8]]).repeat(7, 1), {0: "proposals"}))
        metadata |= proposer.metadata
    write_onnx(path, module, inputs, outputs, metadata, agrees)
