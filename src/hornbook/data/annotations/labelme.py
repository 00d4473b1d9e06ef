"""LabelMe: one JSON file for each picture, with the shapes that were drawn on it."""

import base64
import io
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hornbook.data.annotations import masks
from hornbook.data.annotations.layout import Part
from hornbook.data.annotations.scenes import Annotated, Marks, Scene, Thing, class_name
from hornbook.errors import HornbookError
from hornbook.files import parse_json, read_text

_FLAT = ("point", "points", "line", "linestrip")
_NO_OBJECTS = {"__ignore__": "__ignore__", "_background_": "background"}  # by the names that a segmenter knows
_CIRCLE = np.exp(2j * np.pi * np.arange(64) / 64)[:, None].view(float)  # (64, 2)
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, OverflowError, OSError, Image.DecompressionBombError)


def read_labelme(part: Part, marks: Marks) -> Annotated | None:
    """A file belongs to the picture of its name: the `imagePath` inside is often stale."""
    data = Annotated(part.origin, [])
    for file, picture in part.pairs(part.files(".json")):
        try:
            content = parse_json(read_text(file, part.layout.encoding), file)
            height, width = (round(float(content.get(side) or 0)) for side in ("imageHeight", "imageWidth"))
            things = _things(list(content["shapes"]), (height, width), file, part, data)
        except (HornbookError, *_MALFORMED):
            part.lost.skip(part.name(file), "not valid JSON of LabelMe")
        else:
            data.scenes.append(Scene(part.name(picture), picture, height, width, things))
    return data if data.scenes else None


def _things(shapes: list[Any], size: masks.Size, file: Path, part: Part, data: Annotated) -> list[Thing]:
    """Shapes of one label and one `group_id` are the pieces of one object."""
    groups = defaultdict[object, list[Thing]](list)
    for number, shape in enumerate(shapes, start=1):
        place = f"{part.name(file)}, shape {number}"
        try:
            if shape.get("shape_type") in _FLAT:
                data.notes.skip(place, "a point or a line, and no object")
            else:
                piece, group = _piece(shape, size), shape.get("group_id")
                groups[number if group is None else (piece.label, str(group))].append(piece)
        except _MALFORMED:
            part.flaws.skip(place, "it needs a label, and the points of a rectangle, a circle, a polygon or a mask")
    return [_joined(pieces, size) for pieces in groups.values()]


def _piece(shape: dict[str, Any], size: masks.Size) -> Thing:
    label, kind, points = class_name(shape["label"]), shape.get("shape_type"), np.array(shape["points"], float)
    if kind == "circle":
        centre, edge = points
        points = centre + np.linalg.norm(edge - centre) * _CIRCLE
    if not label or points.shape[1:] != (2,) or len(points) < (2 if kind in ("rectangle", "mask") else 3):
        raise ValueError
    polygon = [points.ravel().tolist()]
    outline: masks.Outline = _painted(shape["mask"], points, size) if kind == "mask" else polygon
    box = masks.bounds(outline)
    return Thing(_NO_OBJECTS.get(label, label), box, label in _NO_OBJECTS, None if kind == "rectangle" else outline)


def _painted(png: str, points: NDArray[np.float64], size: masks.Size) -> masks.Rle:
    """A mask is saved as a picture of its box alone."""
    if not 0 < size[0] * size[1] < masks.MOST_PIXELS:
        raise ValueError
    canvas, (left, top) = Image.new("L", size[::-1]), map(int, points.min(0))
    canvas.paste(Image.open(io.BytesIO(base64.b64decode(png)), formats=["PNG"]), (left, top))
    return masks.encode(np.asarray(canvas) > 0)


def _joined(pieces: list[Thing], size: masks.Size) -> Thing:
    box = masks.bounds([list(piece.box) for piece in pieces])
    return pieces[0]._replace(box=box, outline=masks.union([piece.outline for piece in pieces if piece.outline], size))
