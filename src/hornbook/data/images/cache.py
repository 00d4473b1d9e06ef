"""Decoded images, kept in the user's cache folder under a hash of their content."""

import contextlib
import hashlib
import json
import os
import weakref
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.cache import entries, folder_for, keep, scratch
from hornbook.data.images.decode import Frame, Pixels, Source, Unreadable, each
from hornbook.errors import HornbookError
from hornbook.files import write
from hornbook.i18n import tr

_VERSION = 2  # of the decoding
_MOST_BYTES = 20 << 30
_MOST_IN_MEMORY = 256 << 20  # bytes


class Stored:
    """Pixels on disk. They are mapped anew for each batch, so the process never holds more than that batch.

    The file stays open, so that clearing the cache does not end a run that is reading it.
    """

    def __init__(self, path: Path, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, items: Any) -> Pixels:
        return np.array(np.memmap(self._file, np.uint8, "r", shape=self.shape)[items])


class StoredPart(Stored):
    """Some `rows` of the pixels on disk."""

    def __init__(self, whole: Stored, rows: Sequence[int]) -> None:
        self.shape = (len(rows), *whole.shape[1:])
        self._whole = whole
        self._rows = np.array(rows, np.int64)

    def __getitem__(self, items: Any) -> Pixels:
        return self._whole[self._rows[items]]


def decode_once(sources: Sequence[Source], key: str, frame: Frame) -> tuple[Pixels | Stored, dict[int, str]]:
    """Decode images into the cache, unless they are there already under this `key`, which is a hash of their content.

    Returns:
        The pixels of the sources that can be read, and the reason for each that cannot, by its index.
    """
    image_shape = (frame.height, frame.width, frame.channels)
    frame_hash = hashlib.sha256(repr(astuple(frame)).encode()).hexdigest()[:16]
    path = folder_for("images") / ("-".join(map(str, [key, _VERSION, *image_shape, frame_hash])) + ".pixels")
    failures = _cached_failures(path, len(sources), int(np.prod(image_shape)))
    if failures is None:
        try:
            failures = _store(path, sources, frame)
        except OSError as error:
            raise HornbookError(
                tr(
                    "Cannot keep the decoded pictures in {parent}: {strerror}. "
                    "Make room with `hornbook cache --clear`, or set HORNBOOK_CACHE to a folder that has room.",
                    parent=path.parent,
                    strerror=error.strerror,
                )
            ) from error
    shape = (len(sources) - len(failures), *image_shape)
    if path.stat().st_size <= _MOST_IN_MEMORY:
        return np.fromfile(path, np.uint8).reshape(shape), failures
    return Stored(path, shape), failures


def _cached_failures(path: Path, count: int, image_bytes: int) -> dict[int, str] | None:
    """The failures that were recorded with an entry. The result is None if the entry is missing or damaged."""
    with contextlib.suppress(OSError, ValueError):
        failures = dict(json.loads(path.with_suffix(".json").read_bytes()))
        if path.stat().st_size == (count - len(failures)) * image_bytes:
            os.utime(path)
            return failures
    return None


def _store(path: Path, sources: Sequence[Source], frame: Frame) -> dict[int, str]:
    _make_room()
    failures = {}
    with scratch(path.parent) as folder:  # another process may be decoding the same images
        pixels = Path(folder, "pixels")
        listing = Path(folder, "json")
        with pixels.open("wb") as file:
            for index, result in enumerate(each(frame.fit, sources)):
                if isinstance(result, Unreadable):
                    failures[index] = str(result)
                else:
                    file.write(result.tobytes())
        write(listing, json.dumps(list(failures.items())))
        keep(pixels, path)
        keep(listing, path.with_suffix(".json"))
    return failures


def _make_room() -> None:
    """Evict the least recently used entries, but never the newest, which may be the other part of the same data."""
    total = 0
    with contextlib.suppress(OSError):
        files = [path for path in entries("images") if path.suffix == ".pixels"]
        for rank, path in enumerate(sorted(files, key=lambda path: -path.stat().st_mtime)):
            total += path.stat().st_size
            if rank and total > _MOST_BYTES:
                with contextlib.suppress(PermissionError):  # Windows keeps a file that a run is reading
                    path.unlink()
                    path.with_suffix(".json").unlink(missing_ok=True)
