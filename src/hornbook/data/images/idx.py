"""IDX, the format of MNIST and its relatives: two zero bytes, a type, the number of axes, their sizes, the values."""

import gzip
import math
import re
import struct
import zlib
from pathlib import Path

import numpy as np

from hornbook.data.folders import entries
from hornbook.data.images.decode import Pixels
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_IMAGES = re.compile(r"images([-.])idx3-ubyte(\.gz)?$")
_UNSIGNED_BYTES = b"\0\0\x08"
_MOST_BYTES = 2 << 30
_MOST_ITEMS = 10_000_000


def find_idx(path: Path) -> dict[str, Path]:
    """Find the files of images at a path, as "train" and "val". A file and its gzipped copy count as one."""
    files = [file for file in (entries(path) if path.is_dir() else [path]) if _IMAGES.search(file.name)]
    found: dict[str, Path] = {}
    for file in files:
        part = "val" if len(files) > 1 and re.search("t10k|test", file.name) else "train"
        first = found.setdefault(part, file)
        if first != file and first.name != file.name.removesuffix(".gz"):
            raise HornbookError(
                tr(
                    "{path} holds several sets ({name} and {other_name}). Name one file.",
                    path=path,
                    name=first.name,
                    other_name=file.name,
                )
            )
    return found


def read_idx(images: Path) -> tuple[Pixels, list[int]]:
    """Read a file of images, and the labels in the file beside it."""
    plain = images.with_name(_IMAGES.sub(r"labels\1idx1-ubyte", images.name))
    labels = next((path for path in (plain, Path(f"{plain}.gz")) if path.exists()), None)
    if labels is None:
        raise HornbookError(
            tr("{images} needs its labels beside it, in {name} or {name}.gz.", images=images, name=plain.name)
        )
    pixels = read_idx_images(images)
    classes = _read(labels, axes=1)
    if len(pixels) != len(classes):
        raise HornbookError(
            tr(
                "{images} has {count:,} pictures, but {name} has {other_count:,} labels.",
                images=images,
                count=len(pixels),
                name=labels.name,
                other_count=len(classes),
            )
        )
    return pixels, classes.tolist()


def read_idx_images(path: Path) -> Pixels:
    """Read a file of images as (count, height, width)."""
    return _read(path, axes=3)


def _read(path: Path, axes: int) -> Pixels:
    """No more is unpacked than the header announces."""
    broken = HornbookError(
        tr("{path} is not a whole IDX file of bytes on {axes} axes. Fetch it again.", path=path, axes=axes)
    )
    try:
        with path.open("rb") as stored:
            file = gzip.GzipFile(fileobj=stored) if stored.peek().startswith(b"\x1f\x8b") else stored
            magic, *shape = struct.unpack(f">4s{axes}I", file.read(4 + 4 * axes))
            if magic != _UNSIGNED_BYTES + bytes([axes]) or 0 in shape:
                raise broken
            size = math.prod(shape)
            if size > _MOST_BYTES or shape[0] > _MOST_ITEMS:
                raise HornbookError(
                    tr(
                        "{path} announces {shape:,} items in {size:,} bytes. "
                        "An IDX file may hold {most_items:,} in {most_bytes} GB: save the pictures in class folders.",
                        path=path,
                        shape=shape[0],
                        size=size,
                        most_items=_MOST_ITEMS,
                        most_bytes=_MOST_BYTES >> 30,
                    )
                )
            values = file.read(size + 1)
    except (OSError, EOFError, struct.error, zlib.error) as error:
        raise HornbookError(
            tr("{path} is damaged or cut short ({error}). Fetch it again.", path=path, error=error)
        ) from error
    if len(values) != size:
        raise broken
    return np.frombuffer(values, np.uint8).reshape(shape)
