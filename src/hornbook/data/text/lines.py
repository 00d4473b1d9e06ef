"""Plain inputs to predict on: strings, and files that have one text on each line."""

import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from hornbook.data.folders import existing, files_under
from hornbook.data.records import json_values
from hornbook.data.tables import RECORDS
from hornbook.errors import HornbookError
from hornbook.files import normalised, read_text
from hornbook.i18n import tr

T = TypeVar("T")

USUAL_COLUMNS = ("text", "sentence", "word", "文本", "句子", "词语")
"""The names of a column of texts to predict on."""

_STARTS_WITH_STRING = re.compile(r'\s*(\[\s*)?("|null|])')


def read_lines(path: Path, encoding: str | None) -> list[str]:
    """Read every line, the blank ones too, so that the predictions line up with the file."""
    text = read_text(path, encoding)
    return text.removesuffix("\n").split("\n") if text else []


def read_strings(source: object, encoding: str | None) -> list[str] | None:
    """Read JSON that is one array of strings, or has a string on each line. Return None for anything else."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source)
    if path.suffix.lower() not in RECORDS:
        return None
    text = read_text(path, encoding)
    if not _STARTS_WITH_STRING.match(text):
        return None
    values = [value for _, value in json_values(path, text)]
    if len(values) == 1 and isinstance(values[0], list) and path.suffix.lower() == ".json":
        values = values[0]
    if not all(isinstance(value, str | None) for value in values):
        return None
    return [normalised(value or "") for value in values]


def is_missing(item: object) -> bool:
    """Whether this is None or NaN, which is what an empty cell of a frame gives."""
    return item is None or (isinstance(item, float) and math.isnan(item))


def gather(
    inputs: Sequence[object], encoding: str | None, read: Callable[[Path, str | None], Iterable[T]]
) -> list[str | T]:
    """Collect the inputs: each string as it is, and for a Path whatever `read` finds in each of its files."""
    found: list[str | T] = []
    for item in inputs:
        if isinstance(item, str):
            found.append(item)
        elif is_missing(item):
            found.append("")
        elif isinstance(item, os.PathLike):
            for file in files_under(existing(Path(item))):
                found += read(file, encoding)
        else:
            raise HornbookError(
                tr("A model of text takes strings, or the Path of a file, not {name}.", name=type(item).__name__)
            )
    return found


def all_strings(inputs: Sequence[object]) -> bool:
    """Whether every input is a string, so that each gives exactly one prediction."""
    return all(issubclass(kind, str) for kind in set(map(type, inputs)))
