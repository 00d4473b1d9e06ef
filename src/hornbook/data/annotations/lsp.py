"""The Leeds Sports Pose (LSP) data sets: one person in each image, and all their joints in one MATLAB file."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hornbook.data.annotations.dataset import (
    HIDDEN,
    UNLABELLED,
    VISIBLE,
    AnnotatedDataset,
    AnnotatedImage,
    Annotation,
    AnnotationType,
)
from hornbook.data.annotations.part import DatasetPart
from hornbook.errors import HornbookError
from hornbook.files import reading_saved
from hornbook.i18n import tr

JOINTS = [
    *("right_ankle", "right_knee", "right_hip", "left_hip", "left_knee", "left_ankle"),
    *("right_wrist", "right_elbow", "right_shoulder", "left_shoulder", "left_elbow", "left_wrist", "neck", "head_top"),
]
LIMBS = [(12, 13), (12, 8), (8, 7), (7, 6), (12, 9), (9, 10), (10, 11), (8, 2), (2, 1), (1, 0), (9, 3), (3, 4), (4, 5)]


def read_lsp(part: DatasetPart, annotation_type: AnnotationType) -> AnnotatedDataset | None:
    """Pose n belongs to the image whose name ends in n, counted from 1."""
    data = AnnotatedDataset(part.origin, [], joints=JOINTS, limbs=LIMBS)
    for file in part.layout.files:
        if file.name.lower() != "joints.mat":
            continue
        pictures = [picture for picture in part.pictures if picture.is_relative_to(file.parent)]
        if not pictures:
            continue
        poses = _read_poses(file)
        for picture in pictures:
            digits = re.search(r"\d{1,9}$", picture.stem)
            number = int(digits[0]) if digits else 0
            if 1 <= number <= len(poses) and picture.parent.name != "visualized":
                part.claimed.add(picture)
                pose = poses[number - 1]
                people = [Annotation.from_keypoints("person", pose)] if pose[:, 2].any() else []
                data.images.append(AnnotatedImage(part.name(picture), picture, 0, 0, people))
    return data if data.images else None


def _read_poses(file: Path) -> NDArray[np.float64]:
    """Return the poses (people, 14, 3), with COCO's flags."""
    from scipy.io import loadmat

    with reading_saved(file):
        joints = np.atleast_3d(np.asarray(loadmat(file, variable_names=["joints"])["joints"], float))
    if joints.shape[:2] not in ((14, 3), (3, 14)) or joints.ndim != 3:
        raise HornbookError(
            tr(
                "{file}: `joints` must be 14 x 3 x pictures or 3 x 14 x pictures, not {shape}.",
                file=file,
                shape=joints.shape,
            )
        )
    if len(joints) == 14:  # In the extended set, the third number says that a joint is labelled.
        poses = joints.transpose(2, 0, 1)
        poses[..., 2] = np.where(poses[..., 2] > 0, VISIBLE, UNLABELLED)
    else:  # In the original set every joint is labelled, and the third number says that it is hidden.
        poses = joints.T
        poses[..., 2] = np.where(poses[..., 2] > 0, HIDDEN, VISIBLE)
    is_labelled = np.isfinite(poses).all(2) & (poses[..., 2] > 0)
    return np.where(is_labelled[..., None], poses, 0)
