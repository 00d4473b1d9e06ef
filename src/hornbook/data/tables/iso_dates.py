"""The quick way for a column in which every date is as a program writes it: 2024-01-31 or 2024-01-31 09:30:00."""

import polars as pl

from hornbook.data.tables.numerals import Floats

_DAY = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}"
_TIME = r"[0-2][0-9]:[0-5][0-9]:[0-5][0-9]$"
_FORMATS = {_DAY + "$": "%Y-%m-%d", f"{_DAY} {_TIME}": "%Y-%m-%d %H:%M:%S", f"{_DAY}T{_TIME}": "%Y-%m-%dT%H:%M:%S"}


def iso_format(cells: pl.Series) -> str | None:
    """The one format that all the cells of text have, if they have one."""
    if cells.dtype != pl.String or not cells.count():
        return None
    for pattern, written in _FORMATS.items():
        if cells[:5].str.contains(pattern).all() and cells.str.contains(pattern).all():
            return written
    return None


def iso_seconds(cells: pl.Series) -> Floats | None:
    """Since 1970, with NaN for an empty cell. None unless all the others have one format, and are in the calendar."""
    written = iso_format(cells)
    if written is None:
        return None
    moments = cells.str.to_datetime(written, time_unit="ms", strict=False)
    return moments.dt.epoch("s").cast(pl.Float64).to_numpy(writable=True) if moments.count() == cells.count() else None
