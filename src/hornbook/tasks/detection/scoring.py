"""COCO's average precision, from the library, and precision and recall at one IoU and one confidence."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from numpy.typing import NDArray

from hornbook.data.annotations import masks
from hornbook.data.annotations.scenes import Scene, Thing
from hornbook.engine.learner import Metrics
from hornbook.tasks.detection.results import Found, Item, as_coco

_FILLED = 0.53  # of its box by a person, on average: the area by which keypoints are judged where there is no mask


@dataclass(frozen=True)
class Scores:
    """For each class that has objects."""

    classes: list[str]
    objects: NDArray[np.int64]
    curves: NDArray[np.float64]
    """(10, 101, classes): precision at each IoU from 0.5 to 0.95, and at each hundredth of recall."""
    hits: NDArray[np.int64]
    false_alarms: NDArray[np.int64]
    mistakes: NDArray[np.int64]
    """For each picture: its misses and its false alarms."""

    @property
    def by_class(self) -> dict[str, NDArray[np.float64]]:
        return {
            "map50": self.curves[0].mean(0),
            "map": self.curves.mean((0, 1)),
            "precision": self.hits / np.maximum(self.hits + self.false_alarms, 1),
            "recall": self.hits / self.objects,
        }

    @property
    def metrics(self) -> Metrics:
        return {name: float(scores.mean()) if self.classes else 0.0 for name, scores in self.by_class.items()}


def score(
    scenes: Sequence[Scene],
    found: Sequence[Found],
    kind: str = "bbox",
    *,
    iou: float = 0.5,
    confidence: float = 0.0,
    most: int = 100,
    sigmas: Sequence[float] | None = None,
) -> Scores:
    """`kind` is what must overlap: "bbox", "segm", or "keypoints", for which `sigmas` gives each joint's tolerance."""
    counted = [thing.label for scene in scenes for thing in scene.things if not _is_ignored(thing, kind)]
    names, objects = np.unique(np.array(counted, object), return_counts=True)
    index = {name: number for number, name in enumerate(names)}
    truths = [
        _truth(thing, scene, kind) | {"image_id": picture, "category_id": index[thing.label]}
        for picture, scene in enumerate(scenes)
        for thing in scene.things
        if thing.label in index
    ]
    results = [
        as_coco(item, picture, index[item["label"]]) | {"area": 1}
        for picture, items in enumerate(found)
        for item in items
        if item["label"] in index
    ]
    tallies, mistakes = np.zeros((2, len(names)), np.int64), np.zeros(len(scenes), np.int64)
    if not index:
        return Scores([], objects, np.zeros((10, 101, 0)), tallies[0], tallies[1], mistakes)

    sets = [_indexed(scenes, len(names), annotations) for annotations in (truths, results)]
    library = COCOeval_faster(*sets, kind, kpt_oks_sigmas=sigmas and list(sigmas))
    library.params.areaRng, library.params.areaRngLbl, library.params.maxDets = [[0, 1e18]], ["all"], [most]
    library.evaluate()
    library.accumulate()
    crowds = defaultdict[tuple[int, int], list[int]](list)
    for truth in truths:
        crowds[truth["image_id"], truth["category_id"]].append(truth["iscrowd"])
    counts = Counter((result["image_id"], result["category_id"]) for result in results if result["score"] > confidence)
    for picture, label in crowds.keys() | counts.keys():
        ignored, sure = crowds[picture, label], counts[picture, label]
        overlaps = np.asarray(library.ious[picture, label])[:sure]
        hits, false_alarms = _tally(overlaps, min(sure, most), np.array(ignored, bool), iou)
        tallies[:, label] += hits, false_alarms
        mistakes[picture] += ignored.count(0) - hits + false_alarms
    return Scores(list(names), objects, library.eval["precision"][..., 0, 0], tallies[0], tallies[1], mistakes)


def _tally(overlaps: NDArray[Any], count: int, ignored: NDArray[np.bool_], least: float) -> tuple[int, int]:
    """Hits and false alarms by COCO's rule: from the surest down, each takes the free object that it overlaps most."""
    free, excused = ~ignored, 0
    for row in overlaps:
        if (row * free).max() >= least:
            free[(row * free).argmax()] = False
        else:
            excused += bool((row[ignored] >= least).any())
    hits = int((~ignored & ~free).sum())
    return hits, count - hits - excused


def _is_ignored(thing: Thing, kind: str) -> bool:
    if kind == "keypoints":
        return thing.crowd or not any(flag for *_, flag in thing.keypoints or [])
    return thing.crowd or (kind == "segm" and not thing.outline)


def _truth(thing: Thing, scene: Scene, kind: str) -> Item:
    left, top, right, bottom = thing.box
    truth = as_coco({"box": thing.box}, 0, 0) | {"area": (right - left) * (bottom - top)}
    if kind != "bbox":
        outline = thing.outline or [[left, top, right, top, right, bottom, left, bottom]]
        rle = masks.as_rle(outline, (scene.height, scene.width))
        truth |= {"segmentation": rle, "area": masks.area(rle) * (1 if thing.outline else _FILLED)}
    if kind == "keypoints":
        joints = thing.keypoints or [[0, 0, 0]]
        truth |= {"keypoints": np.ravel(joints).tolist(), "num_keypoints": sum(flag > 0 for *_, flag in joints)}
    return truth | {"iscrowd": int(_is_ignored(thing, kind))}


def _indexed(scenes: Sequence[Scene], classes: int, annotations: list[Item]) -> COCO:
    return COCO(
        {
            "images": [{"id": n, "height": scene.height, "width": scene.width} for n, scene in enumerate(scenes)],
            "categories": [{"id": number} for number in range(classes)],
            "annotations": [annotation | {"id": number} for number, annotation in enumerate(annotations, start=1)],
        }
    )
