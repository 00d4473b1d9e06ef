"""A set of labelled images. They are listed when read, and decoded once a model has chosen its frame."""

import hashlib
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hornbook.data.images.cache import Stored, StoredPart, decode_once
from hornbook.data.images.decode import Frame, Pixels, Source, Unreadable, deep_bands, each, open_picture
from hornbook.data.images.intensity import Intensity, ValueRange, learn_intensity, to_bytes
from hornbook.data.images.survey import Survey, survey
from hornbook.data.images.tiff import pages
from hornbook.data.label_sets import LabelSet
from hornbook.data.notes import Notes
from hornbook.errors import HornbookError

if TYPE_CHECKING:
    from hornbook.data.tables.table import Table

Label = str | int | LabelSet

_SNIFFED_IMAGES = 256


@dataclass(frozen=True)
class LabelColumn:
    """What is known of where a table of paths has its labels.

    Attributes:
        given: The column that the user named.
        trained_on: The column that training used. It is taken wherever a table has it.
        optional: Whether the table may have no labels.
        takes_several: Whether an image may have several.
        separator: What stands between those, as `label_sets` explains.
    """

    given: str | None = None
    trained_on: str | None = None
    optional: bool = False
    takes_several: bool = False
    separator: str | None = None


ANY_COLUMN = LabelColumn()


@dataclass(frozen=True)
class Decoded:
    """The images that could be read, in one frame."""

    pixels: Pixels | Stored
    """(count, height, width, channels), to be indexed by items or a slice. `pixels[:]` is always an array."""
    labels: list[Label]
    names: list[str]
    items: Sequence[int] = ()
    """The index of each among all the images of its set."""

    def subset(self, items: Sequence[int] | NDArray[np.int64]) -> "Decoded":
        """Those of the set that has these `items` of the images."""
        row_of = {item: row for row, item in enumerate(self.items)}
        kept = [index for index, item in enumerate(items) if item in row_of]
        rows = [row_of[items[index]] for index in kept]
        pixels = StoredPart(self.pixels, rows) if isinstance(self.pixels, Stored) else self.pixels[rows]
        return Decoded(pixels, [self.labels[row] for row in rows], [self.names[row] for row in rows], kept)


@dataclass(eq=False)
class Pictures:
    """A data set of images with a label each, or a set of labels each.

    Attributes:
        origin: What messages call the set.
        sources: A list of `Source`s, or one array (count, height, width, channels).
        labels: Each image's label. They are empty strings if the set has none.
        names: What messages call each image.
        notes: What was decided and what was left out in reading it.
        target: The column of labels, if they came from a table.
        other_columns: The rest of each image's row, if a table with more columns listed them.
        separator: That by which to read the labels of later data.
    """

    origin: str
    sources: Any
    labels: list[Label]
    names: list[str]
    notes: Notes = field(default_factory=Notes)
    target: str | None = None
    other_columns: "Table | None" = None
    separator: str | None = None
    _decoded: dict[Frame, Decoded] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.labels)

    def add(self, name: str, source: Source, label: Label) -> None:
        """Add one image, or each page of a TIFF that has several."""
        for page_name, page in pages(name, source):
            self.names.append(page_name)
            self.sources.append(page)
            self.labels.append(label)

    @cached_property
    def content(self) -> str:
        """A hash of the images alone."""
        if isinstance(self.sources, np.ndarray):
            return _hash(_as_hashed(self.sources)).hex()
        return hashlib.sha256(b"".join(digest or b"?" for digest in self.digests)).hexdigest()

    @cached_property
    def digests(self) -> list[bytes | None]:
        """A hash of each image, or None for one that cannot be read."""
        return [digest if isinstance(digest, bytes) else None for digest in each(_digest, self.sources)]

    @property
    def fingerprint(self) -> str:
        """A hash of the images and their labels."""
        return hashlib.sha256(json.dumps([self.content, self.labels]).encode()).hexdigest()

    def subset(self, items: Sequence[int] | NDArray[np.int64], notes: Notes | None = None) -> "Pictures":
        """The images at these indices."""
        sources = self.sources[items] if isinstance(self.sources, np.ndarray) else [self.sources[i] for i in items]
        labels = [self.labels[i] for i in items]
        names = [self.names[i] for i in items]
        part = Pictures(self.origin, sources, labels, names, notes or Notes(), self.target, separator=self.separator)
        if self.other_columns is not None:
            part.other_columns = self.other_columns.take(np.asarray(items, np.int64))
        if "digests" in vars(self):  # no file need be read again
            part.digests = [self.digests[item] for item in items]
        if not isinstance(sources, np.ndarray):  # nor decoded again
            part._decoded = {frame: decoded.subset(items) for frame, decoded in self._decoded.items()}
        return part

    def survey(self) -> Survey:
        """Estimate the usual size and the statistics of the pixels from a few images."""
        return survey([self])[0]

    def decoded(self, frame: Frame) -> Decoded:
        """The images in a frame. Those that cannot be read are left out, and listed in `notes`."""
        if frame not in self._decoded:
            self._decoded[frame] = self._decode(frame)
        return self._decoded[frame]

    def _decode(self, frame: Frame) -> Decoded:
        sources = self._in_bytes(frame.intensity)
        shape = (frame.height, frame.width, frame.channels)
        if isinstance(sources, np.ndarray) and sources.shape[1:] == shape and not frame.crop:
            return Decoded(sources, self.labels, self.names, range(len(self)))
        pixels, failures = decode_once(sources, self.content, frame)
        unreadable = Notes()
        for item, reason in failures.items():
            unreadable.skip(self.names[item], reason)
        unreadable.check_enough(len(pixels), self.origin)
        if not self._decoded:  # another frame would list the same images again
            self.notes.skipped = (self.notes + unreadable).skipped
        kept = [item for item in range(len(self)) if item not in failures]
        return Decoded(pixels, [self.labels[i] for i in kept], [self.names[i] for i in kept], kept)

    def _in_bytes(self, intensity: Intensity) -> Any:
        """The sources. One array is converted as a whole, or a dark image might be taken to run from 0 to 1."""
        if not isinstance(self.sources, np.ndarray) or self.sources.shape[3] > 3:
            return self.sources
        try:
            return to_bytes(self.sources, intensity)
        except Unreadable as error:
            raise HornbookError(f"{self.origin}: {error}.") from error


def _digest(source: Source) -> bytes:
    source = source() if callable(source) else source
    if not isinstance(source, str | Path):
        bands = deep_bands(source)
        if bands is not None and not _suits_full_scale(bands):
            return _hash(bands)
        return _hash(np.asarray(open_picture(source, intensity="full")))
    try:
        with Path(source).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise Unreadable(error.strerror) from error


def _as_hashed(images: NDArray[Any]) -> NDArray[Any]:
    """Convert to bytes if that is how a model will see them, so that an array's type makes no difference."""
    every = max(math.ceil(len(images) / _SNIFFED_IMAGES), 1)
    with suppress(Unreadable):
        if images.dtype != np.uint8 and _suits_full_scale(images[::every]):
            return to_bytes(images, "full")
    return images


def _suits_full_scale(values: NDArray[Any]) -> bool:
    return learn_intensity([ValueRange.measure(values)]) == "full"


def _hash(pixels: NDArray[Any]) -> bytes:
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.digest()
