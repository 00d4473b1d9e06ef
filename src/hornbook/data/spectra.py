"""Reading a mass spectrum: a MassBank record, an MSP or JCAMP-DX peak table, or a table of masses and heights.

Only the peaks are taken. A record's name, formula and structure are never read.
"""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.files import read_text

Peak = tuple[float, float]

_PEAKS_BEGIN = re.compile(r"^[ \t]*(?:(PK\$PEAK:)|Num ?Peaks:|##PEAK ?TABLE=).*", re.IGNORECASE | re.MULTILINE)
_PEAKS_END = re.compile(r"\s*(//|##END)", re.IGNORECASE)
_MASS_COLUMN = re.compile(r"m\W?[ze]\b|mass|质荷比", re.IGNORECASE)
_HEIGHT_COLUMN = re.compile(r"int|abund|height|rel|强度|丰度", re.IGNORECASE)
_HEAVIEST = 100_000


def read_spectrum(path: Path, notes: Notes, encoding: str | None = None) -> dict[int, float]:
    text = "" if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet") else read_text(path, encoding)
    return binned(_of_record(text, path) if _PEAKS_BEGIN.search(text) else _of_table(path, notes, encoding), path)


def _of_record(text: str, path: Path) -> Iterator[Peak]:
    """MassBank has one peak a line, with a second height that is not needed. The others may have several."""
    begin, *others = _PEAKS_BEGIN.finditer(text)
    if others:
        raise HornbookError(f"{path} holds {1 + len(others)} spectra. Give each its own file.")
    for number, line in enumerate(text[begin.end() :].split("\n"), text.count("\n", 0, begin.end()) + 1):
        if _PEAKS_END.match(line):
            return
        try:
            numbers = [float(field) for field in re.findall(r"[^\s;]+" if begin[1] else r"[^\s,;]+", line)]
            numbers = numbers[:2] if begin[1] else numbers
            yield from zip(numbers[::2], numbers[1::2], strict=True)
        except ValueError:
            raise HornbookError(f"{path}, line {number}: expected a mass and a height, not {line[:40]!r}.") from None


def _of_table(path: Path, notes: Notes, encoding: str | None) -> Iterator[Peak]:
    """The columns whose names say mass and height, or else the first two."""
    from hornbook.data.tables.numerals import parse_numbers  # a record needs no polars
    from hornbook.data.tables.reading import read_table

    table = read_table(path, encoding)
    if not 2 <= len(table.columns) <= 10:
        raise HornbookError(f"{path}: give a MassBank record, or one peak a line, as its mass and height: 43 999")
    mass = next(filter(_MASS_COLUMN.match, table.columns), table.columns[0])
    rest = [name for name in table.columns if name != mass]
    height = next(filter(_HEIGHT_COLUMN.search, rest), rest[0])
    masses, heights = (parse_numbers(table.frame[name], table.decimal_comma).values for name in (mass, height))
    notes.skipped |= table.notes.skipped
    for row, peak in enumerate(zip(masses.tolist(), heights.tolist(), strict=True)):
        if any(map(math.isnan, peak)):
            raise HornbookError(f"{table.place(row)}: a peak needs a mass and a height, both numbers.")
        yield peak


def binned(peaks: Iterable[Peak], source: object) -> dict[int, float]:
    """Heights at whole masses. One of zero is kept, since it shows how low the instrument looked."""
    spectrum: dict[int, float] = {}
    for mass, height in peaks:
        if not (0.5 < mass < _HEAVIEST and 0 <= height < 1e100):
            raise HornbookError(f"{source}: a peak cannot have mass {mass:g} and height {height:g}.")
        spectrum[round(mass)] = spectrum.get(round(mass), 0) + height
    if not any(spectrum.values()):
        raise HornbookError(f"{source} has no peaks. Give a MassBank record, or a mass and a height on each line.")
    return spectrum
