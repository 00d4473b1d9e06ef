"""A detector's proposals and boxes, before and after non-maximum suppression."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from hornbook.data.images.decode import open_picture
from hornbook.i18n import tr
from hornbook.inspection.case import Case
from hornbook.inspection.feature_maps import input_pixels, maps_step, stages_of
from hornbook.inspection.recording import as_array, first_calls
from hornbook.kernels.blocks import Array
from hornbook.lessons.steps import Part, Picture, Solution, Step, Table
from hornbook.models.detection.nms import CANDIDATES_PER_DETECTION
from hornbook.models.layers.convolution import folded
from hornbook.models.regions.faster_rcnn import FasterRCNN
from hornbook.tasks.detection.drawing import draw_objects
from hornbook.tasks.detection.predictions import Result
from hornbook.tasks.detection.reader import find_images
from hornbook.tasks.regions.selective_search import SelectiveSearchDetection

_SIDE = 420
_MOST_LISTED = 12
_MOST_DRAWN = 100  # proposals
_PROPOSAL_COLOUR = (255, 220, 0)


def view(case: Case) -> Solution:
    """The feature maps, the proposals if there are any, and the scored boxes before and after NMS."""
    task = case.task
    images, _ = find_images([case.input], case.encoding)
    ((pixels, (width, height)),) = next(images.map_batches(task.frame.fit_and_measure, 1)).values()
    picture = open_picture(task.frame.bound(images.sources[0]))
    nms = task.nms(task.settings.confidence)
    keep_all = replace(nms, iou_threshold=1.0, max_detections=CANDIDATES_PER_DETECTION * nms.max_detections)
    with first_calls(stages_of(task)) as calls:
        model = folded(task.model)
        (detections,) = task.detect(model, pixels[None], keep_all)
    candidates = task.encoder.decode(detections, height, width)
    kept = case.prediction["prediction"]

    steps = []
    if calls and calls[0].input.shape[2:] == pixels.shape[:2]:  # R-CNN's backbone reads regions, and not the picture
        maps = [as_array(call.output[0]) for call in calls.values()]
        steps.append(maps_step(input_pixels(task, calls[0].input), maps))
    proposals = _proposals(task, model, pixels[None])
    frame_size = np.array([task.frame.width, task.frame.height] * 2)
    shares = {name: as_array(boxes) / frame_size for name, boxes in proposals.items()}
    if shares:
        steps.append(_proposals_step(picture, shares))
    steps.append(_suppression_step(task, picture, candidates, kept))
    in_pixels = {name: boxes * [width, height, width, height] for name, boxes in shares.items()}
    return Solution(steps, {"candidates": candidates, "kept": kept} | in_pixels)


@torch.no_grad()
def _proposals(task: Any, model: Any, pixels: Array) -> dict[str, Tensor]:
    """The regions (boxes, 4) of a two-stage detector, in the pixels of the network's input."""
    if isinstance(task, SelectiveSearchDetection):
        return {"proposals": task.proposals(pixels)[0]}
    if not isinstance(model, FasterRCNN):
        return {}
    images = task.encoder.normalise.of(pixels)
    anchors, outputs = model.rpn(model.shared_features(images), images)
    before, _ = model.rpn.candidates(anchors, outputs[0], images)
    return {"proposals_before_nms": before, "proposals": model.rpn.propose(anchors, outputs, images)[0]}


def _proposals_step(picture: Image.Image, boxes: dict[str, Array]) -> Step:
    after = boxes["proposals"]
    parts: list[Part]
    if (before := boxes.get("proposals_before_nms")) is None:
        parts = [
            tr("Selective search proposes {count} regions, and the network classifies each.", count=len(after)),
            Picture(_outlined(picture, after), width=_SIDE),
        ]
    else:
        parts = [
            tr(
                "The region proposal network corrects its {before} best anchors. After NMS, {after} are proposals.",
                before=len(before),
                after=len(after),
            ),
            Picture(_outlined(picture, before), tr("Before NMS"), _SIDE),
            Picture(_outlined(picture, after), tr("After NMS"), _SIDE),
        ]
    return Step(tr("Proposals"), [*parts, tr("A page draws at most the first {count} of them.", count=_MOST_DRAWN)])


def _outlined(picture: Image.Image, boxes: Array) -> Array:
    """The boxes are given as shares of the picture's width and height."""
    canvas = draw_objects(picture, [], [], _SIDE)
    pen = ImageDraw.Draw(canvas)
    for box in boxes[:_MOST_DRAWN] * (canvas.size * 2):
        pen.rectangle(box.tolist(), outline=_PROPOSAL_COLOUR)
    return np.asarray(canvas)


def _suppression_step(task: Any, picture: Image.Image, candidates: Sequence[Result], kept: Sequence[Result]) -> Step:
    settings = task.settings
    title = tr("Boxes before and after NMS")
    if not candidates:
        option = f"--set confidence={settings.confidence / 10:g}"
        advice = tr(
            "No box scores above the confidence of {confidence}. To see weaker boxes, add: {option}",
            confidence=settings.confidence,
            option=option,
        )
        return Step(title, [advice])

    def drawn(boxes: Sequence[Result], caption: str) -> Picture:
        return Picture(np.asarray(draw_objects(picture, boxes, task.encoder.classes, _SIDE)), caption, _SIDE)

    listed = candidates[:_MOST_LISTED]
    rows = [[each["label"], each["score"], *map(round, each["box"])] for each in listed]
    marked = [at for at, each in enumerate(listed) if any(_are_same(each, other) for other in kept)]
    parts: list[Part] = [
        tr(
            "Boxes that score above {confidence}: {before}. NMS keeps the best, drops each box of its class whose IoU "
            "with it is above {overlap}, and repeats. Boxes left: {after}.",
            confidence=settings.confidence,
            before=len(candidates),
            overlap=settings.overlap,
            after=len(kept),
        ),
        drawn(candidates, tr("Before NMS")),
        drawn(kept, tr("After NMS")),
        tr("The boxes with the highest scores. Those that are kept are marked."),
        Table([tr("class"), tr("score"), "x1", "y1", "x2", "y2"], rows, marked),
    ]
    return Step(title, parts)


def _are_same(a: Result, b: Result) -> bool:
    return a["label"] == b["label"] and np.allclose([a["score"], *a["box"]], [b["score"], *b["box"]])
