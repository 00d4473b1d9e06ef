"""Top-down pose estimation: first find a box around each person, and then find the joints inside it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from hornbook.data.annotations.dataset import AnnotatedImage
from hornbook.data.images.tiff import is_tiff
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.detection.task import ObjectDetection
from hornbook.tasks.pose.encoder import TopDownPoseEncoder
from hornbook.tasks.pose.predictions import PosePredictions
from hornbook.tasks.pose.task import PoseEstimation, ScoredWindow


class TopDownPoseEstimation(PoseEstimation):
    """A detector gives the boxes. With none, `evaluate` uses ground-truth boxes and `predict` the whole image."""

    encoder: TopDownPoseEncoder
    _detector: ObjectDetection | None = None

    def use_detector(self, detector: AnyTask) -> None:
        if not isinstance(detector, ObjectDetection):
            raise HornbookError(
                tr("--detector must be a run of a detector, such as yolov2, not {model}.", model=detector.setup.model)
            )
        classes = detector.encoder.classes
        if len(classes) > 1 and self.skeleton.label not in classes:
            raise HornbookError(
                tr(
                    "The detector has no class {label!r}, only {classes}.",
                    label=self.skeleton.label,
                    classes=classes[:10],
                )
            )
        self._detector = detector

    def windows(self, images: Sequence[AnnotatedImage], are_labelled: bool) -> list[list[ScoredWindow]]:
        detector = self._detector
        if not detector:
            return super().windows(images, are_labelled)
        classes = detector.encoder.classes
        label = self.skeleton.label if len(classes) > 1 else classes[0]
        # A source that is a function counts as one image, even if it opens a TIFF with several pages.
        sources = [
            partial(detector.frame.open, image.source) if is_tiff(image.source) else image.source for image in images
        ]
        windows = []
        for results in detector.predict(sources, None).columns["prediction"]:
            people = [result for result in results if result["label"] == label]
            windows.append([ScoredWindow(self.encoder.box_window(person["box"]), person["score"]) for person in people])
        return windows

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> PosePredictions:
        predictions = super().predict(inputs, encoding)
        if not self._detector and self.encoder.settings.window == "box":
            predictions.notes.say(
                tr("Each picture was taken for a crop of one person. For whole scenes, give --detector RUN.")
            )
        return predictions
