"""The metrics of a detector: COCO's mean average precision (mAP), and precision and recall at one threshold.

A detection is a true positive if its IoU with a ground-truth object of its class is high enough, and no detection with
a higher score has taken that object. Average precision is the area under the curve of precision against recall.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster, mask
from numpy.typing import NDArray

from hornbook.data.annotations import masks
from hornbook.data.annotations.dataset import AnnotatedImage, Annotation
from hornbook.engine.learner import Metrics
from hornbook.tasks.detection.precision_recall import match_detections
from hornbook.tasks.detection.predictions import ImageResults, as_coco, coco_box

IouType = Literal["bbox", "segm", "keypoints"]
"""What is compared: boxes, masks, or keypoints by their object keypoint similarity (OKS). The names are COCO's."""

_Entry = dict[str, Any]
"""One ground-truth object or one detection, in COCO's form."""
_Entries = defaultdict[tuple[int, int], list[_Entry]]
"""The entries of each image and class."""

_PERSON_FILL = 0.53  # On average, a person fills this share of their box. OKS uses it where there is no mask.


class ScoredDetection(NamedTuple):
    """`correct` is 1 for a true positive and 0 for a false positive. For a pose, it is the share of correct joints."""

    score: float
    correct: float


@dataclass(frozen=True)
class DetectionScores:
    """The scores of each class that has objects.

    Attributes:
        classes: The names of those classes.
        objects: (classes,), the number of ground-truth objects.
        precision_curves: (10, 101, classes), the precision at each IoU from 0.5 to 0.95 and each hundredth of recall.
        true_positives: (classes,).
        false_positives: (classes,).
        errors: (images,), each image's missed objects and false positives.
        detections: Every true positive and every false positive.
    """

    classes: list[str]
    objects: NDArray[np.int64]
    precision_curves: NDArray[np.float64]
    true_positives: NDArray[np.int64]
    false_positives: NDArray[np.int64]
    errors: NDArray[np.int64]
    detections: list[ScoredDetection]

    @property
    def by_class(self) -> dict[str, NDArray[np.float64]]:
        """Each metric, with a value for each class."""
        return {
            "map50": self.precision_curves[0].mean(0),
            "map": self.precision_curves.mean((0, 1)),
            "precision": self.true_positives / np.maximum(self.true_positives + self.false_positives, 1),
            "recall": self.true_positives / self.objects,
        }

    @property
    def metrics(self) -> Metrics:
        """Each metric's mean over the classes."""
        return {name: float(values.mean()) if self.classes else 0.0 for name, values in self.by_class.items()}


def score_detections(
    images: Sequence[AnnotatedImage],
    results: Sequence[ImageResults],
    iou_type: IouType = "bbox",
    *,
    iou_threshold: float = 0.5,
    score_threshold: float = 0.0,
    max_detections: int = 100,
    sigmas: Sequence[float] | None = None,
) -> DetectionScores:
    """Compare the results of each image with its ground truth.

    Args:
        images: They hold the ground truth.
        results: What was detected in each of them.
        iou_type: What must overlap.
        iou_threshold: For precision and recall, the IoU that makes a true positive.
        score_threshold: Precision and recall count only the detections with a higher score.
        max_detections: Only this many detections of each class count in each image.
        sigmas: For keypoints, the tolerance of each joint.
    """
    counts = Counter(one.label for image in images for one in image.annotations if not _is_ignored(one, iou_type))
    classes = sorted(counts)
    objects = np.array([counts[name] for name in classes], np.int64)
    true_positives = np.zeros(len(classes), np.int64)
    false_positives = np.zeros(len(classes), np.int64)
    errors = np.zeros(len(images), np.int64)
    if not classes:
        return DetectionScores([], objects, np.zeros((10, 101, 0)), true_positives, false_positives, errors, [])

    coco = _CocoEvaluation(images, results, classes, iou_type, max_detections, sigmas)
    scored = []
    for image, label in sorted(coco.truths.keys() | coco.detections.keys()):
        truths = coco.truths[image, label]
        detections = coco.detections[image, label][:max_detections]
        scores = [detection["score"] for detection in detections if detection["score"] > score_threshold]
        ious = np.asarray(coco.ious[coco.image_ids[image], label])[: len(scores)].reshape(len(scores), len(truths))
        outcomes = _outcomes(ious, truths, iou_threshold)
        true_positives[label] += outcomes.count(True)
        false_positives[label] += outcomes.count(False)
        missed = sum(not truth["ignore"] for truth in truths) - outcomes.count(True)
        errors[image] += missed + outcomes.count(False)
        for score, outcome in zip(scores, outcomes, strict=True):
            if outcome is not None:
                scored.append(ScoredDetection(score, outcome))
    precision_curves = coco.eval["precision"][..., 0, 0]
    return DetectionScores(classes, objects, precision_curves, true_positives, false_positives, errors, scored)


def _outcomes(ious: NDArray[Any], truths: list[_Entry], iou_threshold: float) -> list[bool | None]:
    """For each detection, return True for a true positive, False for a false positive, or None if it is ignored."""
    is_ignored = np.array([truth["ignore"] for truth in truths], bool)
    is_crowd = np.array([truth["iscrowd"] for truth in truths], bool)
    outcomes: list[bool | None] = []
    for match in match_detections(ious, iou_threshold, is_ignored, is_crowd):
        if match is None:
            outcomes.append(False)
        else:
            outcomes.append(None if is_ignored[match] else True)
    return outcomes


class _CocoEvaluation(COCOeval_faster):
    """Runs COCO's evaluation, with Pascal VOC's rule for difficult objects.

    A difficult object is given to the library as a crowd, so that any number of detections on it are ignored. But its
    overlap with a detection is the usual IoU, and not the share of the detection that lies inside it.
    """

    def __init__(
        self,
        images: Sequence[AnnotatedImage],
        results: Sequence[ImageResults],
        classes: list[str],
        iou_type: IouType,
        max_detections: int,
        sigmas: Sequence[float] | None,
    ) -> None:
        # COCO breaks ties of score by the image's id, so the images are numbered in the order of the user's own ids.
        own_ids = [image.id if isinstance(image.id, int) else 0 for image in images]
        self.image_of_id = sorted(range(len(images)), key=lambda index: own_ids[index])
        self.image_ids = np.argsort(self.image_of_id).tolist()

        labels = {name: label for label, name in enumerate(classes)}
        self.truths: _Entries = defaultdict(list)
        self.detections: _Entries = defaultdict(list)
        for index, (image, image_results) in enumerate(zip(images, results, strict=True)):
            for annotation in image.annotations:
                if annotation.label in labels:
                    self.truths[index, labels[annotation.label]].append(_ground_truth(annotation, image, iou_type))
            for result in sorted(image_results, key=lambda result: -result["score"]):
                if result["label"] in labels:
                    self.detections[index, labels[result["label"]]].append(as_coco(result, 0, 0) | {"area": 1})

        super().__init__(
            self._as_dataset(self.truths, images, len(classes)),
            self._as_dataset(self.detections, images, len(classes)),
            iou_type,
            kpt_oks_sigmas=sigmas and list(sigmas),
        )
        self.params.areaRng = [[0, 1e18]]
        self.params.areaRngLbl = ["all"]
        self.params.maxDets = [max_detections]
        self.evaluate()
        self.accumulate()

    def _as_dataset(self, entries: _Entries, images: Sequence[AnnotatedImage], classes: int) -> COCO:
        annotations: list[_Entry] = []
        for (image, label), own in entries.items():
            for entry in own:
                ids = {"id": len(annotations) + 1, "image_id": self.image_ids[image], "category_id": label}
                annotations.append(entry | ids)
        sizes = [
            {"id": image_id, "height": image.height, "width": image.width}
            for image_id, image in zip(self.image_ids, images, strict=True)
        ]
        categories = [{"id": label} for label in range(classes)]
        return COCO({"images": sizes, "categories": categories, "annotations": annotations})

    def computeIoU(self, imgId: int, catId: int) -> Any:
        key = self.image_of_id[imgId], catId
        truths = self.truths.get(key, [])
        detections = self.detections.get(key, [])[: self.params.maxDets[-1]]
        if not truths or not detections:
            return []
        shape = "bbox" if self.params.iouType == "bbox" else "segmentation"
        is_crowd = [int(truth["iscrowd"] and not truth["difficult"]) for truth in truths]
        return mask.iou([detection[shape] for detection in detections], [truth[shape] for truth in truths], is_crowd)


def _is_ignored(annotation: Annotation, iou_type: IouType) -> bool:
    if iou_type == "keypoints":
        return not annotation.has_pose
    return annotation.crowd or (iou_type == "segm" and not annotation.segmentation)


def _ground_truth(annotation: Annotation, image: AnnotatedImage, iou_type: IouType) -> _Entry:
    ignore = int(_is_ignored(annotation, iou_type))
    entry: _Entry = {
        "bbox": coco_box(annotation.box),
        "area": annotation.box_area,
        "ignore": ignore,
        "iscrowd": ignore,
        "difficult": annotation.difficult,
    }
    if iou_type == "segm":
        entry["segmentation"] = _mask_or_box(annotation, image)
    if iou_type == "keypoints":
        keypoints = annotation.keypoints or [[0, 0, 0]]
        entry["keypoints"] = np.ravel(keypoints).tolist()
        entry["num_keypoints"] = sum(flag > 0 for _, _, flag in keypoints)
        entry["iscrowd"] = int(annotation.crowd)  # A person with no labelled joint can match only one detection.
        fill = 1 if annotation.segmentation else _PERSON_FILL
        entry["area"] = annotation.area or fill * masks.area(_mask_or_box(annotation, image))
    return entry


def _mask_or_box(annotation: Annotation, image: AnnotatedImage) -> masks.Rle:
    left, top, right, bottom = annotation.box
    segmentation = annotation.segmentation or [[left, top, right, top, right, bottom, left, bottom]]
    return masks.as_rle(segmentation, (image.height, image.width))
