"""A workbook's sheet as a grid of cells, each written as the user sees it."""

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


def read_sheet(path: Path, notes: Notes) -> CellGrid:
    """Read the largest visible sheet."""
    import fastexcel

    options: dict[str, Any] = {"header_row": None, "skip_rows": 0}
    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheets = [book.load_sheet(name, dtypes="string", **options) for name in book.sheet_names]
        sheet = max(sheets, key=lambda sheet: (sheet.visible == "visible", sheet.height * sheet.width))
        text = sheet.to_polars()
        exact = book.load_sheet(sheet.name, dtypes="float", **options).to_polars()
        if path.suffix.lower() == ".ods":  # its times have a type of their own, which is never given as text
            times = book.load_sheet(sheet.name, dtypes="duration", **options).to_polars()
            text = pl.DataFrame([cells.fill_null(_as_clock_time(times[cells.name])) for cells in text])
    except (fastexcel.FastExcelError, ValueError) as error:  # a damaged book may have no sheet
        raise HornbookError(
            tr("{path} cannot be opened as a workbook. Save it again, with no password.", path=path)
        ) from error
    if len(sheets) > 1:
        notes.say(tr("Of {count} sheets, the largest was read: {name!r}.", count=len(sheets), name=sheet.name))
    cells = pl.DataFrame([_with_times(_unrounded(*pair)) for pair in zip(text, exact, strict=True)])
    return CellGrid(cells.select(pl.all().str.normalize("NFC")), np.arange(1, len(cells) + 1), str(path))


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
