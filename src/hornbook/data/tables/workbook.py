"""A workbook's sheet as a grid of cells, each written as the user sees it."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from hornbook.data.notes import Notes
from hornbook.data.tables.grid import CellGrid
from hornbook.errors import HornbookError
from hornbook.i18n import tr

DAY_ZERO = "1899-12-31"
"""A workbook keeps a time of day as a moment of this day."""

_DAY_ZERO_OF_OLD_MACS = "1904-01-01"
_MOST_CELLS = 200_000_000
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^<>]*(?<!/)>')
_PIECE = 1 << 24  # bytes


def read_sheet(path: Path, notes: Notes) -> CellGrid:
    """Read the largest visible sheet."""
    import fastexcel

    options: dict[str, Any] = {"header_row": None, "skip_rows": 0}
    try:
        book = fastexcel.read_excel(path.read_bytes())
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            _refuse_stray_cells(path)
        sheets = [book.load_sheet(name, dtypes="string", **options) for name in book.sheet_names]
        sheet = max(sheets, key=lambda sheet: (sheet.visible == "visible", sheet.height * sheet.width))
        text = sheet.to_polars()
        exact = book.load_sheet(sheet.name, dtypes="float", **options).to_polars()
        if path.suffix.lower() == ".ods":  # its times have a type of their own, which is never given as text
            times = book.load_sheet(sheet.name, dtypes="duration", **options).to_polars()
            text = pl.DataFrame([cells.fill_null(_as_clock_time(times[cells.name])) for cells in text])
    except (
        fastexcel.FastExcelError,
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:  # a damaged book may have no sheet
        raise HornbookError(
            tr("{path} cannot be opened as a workbook. Save it again, with no password.", path=path)
        ) from error
    if len(sheets) > 1:
        notes.say(tr("Of {count} sheets, the largest was read: {name!r}.", count=len(sheets), name=sheet.name))
    cells = pl.DataFrame([_with_times(_unrounded(*pair)) for pair in zip(text, exact, strict=True)])
    return CellGrid(cells.select(pl.all().str.normalize("NFC")), np.arange(1, len(cells) + 1), str(path))


def _refuse_stray_cells(path: Path) -> None:
    """fastexcel makes room for every cell up to the last row and column in use, and ends the process if it cannot.

    A sheet's stated dimension also counts cells that only have a format, so it just tells which sheets to look through.
    """
    with zipfile.ZipFile(path) as archive:
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                piece = sheet.read(1 << 12)
                if _area(_DIMENSION.findall(piece)) <= _MOST_CELLS:
                    continue
                filled = []
                while piece:
                    filled += _FILLED_CELL.findall(piece)
                    piece = sheet.read(_PIECE)
            if _area(filled) > _MOST_CELLS:
                message = tr(
                    "{path}: a sheet spans over {count:,} cells. Delete any stray cells far from its rows.",
                    path=path,
                    count=_MOST_CELLS,
                )
                raise HornbookError(message)


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """The size of the rectangle from A1 that holds these cells, each of which is a column's letters and a row."""
    columns = 0
    for letter in max((letters for letters, _ in cells), key=lambda letters: (len(letters), letters), default=b""):
        columns = 26 * columns + letter - ord("A") + 1
    return columns * max((int(row) for _, row in cells), default=0)


def _unrounded(text: pl.Series, exact: pl.Series) -> pl.Series:
    """Restore the digits that fastexcel drops: it rounds a number to nine places when it gives it as text."""
    rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    return exact.cast(pl.String).zip_with(rounded, text).alias(text.name)


def _with_times(cells: pl.Series) -> pl.Series:
    """`1899-12-31 09:30:00` becomes `09:30:00`. A column that also holds real dates is one of dates."""
    for day in (DAY_ZERO, _DAY_ZERO_OF_OLD_MACS):
        if cells.str.starts_with(f"{day} ").any():
            moments = cells.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="ms", strict=False)
            elapsed = moments - pl.Series([day]).str.to_datetime(time_unit="ms")
            if elapsed.dt.total_days().is_between(0, 58).all():  # the next day is Excel's false 29 February
                return _as_clock_time(elapsed).fill_null(cells)
    return cells


def _as_clock_time(elapsed: pl.Series) -> pl.Series:
    hours = elapsed.dt.total_hours().cast(pl.String).str.zfill(2)
    minutes_and_seconds = elapsed.dt.total_milliseconds().cast(pl.Datetime("ms")).dt.to_string(":%M:%S%.f")
    return hours + minutes_and_seconds
