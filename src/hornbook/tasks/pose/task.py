"""Pose estimation. This is the bottom-up way, in which the network sees the whole image and finds everyone at once."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from hornbook.data.annotations.dataset import AnnotatedDataset, AnnotatedImage, with_intensity_of
from hornbook.data.images.decode import Frame
from hornbook.data.pose.skeleton import Skeleton
from hornbook.data.pose.windows import Window
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.engine.norms import settle_norms
from hornbook.i18n import tr
from hornbook.models.pose.network import PoseNetwork, PoseTargets
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.detection.confidence import ConfidenceThreshold
from hornbook.tasks.detection.metrics import score_detections
from hornbook.tasks.detection.predictions import ImageResults
from hornbook.tasks.detection.reader import find_images
from hornbook.tasks.images.backbones import build_on_backbone, fix_backbone, load_origin
from hornbook.tasks.images.inference import InferenceCopy
from hornbook.tasks.pose.batches import PoseLoader
from hornbook.tasks.pose.encoder import PoseEncoder, relative_poses
from hornbook.tasks.pose.metrics import JointCounts, count_correct_joints, score_poses
from hornbook.tasks.pose.predictions import PosePredictions, draw_poses, pose_result
from hornbook.tasks.pose.reader import decoded_size
from hornbook.tasks.pose.settings import BottomUpSettings, PoseFacts, PoseSettings

if TYPE_CHECKING:
    from hornbook.report.page import Section

_MAX_VALIDATED = 32  # A validation during training uses at most this many images.
_MIN_JOINTS = 3  # Fewer joints do not make a person.
_INITIAL_CONFIDENCE = 0.15
_MAX_PEOPLE = 20  # COCO scores at most this many in an image.


class ScoredWindow(NamedTuple):
    """A window to search for poses. If it comes from a person detector, it has that detection's score."""

    window: Window
    score: float = 1.0


class _Evaluation(NamedTuple):
    images: list[AnnotatedImage]
    results: list[ImageResults]
    counts: JointCounts


class PoseEstimation(NetworkTask[AnnotatedDataset, PoseSettings, PoseEncoder]):
    """The model is a `PoseNetwork`."""

    headline = "pck"
    baseline_name = "the mean pose"
    model: PoseNetwork
    _evaluation: _Evaluation
    """The last one, for the report."""
    _findings: tuple[str, ...] = ()

    @property
    def frame(self) -> Frame:
        """How each window is decoded and resized."""
        return self.encoder.input_frame

    @property
    def skeleton(self) -> Skeleton:
        """The joints and the limbs that the model knows."""
        return self.encoder.skeleton

    @property
    def threshold(self) -> ConfidenceThreshold:
        """The setting `confidence`, which training may choose."""
        return ConfidenceThreshold(self.setup)

    # The model

    def start_from(self, origin: AnyTask) -> None:
        fix_backbone(self, origin)

    def prepare(self, train: AnnotatedDataset) -> PoseFacts:
        if isinstance(self.settings, BottomUpSettings):
            self.threshold.start_at(_INITIAL_CONFIDENCE)
        return self.encoder.fit_poses(train)

    def build(self) -> None:
        self.model = build_on_backbone(self, joints=len(self.skeleton.joints), limbs=self.skeleton.limbs)

    def example(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.frame.channels, self.frame.height, self.frame.width),)

    # Training

    def initialise(self, train: AnnotatedDataset, val: AnnotatedDataset) -> None:
        skeleton = self.skeleton
        people = _count_poses(self.encoder.images(train))
        self.encoder.images(val)  # This refuses a validation set that has none of the joints, before training starts.
        side = self.frame.width
        train.notes.say(
            tr(
                "Training on {count:,} pictures with {people:,} of the class {label}, of {joints} joints and {limbs} "
                "limbs, at {side} x {side} pixels.",
                count=len(train),
                people=people,
                label=skeleton.label,
                joints=len(skeleton.joints),
                limbs=len(skeleton.limbs),
                side=side,
            )
        )
        if left_out := sum(len(image.annotations) for image in train.images) - people:
            train.notes.say(
                tr("{left_out:,} more objects are crowds, or have none of these joints labelled.", left_out=left_out)
            )
        if not skeleton.counterparts:
            train.notes.say(tr("No pairs of left and right joints are known, so pictures are not mirrored."))
        load_origin(self)

    def learner(self, train: AnnotatedDataset, val: AnnotatedDataset) -> Learner:
        loader = PoseLoader(self.encoder.examples(self.encoder.images(train)), train.pictures.content, self.encoder)
        val_images = self.encoder.images(val)
        subset = val_images[:: math.ceil(len(val_images) / _MAX_VALIDATED)]

        def load(items: Items, step: int) -> tuple[Tensor, PoseTargets]:
            settle_norms(self.model, step)
            return loader.batch(items)

        def validate() -> Metrics:
            metrics, _ = self.score(subset, self.estimate_all(subset))
            return metrics

        objective = Objective(self.model, lambda batch: self.model.loss(*batch))
        batches = Batches.shuffled(len(loader), self.settings.batch_size, self.setup.seed, load)
        # The loop must also leave time for the images of `calibrate`.
        share = len(subset) / (len(val_images) + len(self.threshold.calibration_items(len(train))))
        return self.descent([objective], batches, validate, share)

    def calibrate(self, train: AnnotatedDataset, val: AnnotatedDataset) -> None:
        """Choose the confidence threshold. An image in which nobody has a labelled joint is of no use for that."""
        if not self.threshold.is_automatic:
            return
        usable = [image for image in self.encoder.images(train) if not image.annotations or _count_poses([image])]
        images = [usable[item] for item in self.threshold.calibration_items(len(usable))]
        scored = score_poses(images, self.estimate_all(images), self.skeleton, self.settings.tolerance)
        self._findings = (self.threshold.choose(scored, _count_poses(images)),)

    def findings(self) -> list[str]:
        return list(self._findings)

    # Use

    def windows(self, images: Sequence[AnnotatedImage], are_labelled: bool) -> list[list[ScoredWindow]]:
        """For each image, return the windows in which to look for poses."""
        if not are_labelled:
            return [[ScoredWindow(self.encoder.whole_window(image))] for image in images]
        return [[ScoredWindow(example.window) for example in self.encoder.examples([image])] for image in images]

    def estimate_all(self, images: Sequence[AnnotatedImage], are_labelled: bool = True) -> list[ImageResults]:
        """Return the poses in every image, whatever their confidence."""
        estimate = partial(self._estimate, InferenceCopy(self.model, self.hardware))
        inputs = list(zip(images, self.windows(images, are_labelled), strict=True))
        if not are_labelled:  # `predict` is not sharded.
            return [estimate(*pair) for pair in inputs]
        return self.setup.group.map(lambda pair: estimate(*pair), inputs)

    def _estimate(self, network: InferenceCopy, image: AnnotatedImage, windows: list[ScoredWindow]) -> ImageResults:
        """The windows pass through the network one by one, so that no rounding depends on the other images."""
        frame = self.frame
        label = self.skeleton.label
        picture = frame.open(image.source)
        results = []
        for window, score in windows:
            maps = network(self.encoder.normalise.of(window.crop(picture, frame)[None]))[0]
            maps = maps.to("cpu", torch.float32, memory_format=torch.contiguous_format)
            for pose in self.model.decode(maps).double().numpy():
                if np.count_nonzero(pose[:, 2]) >= min(_MIN_JOINTS, len(pose)):
                    pose[:, :2] = window.to_image(pose[:, :2], frame)
                    results.append(pose_result(pose, label, score))
        return ImageResults(sorted(results, key=lambda result: -result["score"]))

    def _confident(self, results: Iterable[ImageResults]) -> list[ImageResults]:
        return [own.above(self.settings.confidence) for own in results]

    def score(self, images: Sequence[AnnotatedImage], results: Sequence[ImageResults]) -> tuple[Metrics, JointCounts]:
        """PCK counts only the people whom `predict` would return. Average precision ranks them all."""
        skeleton = self.skeleton
        counts = count_correct_joints(images, self._confident(results), skeleton, self.settings.tolerance)
        by_oks = score_detections(images, results, "keypoints", max_detections=_MAX_PEOPLE, sigmas=skeleton.sigmas)
        return {"pck": counts.pck, "map50": by_oks.metrics["map50"], "map": by_oks.metrics["map"]}, counts

    def evaluate(self, data: AnnotatedDataset) -> Metrics:
        images = self.encoder.images(data)
        results = self.estimate_all(images)
        metrics, counts = self.score(images, results)
        self._evaluation = _Evaluation(images, self._confident(results), counts)
        return metrics

    def baseline(self, train: AnnotatedDataset, val: AnnotatedDataset) -> Metrics:
        """Put each joint at its mean position in the window."""
        poses = relative_poses(self.encoder.examples(self.encoder.images(train)))
        is_labelled = poses[..., 2:] > 0
        mean_points = (poses[..., :2] * is_labelled).sum(0) / is_labelled.sum(0).clip(min=1)
        label = self.skeleton.label

        def guess(window: Window) -> dict[str, Any]:
            points = mean_points * window.side + [window.left, window.top]
            return pose_result(np.column_stack([points, is_labelled.any(0)]), label)

        images = self.encoder.images(val)
        results = [ImageResults(guess(window) for window, _ in own) for own in self.windows(images, are_labelled=True)]
        metrics, _ = self.score(images, results)
        return metrics

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> PosePredictions:
        given, image_ids = find_images(inputs, encoding)
        readable: dict[int, AnnotatedImage] = {}
        for batch in given.map_batches(decoded_size, 1):
            for index, (width, height) in batch.items():
                readable[index] = AnnotatedImage(given.names[index], given.sources[index], height, width, [])
        images = list(readable.values())
        results = self._confident(self.estimate_all(images, are_labelled=False))
        return PosePredictions(
            {"input": [image.name for image in images], "prediction": results},
            given.one_each,
            given.notes,
            sources=[self.frame.bound(image.source) for image in images],
            image_ids=[image_ids[index] for index in readable],
            class_ids={self.skeleton.label: self.schema["id"]},
            skeleton=self.skeleton,
        )

    def annotate(self, image: Image.Image, rows: Sequence[Mapping[str, Any]]) -> Image.Image:
        (row,) = rows
        return draw_poses(image, [result["keypoints"] for result in row["prediction"]], self.skeleton)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.pose.export import export_onnx

        return {"onnx": partial(export_onnx, self.model, self.encoder)}

    def sections(self, train: AnnotatedDataset, val: AnnotatedDataset) -> "list[Section]":
        from hornbook.tasks.pose import report

        images, results, counts = self._evaluation
        return [
            report.scores_by_joint(counts, self.skeleton, self.settings.tolerance),
            report.predictions_gallery(with_intensity_of(self.frame, images), results, counts, self.skeleton),
            report.labels_gallery(with_intensity_of(self.frame, self.encoder.images(train)), self.skeleton),
        ]


def _count_poses(images: Iterable[AnnotatedImage]) -> int:
    return sum(person.has_pose for image in images for person in image.annotations)
