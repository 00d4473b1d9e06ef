"""Writing CSV files that a spreadsheet opens as they were meant."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from hornbook.files import replacing

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Text that would run as a formula gets a leading apostrophe.

    Excel reads UTF-8 only after a byte-order mark, which other programs take for part of the first name, so the mark
    is written only where there is something outside ASCII.
    """
    with replacing(path) as partial:
        with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(_inert, header))
            writer.writerows(map(_inert, row) for row in rows)
        if not (content := partial.read_bytes()).isascii():
            partial.write_bytes("\ufeff".encode() + content)


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
