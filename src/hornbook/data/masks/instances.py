"""Mask images as objects with outlines, for the detectors."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hornbook.data.annotations.layout import Part
from hornbook.data.annotations.scenes import Annotated, Marks, Scene, Thing
from hornbook.data.images.decode import each
from hornbook.data.masks.layout import find_pairs
from hornbook.data.masks.legend import IGNORED, VOID_VALUES, Legend, is_binary
from hornbook.data.masks.masked import Example
from hornbook.data.masks.reader import read_pairs
from hornbook.data.masks.values import open_mask, resized

_NAMELESS = "object"


def read_instances(part: Part, marks: Marks) -> Annotated | None:
    """Each value above 0 is one object. In masks that are black and white, or whose values are named classes, each
    connected region is one."""
    pictures, encoding = set(part.pictures), part.layout.encoding
    found = [pairs.among(pictures) for pairs in find_pairs(part.layout.path, True, encoding).values()]
    if not (pairs := max(found, key=lambda pairs: len(pairs.masks), default=None)) or not pairs.masks:
        return None
    part.taken.update(pairs.pictures, pairs.masks)
    data = read_pairs(pairs, part.origin, encoding)
    names = list(data.class_file.names.values()) if data.class_file else []
    if len(names) > 2 or is_binary(data):
        legend = Legend.of(data, "classes")
        labels = legend.classes if names else ["", _NAMELESS]
        data.notes.say(f"Each connected region of a class but {legend.classes[0]} is one object.")
        scenes = each(lambda one: _scene(one, _regions(legend.read(one.mask), labels)), data.examples)
    else:
        data.notes.say("Each value above 0 in a mask is one object.")
        scenes = each(lambda one: _scene(one, _numbered(one, names[-1] if names else _NAMELESS)), data.examples)
    return Annotated(data.origin, [scene for scene in scenes if isinstance(scene, Scene)], notes=data.notes)


def _numbered(example: Example, label: str) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """255 is an outline to ignore, as in Pascal VOC, unless the count has come that far."""
    values, present = open_mask(example.mask)[0], example.pixels
    for value in present:
        if value and (value not in VOID_VALUES or (value > 0 and value - 1 in present) or present.keys() <= {0, value}):
            yield label, values == value


def _regions(classes: NDArray[np.uint8], labels: list[str]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    from scipy import ndimage

    for number in np.setdiff1d(classes, [0, IGNORED]):
        regions, count = ndimage.label(classes == number, np.ones((3, 3)))
        yield from ((labels[number], regions == region) for region in range(1, count + 1))


def _scene(example: Example, masks: Iterator[tuple[str, NDArray[np.bool_]]]) -> Scene:
    width, height = example.size
    fitted = ((label, resized(mask, height, width)) for label, mask in masks)
    things = [Thing.from_mask(label, mask) for label, mask in fitted if mask.any()]
    return Scene(example.name, example.picture, height, width, things)
