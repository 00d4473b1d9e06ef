"""A pose model's part of the report: each joint's score, its predictions, and the labels as they were read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbook.data.annotations.dataset import AnnotatedImage
from hornbook.data.images.decode import open_picture
from hornbook.data.pose.skeleton import Skeleton
from hornbook.i18n import tr
from hornbook.report.page import Gallery, Section, Table
from hornbook.tasks.detection.predictions import ImageResults
from hornbook.tasks.images.drawing import as_jpeg, evenly_spaced
from hornbook.tasks.pose.metrics import JointCounts
from hornbook.tasks.pose.predictions import draw_poses

_PREDICTED_IMAGES = 6
_LABELLED_IMAGES = 8
_FOUR_IN_A_ROW = 198  # At this side in pixels, four images fit across the page.


def scores_by_joint(counts: JointCounts, skeleton: Skeleton, tolerance: float) -> Section:
    """Tabulate the PCK of each joint."""
    joints = zip(skeleton.joints, counts.correct.sum(0).tolist(), counts.labelled.sum(0).tolist(), strict=True)
    rows = [[name, correct / labelled if labelled else None, labelled] for name, correct, labelled in joints]
    caption = tr(
        "The share that was placed within {tolerance:g} of the torso's length of the ground truth.", tolerance=tolerance
    )
    return Table(tr("By joint"), [tr("joint"), "pck", tr("labelled")], rows, caption=caption)


def predictions_gallery(
    images: Sequence[AnnotatedImage], results: Sequence[ImageResults], counts: JointCounts, skeleton: Skeleton
) -> Section:
    """Show some images twice: with their ground truth, and with their predictions."""
    correct = counts.correct.sum(1)
    labelled = counts.labelled.sum(1)
    worst_first = np.argsort(correct / labelled.clip(min=1), kind="stable")
    worst_first = worst_first[labelled[worst_first] > 0]
    pictures = []
    for index in worst_first[evenly_spaced(len(worst_first), _PREDICTED_IMAGES)]:
        image = images[index]
        predicted = [result["keypoints"] for result in results[index]]
        tally = tr("{correct} of {labelled} joints correct", correct=correct[index], labelled=labelled[index])
        pictures.append((_draw(image, _true_poses(image), skeleton), tr("ground truth\n{name}", name=image.name)))
        pictures.append((_draw(image, predicted, skeleton), tr("predicted\n{tally}", tally=tally)))
    caption = tr("Validation pictures, from the worst to the best.")
    return Gallery(tr("Predictions beside the ground truth"), pictures, together=2, caption=caption)


def labels_gallery(images: Sequence[AnnotatedImage], skeleton: Skeleton) -> Section:
    """Show some images with their ground truth, so that the user can see whether it was read correctly."""
    with_poses = [image for image in images if _true_poses(image)]
    chosen = [with_poses[index] for index in evenly_spaced(len(with_poses), _LABELLED_IMAGES)]
    pictures = [(_draw(image, _true_poses(image), skeleton), image.name) for image in chosen]
    return Gallery(
        tr("The labels as read"), pictures, caption=tr("Training pictures. Each dot should sit on its joint.")
    )


def _true_poses(image: AnnotatedImage) -> list[Any]:
    return [person.keypoints for person in image.annotations if person.has_pose]


def _draw(image: AnnotatedImage, poses: list[Any], skeleton: Skeleton) -> bytes:
    return as_jpeg(draw_poses(open_picture(image.source, _FOUR_IN_A_ROW), poses, skeleton, _FOUR_IN_A_ROW))
