"""A set of labelled pictures. They are listed when read, and decoded once a model has chosen its frame."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbook.data import splits
from hornbook.data.images.cache import Stored, decode_once
from hornbook.data.images.decode import Frame, Pixels, Source, Unreadable, each, open_picture
from hornbook.data.notes import Notes

Label = str | int

_SURVEYED, _THUMBNAIL = 48, 64


@dataclass(frozen=True)
class LabelColumn:
    """What is known of where a table of paths has its labels."""

    given: str | None = None
    trained_on: str | None = None
    """It is taken wherever a table has it."""
    optional: bool = False


ANY_COLUMN = LabelColumn()


@dataclass(frozen=True)
class Survey:
    """What a few dozen evenly spaced pictures say of the whole set."""

    height: int
    width: int
    channels: int
    mean: float
    std: float
    """Of the pixels, from 0 to 1."""


@dataclass(frozen=True)
class Decoded:
    """The pictures that could be read, in one frame."""

    pixels: Pixels | Stored
    """(count, height, width, channels), to be indexed by items or a slice. `pixels[:]` is always an array."""
    labels: list[Label]
    names: list[str]


@dataclass(eq=False)
class Pictures:
    origin: str
    """What messages call the set."""
    sources: Any
    """A list of `Source`s, or one array (count, height, width, channels) of bytes."""
    labels: list[Label]
    """Empty strings, if the set has no labels."""
    names: list[str]
    notes: Notes = field(default_factory=Notes)
    target: str | None = None
    """The column of labels, if they came from a table."""
    _decoded: dict[Frame, Decoded] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def content(self) -> str:
        """A hash of the pictures alone."""
        if isinstance(self.sources, np.ndarray):
            return _hash(self.sources).hex()
        digests = each(_digest, self.sources)
        return hashlib.sha256(b"".join(d if isinstance(d, bytes) else b"?" for d in digests)).hexdigest()

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps([self.content, self.labels]).encode()).hexdigest()

    def subset(self, items: Sequence[int] | NDArray[np.int64], notes: Notes | None = None) -> "Pictures":
        sources = self.sources[items] if isinstance(self.sources, np.ndarray) else [self.sources[i] for i in items]
        labels, names = [self.labels[i] for i in items], [self.names[i] for i in items]
        return Pictures(self.origin, sources, labels, names, notes or Notes())

    def held_out(self, seed: int) -> tuple["Pictures", "Pictures"]:
        train, val = splits.hold_out([str(label) for label in self.labels], seed)
        self.notes.say(f"Held out {len(val):,} of {len(self):,} pictures for validation, a fifth of each class.")
        return self.subset(train, self.notes), self.subset(val)

    def survey(self) -> Survey:
        def glance(source: Source) -> tuple[tuple[int, int], Pixels]:
            image = open_picture(source, _THUMBNAIL)
            return image.info["size"], np.asarray(image.resize((_THUMBNAIL, _THUMBNAIL), 0).convert("RGB"))

        items = np.unique(np.linspace(0, len(self) - 1, _SURVEYED).astype(int))
        notes, seen = Notes(), []
        for item, result in zip(items, each(glance, [self.sources[i] for i in items]), strict=True):
            if isinstance(result, Unreadable):
                notes.skip(self.names[item], str(result))
            else:
                seen.append(result)
        notes.check_enough(len(seen), self.origin, most_skipped=1)
        width, height = np.median([size for size, _ in seen], axis=0).astype(int).tolist()
        pixels = np.stack([pixels for _, pixels in seen])
        channels = 3 if (pixels != pixels[..., :1]).any() else 1
        mean, std = (round(float(value) / 255, 3) for value in (pixels.mean(), pixels.std()))
        return Survey(height, width, channels, mean, max(std, 0.01))

    def decoded(self, frame: Frame) -> Decoded:
        """Those that cannot be read are left out, and listed in `notes`."""
        shape = (frame.height, frame.width, frame.channels)
        if isinstance(self.sources, np.ndarray) and self.sources.shape[1:] == shape and not frame.crop:
            return Decoded(self.sources, self.labels, self.names)
        if frame not in self._decoded:
            pixels, failures = decode_once(self.sources, self.content, frame)
            lost = Notes()
            for item, reason in failures.items():
                lost.skip(self.names[item], reason)
            lost.check_enough(len(pixels), self.origin)
            if not self._decoded:
                self.notes.skipped = (self.notes + lost).skipped
            kept = [item for item in range(len(self)) if item not in failures]
            self._decoded[frame] = Decoded(pixels, [self.labels[i] for i in kept], [self.names[i] for i in kept])
        return self._decoded[frame]


def _digest(source: Source) -> bytes:
    source = source() if callable(source) else source
    if not isinstance(source, str | Path):
        return _hash(np.asarray(open_picture(source)))
    try:
        with Path(source).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise Unreadable(error.strerror) from error


def _hash(pixels: Pixels) -> bytes:
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.digest()
