"""Codes that stand for a missing value: those that `--set missing=` names, or else ones like -9999 among temperatures.

A reader calls `blank_named_codes` if the setting was given. If it was not, the reader calls `find_codes` on each column
of numbers, and saves the `usual_range` of the training values, by which later data is judged.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hornbook.data.tables.numerals import Floats, parse_numbers
from hornbook.data.tables.table import Table
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_NINES = re.compile(r"-9(\.9+)?|-?9{2,}(\.9+)?|-?9{2,}[78]|-?8{3,}|-?7{3,}")
_LIMITS_OF_INTEGERS = {-32768, -32767, 32766, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1}
FILL_VALUES = {"1e+20", "1e+30", "1e+35", "9.97e+36", "9.9e+37", "3.4e+38"}  # of climate files, meters and float32
FIRST_UNSIGNED_CODE = -99  # from here down, a code is far from any values that are never negative
_ROUND_CODE = -200
_FAR_BELOW = 0.75  # times the range of the other values
_FAR_ABOVE = 5  # more, since prices and counts have long upper tails


def find_codes(values: Floats, usual: Sequence[float] | None = None) -> list[float]:
    """The codes among these values: numbers of a code's form that stand far outside the others.

    `usual` is the range of the training values. With it, each value is judged alone, whatever stands beside it.
    """
    if usual is None:
        usual = usual_range(values)
    if not usual:
        return []
    low, high = usual
    outside = np.unique(values[(values < low) | (values > high)])
    return [value for value in outside.tolist() if has_the_form_of_a_code(value) and _is_far(value, low, high)]


def usual_range(values: Floats) -> list[float]:
    """The least and the greatest value that is no code. Empty if there are no values."""
    known = values[~np.isnan(values)]
    if not len(known):
        return []
    ends = [float(known.min()), float(known.max())]
    if not any(map(has_the_form_of_a_code, ends)):
        return ends
    distinct = np.unique(known).tolist()
    # Set aside the values at each end that have the form of a code. Then take back those that are near the rest.
    first = 0
    last = len(distinct) - 1
    while first < last and has_the_form_of_a_code(distinct[first]):
        first += 1
    while first < last and has_the_form_of_a_code(distinct[last]):
        last -= 1
    if first == last or _all_end_in_nine(distinct[first : last + 1]):
        return ends
    while first > 0 and not _is_a_code_beside(distinct[first - 1], known, distinct[first : last + 1]):
        first -= 1
    while last < len(distinct) - 1 and not _is_a_code_beside(distinct[last + 1], known, distinct[first : last + 1]):
        last += 1
    return [distinct[first], distinct[last]]


def without_codes(table: Table, name: str, values: Floats, usual: Sequence[float] | None = None) -> Floats:
    """The values of a column with NaN in place of its codes, which the table's notes then name."""
    codes = find_codes(values, usual)
    if not codes:
        return values
    listed = tr(" and ").join(f"{code:.10g}" for code in codes)
    table.say(
        tr(
            "In {name}, {listed} is far from all other values, and is taken for a code for a missing value. "
            "If it is a real value, train with --set missing=none.",
            name=name,
            listed=listed,
        )
    )
    return np.where(np.isin(values, codes), np.nan, values)


def blank_named_codes(table: Table, setting: str | None, in_training: bool = True) -> Table:
    """The table with an empty cell for each code that `--set missing=` names, as in `-200+ND+glucose:0`.

    A code is for every column, unless a column's name and a colon stand before it. That column must be there
    in training, and may be absent later.
    """
    codes = named_codes(setting)
    if not codes:
        return table
    frame = table.frame
    for column, code in codes:
        if column and not in_training and table.find(column) is None:
            continue
        names = [table.column(column)] if column else table.columns
        frame = frame.with_columns(_blanked(frame[name], code, table.decimal_comma) for name in names)
    return replace(table, frame=frame)


def named_codes(setting: str | None) -> list[tuple[str, str]]:
    """Each code of `--set missing=`, after the name of its column, which is empty if it is for all."""
    if setting is None or setting.lower() == "none":
        return []
    codes = []
    for item in re.split(r"(?<!\d[eE])\+|,", setting):
        column, _, code = map(str.strip, item.rpartition(":"))
        if not code:
            raise HornbookError(
                tr(
                    "missing={setting} has an empty code. Write it as missing=-200 or missing=-99+age:0.",
                    setting=setting,
                )
            )
        codes.append((column, code))
    return codes


def _blanked(cells: pl.Series, code: str, decimal_comma: bool | None) -> pl.Series:
    number = parse_numbers(pl.Series([code])).values[0]
    if cells.dtype == pl.String and np.isnan(number):
        coded = (cells.str.to_lowercase() == code.lower()).fill_null(False).to_numpy()
    elif cells.dtype == pl.String or cells.dtype.is_numeric():
        coded = np.isclose(parse_numbers(cells, decimal_comma).values, number, rtol=1e-7, atol=0)
    else:
        return cells
    return cells.clone().scatter(np.flatnonzero(coded), None)


def has_the_form_of_a_code(value: float) -> bool:
    """Whether it is a number such as -9999, -200 or 65535."""
    if value == _ROUND_CODE or value in _LIMITS_OF_INTEGERS or f"{abs(value):.3g}" in FILL_VALUES:
        return True
    digits = f"{value:.0f}" if value % 1 == 0 else f"{value:.7g}"  # float32 holds -999.9 to seven digits
    return _NINES.fullmatch(digits) is not None


def usual_codes() -> list[float]:
    """The numbers of up to 14 digits that have the form of a code."""
    runs = [digit * count for digit in "789" for count in range(1, 15)]
    texts = [run + end for run in runs for end in ("", "7", "8", ".9", ".99", ".999", ".9999") if len(run + end) < 15]
    numbers = {*map(float, texts), *(-float(text) for text in texts), _ROUND_CODE, *_LIMITS_OF_INTEGERS}
    return sorted(filter(has_the_form_of_a_code, numbers))


def code_limits(low: float, high: float) -> tuple[float, float]:
    """Below the first and above the second, a value is far from those between `low` and `high`."""
    return low - _FAR_BELOW * (high - low), high + _FAR_ABOVE * (high - low)


def could_be_far(least: Any, greatest: Any, low: Any, high: Any) -> Any:
    """Whether a value from `least` to `greatest` can be far from those between `low` and `high`. Also of arrays."""
    below, above = code_limits(low, high)
    cannot_be_negative = (low >= 0) & (least <= FIRST_UNSIGNED_CODE)
    return cannot_be_negative | (least < below) | (greatest > above)


def _is_far(value: float, low: float, high: float) -> bool:
    return bool(could_be_far(value, value, low, high))


def _is_a_code_beside(value: float, known: Floats, others: Sequence[float]) -> bool:
    """-200 is also an ordinary amount of money, so it must be repeated, or be very far from many other values."""
    low = others[0]
    high = others[-1]
    if value == _ROUND_CODE:
        repeated = np.count_nonzero(known == value) > 1
        if len(others) < 10 or not (repeated or low - value > _FAR_ABOVE * (high - low)):
            return False
    return _is_far(value, low, high)


def _all_end_in_nine(distinct: Sequence[float]) -> bool:
    """Among 19, 29 and 49.99, a 999 is one more price."""
    return all(f"{value:.7g}".endswith("9") for value in distinct)
