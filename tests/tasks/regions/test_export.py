from pathlib import Path

import torch

import hornbook
from hornbook.tasks.detection.export import StandaloneDetector

SAVED = Path(__file__).parents[2] / "verbs" / "format-1" / "fast-rcnn"


def test_proposals_and_boxes_are_in_the_pixels_of_the_picture():
    """A plain picture is the same input at any size. tests/slow/test_exports.py runs the files themselves."""
    task = hornbook.load(SAVED).task
    detector = StandaloneDetector(task.model, task.encoder, task.nms(0.0))
    proposals = torch.tensor([[1.0, 3, 30, 25], [17, 9, 41, 47]])
    stretch = torch.tensor([4.0, 2, 4, 2])
    height = task.frame.height
    width = task.frame.width
    boxes, scores, _ = detector(torch.full((height, width, 3), 90), torch.tensor(0.0), proposals)
    stretched = detector(torch.full((2 * height, 4 * width, 3), 90), torch.tensor(0.0), proposals * stretch)
    assert len(boxes) > 1
    torch.testing.assert_close(stretched[:2], [boxes * stretch, scores])
