"""YOLO's text format: a file for each image and a line for each object, with coordinates from 0 to 1.

A line has the class's number, and then a box (centre, width, height), the corners of a polygon, or a box and keypoints.
"""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hornbook.data.annotations import masks
from hornbook.data.annotations.dataset import (
    HIDDEN,
    MAX_JOINTS,
    UNLABELLED,
    VISIBLE,
    AnnotatedDataset,
    AnnotatedImage,
    Annotation,
    AnnotationType,
    class_name,
)
from hornbook.data.annotations.layout import DatasetLayout
from hornbook.data.annotations.part import DatasetPart
from hornbook.data.folders import in_order
from hornbook.data.notes import Notes
from hornbook.data.segmentation.files import holds_masks
from hornbook.errors import HornbookError
from hornbook.files import NotText, read_text
from hornbook.i18n import tr

_CLASS_LISTS = re.compile(r"(?i)_?(classes|labels)\.txt|.*\.(names|labels)")
_NOT_LABELS = re.compile(r"(?i)_?(classes|labels|readme.*|licen[cs]e|train|trainval|val|valid|validation|test)\.txt")
_SLACK = 0.5  # A coordinate may lie this far outside the image. One that lies further out must be in pixels.


class _Line(NamedTuple):
    location: str
    class_number: int
    values: list[float]


class _KeypointShape(NamedTuple):
    joints: int
    values: int
    """2 for x and y, or 3 with a flag."""


def read_yolo(part: DatasetPart, annotation_type: AnnotationType) -> AnnotatedDataset | None:
    """A file belongs to the image that has its name."""
    files = [file for file in part.files(".txt") if "ImageSets" not in file.parts]
    pairs = part.claim_by_name(
        [file for file in files if part.layout.index.beside(file) or not _NOT_LABELS.fullmatch(file.name)]
    )
    if not pairs:
        return None
    lines = {picture: list(_read_lines(file, part)) for file, picture in pairs}
    if part.skipped_objects.skipped and not any(lines.values()) and holds_masks(part.layout.path):
        return None  # The text files only describe the masks, as those of Penn-Fudan do.

    data = AnnotatedDataset(part.origin, [])
    label_folders = {picture: file.parent for file, picture in pairs}
    class_names = _class_names(part.layout, set(label_folders.values()))
    if "kpt_shape" in part.layout.config:
        shape: _KeypointShape | None = _read_skeleton(part.layout, data)
    else:
        shape = _guess_keypoint_shape([line for own in lines.values() for line in own])

    for picture in in_order([*lines, *_claim_empty_images(files, pairs, part, data)]):
        annotations = []
        for line in lines.get(picture, []):
            try:
                label = _label(line.class_number, class_names[label_folders[picture]])
                annotations.append(_annotation(label, line.values, shape))
                data.ids.setdefault(label, line.class_number)
            except ValueError as error:
                part.skipped_objects.skip(line.location, str(error))
        data.images.append(AnnotatedImage(part.name(picture), picture, 1, 1, annotations))
    return data


def _claim_empty_images(
    files: list[Path], pairs: list[tuple[Path, Path]], part: DatasetPart, data: AnnotatedDataset
) -> list[Path]:
    """An image with no label file has no objects, unless its labels may be in a file whose name does not fit."""
    paired = {file for file, _ in pairs}
    unpaired = [file for file in files if file not in paired]
    other_files = [*unpaired, *part.files(".json"), *part.files(".xml")]
    with_a_file = part.claimed.union(*map(part.layout.index.beside, other_files))
    labelled_folders = {picture.parent for _, picture in pairs}
    empty = [picture for picture in part.pictures if picture not in with_a_file and picture.parent in labelled_folders]
    if not empty:
        return []
    if any(_is_orphan(file, part) for file in unpaired):
        data.notes.say(
            tr(
                "{count:,} pictures have no file of labels, and some files of labels have no picture. "
                "They may belong together, so those pictures are left out. "
                "Rename the files after their pictures, or delete them.",
                count=len(empty),
            )
        )
        return []
    data.notes.say(tr("{count:,} pictures have no file of labels, and count as having no objects.", count=len(empty)))
    part.claimed.update(empty)
    return empty


def _is_orphan(file: Path, part: DatasetPart) -> bool:
    """Whether a file that found no image holds objects, and does not belong to an image of another part."""
    pictures = part.layout.index.nearest(file)
    is_of_another_part = bool(pictures) and not part.has_any(pictures)
    if is_of_another_part or _NOT_LABELS.fullmatch(file.name) or part.layout.index.beside(file):
        return False
    return any(_read_lines(file, replace(part, skipped_objects=Notes())))


def _read_lines(file: Path, part: DatasetPart) -> Iterator[_Line]:
    try:
        lines = read_text(file, part.layout.encoding).split("\n")
    except NotText:
        lines = ["?"]  # A binary file is listed as one bad line.
    for number, line in enumerate(lines, start=1):
        words = line.partition("#")[0].replace(";", " ").split()
        if not words:
            continue
        location = tr("{file}, line {number}", file=part.name(file), number=number)
        values = _parse_numbers(words)
        if len(values) >= 5 and all(map(math.isfinite, values)) and values[0] >= 0 and values[0].is_integer():
            yield _Line(location, int(values[0]), values[1:])
        else:
            part.skipped_objects.skip(location, tr("not a class's number and then a box, as in: 0 0.5 0.5 0.2 0.1"))


def _parse_numbers(words: list[str]) -> list[float]:
    """A comma separates the numbers if nothing else does. Otherwise a comma inside a number is a decimal comma."""
    words = words[0].split(",") if len(words) == 1 else [word.strip(",").replace(",", ".") for word in words]
    try:
        return [float(word) for word in words if word]
    except ValueError:
        return []


def _class_names(layout: DatasetLayout, folders: set[Path]) -> dict[Path, dict[str, str]]:
    """For each folder of labels, return the classes by number: from data.yaml, or from the nearest list of them."""
    configured = layout.config.get("names") or []
    if isinstance(configured, str):
        raise HornbookError(
            tr(
                "{given_path}: in its YAML file, `names` must be a list, such as [cat, dog].",
                given_path=layout.given_path,
            )
        )
    lists = [] if configured else [file for file in layout.nearby_files() if _CLASS_LISTS.fullmatch(file.name)]

    def by_number(folder: Path) -> dict[str, str]:
        names: Any = configured
        if lists:
            nearest = max(lists, key=lambda file: len(os.path.commonpath([file, folder])))
            names = [line for line in read_text(nearest, layout.encoding).split("\n") if line.strip()]
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {str(number): class_name(name) or str(number) for number, name in pairs}

    return {folder: by_number(folder) for folder in folders}


def _label(number: int, names: dict[str, str]) -> str:
    if names and str(number) not in names:
        raise ValueError(tr("its class is not among the {count} that are named, which count from 0", count=len(names)))
    return names.get(str(number), str(number))


def _read_skeleton(layout: DatasetLayout, data: AnnotatedDataset) -> _KeypointShape:
    """Read `kpt_shape` from data.yaml, and give `data` the joints' names and their counterparts."""
    config = layout.config
    try:
        joints, values = map(int, config["kpt_shape"])
        data.counterparts = list(map(int, config["flip_idx"])) if config.get("flip_idx") else None
        names = config.get("kpt_names") or []
        if isinstance(names, dict):  # They are given for each class.
            names = next(iter(names.values()))
        data.joints = list(map(str, names))
        if values not in (2, 3) or not 0 <= joints <= MAX_JOINTS:
            raise ValueError(tr("kpt_shape is out of range"))
        if data.counterparts and sorted(data.counterparts) != list(range(joints)):
            raise ValueError(tr("flip_idx is not a permutation"))
    except (TypeError, ValueError) as error:
        raise HornbookError(
            tr(
                "{given_path}: in its YAML file, kpt_shape must be like [17, 3], with at most {max_joints:,} joints, "
                "and flip_idx must list each joint once.",
                given_path=layout.given_path,
                max_joints=MAX_JOINTS,
            )
        ) from error
    return _KeypointShape(joints, values)


def _guess_keypoint_shape(lines: list[_Line]) -> _KeypointShape | None:
    """With no `kpt_shape`, most lines must have equally many joints after the box, each of which ends in a flag."""
    joint_counts = Counter[int]()
    for line in lines:
        after_box = line.values[4:]
        if after_box and len(after_box) % 3 == 0 and set(after_box[2::3]) <= {UNLABELLED, HIDDEN, VISIBLE}:
            joint_counts[len(after_box) // 3] += 1
    for joints, count in joint_counts.items():
        if count > len(lines) / 2:
            return _KeypointShape(joints, 3)
    return None


def _annotation(label: str, values: list[float], shape: _KeypointShape | None) -> Annotation:
    is_polygon = not shape and len(values) >= 6 and len(values) % 2 == 0
    coordinates = values if is_polygon else values[:4]
    if not all(-_SLACK <= value <= 1 + _SLACK for value in coordinates):
        raise ValueError(tr("its coordinates must be shares of the picture, from 0 to 1"))
    if is_polygon:
        return Annotation(label, masks.bounding_box([values]), segmentation=[values])
    x, y, width, height, *rest = values
    box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    if len(rest) <= 1:  # A fifth number is a confidence.
        return Annotation(label, box)
    if not shape or len(rest) != shape.joints * shape.values:
        raise ValueError(tr("its numbers make neither a box, a polygon, nor a box with the keypoints of kpt_shape"))
    points = np.reshape(rest, shape)
    if shape.values == 3:
        return Annotation(label, box, keypoints=points.tolist())
    is_labelled = (points > 0).any(1) & (points >= 0).all(1)  # With no flags, 0 0 or a negative leaves a joint out.
    flags = np.where(is_labelled, VISIBLE, UNLABELLED)
    return Annotation(label, box, keypoints=np.column_stack([points, flags]).tolist())
