"""Predicted masks, as files and as coloured overlays."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hornbook.data.images.decode import Pixels, Source, open_picture
from hornbook.data.segmentation.legend import IGNORE_INDEX
from hornbook.data.segmentation.values import count_values, resize_mask
from hornbook.errors import HornbookError
from hornbook.files import require_empty, write
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions, Table
from hornbook.tasks.images.drawing import as_jpeg, class_colour, draw_legend, unique_stems


@dataclass
class MaskPredictions(Predictions):
    """The columns are `input` and `prediction`, which holds each image's class indices, (height, width)."""

    sources: list[Source] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)

    def rows(self) -> list[dict[str, Any]]:
        """In place of its mask, each row has the share of the image that each class covers."""
        return [row | {"prediction": _class_shares(row["prediction"], self.classes)} for row in super().rows()]

    def table(self) -> Table:
        lines = [list((row | {"prediction": str(row["prediction"])}).values()) for row in self.rows()]
        return Table(list(self.columns), lines)

    def save(self, out: Path) -> None:
        """Write one mask as a .png, the classes' shares as .csv or .json, or a folder of masks and overlays."""
        suffix = "" if out.is_dir() else out.suffix.lower()
        masks = self.columns["prediction"]
        if suffix in (".csv", ".json"):
            super().save(out)
        elif suffix == ".png" and len(masks) == 1:
            write(out, _as_png(masks[0], self.classes))
        elif out.is_file() or suffix[1:].isalpha():
            raise HornbookError(
                tr("Cannot write {out}: name a folder, a .csv or .json file, or a .png for one picture.", out=out)
            )
        else:
            self._save_folder(out)

    def _save_folder(self, out: Path) -> None:
        require_empty(out)
        lines = [f"{index} {' '.join(name.split())}\n" for index, name in enumerate(self.classes)]
        write(out / "classes.txt", "".join(lines))
        stems = unique_stems(self.columns["input"])
        for stem, source, mask in zip(stems, self.sources, self.columns["prediction"], strict=True):
            write(out / "masks" / f"{stem}.png", _as_png(mask, self.classes))
            write(out / "overlays" / f"{stem}.jpg", as_jpeg(overlay(open_picture(source), mask, self.classes)))


class _ClassShares(dict[str, float]):
    """A dictionary that prints as in `road 61.0%, sky 39.0%`."""

    def __str__(self) -> str:
        return ", ".join(f"{name} {share:.1%}" for name, share in self.items())


def _class_shares(mask: Pixels, classes: Sequence[str]) -> _ClassShares:
    largest_first = Counter(count_values(mask)).most_common()
    return _ClassShares({classes[index]: round(count / mask.size, 4) for index, count in largest_first})


def palette(classes: Sequence[str]) -> Pixels:
    """The colour of each class index, (256, 3). The background is black, and ignored pixels are white."""
    colours = np.array([class_colour(index) for index in range(IGNORE_INDEX + 1)], np.uint8)
    colours[IGNORE_INDEX] = 255
    if classes[0].strip("_").lower() in ("background", "0", "背景"):
        colours[0] = 0
    return colours


def overlay(image: Image.Image, mask: Pixels, classes: Sequence[str]) -> Image.Image:
    """Blend an image with the colours of its mask."""
    colours = palette(classes)[resize_mask(mask, image.height, image.width)]
    return Image.blend(image.convert("RGB"), Image.fromarray(colours), 0.5)


def overlay_with_legend(image: Image.Image, mask: Pixels, classes: Sequence[str]) -> Image.Image:
    """The same, with the names of the classes that it shows, in their own order."""
    canvas = overlay(image, mask, classes)
    colours = palette(classes).tolist()
    draw_legend(canvas, [(classes[index], tuple(colours[index])) for index in sorted(count_values(mask))])
    return canvas


def _as_png(mask: Pixels, classes: Sequence[str]) -> bytes:
    """The file holds the class indices, under a palette that makes them visible."""
    image = Image.fromarray(mask)
    image.putpalette(palette(classes).tobytes())
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()
