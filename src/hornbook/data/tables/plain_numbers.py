"""Fitting and encoding many columns of plain numbers at once, which a wide table needs for speed.

A column is taken only if `fit_column` and `Number.encode` would find nothing to decide or to say about it. Those two
are the definition, and every other column is left to them.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbook.data.tables.columns import Column, Number
from hornbook.data.tables.dates import is_called_a_date
from hornbook.data.tables.identifiers import is_identifier_name, numbers_the_rows
from hornbook.data.tables.missing import could_be_far, has_the_form_of_a_code
from hornbook.data.tables.number_format import NumberFormat
from hornbook.data.tables.numerals import Floats
from hornbook.data.tables.table import Table
from hornbook.data.tables.values import LARGEST

_FEWEST_COLUMNS = 50  # fewer are done as soon one by one
_CELLS_AT_ONCE = 1 << 18


def fit_plain(table: Table, names: Sequence[str], finds_codes: bool) -> dict[str, Number]:
    """Those of the columns that are plainly quantities, with no empty cell."""
    names = [name for name in names if not (is_identifier_name(name) or is_called_a_date(name) or name == "1")]
    found: dict[str, Number] = {}
    for block in _blocks(table, names):
        values = _as_numbers(table, block)
        lows = values.min(1)
        highs = values.max(1)
        is_plain = np.isfinite(lows) & np.isfinite(highs) & (lows < highs)
        is_whole = is_plain & (values == np.floor(values)).all(1)
        for index in np.flatnonzero(is_whole):
            is_plain[index] = not _has_leading_zeros(table.frame[block[index]])
        formats = {}
        for index in np.flatnonzero(is_plain):
            ends = [float(lows[index]), float(highs[index])]
            is_serial = is_whole[index] and numbers_the_rows(block[index], values[index], table.lines)
            is_plain[index] = not (is_serial or any(map(has_the_form_of_a_code, ends)))
            if is_plain[index]:
                formats[block[index]] = NumberFormat(table.decimal_comma, usual=ends, finds_codes=finds_codes)
        found |= {column.name: column for column in Number.fit_all(formats, values[is_plain])}
    return found


def encode_plain(table: Table, columns: Sequence[Column], features: NDArray[np.floating]) -> set[str]:
    """Write into `features` (features, rows) the columns whose cells are all of the usual size. Give their names."""
    starts = np.cumsum([0, *(len(column.features) for column in columns)])
    present = set(table.columns)
    plain = {
        column.name: (column, start)
        for column, start in zip(columns, starts, strict=False)
        if isinstance(column, Number) and column.name in present and _is_bare(column)
    }
    done = set()
    for block in _blocks(table, list(plain)):
        values = _as_numbers(table, block)
        places = np.array([plain[name][1] for name in block])
        fitted = (plain[name][0] for name in block)
        means, stds, lows, highs = np.array([(each.mean, each.std, *each.format.usual) for each in fitted]).T
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (values - means[:, None]) / stds[:, None]
            is_usual = np.abs(scaled).max(1) < LARGEST / 2  # which NaN is not
            is_usual &= ~could_be_far(values.min(1), values.max(1), lows, highs)
        features[places[is_usual]] = scaled[is_usual]
        done |= {block[index] for index in np.flatnonzero(is_usual)}
    return done


def _is_bare(column: Number) -> bool:
    own = column.format
    return bool(own.usual) and not (column.has_indicator or own.decimal_comma or own.notation.power)


def _blocks(table: Table, names: Sequence[str]) -> list[list[str]]:
    """The columns of text or of numbers among the `names`, so many at a time as fit in the processor's cache."""
    if len(names) < _FEWEST_COLUMNS or table.decimal_comma or not len(table):
        return []
    types = dict(zip(table.columns, table.frame.dtypes, strict=True))
    usable = [name for name in names if types[name] == pl.String or types[name].is_numeric()]
    size = max(_CELLS_AT_ONCE // len(table), 1)
    return [usable[first : first + size] for first in range(0, len(usable), size)]


def _as_numbers(table: Table, names: Sequence[str]) -> Floats:
    """(columns, rows), with NaN for a cell that is empty or is no plain number."""
    columns = [table.frame.get_column(name).cast(pl.Float64, strict=False) for name in names]
    return pl.concat(columns).to_numpy().reshape(len(names), -1)


def _has_leading_zeros(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and bool(cells.str.contains(r"^0\d").any())
