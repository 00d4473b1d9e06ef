"""Reading a mass spectrum: a MassBank record, an MSP or JCAMP-DX peak table, or a table of masses and intensities.

Only the peaks are read. A record's name, formula and structure are never read.
"""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.files import read_text
from hornbook.i18n import tr

Peak = tuple[float, float]
"""A mass, strictly m/z, and its intensity."""

_PEAKS_BEGIN = re.compile(r"^[ \t]*(?:(?P<massbank>PK\$PEAK:)|Num ?Peaks:|##PEAK ?TABLE=).*", re.I | re.M)
_PEAKS_END = re.compile(r"\s*(//|##END)", re.IGNORECASE)
_MASS_COLUMN = re.compile(r"m\W?[ze]\b|mass|质荷比", re.IGNORECASE)
_INTENSITY_COLUMN = re.compile(r"int|abund|height|rel|强度|丰度", re.IGNORECASE)
_BINARY_TABLES = (".xlsx", ".xls", ".ods", ".parquet")
_MAX_MASS = 100_000


def read_spectrum(path: Path, notes: Notes, encoding: str | None = None) -> dict[int, float]:
    """Return the intensity at each whole mass."""
    text = "" if path.suffix.lower() in _BINARY_TABLES else read_text(path, encoding)
    peaks = _peaks_of_record(text, path) if _PEAKS_BEGIN.search(text) else _peaks_of_table(path, notes, encoding)
    return bin_peaks(peaks, path)


def _peaks_of_record(text: str, path: Path) -> Iterator[Peak]:
    header, *other_headers = _PEAKS_BEGIN.finditer(text)
    if other_headers:
        raise HornbookError(
            tr("{path} holds {count} spectra. Give each its own file.", path=path, count=1 + len(other_headers))
        )
    header_line = text.count("\n", 0, header.end()) + 1
    for number, line in enumerate(text[header.end() :].split("\n"), header_line):
        if _PEAKS_END.match(line):
            return
        try:
            if header["massbank"]:  # A line has one peak. Its third number, the relative intensity, is not needed.
                numbers = [float(field) for field in re.findall(r"[^\s;]+", line)][:2]
            else:
                numbers = [float(field) for field in re.findall(r"[^\s,;]+", line)]
            yield from zip(numbers[::2], numbers[1::2], strict=True)
        except ValueError:
            raise HornbookError(
                tr(
                    "{path}, line {number}: expected a mass and a height, not {line!r}.",
                    path=path,
                    number=number,
                    line=line[:40],
                )
            ) from None


def _peaks_of_table(path: Path, notes: Notes, encoding: str | None) -> Iterator[Peak]:
    """Read the columns whose names mean mass and intensity, or else the first two columns."""
    from hornbook.data.tables.numerals import parse_numbers  # These import polars, which a record does not need.
    from hornbook.data.tables.reading import read_table

    table = read_table(path, encoding)
    if not 2 <= len(table.columns) <= 10:
        raise HornbookError(
            tr("{path}: give a MassBank record, or one peak a line, as its mass and height: 43 999", path=path)
        )
    mass_column = next(filter(_MASS_COLUMN.match, table.columns), table.columns[0])
    others = [name for name in table.columns if name != mass_column]
    intensity_column = next(filter(_INTENSITY_COLUMN.search, others), others[0])
    masses = parse_numbers(table.frame[mass_column], table.decimal_comma).values.tolist()
    intensities = parse_numbers(table.frame[intensity_column], table.decimal_comma).values.tolist()
    notes.skipped |= table.notes.skipped
    for row, (mass, intensity) in enumerate(zip(masses, intensities, strict=True)):
        if math.isnan(mass) or math.isnan(intensity):
            raise HornbookError(tr("{row}: a peak needs a mass and a height, both numbers.", row=table.place(row)))
        yield mass, intensity


def bin_peaks(peaks: Iterable[Peak], source: object) -> dict[int, float]:
    """Add up the intensities at each whole mass. A zero is kept, because it shows that this mass was measured."""
    spectrum: dict[int, float] = {}
    for mass, intensity in peaks:
        if not (0.5 < mass < _MAX_MASS and 0 <= intensity < 1e100):
            raise HornbookError(
                tr(
                    "{source}: a peak cannot have mass {mass:g} and height {intensity:g}.",
                    source=source,
                    mass=mass,
                    intensity=intensity,
                )
            )
        spectrum[round(mass)] = spectrum.get(round(mass), 0) + intensity
    if not any(spectrum.values()):
        raise HornbookError(
            tr("{source} has no peaks. Give a MassBank record, or a mass and a height on each line.", source=source)
        )
    return spectrum
