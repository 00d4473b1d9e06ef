"""Writing CSV files that a spreadsheet opens as they were meant."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from hornbook.files import replacing

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_SIGNED_WORDS = re.compile(r" *(?:[+\-/]+|@)[\w .%]*[+-]*")  # such as +ve, +/- or @home: no call and no operator
_CELL_REFERENCE = re.compile(r"(?i)\b([a-z]{1,3}\d+|r\d*c\d*)\b")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]], will_retry: bool = False) -> None:
    """Write a CSV file. Text that would run as a formula gets a leading apostrophe, but `+ve` does not.

    Excel reads UTF-8 only after a byte-order mark, but other programs take that mark for a part of the first name. So
    it is written only if the file has a character outside ASCII.
    """
    with replacing(path, will_retry=will_retry) as partial:
        with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(_escaped, header))
            writer.writerows(map(_escaped, row) for row in rows)
        content = partial.read_bytes()
        if not content.isascii():
            partial.write_bytes("\ufeff".encode() + content)


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell


def _is_formula(cell: str) -> bool:
    """Whether a spreadsheet could compute something from this cell, call a function, or refer to another cell."""
    text = cell if cell.isascii() else unicodedata.normalize("NFKC", cell)  # a full-width sign opens a formula too
    if not _FORMULA.match(text) or _NUMBER.fullmatch(text):
        return False
    return not _SIGNED_WORDS.fullmatch(text) or bool(_CELL_REFERENCE.search(text))
