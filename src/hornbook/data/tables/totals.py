"""Rows that add up other rows, wherever they stand: totals, subtotals, and the margins of a pivot table."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbook.data.tables.numerals import Floats, parse_numbers
from hornbook.i18n import tr_noop

TOTAL = (
    r"(?i)^((grand |sub[- ]?)?totals?|sum|summe|gesamt|insgesamt"
    r"|[合总總小共累]\s*[计計]|[总總]\s*[和数數]|汇\s*总|彙總)\s*([(（].*[)）])?\s*[:：]?$"
)
"""The pattern of a cell that calls its row a total."""
A_TOTAL = tr_noop("a total of other rows")
"""The reason that is given for leaving such a row out."""

_TOTAL_OF_A_GROUP = r"(?i) (sub)?total$|^(sub)?total[ :]|([合总總小][计計]|汇总|彙總)$"  # as Excel writes `East Total`
_ALSO_A_CATEGORY = r"(?i)^(all|overall|world|全部|全体|所有|总体|全[国省市县校])\s*[:：]?$"
_LABEL_COLUMNS = 3
COMPARED_COLUMNS = 50
"""No later column is looked at."""


def total_rows(cells: pl.DataFrame, decimal_comma: bool | None = None) -> NDArray[np.bool_]:
    """Whether each row is called a total, and has numbers that confirm this.

    A name alone proves nothing: `All` is also a category, and Total a company.
    """
    called_total = _has_label(cells, f"{TOTAL}|{_TOTAL_OF_A_GROUP}")
    called_all = _has_label(cells, _ALSO_A_CATEGORY) & ~called_total
    unlabelled = np.zeros(len(cells), bool)
    if len(cells) > 3 and cells[-1, 0] is None:
        unlabelled[-1] = not (called_total | called_all)[-1]
    candidates = called_total | called_all | unlabelled
    is_total = np.zeros(len(cells), bool)
    if not candidates.any():
        return is_total

    columns = [
        column for column in cells[:, :COMPARED_COLUMNS] if column.dtype == pl.String or column.dtype.is_numeric()
    ]
    if not columns:
        return is_total
    numbers = np.column_stack([parse_numbers(column, decimal_comma).values for column in columns])
    summed, summed_or_averaged = _shares_that_agree(numbers, candidates)
    if called_total.any() and np.mean(summed_or_averaged[called_total] > 0.3) >= 0.5:
        is_total |= called_total
    if called_all.any() and np.mean(summed_or_averaged[called_all] >= 0.5) >= 0.8:
        is_total |= called_all
    if called_all[-1] and called_all.sum() == 1 and _is_a_margin(cells, numbers):
        is_total[-1] = True
    return is_total | (unlabelled & (summed == 1))


def _has_label(cells: pl.DataFrame, pattern: str) -> NDArray[np.bool_]:
    found = np.zeros(len(cells), bool)
    for column in cells[:, :_LABEL_COLUMNS]:
        if column.dtype == pl.String:
            found |= column.str.contains(pattern).fill_null(False).to_numpy()
    return found


def _shares_that_agree(numbers: Floats, candidates: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """For each row, the share of its numbers that are sums of other rows, and the share that are sums or means.

    Those rows are the group just above it, the group just below it, or all that are not candidates themselves.
    """
    rows = np.flatnonzero(candidates)
    values = numbers[rows]
    data = np.where(candidates[:, None], np.nan, numbers)
    starts = np.concatenate([[0], rows])
    sums = np.add.reduceat(np.nan_to_num(data), starts)
    counts = np.add.reduceat((~np.isnan(data)).astype(np.int64), starts)
    largest = np.fmax.reduceat(np.abs(data), starts)
    above = (sums[:-1], counts[:-1], largest[:-1])
    below = (sums[1:], counts[1:], largest[1:])
    everything = (sums.sum(0), counts.sum(0), np.fmax.reduce(largest))

    filled = np.maximum(np.count_nonzero(~np.isnan(values), axis=1), 1)
    summed = np.zeros(len(numbers))
    summed_or_averaged = np.zeros(len(numbers))
    for total, count, most in (above, below, everything):
        is_evidence = (values != 0) & (np.abs(values) != most)  # a row that only repeats a value is no sum
        is_sum = is_evidence & (count > 1) & np.isclose(values, total, rtol=2e-3, atol=0)
        is_mean = is_evidence & (count > 2) & np.isclose(values, total / np.maximum(count, 1), rtol=1e-4, atol=0)
        summed[rows] = np.maximum(summed[rows], is_sum.sum(1) / filled)
        summed_or_averaged[rows] = np.maximum(summed_or_averaged[rows], (is_sum | is_mean).sum(1) / filled)
    return summed, summed_or_averaged


def _is_a_margin(cells: pl.DataFrame, numbers: Floats) -> bool:
    """Whether the last row is the margin of a pivot table of means: `All`, below labels that all differ.

    Its means are of rows that the table does not have, so they need only lie between the values above them.
    """
    labels = cells[:, 0]
    if labels.dtype != pl.String or labels[-1] != "All" or labels.n_unique() < len(labels) or len(labels) < 4:
        return False
    others = numbers[:-1, 1:]
    between = (np.fmin.reduce(others) < numbers[-1, 1:]) & (numbers[-1, 1:] < np.fmax.reduce(others))
    return bool(between.size and between.all())
