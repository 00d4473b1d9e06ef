"""What a model of text is given to predict on: strings, and files with a text on each line."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from hornbook.data.folders import existing, files_under
from hornbook.errors import HornbookError
from hornbook.files import read_text

T = TypeVar("T")


def read_lines(path: Path, encoding: str | None) -> list[str]:
    """Blank lines too, so that the predictions line up with the file."""
    text = read_text(path, encoding)
    return text.removesuffix("\n").split("\n") if text else []


def gather(
    inputs: Sequence[object], encoding: str | None, read: Callable[[Path, str | None], Iterable[T]]
) -> list[str | T]:
    """Each string as it is, and for a Path what `read` finds in each of its files."""
    found: list[str | T] = []
    for item in inputs:
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, os.PathLike):
            found += [one for file in files_under(existing(Path(item))) for one in read(file, encoding)]
        else:
            raise HornbookError(f"A model of text takes strings, or the Path of a file, not {type(item).__name__}.")
    return found


def all_strings(inputs: Sequence[object]) -> bool:
    """If so, each input gives one prediction."""
    return all(issubclass(kind, str) for kind in set(map(type, inputs)))
