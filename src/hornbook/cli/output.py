"""Printing. Users' text is shown as it was typed, and never read as markup."""

import io
import json
import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence

from hornbook.report.text import printable, shown, text_width
from hornbook.shell import notice_commands


def prepare_streams() -> None:
    """A file or a pipe carries UTF-8, with LF for a line's end. Windows would use its code page, which lacks ⊢."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if not stream.isatty() and not os.environ.get("PYTHONIOENCODING"):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
        if stream is not sys.stdin:  # a console that cannot show a character must not end the command
            stream.reconfigure(errors="backslashreplace", newline=None if stream.isatty() else "\n")


def say(text: object = "", end: str = "\n") -> None:
    """Print a result, to standard output."""
    notice_commands(str(text))
    print(printable(str(text)), end=end, flush=True)


def remark(*lines: str, end: str = "\n") -> None:
    """Print to standard error, where the lines do not mix with the result."""
    for line in lines:
        notice_commands(line)
        print(printable(line), end=end, file=sys.stderr, flush=True)


def print_json(fields: Mapping[str, object]) -> None:
    """Print the one object of --json."""
    print(json.dumps(_plain(fields), default=str), flush=True)


def _plain(value: object) -> object:
    """JSON has no NaN and no infinity: they become null."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. The last is not padded, so long text belongs there."""
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(text_width(row[column]) for row in cells) for column in range(len(header) - 1)]
    for row in cells:
        padded = (cell + " " * (width - text_width(cell)) for cell, width in zip(row, widths, strict=False))
        print("  ".join([*padded, row[-1]]).rstrip())


def _cell(value: object) -> str:
    return "" if value is None else shown(value).replace("\n", "\\n")
