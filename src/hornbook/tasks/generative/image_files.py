"""Writing generated images as PNG files, which never overwrite another file."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.images.decode import Pixels
from hornbook.data.images.tiff import stem_of
from hornbook.errors import HornbookError
from hornbook.files import normalised, write
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions

_WRITER_THREADS = 8


class ImageCell(np.ndarray[Any, np.dtype[np.uint8]]):
    """An image (height, width, channels) in a table of predictions, where it is printed as a few words."""

    def __str__(self) -> str:
        return tr("a picture: write it with --out FOLDER") if self.ndim == 3 else super().__str__()


@dataclass
class ImagePredictions(Predictions):
    """Some columns hold an `ImageCell` for each input. `suffixes` gives the end of each such column's file names."""

    suffixes: dict[str, str] = field(default_factory=dict)

    def save(self, out: Path) -> None:
        """A folder gets the images, and a table that names them. A table gets only the other columns."""
        if out.suffix.lower() in (".csv", ".json") and "prediction" not in self.suffixes:
            Predictions({name: cells for name, cells in self.columns.items() if name not in self.suffixes}).save(out)
            return
        folder = as_folder(out)
        columns = dict(self.columns)
        for name, suffix in self.suffixes.items():
            paths = _unused_paths(folder, [f"{stem_of(source)}-{suffix}.png" for source in columns["input"]])
            write_pngs(paths, columns[name])
            columns[name] = [path.name for path in paths]
        (table,) = _unused_paths(folder, ["predictions.csv"])
        Predictions(columns).save(table)


def write_pngs(paths: Sequence[Path], images: Sequence[Pixels]) -> None:
    """Write each image to its path. Several threads do it, since most of the time is spent waiting for the disk."""
    from hornbook.tasks.images.report import png

    def save(path: Path, pixels: Pixels) -> None:
        height, width, _ = pixels.shape
        write(path, png(np.asarray(pixels), width, height))

    with ThreadPoolExecutor(_WRITER_THREADS) as pool:
        list(pool.map(save, paths, images))  # taking the results raises any thread's error here


def as_folder(out: Path) -> Path:
    """Return `out`, unless it is a file or is named like one."""
    has_extension = out.suffix[1:].isalpha()
    if out.is_file() or (has_extension and not out.is_dir()):
        raise HornbookError(tr("Cannot write pictures into {out}: name a folder with --out.", out=out))
    return out


def numbered_paths(folder: Path, suffixes: Sequence[str]) -> Iterator[list[Path]]:
    """Give 0001.png, 0002.png and so on, with each of the suffixes. Numbers that are in use are skipped."""
    for number in itertools.count(1):
        paths = [folder / f"{number:04}{suffix}.png" for suffix in suffixes]
        if not any(path.exists() for path in paths):
            yield paths


def _unused_paths(folder: Path, names: Sequence[str]) -> list[Path]:
    """A different new path for each name. A name that is in use gets a number, as in cat-2.png."""
    used = {_caseless(path) for path in folder.glob("*")}
    clashes = Counter[str]()
    paths = []
    for name in names:
        wanted = folder / name
        path = wanted
        while _caseless(path) in used:
            clashes[name] += 1
            path = wanted.with_stem(f"{wanted.stem}-{clashes[name] + 1}")
        used.add(_caseless(path))
        paths.append(path)
    return paths


def _caseless(path: Path) -> str:
    """Some file systems do not tell capital letters from small ones."""
    return normalised(path.name).casefold()
