"""Finding the header among the first rows, whether it is of words, of periods or of wavelengths."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbook.data.tables.numerals import MISSING, Floats, parse_numbers
from hornbook.errors import HornbookError
from hornbook.i18n import tr

Row = Sequence[str | None]

VALUE = re.compile(r"[-+−($€£¥]{0,2}[.,]?\d[-+\d.,:/' TZeE年月日]*([%)万亿KkM]|bn| [^\W\d]{1,4})?")
"""A quick test of whether a cell is a number or a date."""

_MOST_ABOVE = 30  # rows
_MOST_COMPARED = 200  # columns
_FEWEST_ROWS = 5  # below a row, to show what is usual in its columns
_LONG_RUN = 6  # so many evenly spaced numbers do not come by chance
_PERIOD_OR_UNIT = re.compile(r"\d[-/]\d|\d\.\d+\.\d|\d:\d|[年月日]|\d [^\W\d]|^(19|20)\d\d(0[1-9]|1[0-2])$")


def parse_header(setting: object) -> bool | int | None:
    """`--set header=` is true, false, or the number of the header's line."""
    if setting is None:
        return None
    text = str(setting).lower()
    if text in ("true", "yes", "false", "no", "none"):
        return text in ("true", "yes")
    if not text.isdecimal() or int(text) == 0:
        raise HornbookError(
            tr("header must be true, false or the header's line, counted from 1, not {setting!r}.", setting=setting)
        )
    return int(text)


class HeaderPosition(NamedTuple):
    """The index of the `header`, or None if there is none, and that of the first row of data."""

    header: int | None
    start: int


class HeaderFinder:
    """Looks at the first rows that are not blank. A header shows by its words above the columns that hold values.

    Attributes:
        follows_a_blank: For each row, whether a blank row came before it.
        width: The number of columns that the body of the table uses.
        numeric: The columns that hold values, which are numbers or dates.
    """

    def __init__(self, rows: Sequence[Row], follows_a_blank: Sequence[bool]) -> None:
        self.rows = rows
        self.follows_a_blank = follows_a_blank
        body = rows[min(len(rows) // 2, _MOST_ABOVE) :]
        columns = list(zip(*body, strict=True))
        self.width = sum(any(column) for column in columns)
        self.numeric = [index for index, column in enumerate(columns) if values_minus_words(column[:40]) > 0]

    def find(self) -> HeaderPosition:
        """Find the header from the rows alone."""
        end = self._end_of_the_top()
        best = max(range(end), key=self._score, default=None)
        if best is not None and self._names_most_columns(best):
            if not self.numeric and self._recurs_below(best):
                return HeaderPosition(None, best)
            return self._header_at(best)
        if not self.numeric:
            return HeaderPosition(None, end - 1)
        if self._is_header_of_values(end):
            return HeaderPosition(end, end + 1)
        return HeaderPosition(None, self._first_row_of_data(end))

    def find_known(self, known: Sequence[str]) -> HeaderPosition:
        """As `find`, but a row that is mostly the names that training had is the header, whatever it looks like."""
        for index, row in enumerate(self.rows[:_MOST_ABOVE]):
            if holds_names(row, known) and 2 * count_filled(row) > self.width:
                return self._header_at(index)
        return self.find()

    def find_given(self, given: bool | int) -> HeaderPosition:
        """As `find`, where the user has said whether there is a header. With a line, the rows must begin there."""
        if not isinstance(given, bool):
            return self._header_at(0)
        header, start = self.find()
        first = start if header is None else header
        return self._header_at(first) if given else HeaderPosition(None, first)

    def _header_at(self, header: int) -> HeaderPosition:
        """The data starts after any rows of units below the header."""
        start = header + 1
        end = self._end_of_the_top()
        while start < end and self._values_minus_words(self.rows[start]) < 0:
            start += 1
        return HeaderPosition(header, start)

    def _end_of_the_top(self) -> int:
        """The number of rows before the first that is surely data. In a table of words, the first full row is not."""
        rows = self.rows[:_MOST_ABOVE]
        if not self.numeric:
            first_full = next((index for index, row in enumerate(rows) if count_filled(row) >= self.width), 0)
            return first_full + 1
        # Details such as `Rows,344` look like data. They may stand above a blank row and a full header.
        begin = next(filter(self._is_full_header_after_a_blank, range(len(rows) - 1)), 0)
        for index in range(begin, len(rows)):
            if self._is_surely_data(rows[index]):
                return index
        return min(1, len(rows) - 1)

    def _is_full_header_after_a_blank(self, index: int) -> bool:
        if not self.follows_a_blank[index]:
            return False
        return self._values_minus_words(self.rows[index]) < 0 and self._count_names(index) >= self.width

    def _is_surely_data(self, row: Row) -> bool:
        is_full_enough = 2 * count_filled(row) > min(self.width, 4)
        return is_full_enough and self._values_minus_words(row) > 0 and not _is_caption(row[0])

    def _first_row_of_data(self, start: int) -> int:
        """With no header, the first rows may be too empty to be surely data. They are, if each cell fits its column."""
        while start and self._could_be_data(self.rows[start - 1]) and not self.follows_a_blank[start]:
            start -= 1
        return start

    def _could_be_data(self, row: Row) -> bool:
        cells = [row[index] for index in self.numeric if row[index]]
        has_no_words = all(values_minus_words([cell]) >= 0 for cell in cells)
        return bool(cells) and has_no_words and not _is_caption(row[0])

    def _is_header_of_values(self, index: int) -> bool:
        columns = self.numeric[:_MOST_COMPARED]
        rows = [[row[column] for column in columns] for row in self.rows[index : index + _MOST_ABOVE]]
        return _names_its_columns(rows[0], rows[1:])

    def _values_minus_words(self, row: Row) -> int:
        """This is above 0 if a row has values where the table has, and below 0 if it has words there."""
        return values_minus_words([row[index] for index in self.numeric])

    def _count_names(self, index: int) -> int:
        """The number of different cells in a row, or 0 if it is a row of values."""
        row = self.rows[index]
        if self._values_minus_words(row) > 0 and any(VALUE.fullmatch(cell or "") for cell in row):
            return 0
        return len({cell for cell in row if cell})

    def _names_most_columns(self, index: int) -> bool:
        """The first column may have no name, as where pandas writes its index."""
        columns = self.width - 1 if self.rows[index][0] is None else self.width
        return 2 * self._count_names(index) > columns

    def _score(self, index: int) -> tuple[int, bool, int]:
        """The best header has the most names. Of equal rows, it is the first one after the last blank row."""
        blanks_above = sum(self.follows_a_blank[: index + 1])
        return self._count_names(index), not _is_caption(self.rows[index][0]), blanks_above

    def _recurs_below(self, index: int) -> bool:
        """Whether a row of words is made of the same values as the rows below it."""
        row = self.rows[index]
        below = [other for other in self.rows[index + 1 :] if other != row]
        recurring = [cell for column, cell in enumerate(row) if cell and any(other[column] == cell for other in below)]
        return 2 * len(recurring) >= self.width


def count_filled(row: Row) -> int:
    """The number of cells that are not empty."""
    return sum(1 for cell in row if cell)


def values_minus_words(cells: Sequence[str | None]) -> int:
    """How many more of the cells are values than are words. A missing value counts as neither."""
    present = [cell for cell in cells if cell and cell.lower() not in MISSING]
    return sum(1 if VALUE.fullmatch(cell[:60]) else -1 for cell in present)


def holds_names(row: Row, known: Sequence[str]) -> bool:
    """Whether most cells of a row are among the `known` names."""
    return 2 * len(set(known).intersection(row)) > count_filled(row)


def _is_caption(cell: str | None) -> bool:
    """Whether a cell begins a line of details, such as `Exported:` or a comment."""
    return cell is not None and (cell.endswith((":", "：")) or cell.startswith(("# ", "sep=")))


# Headers that are made of values


def _names_its_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row of values is a header: periods, years, wavelengths, or the 0, 1, 2 that pandas writes."""
    if not row or not below:
        return False
    if _are_periods_above_numbers(row, below):
        return True
    cells = pl.Series([cell for line in (row, *below) for cell in line], dtype=pl.String)
    numbers = parse_numbers(cells.str.replace(",", ".", literal=True)).values.reshape(-1, len(row))
    numbers = numbers[:, ~np.isnan(numbers[0])]
    first = numbers[0]
    others = numbers[1:]
    if not len(first):
        return False
    if _are_years(first):
        return _years_are_unusual(first, others)
    if len(first) < 3 or not _is_ordered(first):
        return False
    if _is_evenly_spaced(first) and not any(map(_is_evenly_spaced, others[:_FEWEST_ROWS])):
        is_from_pandas = first[0] == 0 and first[1] == 1
        if is_from_pandas or len(first) >= _LONG_RUN:
            return True
    return _stands_apart(first, others)


def _are_periods_above_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether most cells are like `2023年`, `1/22/20` or `400 nm`, while no cell below them is."""
    unlike = 0
    for cell, column in zip(row, zip(*below, strict=True), strict=True):
        if _is_period_or_unit(cell) and not any(map(_is_period_or_unit, column)):
            unlike += 1
    return 2 * unlike > count_filled(row)


def _is_period_or_unit(cell: str | None) -> bool:
    return bool(cell and _PERIOD_OR_UNIT.search(cell))


def _are_years(numbers: Floats) -> bool:
    return bool(((numbers % 1 == 0) & (numbers >= 1800) & (numbers <= 2100)).all()) and _is_ordered(numbers)


def _years_are_unusual(years: Floats, others: Floats) -> bool:
    """A table with no header may hold years too, such as those of birth and of death, or amounts near 2,000."""
    if len(years) > 2 and (np.abs(np.diff(years)) == 1).all():
        return not all(map(_are_years, others))
    if len(years) > 1 and _is_evenly_spaced(years) and abs(years[1] - years[0]) in (1, 5, 10):
        return not any(map(_are_years, others[:_FEWEST_ROWS]))
    if len(years) > 2 and len(others) >= _FEWEST_ROWS:
        return bool(np.mean((others >= 1800) & (others <= 2100)) < 0.2)
    return _stands_apart(years, others)


def _is_ordered(numbers: Floats) -> bool:
    steps = np.diff(numbers)
    return bool((steps > 0).all() or (steps < 0).all())


def _is_evenly_spaced(numbers: Floats) -> bool:
    """The spacing need only be nearly even, since an instrument's wavelengths are rounded."""
    steps = np.diff(numbers)
    return _is_ordered(numbers) and bool(np.ptp(steps) <= 0.15 * np.abs(steps).mean())


def _stands_apart(numbers: Floats, others: Floats) -> bool:
    """Whether each number is farther from the values below it than those are from each other."""
    if len(others) < _FEWEST_ROWS:
        return False
    low = np.fmin.reduce(others)
    high = np.fmax.reduce(others)
    return bool((np.maximum(low - numbers, numbers - high) > high - low).all())
