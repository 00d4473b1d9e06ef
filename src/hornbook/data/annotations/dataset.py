"""Annotated images, whichever tool they came from.

Coordinates are pixels of the upright image at its full size, counted from its top left corner. A class is its name.
"""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbook.data.annotations import masks
from hornbook.data.images.cache import Stored
from hornbook.data.images.decode import Frame, Pixels, Source
from hornbook.data.images.pictures import Pictures
from hornbook.data.notes import Notes
from hornbook.files import normalised

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""
AnnotationType = Literal["boxes", "masks", "keypoints"]
"""What a task needs to know of each object."""

DEFAULT_CLASS = "object"  # This is the class of an object to which its file gives none.
MAX_JOINTS = 1000  # The time to find a skeleton's limbs grows as the square of its joints.

# These are COCO's flags for a keypoint.
UNLABELLED = 0
HIDDEN = 1
VISIBLE = 2

_TRUE = {"1", "1.0", "true", "yes"}
_CROWD_FLAGS = {"iscrowd", "crowd", "isgroupof"}
_DIFFICULT_FLAGS = {"difficult", "isdifficult", "ignore", "ignored"}
FLAGS = _CROWD_FLAGS | _DIFFICULT_FLAGS
"""The plain names of the attributes that `Annotation.with_flags` knows."""

_KEYPOINT_MARGIN = 0.05  # A person reaches beyond their joints by about this share of their length.


def plain_name(name: str) -> str:
    """Return the name of a column, an attribute or a joint in small letters, without spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def class_name(written: object) -> str:
    """Return one form of a class's name, however its spaces and accents were typed. None becomes an empty name."""
    return "" if written is None else normalised(" ".join(str(written).split()))


class Annotation(NamedTuple):
    """One ground-truth object in an image.

    Attributes:
        label: Its class.
        box: Its bounding box.
        crowd: Whether it is a crowd or a difficult object. A detection of either is neither right nor wrong.
        segmentation: Its mask, as polygons or as run lengths.
        keypoints: For each joint, its x, its y, and one of UNLABELLED, HIDDEN and VISIBLE.
        difficult: Whether the `crowd` is really one object. A detection must then match it, and not just lie inside it.
        area: Its pixels, if the file gives them. It is the scale by which its keypoints are scored.
    """

    label: str
    box: Box
    crowd: bool = False
    segmentation: masks.Segmentation | None = None
    keypoints: list[list[float]] | None = None
    difficult: bool = False
    area: float | None = None

    @classmethod
    def from_mask(cls, label: str, mask: masks.Mask) -> "Annotation":
        """Make the object that covers these pixels of its image."""
        segmentation = masks.encode(mask)
        return cls(label, masks.bounding_box(segmentation), segmentation=segmentation)

    @classmethod
    def from_keypoints(cls, label: str, keypoints: NDArray[np.float64]) -> "Annotation":
        """Make the object that has these keypoints (joints, 3). Its box is guessed from those that are labelled."""
        points = keypoints[keypoints[:, 2] > 0, :2]
        margin = _KEYPOINT_MARGIN * np.ptp(points, axis=0).max() + 1
        left, top = (points.min(0) - margin).tolist()
        right, bottom = (points.max(0) + margin).tolist()
        return cls(label, (left, top, right, bottom), keypoints=keypoints.tolist())

    def with_flags(self, attributes: Mapping[str, object]) -> "Annotation":
        """Make it a crowd or a difficult object if one of a tool's attributes, such as `iscrowd`, says so."""
        true_flags = {plain_name(name) for name, value in attributes.items() if str(value).strip().lower() in _TRUE}
        if true_flags & _CROWD_FLAGS:
            return self._replace(crowd=True)
        if true_flags & _DIFFICULT_FLAGS:
            return self._replace(crowd=True, difficult=True)
        return self

    @property
    def box_area(self) -> float:
        """The area of its box."""
        left, top, right, bottom = self.box
        return (right - left) * (bottom - top)

    @property
    def has_pose(self) -> bool:
        """Whether it is one object with at least one labelled joint."""
        return not self.crowd and any(flag > 0 for *_, flag in self.keypoints or [])


@dataclass(frozen=True, eq=False)
class AnnotatedImage:
    """One image, and all the objects in it. `id` is the user's own, if the format has one."""

    name: str
    source: Source
    height: int
    width: int
    annotations: list[Annotation]
    id: int | str | None = None

    def boxes(self, height: int, width: int) -> NDArray[np.float32]:
        """Return the boxes (objects, 4), with the image stretched to this size."""
        boxes = np.array([annotation.box for annotation in self.annotations]).reshape(-1, 4)
        return (boxes * np.tile([width / self.width, height / self.height], 2)).astype(np.float32)

    def instance_map(self, height: int, width: int) -> NDArray[np.int32]:
        """Return the index of the object that each pixel shows, or -1. Where masks overlap, the smaller lies on top."""
        boxes = self.boxes(height, width)
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
        indices = []
        segmentations = []
        for index in np.argsort(-areas, kind="stable").tolist():
            if segmentation := self.annotations[index].segmentation:
                indices.append(index)
                segmentations.append(segmentation)
        layers = masks.label_map(segmentations, (self.height, self.width), (height, width))
        return np.array([-1, *indices], np.int32)[np.ascontiguousarray(layers)]

    def class_map(self, index: Mapping[str, int]) -> NDArray[np.int64]:
        """Return the index of each pixel's class, at full size. A pixel that no mask covers is 0."""
        classes = [index[annotation.label] for annotation in self.annotations]
        return np.array([*classes, 0])[self.instance_map(self.height, self.width)]


@dataclass(frozen=True)
class DecodedDataset:
    """The images that could be decoded, and their pixels (images, height, width, channels) at one size."""

    images: list[AnnotatedImage]
    pixels: Pixels | Stored


@dataclass(eq=False)
class AnnotatedDataset:
    """A set of annotated images.

    Attributes:
        origin: What messages call the set.
        images: The images, with their annotations.
        ids: The user's number for each class, if the format has them.
        joints: The names of the keypoints, if they are given.
        limbs: The pairs of joints that are connected, counted from 0.
        counterparts: The joint that each joint becomes in a mirror, if the files list them.
        notes: What was decided and what was left out in reading it.
    """

    origin: str
    images: list[AnnotatedImage]
    ids: dict[str, int] = field(default_factory=dict)
    joints: list[str] = field(default_factory=list)
    limbs: list[tuple[int, int]] = field(default_factory=list)
    counterparts: list[int] | None = None
    notes: Notes = field(default_factory=Notes)

    def __len__(self) -> int:
        return len(self.images)

    @cached_property
    def pictures(self) -> Pictures:
        """The images without their annotations. Each is labelled with its index."""
        sources = [image.source for image in self.images]
        names = [image.name for image in self.images]
        return Pictures(self.origin, sources, list(range(len(self))), names, self.notes)

    @cached_property
    def counts(self) -> Counter[str]:
        """The number of objects of each class, without the crowds."""
        return Counter(one.label for image in self.images for one in image.annotations if not one.crowd)

    def has(self, annotation_type: AnnotationType) -> bool:
        """Whether any object has this type of annotation."""
        annotations = (annotation for image in self.images for annotation in image.annotations)
        if annotation_type == "masks":
            return any(annotation.segmentation for annotation in annotations)
        if annotation_type == "keypoints":
            return any(annotation.keypoints for annotation in annotations)
        return True

    @property
    def fingerprint(self) -> str:
        """A hash of the images and annotations. It leaves out `difficult` and `area`, which change no training."""
        digest = hashlib.sha256(self.pictures.content.encode())
        for image in self.images:
            fields = [[one.label, one.box, one.crowd, one.segmentation, one.keypoints] for one in image.annotations]
            digest.update(json.dumps(fields).encode())
        return digest.hexdigest()

    def decoded(self, frame: Frame) -> DecodedDataset:
        """Decode and resize the images. Those that cannot be read are left out, and listed in `notes`."""
        decoded = self.pictures.decoded(frame)
        return DecodedDataset([self.images[index] for index in np.array(decoded.labels, int)], decoded.pixels)

    def subset(self, items: Iterable[int], notes: Notes | None = None) -> "AnnotatedDataset":
        """Return the images that have these indices."""
        return replace(self, images=[self.images[item] for item in items], notes=notes or Notes())


def with_intensity_of(frame: Frame, images: Iterable[AnnotatedImage]) -> list[AnnotatedImage]:
    """For a report: make the images open in the range of intensity in which the model sees them."""
    return [replace(image, source=frame.bound(image.source)) for image in images]
