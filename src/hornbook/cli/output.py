"""Printing. Users' text is shown as it was typed, and never read as markup."""

import json
import math
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from hornbook.report.text import printable, shown


def say(text: object = "", end: str = "\n") -> None:
    print(printable(str(text)), end=end, flush=True)


def remark(*lines: str, end: str = "\n") -> None:
    """To standard error, where it does not mix with the result."""
    for line in lines:
        print(printable(line), end=end, file=sys.stderr, flush=True)


def print_json(fields: Mapping[str, object]) -> None:
    print(json.dumps(_plain(fields), default=str))


def _plain(value: object) -> object:
    """JSON has no NaN and no infinity: they become null."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. The last is not padded, so long text belongs there."""
    cells = [[("" if cell is None else shown(cell)).replace("\n", "\\n") for cell in row] for row in (header, *rows)]
    widths = [max(_width(row[column]) for row in cells) for column in range(len(header) - 1)]
    for row in cells:
        padded = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=False))
        print("  ".join([*padded, row[-1]]).rstrip())


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
