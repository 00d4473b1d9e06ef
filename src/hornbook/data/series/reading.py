"""From a table to a series: finding its times, putting them in order, and accounting for repeats and gaps."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hornbook.data.notes import Notes
from hornbook.data.series.series import Clock, Floats, Series
from hornbook.data.tables.columns import dates_of, numbers_of, targets_of
from hornbook.data.tables.dates import day_order, looks_like_dates, midnight, parse_dates
from hornbook.data.tables.numerals import parse_numbers
from hornbook.data.tables.reading import read_table
from hornbook.data.tables.table import Table
from hornbook.errors import HornbookError

_MOST_STEPS_A_READING = 20  # beyond this a series is mostly gaps, and one of its dates is likely to be mistyped
_PARTS = (("year", "年", "年份"), ("month", "月", "月份"), ("day", "日"), ("hour", "时"), ("minute", "分"))
_COUNTER = re.compile(r"(?i)t|time|step|period|date|day|week|year|时间|年份?")
_TIME_OF_DAY = r"^\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?$"
_GLANCE = 200


@dataclass(frozen=True)
class Reading:
    """What the user or the training has fixed of how to read a series."""

    target: str | None = None
    time_columns: list[str] | None = None
    date_order: str | None = None
    clock: Clock | None = None


def read_series(source: object, encoding: str | None, asked: Reading) -> Series:
    table = read_table(source, encoding)
    if asked.clock and asked.clock.seconds and not table.named and table.frame.width == 2:
        asked = replace(asked, target=None, time_columns=None)  # dates and readings need no names to be told apart
    columns = _time_columns(table, asked)
    target = _target(table, asked, columns)
    order = day_order(table.frame[columns[0]], table.name, asked.date_order) if columns else asked.date_order
    values, (times, dated) = targets_of(table, target), _times(table, columns, order)
    if asked.clock and dated != (asked.clock.unit != "number"):
        raise HornbookError(f"{table.name} must give its times as the training data did, {'not ' * dated}as dates.")
    usable, lost = ~np.isnan(values + times), Notes()
    for row in np.flatnonzero(~usable).tolist():
        lost.skip(table.where(row), f"no {'time' if np.isnan(times[row]) else target}")
    lost.check_enough(int(usable.sum()), table.name, most_skipped=0.9)
    table = table.take(np.flatnonzero(usable), table.notes + lost)
    values, times = values[usable], times[usable]

    distinct = np.unique(times)
    if len(distinct) < 2 and not asked.clock:
        raise HornbookError(f"{table.name} has readings for one time only. Name its times with --set date_column=NAME.")
    clock = asked.clock or Clock.of(distinct, dated)
    if asked.clock and len(distinct) > 10 and not _alike(own := Clock.of(distinct, dated), clock):
        raise HornbookError(f"{table.name} has a reading every {own}, and the model was trained on one every {clock}.")
    table.say(f"Forecasting {target} by {' and '.join(columns) or 'the order of the rows'}, in steps of {clock}.")
    gridded = _gridded(table, values, times, clock)
    return Series(gridded, clock, float(distinct[0]), target, columns, table.notes, date_order=order)


def _glance(table: Table, name: str) -> pl.Series:
    return table.frame[name].drop_nulls()[:_GLANCE]


def _alike(one: Clock, other: Clock) -> bool:
    return 0.7 < (one.seconds or one.step) / (other.seconds or other.step) < 1.5


def _gridded(table: Table, values: Floats, times: Floats, clock: Clock) -> Floats:
    steps = clock.steps(times, times.min())
    taken = np.unique(steps)
    if taken[-1] > _MOST_STEPS_A_READING * len(taken) + 1000:
        gap = int(np.diff(taken).argmax())
        row = int(np.argmax(steps == taken[gap + (2 * gap >= len(taken) - 1)]))
        raise HornbookError(
            f"{table.place(row)}: this time is {np.diff(taken)[gap]:,} steps of {clock} from the next, so the series "
            "would be nearly all gaps. Correct it, or remove the row."
        )
    counts = np.bincount(steps)
    if (np.diff(times) < 0).any():
        table.say("The rows were out of order, and are sorted by time.")
    if repeats := len(steps) - len(taken):
        table.say(f"{repeats:,} rows share their step with another, and each step takes the mean of its rows.")
    if gaps := len(counts) - len(taken):
        table.say(
            f"{gaps:,} of {len(counts):,} steps have no reading, the longest gap being {np.diff(taken).max() - 1:,}. "
            "They are filled from the past, and are not scored."
        )
    return np.where(counts > 0, np.bincount(steps, values) / np.maximum(counts, 1), np.nan)


def _time_columns(table: Table, asked: Reading) -> list[str]:
    """A date, perhaps with a time of day beside it; or a year, a month and so on; or a counter; or none."""
    if asked.time_columns is not None:
        return [table.column(name) for name in asked.time_columns]
    target = asked.target and table.find(asked.target)
    glances = {name: _glance(table, name) for name in table.columns if name != target}
    glances = {name: cells for name, cells in glances.items() if len(cells)}
    if dates := [name for name, cells in glances.items() if looks_like_dates(cells)]:
        clocks = [name for name in glances if table.text(name)[:_GLANCE].str.contains(_TIME_OF_DAY).mean() == 1]
        return [max(dates, key=lambda name: table.frame[name].n_unique()), *clocks[:1]]
    parts: list[str] = []
    for names in _PARTS:
        if not (found := [name for name in glances if name.lower() in names]):
            break
        if not parse_numbers(glances[found[0]]).mostly_read:
            return []
        parts.append(found[0])
    counters = [
        name for name, cells in glances.items() if _COUNTER.fullmatch(name) and parse_numbers(cells).mostly_read
    ]
    return parts or [name for name in counters if table.frame[name].n_unique() > len(table) / 2][:1]


def _target(table: Table, asked: Reading, time_columns: list[str]) -> str:
    if asked.target is not None and (table.named or table.frame.width > 1):
        return table.column(asked.target)
    others = [name for name in table.columns if name not in time_columns]
    numeric = [name for name in others if parse_numbers(_glance(table, name), table.decimal_comma).mostly_read]
    if not table.target and not numeric:
        raise HornbookError(
            f"{table.name} has no column of numbers to forecast. It has: {', '.join(table.columns[:40])}."
        )
    if not table.target and len(numeric) != 1:
        raise HornbookError(f"Say which column of {table.name} to forecast, with --target: {', '.join(others[:40])}.")
    return table.target or numeric[0]


def _times(table: Table, columns: list[str], order: str | None) -> tuple[Floats, bool]:
    """Each row's time, and whether the times are dates."""
    if not columns:
        return np.arange(1.0, len(table) + 1), False
    if looks_like_dates(_glance(table, columns[0])):
        times = dates_of(table, columns[0], order)
        for name in columns[1:2]:
            times = times + parse_dates(pl.Series("1970-01-01 " + table.text(name))).values
        return times, True
    parts = [numbers_of(table, name) for name in columns]
    if len(parts) == 1:
        return parts[0], False
    parts += [np.full(len(table), usual, np.float64) for usual in (1, 0, 0)[len(parts) - 2 :]]
    year, month, day, hour, minute = parts[:5]
    return midnight(year, month, day) + 3600 * hour + 60 * minute, True
