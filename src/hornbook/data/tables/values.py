"""Reading a column that must hold numbers, dates or times. A few stray cells count as missing; more are an error."""

import numpy as np
import polars as pl

from hornbook.data.tables.dates import day_order, parse_dates
from hornbook.data.tables.number_format import NumberFormat
from hornbook.data.tables.numerals import Floats, ParsedColumn, parse_numbers
from hornbook.data.tables.table import Table
from hornbook.data.tables.times_of_day import parse_durations
from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop

LARGEST = 1e18  # times a column's usual size; beyond this, a square overflows float32


def numbers_of(table: Table, name: str, trained: NumberFormat | None = None) -> Floats:
    """The numbers, with NaN for those that are missing. With `trained`, they are in the unit of the training set."""
    cells = table.frame[table.column(name)]
    parsed = trained.parse(table, name) if trained else parse_numbers(cells, table.decimal_comma)
    return _checked(parsed, table, cells, tr_noop("number"))


def targets_of(table: Table, name: str, trained: NumberFormat | None = None) -> Floats:
    """As `numbers_of`, for a target. Its errors will be squared in its own unit, so it must not be too large."""
    values = numbers_of(table, name, trained)
    sizes = np.abs(np.nan_to_num(values))
    refuse_too_large(table, name, values, sizes, usual=np.median(sizes).clip(1, 1e130))
    return values


def dates_of(table: Table, name: str, order: str | None, last_year: int | None = None) -> Floats:
    """The dates in seconds since 1970. `parse_dates` explains `order` and `last_year`."""
    cells = table.frame[table.column(name)]
    order = day_order(cells, tr("{name}, column {other_name!r}", name=table.name, other_name=name), order)
    return _checked(parse_dates(cells, order, last_year), table, cells, tr_noop("date"))


def durations_of(table: Table, name: str) -> Floats:
    """The durations or times of day, in seconds."""
    cells = table.text(name)
    return _checked(parse_durations(cells), table, cells, tr_noop("time"))


def refuse_too_large(table: Table, name: str, values: Floats, sizes: Floats, usual: float) -> None:
    """Refuse the first of the `values` whose size is so far above the `usual` one that it would overflow."""
    is_too_large = sizes > LARGEST * usual
    if is_too_large.any():
        row = int(is_too_large.argmax())
        raise HornbookError(
            tr(
                "{row}: {name} is {values:g}, too large to compute with. Correct it, or leave the cell empty.",
                row=table.place(row),
                name=name,
                values=values[row],
            )
        )


def _checked(parsed: ParsedColumn, table: Table, cells: pl.Series, kind: str) -> Floats:
    if parsed.remark:
        table.say(tr("In {name}, {remark}.", name=cells.name, remark=parsed.remark))
    strays = parsed.unreadable.tolist()
    if not strays:
        return parsed.values
    if not parsed.mostly_read:
        raise HornbookError(
            tr(
                "{strays}: {name} is {cells!r}, which is not a {kind}. Correct it, or leave the cell empty.",
                strays=table.place(strays[0]),
                name=cells.name,
                cells=str(cells[strays[0]])[:40],
                kind=tr(kind),
            )
        )
    examples = ", ".join(
        tr("{cells!r} on line {lines}", cells=str(cells[row])[:40], lines=table.lines[row]) for row in strays[:5]
    )
    table.say(
        tr(
            "In {name}, what is not a {kind} counts as missing ({count:,} cells): {examples}.",
            name=cells.name,
            kind=tr(kind),
            count=len(strays),
            examples=examples,
        )
    )
    return parsed.values
