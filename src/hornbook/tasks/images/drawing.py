"""What the tasks share that draw on images, for a report or for the files of `predict`."""

import colorsys
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hornbook.data.images.tiff import stem_of
from hornbook.report.fonts import CHINESE_FONTS, installed_font

Colour = tuple[int, ...]

_HUE_STEP = 0.618  # Steps of the golden ratio around the colour wheel keep any number of hues apart.
_LUMA = (0.299, 0.587, 0.114)
_FONTS = (*CHINESE_FONTS, "DejaVuSans.ttf")  # The last one is for the other scripts.


def class_colour(index: int) -> Colour:
    """The RGB colour in which a class is drawn."""
    hue = (0.14 + index * _HUE_STEP) % 1
    return tuple(round(255 * value) for value in colorsys.hsv_to_rgb(hue, 0.7, 1))


def line_width_for(canvas: Image.Image) -> int:
    """The width in pixels of the lines that are drawn on an image. It gives the size of the captions too."""
    return max(round(max(canvas.size) / 400), 1)


def draw_caption(canvas: Image.Image, text: str, box: Sequence[float], colour: Colour, line_width: int) -> None:
    """Write the text just above the box, or as near to there as the image allows."""
    height = _caption_height(line_width)
    font = _font(height - 2 * line_width, text.isascii())
    width = font.getlength(text) + 4 * line_width
    left = max(min(box[0], canvas.width - width), 0)
    top = max(box[1] - height, 0)
    ink = "black" if np.dot(colour, _LUMA) > 140 else "white"
    pen = ImageDraw.Draw(canvas)
    pen.rectangle((left, top, left + width, top + height), fill=colour)
    pen.text((left + width / 2, top + height / 2), text, ink, font, anchor="mm")


def draw_legend(canvas: Image.Image, entries: Sequence[tuple[str, Colour]]) -> None:
    """Write each text on its colour, one below another in the top left corner. They take at most half the height."""
    line_width = 2 * line_width_for(canvas) if len(entries) == 1 else line_width_for(canvas)
    height = _caption_height(line_width)
    most = max(canvas.height // 2 // height, 1)
    for row, (text, colour) in enumerate(entries[:most], start=1):
        draw_caption(canvas, text, (0, row * height), colour, line_width)


def draw_classes(image: Image.Image, answers: Iterable[tuple[object, float]], classes: Sequence[object]) -> Image.Image:
    """Return a copy with a classifier's answers, each a label and its probability, in its corner."""
    canvas = image.convert("RGB")
    entries = [(f"{label} {probability:.2f}", class_colour(classes.index(label))) for label, probability in answers]
    draw_legend(canvas, entries)
    return canvas


def _caption_height(line_width: int) -> int:
    return 7 * (line_width + 1)


@cache
def _font(size: int, is_ascii: bool) -> Any:
    """Pillow's own font has only the Latin alphabet."""
    font = None if is_ascii else installed_font(_FONTS, size)
    return font or ImageFont.load_default(size)


def as_jpeg(image: Image.Image) -> bytes:
    """Encode an image at a quality that keeps thin coloured lines sharp."""
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90, subsampling=0)
    return file.getvalue()


def evenly_spaced(count: int, most: int) -> list[int]:
    """Choose at most `most` indices below `count`, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def unique_stems(names: Iterable[str]) -> list[str]:
    """Give each image a different file name, even on a system that does not tell capitals from small letters."""
    uses: Counter[str] = Counter()
    stems = []
    for name in names:
        original = stem_of(name)
        stem = original
        while uses[stem.casefold()]:
            uses[original.casefold()] += 1
            stem = f"{original}-{uses[original.casefold()]}"
        uses[stem.casefold()] += 1
        stems.append(stem)
    return stems
