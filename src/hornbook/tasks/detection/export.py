"""A one-stage detector as one ONNX file, which maps the bytes of an image of any size to its detections."""

import copy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hornbook.engine.onnx import Input, Session, write_onnx
from hornbook.models.detection.detector import Detector
from hornbook.models.detection.nms import NMS
from hornbook.models.layers.convolution import folded
from hornbook.tasks.detection.encoder import DetectionEncoder
from hornbook.tasks.images.export import smooth_noise
from hornbook.tasks.images.inputs import framed

_SCORE_TOLERANCE = 1e-3
_BOX_TOLERANCE = 0.5  # This is in pixels.


class StandaloneDetector(nn.Module):
    """A detector with its resizing, its normalisation and its non-maximum suppression."""

    def __init__(self, model: Detector, encoder: DetectionEncoder, nms: NMS) -> None:
        super().__init__()
        self.model = folded(model)
        self.normalise = copy.deepcopy(encoder.normalise)
        self.frame = encoder.input_frame
        self.nms = nms

    def forward(self, pixels: Tensor, confidence: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Map RGB bytes (height, width, 3) and a threshold to boxes in the image's own pixels, scores and labels."""
        frame = self.frame
        boxes, scores = self.model(self.normalise(framed(pixels[None], frame)).contiguous())
        detections = self.nms(boxes[0], scores[0] * (scores[0] > confidence), frame.height, frame.width)
        height, width = (torch.full((), pixels.size(axis), dtype=torch.float32) for axis in (0, 1))
        image_size = torch.stack([width, height, width, height])
        input_size = torch.tensor([frame.width, frame.height] * 2)
        return detections.boxes * image_size / input_size, detections.scores, detections.labels


def export_onnx(model: Detector, encoder: DetectionEncoder, nms: NMS, path: Path) -> None:
    """Write the file and check it against the model. The score threshold of `nms` must be 0, as the file takes one."""
    frame = encoder.input_frame

    def agrees(session: Session) -> bool:
        """Compare only the best detection. Among weak ones, rounding may change the order, and so what NMS keeps."""
        image = smooth_noise(1, frame.height, frame.width, frame)[0]
        (expected,) = folded(model).detect(encoder.normalise.of(frame.fit(image)[None]), nms)
        boxes, scores, _ = session(image, np.array(0, np.float32))
        if not len(expected.boxes):
            return not len(boxes)
        is_same_box = np.abs(boxes - expected.boxes[0].numpy(force=True)).max(1) < _BOX_TOLERANCE
        return bool((np.abs(scores[is_same_box] - expected.scores[0].item()) < _SCORE_TOLERANCE).any())

    module = StandaloneDetector(model, encoder, nms).cpu().to(memory_format=torch.contiguous_format)
    example = torch.tensor(smooth_noise(1, frame.height + 5, frame.width + 11, frame)[0])
    inputs = [Input("pixels", example, {0: "height", 1: "width"}), Input("confidence", torch.tensor(0.0), {})]
    metadata = {"classes": encoder.classes, "ids": encoder.schema["ids"], "confidence": encoder.settings.confidence}
    write_onnx(path, module, inputs, ["boxes", "scores", "labels"], metadata, agrees)
