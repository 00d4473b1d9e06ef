"""Finding the table in a grid of cells: under a title, with or without a header, and above a row of totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbook.data.notes import Notes
from hornbook.data.splits import Indices
from hornbook.data.tables.footers import is_footer
from hornbook.data.tables.grid import SAMPLED_ROWS, CellGrid
from hornbook.data.tables.headers import HeaderFinder, Row, holds_names
from hornbook.data.tables.numerals import uses_decimal_comma
from hornbook.data.tables.table import Table, tidy, unique_names
from hornbook.data.tables.totals import A_TOTAL, COMPARED_COLUMNS, total_rows
from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop

_WIDE = 1000  # columns
_SAMPLED_IF_WIDE = 70  # rows
_MOST_FOOTERS = 30  # rows
_ABOVE_THE_ROWS = tr_noop("a title, a remark or units above the rows")


@dataclass(frozen=True)
class LayoutHints:
    """What is known of a table's layout before it is read. `read_table` explains the fields."""

    header: bool | int | None = None
    known: Sequence[str] = ()
    every_row: bool = False
    every_line: bool = False


def find_table(grid: CellGrid, notes: Notes, hints: LayoutHints) -> Table:
    """Find the header and the rows of data. Every other row that is not blank is listed in `notes`."""
    cells = grid.cells if grid.is_tidy else grid.cells.select(tidy(pl.all()).name.keep())
    filled = np.flatnonzero(_is_filled(cells) if cells.width else [])
    if not len(filled):
        raise HornbookError(tr("{name} is empty.", name=grid.name))

    given_header = _applicable_header(hints, cells, filled, grid)
    rows = filled
    if _is_a_line_number(given_header):
        rows = _rows_from_line(given_header, filled, grid, notes)
    sampled = rows[: SAMPLED_ROWS if cells.width < _WIDE else _SAMPLED_IF_WIDE]
    sample = cells[sampled].rows()
    follows_a_blank = np.diff(sampled, prepend=rows[0]) > 1
    finder = HeaderFinder(sample, follows_a_blank.tolist())
    header, start = finder.find_known(hints.known) if given_header is None else finder.find_given(given_header)
    if hints.every_line:
        start = 0 if header is None else header + 1
    for index in range(start):
        if index != header:
            notes.skip(tr("line {lines}", lines=grid.lines[rows[index]]), _ABOVE_THE_ROWS)
    names = None if header is None else sample[header]
    first = int(rows[start if header is None else header])
    decimal_comma = _decimal_comma(sample[start:], grid)

    rows = rows[start:]
    if not hints.every_line:
        rows = _without_repeated_headers(cells, rows, names, grid, notes)
        rows = _without_footers(cells, rows, grid, notes)
        rows = _without_totals(cells, rows, decimal_comma, grid, notes)
    other_rows = rows[:0]
    has_blank_lines = False
    if hints.every_row:
        other_rows = np.setdiff1d(filled[filled > first], rows, assume_unique=True)
        body_start = 0 if names is None and first == filled[0] else first
        has_footers = len(rows) > 0 and rows[-1] != filled[-1]
        body = np.arange(body_start, rows[-1] if has_footers else len(cells))
        blank = np.setdiff1d(body, filled, assume_unique=True)
        empty = _rows_of_empty_cells(blank, filled[filled >= first], grid, 1 if hints.every_line else finder.width)
        rows = np.union1d(rows, empty)
        has_blank_lines = bool((np.setdiff1d(blank, empty) < rows.max(initial=0)).any())
    if not len(rows):
        raise HornbookError(tr("{name} has a header but no rows.", name=grid.name))

    cells = cells[rows]
    _check_widths(cells, grid, rows, first, notes)
    cells, titles = _named_columns(cells, names)
    if names is None:
        notes.say(
            tr("{name} has no header, so its columns are called 1 to {width}.", name=grid.name, width=cells.width)
        )
    return Table(
        cells,
        grid.lines[rows],
        grid.name,
        notes,
        named=names is not None,
        decimal_comma=decimal_comma,
        titles=() if names is None else titles,
        other_lines=grid.lines[other_rows].tolist(),
        has_blank_lines=has_blank_lines,
    )


def _is_filled(cells: pl.DataFrame) -> NDArray[np.bool_]:
    """Whether each row has any cell that is not empty."""
    if not cells.to_series().has_nulls():
        return np.ones(len(cells), bool)
    return cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()


# The header


def _is_a_line_number(header: bool | int | None) -> TypeGuard[int]:
    return header is not None and not isinstance(header, bool)


def _applicable_header(hints: LayoutHints, cells: pl.DataFrame, filled: Indices, grid: CellGrid) -> bool | int | None:
    """The header's line in the training file applies to a later file only if that line has the known names."""
    if _is_a_line_number(hints.header) and hints.known:
        on_that_line = cells[filled[grid.lines[filled] == hints.header]].rows()
        if not any(holds_names(row, hints.known) for row in on_that_line):
            return None
    return hints.header


def _rows_from_line(line: int, rows: Indices, grid: CellGrid, notes: Notes) -> Indices:
    lines = grid.lines[rows]
    if line not in lines:
        raise HornbookError(
            tr(
                "header={line}, but {name} has no row on that line. Lines are counted from 1.",
                line=line,
                name=grid.name,
            )
        )
    for above in lines[lines < line]:
        notes.skip(tr("line {above}", above=above), _ABOVE_THE_ROWS)
    return rows[lines >= line]


def _named_columns(cells: pl.DataFrame, names: Row | None) -> tuple[pl.DataFrame, Row]:
    """The columns that have a title or a value, under unique names, and their titles as they were written."""
    titles = names or [None] * cells.width
    used = [index for index, column in enumerate(cells) if titles[index] or column.count()]
    cells = cells[:, used]
    titles = [titles[index] for index in used]
    cells.columns = unique_names(titles)
    return cells, titles


# The rows


def _without_repeated_headers(
    cells: pl.DataFrame, rows: Indices, names: Row | None, grid: CellGrid, notes: Notes
) -> Indices:
    """Where several files were joined, the header comes again."""
    if names is None:
        return rows
    named = [(column, name) for column, name in zip(cells.columns, names, strict=True) if name]
    tests = [pl.col(column).eq_missing(name) for column, name in named[:20]]
    if len(tests) < 2:
        return rows
    is_header = cells.select(pl.all_horizontal(tests)).to_series().to_numpy()[rows]
    for line in grid.lines[rows[is_header]]:
        notes.skip(tr("line {line}", line=line), tr("the header again"))
    return rows[~is_header]


def _without_footers(cells: pl.DataFrame, rows: Indices, grid: CellGrid, notes: Notes) -> Indices:
    for _ in range(min(_MOST_FOOTERS, len(rows) - 1)):
        if not is_footer(cells, rows):
            break
        notes.skip(tr("line {lines}", lines=grid.lines[rows[-1]]), tr("a total or a remark below the rows"))
        rows = rows[:-1]
    return rows


def _without_totals(
    cells: pl.DataFrame, rows: Indices, decimal_comma: bool | None, grid: CellGrid, notes: Notes
) -> Indices:
    if not len(rows):
        return rows
    is_total = total_rows(cells[:, :COMPARED_COLUMNS][rows], decimal_comma)
    for line in grid.lines[rows[is_total]]:
        notes.skip(tr("line {line}", line=line), A_TOTAL)
    return rows[~is_total]


def _rows_of_empty_cells(blank: Indices, filled: Indices, grid: CellGrid, width: int) -> Indices:
    """Those of the `blank` rows that are rows of the table. `filled` begins at the table's first row.

    In a sheet, they all are. In a text file, such a row has its delimiters, as in `,,`. A file of one column has no
    delimiters. Each of its blank lines is a row, unless the file has a blank line after every line.
    """
    if grid.widths is None:
        return blank
    if grid.widths[filled[0]] > 1 and width > 1:
        return blank[grid.widths[blank] >= width]
    is_double_spaced = len(filled) > 2 and (np.diff(filled) % 2 == 0).all()
    return blank[(blank - filled[0]) % 2 == 0] if is_double_spaced else blank


def _check_widths(cells: pl.DataFrame, grid: CellGrid, rows: Indices, first: int, notes: Notes) -> None:
    """Refuse a row that has more cells than the `first`, since its values would be read under the wrong names."""
    if grid.widths is None:
        return
    width = int(grid.widths[first])
    if cells.width > width:
        is_too_wide = _is_filled(cells[:, width:])
        if is_too_wide.any():
            row = rows[is_too_wide.argmax()]
            raise HornbookError(
                tr(
                    "{name}, line {lines}: {widths} cells, where the table has {width}. "
                    "Put quotation marks round any cell that holds {separator}.",
                    name=grid.name,
                    lines=grid.lines[row],
                    widths=grid.widths[row],
                    width=width,
                    separator=grid.separator,
                )
            )
    used = [number for number, column in enumerate(cells[:, :width], start=1) if column.count()]
    short = grid.lines[rows[grid.widths[rows] < max(used, default=0)]]
    if len(short):
        notes.say(
            tr(
                "{count:,} rows end early, the first on line {short}; their last cells count as empty.",
                count=len(short),
                short=short[0],
            )
        )


# The decimal mark


def _decimal_comma(rows: Sequence[Row], grid: CellGrid) -> bool | None:
    """Whether the table's decimal mark is a comma, or None if nothing shows it.

    The delimiter is a clue: where the decimal mark is a comma, spreadsheets separate cells by semicolons.
    """
    cells = pl.Series([cell for row in rows for cell in row[:SAMPLED_ROWS]], dtype=pl.String)
    shown = uses_decimal_comma(cells)
    if shown is not None:
        return shown
    if grid.separator not in ("semicolons", "tabs"):
        return False
    if grid.separator == "semicolons" and cells.str.contains(r"^-?\d+,\d{3}$").any():
        return True
    if any(map(_points_separate_thousands, zip(*rows, strict=True))):
        return True
    return None


def _points_separate_thousands(column: Row) -> bool:
    """`850` beside `12.500` shows this. A program that wrote 12.5 as `12.500` would write `850.000` too."""

    def has(pattern: str) -> bool:
        return any(cell and re.fullmatch(pattern, cell) for cell in column)

    if not has(r"[1-9]\d{0,2}\.\d\d0"):
        return False
    if has(r"[1-9]\d{0,2}\.000"):  # no program writes both `1.000` and `10` as decimals
        return has(r"[1-9]\d{0,2}")
    return has(r"[1-9]\d\d")
