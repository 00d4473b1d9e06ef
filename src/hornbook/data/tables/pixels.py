"""Pictures as a table, for the models that take rows: one column of pixels, and one of labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbook.data.images.decode import Frame
from hornbook.data.images.pictures import Pictures
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.data.notes import Notes
from hornbook.data.tables.columns import Column
from hornbook.data.tables.table import Table
from hornbook.errors import HornbookError

USUAL_SIDE = 32
_PICTURE, _LABEL = "picture", "label"
_DECODED_AT_ONCE = 1024


@dataclass(eq=False)
class PictureTable(Table):
    files: Sequence[str] = ()
    """What `lines` counts."""
    shape: list[int] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self) * int(np.prod(self.shape))

    def where(self, row: int) -> str:
        return self.files[self.lines[row] - 1]


@dataclass
class Pixels(Column):
    """Each pixel from 0 to 1, less the mean of them all."""

    shape: list[int]
    mean: float

    role = "pixels"

    @classmethod
    def fit(cls, table: PictureTable) -> "Pixels":
        table.say("Each picture is a row of {1} x {0} x {2} pixels.".format(*table.shape))
        return cls(_PICTURE, table.shape, float(table.frame[_PICTURE].to_numpy().mean() / 255))

    @property
    def features(self) -> list[str]:
        height, width, channels = self.shape
        colours = [""] if channels == 1 else [" red", " green", " blue"]
        return [f"pixel {y},{x}{colour}" for y in range(height) for x in range(width) for colour in colours]

    def unit(self, feature: int) -> tuple[float, float]:
        return self.mean, 1.0

    def encode(self, table: Table) -> NDArray[Any]:
        if not isinstance(table, PictureTable):
            raise HornbookError(f"This model was trained on pictures, and {table.name} is a table.")
        features = np.multiply(table.frame[self.name].to_numpy(), np.float32(1 / 255), dtype=np.float32)
        return np.subtract(features, np.float32(self.mean), out=features)


def usual_shape(pictures: Pictures, side: int | None) -> list[int]:
    """Small pictures keep their size."""
    survey = pictures.survey()
    if side is None and max(survey.height, survey.width) <= USUAL_SIDE:
        return [survey.height, survey.width, survey.channels]
    return [side or USUAL_SIDE, side or USUAL_SIDE, survey.channels]


def labelled_table(pictures: Pictures, shape: list[int]) -> PictureTable:
    decoded = pictures.decoded(Frame(*shape))
    table = _table(decoded.pixels[:], decoded.names, pictures.origin, pictures.notes)
    table.frame = table.frame.with_columns(pl.Series(_LABEL, [str(label) for label in decoded.labels]))
    table.target = _LABEL
    table.notes.remarks.insert(0, f"Read {len(table):,} pictures from {pictures.origin}.")
    return table


def unlabelled_table(inputs: Sequence[Any], shape: list[int], encoding: str | None) -> tuple[PictureTable, bool]:
    """What `predict` is given, and whether each input was a single picture."""
    found = Unlabelled.find(inputs, encoding)
    names, pixels = zip(*found.batches(Frame(*shape), _DECODED_AT_ONCE), strict=True)
    files = [name for batch in names for name in batch]
    return _table(np.concatenate(pixels), files, "the pictures", found.notes), found.one_each


def _table(pixels: NDArray[np.uint8], files: Sequence[str], name: str, notes: Notes) -> PictureTable:
    frame = pl.Series(_PICTURE, np.ascontiguousarray(pixels).reshape(len(pixels), -1)).to_frame()
    return PictureTable(frame, np.arange(1, len(pixels) + 1), name, notes, files=files, shape=list(pixels.shape[1:]))
