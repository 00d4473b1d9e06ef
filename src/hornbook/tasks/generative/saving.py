"""Pictures as results: PNG files that never take the place of another file."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.images.decode import Pixels
from hornbook.errors import HornbookError
from hornbook.files import write
from hornbook.tasks.outputs import Predictions


class Picture(np.ndarray[Any, np.dtype[np.uint8]]):
    """Bytes (height, width, channels), which a table or JSON shows in a few words."""

    def __str__(self) -> str:
        return "a picture: write it with --out FOLDER" if self.ndim == 3 else super().__str__()


def write_png(path: Path, pixels: Pixels) -> Path:
    from hornbook.tasks.images.gallery import png

    write(path, png(np.asarray(pixels), pixels.shape[1], pixels.shape[0]))
    return path


def as_folder(out: Path) -> Path:
    if out.is_file() or (out.suffix[1:].isalpha() and not out.is_dir()):
        raise HornbookError(f"Cannot write pictures into {out}: name a folder with --out.")
    return out


def numbered(folder: Path, endings: list[str]) -> Iterator[list[Path]]:
    """0001.png, 0002.png and so on, with each of the endings, passing over the numbers that are taken."""
    groups = ([folder / f"{number:04}{ending}.png" for ending in endings] for number in itertools.count(1))
    return (paths for paths in groups if not any(path.exists() for path in paths))


def _free(folder: Path, stem: str, suffix: str) -> Path:
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in stems if not (path := folder / f"{name}{suffix}").exists())


@dataclass
class Pictured(Predictions):
    """Some columns hold a `Picture` for each input. `endings` gives each such column's part of the files' names."""

    endings: dict[str, str] = field(default_factory=dict)

    def save(self, out: Path) -> None:
        """To a folder: the pictures, and a table that names them. To a table: the other columns alone."""
        if out.suffix.lower() in (".csv", ".json") and "prediction" not in self.endings:
            Predictions({name: cells for name, cells in self.columns.items() if name not in self.endings}).save(out)
            return
        folder, columns = as_folder(out), dict(self.columns)
        for name, ending in self.endings.items():
            columns[name] = [
                write_png(_free(folder, f"{Path(source).stem}-{ending}", ".png"), picture).name
                for source, picture in zip(columns["input"], columns[name], strict=True)
            ]
        Predictions(columns).save(_free(folder, "predictions", ".csv"))
