"""Drawing the faces that were found on their picture."""

from collections.abc import Mapping, Sequence
from typing import Any

from PIL import Image, ImageDraw

from hornbook.tasks.detection.drawing import draw_objects
from hornbook.tasks.images.drawing import class_colour

_DOT_RADIUS = 0.025  # of the width of the face's box


def draw_faces(image: Image.Image, rows: Sequence[Mapping[str, Any]]) -> Image.Image:
    """Return a copy with each face's box. A face that has a `similarity` has been named, and is captioned."""
    faces = [
        {"box": row["box"], "label": str(row["prediction"]), "score": row["similarity"]}
        if "similarity" in row
        else {"box": row["box"], "label": ""}
        for row in rows
    ]
    return draw_objects(image, faces, classes=[])


def draw_landmarks(image: Image.Image, rows: Sequence[Mapping[str, Any]]) -> Image.Image:
    """Return a copy with each face's box, and a dot on each of its landmarks."""
    canvas = draw_faces(image, rows)
    pen = ImageDraw.Draw(canvas)
    for row in rows:
        left, _, right, _ = row["box"]
        for index, point in enumerate(row["prediction"].values(), start=1):
            pen.circle(point, max(_DOT_RADIUS * (right - left), 1), class_colour(index))
    return canvas
