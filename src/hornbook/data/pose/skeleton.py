"""A skeleton: the joints of a person or an animal, the limbs between them, and which are each other's mirror image."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial.distance import cdist

from hornbook.data.annotations.dataset import MAX_JOINTS, AnnotatedDataset, AnnotatedImage, Annotation, plain_name
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_SIDE = re.compile(r"(?i:left|right)|[左右]|(?<![A-Za-z])[LRlr](?![a-z])")
_OPPOSITE_SIDE = {"left": "right", "l": "r", "左": "右", "right": "left", "r": "l", "右": "左"}

# How far apart the people who labelled COCO put the same joint, as a share of the person's size.
_COCO_SIGMAS = {
    "nose": 0.026,
    "eye": 0.025,
    "ear": 0.035,
    "shoulder": 0.079,
    "elbow": 0.072,
    "wrist": 0.062,
    "hip": 0.107,
    "knee": 0.087,
    "ankle": 0.089,
}
_COCO_JOINTS = ["nose", *(f"{side}_{joint}" for joint in list(_COCO_SIGMAS)[1:] for side in ("left", "right"))]
_MEAN_SIGMA = 0.067
_UNLABELLED = [0.0, 0.0, 0.0]
_MAX_MEASURED_POSES = 500


@dataclass(frozen=True)
class Skeleton:
    """The keypoints that a pose model finds.

    Attributes:
        label: The class of the objects that have this skeleton.
        joints: The names of the joints.
        limbs: Pairs of joints. Together they connect all the joints.
        counterparts: For each joint, the joint that it becomes in a mirror. None if that is not known.
    """

    label: str
    joints: list[str]
    limbs: list[list[int]]
    counterparts: list[int] | None

    @classmethod
    def of(cls, data: AnnotatedDataset) -> "Skeleton":
        """Find the skeleton of the commonest kind of object that has keypoints."""
        people = [
            (one.label, one.keypoints or []) for image in data.images for one in image.annotations if one.has_pose
        ]
        if not people:
            raise HornbookError(
                tr("{origin} has no keypoints that are labelled. Check that they were exported.", origin=data.origin)
            )
        kinds = Counter((label, len(keypoints)) for label, keypoints in people)
        (label, count), _ = kinds.most_common(1)[0]
        if count > MAX_JOINTS:
            raise HornbookError(
                tr(
                    "{origin} has {count:,} joints to a {label}, and the most is {max_joints:,}.",
                    origin=data.origin,
                    count=count,
                    label=label,
                    max_joints=MAX_JOINTS,
                )
            )
        has_names = len(set(data.joints)) == len(data.joints) == count
        joints = data.joints if has_names else [str(number) for number in range(1, count + 1)]
        poses = np.array([keypoints for _, keypoints in people if len(keypoints) == count])
        limbs = [sorted(limb) for limb in data.limbs if 0 <= min(limb) < max(limb) < count]
        counterparts = data.counterparts if len(data.counterparts or []) == count else _counterparts_by_name(joints)
        return cls(label, joints, _connect_all(limbs, poses), counterparts)

    @property
    def sigmas(self) -> list[float]:
        """Each joint's tolerance in OKS. It is COCO's for a joint of one of COCO's names, and their mean for any other.

        17 joints with no names, as in YOLO's copy of COCO, are taken to be COCO's own.
        """
        is_coco = len(self.joints) == len(_COCO_JOINTS) and not _are_names(self.joints)
        joints = _COCO_JOINTS if is_coco else self.joints
        return [_COCO_SIGMAS.get(part, _MEAN_SIGMA) for _, part in map(_side_and_part, joints)]

    @property
    def torsos(self) -> list[tuple[int, int]]:
        """Each shoulder with the opposite hip, if the joints have such names."""
        index = {_side_and_part(joint): number for number, joint in enumerate(self.joints)}
        diagonals = [(("left", "shoulder"), ("right", "hip")), (("right", "shoulder"), ("left", "hip"))]
        return [(index[shoulder], index[hip]) for shoulder, hip in diagonals if shoulder in index and hip in index]

    def align(self, data: AnnotatedDataset) -> list[AnnotatedImage]:
        """Return the images with only the objects that have this skeleton, and with their joints in its order.

        Any class that has these joints counts as the skeleton's own class.
        """
        order, count = self._order_in(data.joints)

        def has_our_joints(annotation: Annotation) -> bool:
            return len(annotation.keypoints or []) == count

        def reorder(annotation: Annotation) -> Annotation:
            given = annotation.keypoints if has_our_joints(annotation) else None
            keypoints = [given[index] if given and index is not None else _UNLABELLED for index in order]
            return annotation._replace(label=self.label, keypoints=keypoints)

        labels = {self.label}
        for image in data.images:
            labels.update(one.label for one in image.annotations if one.has_pose and has_our_joints(one))
        return [
            replace(image, annotations=[reorder(one) for one in image.annotations if one.label in labels])
            for image in data.images
        ]

    def _order_in(self, joints: list[str]) -> tuple[list[int | None], int]:
        """Return the index of each of our joints among those of other data, and the number of joints that it has.

        Joints are matched by name where both have names, and otherwise by order.
        """
        ours = [plain_name(joint) for joint in self.joints]
        theirs = [plain_name(joint) for joint in joints]
        is_subset = bool(theirs) and set(theirs) < set(ours)  # Then even numbers count as names.
        if is_subset or (ours != theirs and _are_names(ours) and _are_names(theirs)):
            return [theirs.index(name) if name in theirs else None for name in ours], len(theirs)
        return list(range(len(ours))), len(ours)


def _side_and_part(joint: str) -> tuple[str | None, str]:
    """Return ("left", "hip") for `left_hip`, `LHip` or `hip_l`. A joint such as the nose has no side."""
    part = plain_name(_SIDE.sub("", joint))
    side = _SIDE.search(joint)
    if side is None:
        return None, part
    return "left" if side[0].lower() in ("left", "l", "左") else "right", part


def _are_names(joints: list[str]) -> bool:
    """Mere numbers are not names, since one tool counts from 0 and another from 1."""
    return len(set(joints)) == len(joints) and not all(joint.isdecimal() for joint in joints)


def _counterparts_by_name(joints: list[str]) -> list[int] | None:
    """Return None unless some joint names a side, and each one that does has its opposite."""
    index = {plain_name(joint): number for number, joint in enumerate(joints)}
    mirrored = [_SIDE.sub(lambda side: _OPPOSITE_SIDE[side[0].lower()], joint) for joint in joints]
    counterparts = [index.get(plain_name(name), -1) for name in mirrored]
    unchanged = list(range(len(joints)))
    is_permutation = sorted(counterparts) == unchanged
    return counterparts if is_permutation and counterparts != unchanged else None


def _connect_all(given: list[list[int]], poses: NDArray[np.float64]) -> list[list[int]]:
    """Add limbs to the given ones until all joints are connected, the shortest first (Kruskal's algorithm, 1956)."""
    lengths = _mean_distances(poses[:: math.ceil(len(poses) / _MAX_MEASURED_POSES)])
    components = DisjointSet(range(len(lengths)))
    limbs = []
    for limb in given:
        if limb not in limbs:
            components.merge(*limb)
            limbs.append(limb)
    for pair in np.argsort(lengths, axis=None, kind="stable").tolist():
        if components.n_subsets == 1:
            break
        start, end = divmod(pair, len(lengths))
        if components.merge(start, end):
            limbs.append([start, end])
    return limbs


def _mean_distances(poses: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return (joints, joints), as shares of each pose's longest distance. A pair never labelled together gets 2."""
    joints = poses.shape[1]
    totals = np.zeros((joints, joints))
    counts = np.zeros((joints, joints))
    for pose in poses:
        are_both_labelled = np.outer(pose[:, 2] > 0, pose[:, 2] > 0)
        distances = cdist(pose[:, :2], pose[:, :2]) * are_both_labelled
        totals += distances / max(distances.max(), 1e-9)
        counts += are_both_labelled
    return np.where(counts > 0, totals / counts.clip(min=1), 2)
