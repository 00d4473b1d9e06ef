"""Drawing boxes and masks on an image."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from hornbook.data.annotations import masks
from hornbook.report.text import shortened
from hornbook.tasks.images.drawing import class_colour, draw_caption, line_width_for

_MAX_CAPTIONS = 40  # The captions of more objects would hide the image.
_MAX_LABEL_LENGTH = 16
_MASK_OPACITY = 100


def canvas_of(image: Image.Image, side: int | None) -> tuple[Image.Image, float]:
    """Return an RGB copy whose longer side is `side`, and its scale relative to the original file."""
    original_size = image.info.get("size", image.size)
    scale = side / max(original_size) if side else 1
    return image.convert("RGB").resize([max(round(length * scale), 1) for length in original_size]), scale


def draw_objects(
    image: Image.Image, objects: Sequence[Mapping[str, Any]], classes: Sequence[str], side: int | None = None
) -> Image.Image:
    """Return a copy of the image with each object drawn in its class's colour.

    Args:
        image: As `open_picture` gives it.
        objects: Each has a `label` and a `box`, and may have a `score` and a `segmentation`. The first is drawn on top.
        classes: Their order gives the colours.
        side: The longer side of the copy. By default it has the size of the original.
    """
    original_width, original_height = image.info.get("size", image.size)
    canvas, scale = canvas_of(image, side)
    pen = ImageDraw.Draw(canvas)
    line_width = line_width_for(canvas)
    for one in reversed(objects):
        colour = class_colour(classes.index(one["label"]) if one["label"] in classes else len(classes))
        box = [edge * scale for edge in one["box"]]
        if one.get("segmentation"):
            mask = masks.decode(one["segmentation"], (original_height, original_width), (canvas.height, canvas.width))
            canvas.paste(colour, mask=Image.fromarray(mask * np.uint8(_MASK_OPACITY)))
        pen.rectangle(box, outline=colour, width=line_width)
        if one["label"] and len(objects) <= _MAX_CAPTIONS:
            caption = shortened(one["label"], _MAX_LABEL_LENGTH)
            if "score" in one:
                caption += f" {one['score']:.2f}"
            draw_caption(canvas, caption, box, colour, line_width)
    return canvas
