"""The time of each row, from the columns that give it."""

import datetime
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hornbook.data.series.clock import Floats
from hornbook.data.series.panel import SeriesOptions
from hornbook.data.series.time_columns import (
    YEAR_AND_NUMBER,
    are_serial_dates,
    are_years_and_numbers,
    counts_in,
    direction,
    role_of,
    sample_of,
)
from hornbook.data.tables.centuries import full_years
from hornbook.data.tables.dates import ParsedPeriods, compact_dates, day_order, looks_like_dates, midnight, parse_dates
from hornbook.data.tables.numerals import parse_numbers
from hornbook.data.tables.periods import PER_YEAR, period_start, read_part
from hornbook.data.tables.table import Table
from hornbook.data.tables.time_units import DAY, MINUTE, WEEK
from hornbook.data.tables.times_of_day import looks_like_times_of_day, parse_times_of_day
from hornbook.data.tables.values import dates_of, numbers_of
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_OFFSET = r"(?<time>\d:\d\d(?::[\d.]+)?) ?(?<offset>[-+]\d\d:?\d\d)$"


@dataclass
class RowTimes:
    """The time of each row, and how it was written.

    Attributes:
        values: NaN where a row has no time.
        dated: Whether the values are seconds since 1970, and not numbers that the user counts.
        period: The kind of period, such as "quarter". A counter that restarts is a "cycle".
        order: The order of day, month and year, if the dates needed one.
        is_local: Whether the offsets from UTC were dropped.
    """

    values: Floats
    dated: bool = True
    period: str | None = None
    order: str | None = None
    is_local: bool = False


def read_times(table: Table, columns: list[str], options: SeriesOptions) -> RowTimes:
    """Read the times from these `columns`, of which the first is the coarsest. With none, the rows are counted."""
    if not columns:
        return RowTimes(np.arange(1.0, len(table) + 1), dated=False)
    first, *others = columns
    if not others:
        return _from_one_column(table, first, options)
    is_year = role_of(first) == "year" and role_of(others[0]) not in (None, "hour")
    times = None if is_year else _whole_dates(table, first, options)
    if times is None:
        times, others = _from_parts(table, first, others, options)
    elif role_of(others[0]) == "day":  # beside a month, such as 2024-01
        times = RowTimes(times.values + _seconds_to_day(table, others.pop(0)))
    if others:  # a time of day or an hour, and then perhaps a minute and a second
        times.values = times.values + _times_of_day(table, others[0])
    for name, seconds in zip(others[1:], (MINUTE, 1), strict=False):
        times.values = times.values + seconds * numbers_of(table, name)
    return times


def _from_one_column(table: Table, name: str, options: SeriesOptions) -> RowTimes:
    was_a_counter = options.clock is not None and options.clock.unit == "number"
    numbers = _counter(table, name) if was_a_counter else None
    if numbers is None:
        dates = _whole_dates(table, name, options)
        if dates is not None:
            return dates
        numbers = _counter(table, name)
    return RowTimes(numbers_of(table, name) if numbers is None else numbers, dated=False)


def unwrap_cycles(times: Floats, period: str | None) -> Floats:
    """Make times that restart, such as hours with no date, keep rising through the rows."""
    rising = direction(times)
    if period == "cycle":
        return np.arange(1.0, len(times) + 1)[:: rising or 1]
    if period != "time of day" or not rising:
        return times
    oldest_first = times[::rising]
    days = np.cumsum(np.diff(oldest_first, prepend=oldest_first[0]) < 0)
    return (oldest_first + days * DAY)[::rising]


def _counter(table: Table, name: str) -> Floats | None:
    """The numbers of a column that counts years or steps, or None if it holds no numbers."""
    if role_of(name) == "year":
        years = table.text(name).str.extract(r"^(\d{4})\D*$")  # the latest may have a remark, as in 2024 (est.)
        if years.count() == len(table):
            return years.cast(pl.Float64).to_numpy()
    counts = counts_in(table.frame[name])
    if counts is not None:
        return counts
    return numbers_of(table, name) if parse_numbers(sample_of(table, name), table.decimal_comma).mostly_read else None


def _whole_dates(table: Table, name: str, options: SeriesOptions) -> RowTimes | None:
    """The dates, periods or times of day that one column holds, or None if it holds none of these."""
    cells = sample_of(table, name)
    may_be_numbered = role_of(name) != "year" and cells.cast(pl.String).str.contains(YEAR_AND_NUMBER).all()
    if may_be_numbered and not _are_split_years(cells) and are_years_and_numbers(table.text(name)):
        return _numbered_periods(table, table.text(name), options)
    if looks_like_times_of_day(cells):
        return RowTimes(_times_of_day(table, name), period="time of day")
    if looks_like_dates(cells):
        is_local = options.local_time if options.clock else _follow_the_local_clock(table.frame[name])
        if is_local:
            table = replace(table, frame=table.frame.with_columns(table.text(name).str.replace(_OFFSET, "${time}")))
        order = day_order(table.frame[name], table.name, options.date_order)
        parsed = parse_dates(cells, order)
        period = parsed.period if isinstance(parsed, ParsedPeriods) else None
        return RowTimes(dates_of(table, name, order, options.last_year), period=period, order=order, is_local=is_local)
    compact = compact_dates(parse_numbers(table.frame[name]))
    if compact and compact.mostly_read:
        return RowTimes(compact.values)
    if are_serial_dates(cells) or (options.clock and options.clock.seconds):
        serial = parse_dates(table.frame[name].alias("date"))  # under this name, plain numbers are dates
        if serial.mostly_read:
            table.say(tr("In {name}, {remark}.", name=name, remark=serial.remark))
            return RowTimes(serial.values)
    return None


def _follow_the_local_clock(cells: pl.Series) -> bool:
    """Whether to keep local time. Opening hours keep their place on the local clock when summer time begins."""
    if cells.dtype != pl.String or not cells[:100].str.contains(_OFFSET).any():
        return False
    parts = cells.str.extract_groups(_OFFSET).struct.unnest().drop_nulls()
    hours = cells.str.extract(r"(\d\d?):\d\d")
    return parts["offset"].n_unique() <= 2 and hours.n_unique() < 24


def _are_split_years(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and getattr(parse_dates(cells), "period", None) == "split year"


def _numbered_periods(table: Table, text: pl.Series, options: SeriesOptions) -> RowTimes:
    """202305 and 2023.5 are months, unless the column's name or its numbers show that they are weeks or quarters."""
    parts = text.str.extract_groups(YEAR_AND_NUMBER).struct.unnest()
    years = parts["year"].cast(pl.Float64).to_numpy()
    digits = parts["number"]
    if (parts["mark"] == ".").all() and digits.str.starts_with("0").any():
        digits = digits.str.pad_end(2, "0")  # a spreadsheet saves 2023.10 as 2023.1
    elif (parts["mark"] == ".").all() and (digits == "11").any() and (digits == "9").any() and "10" not in digits:
        raise HornbookError(
            tr(
                "{name}: in {other_name!r}, a year followed by .1 may be January or October. Write months as 2024-10.",
                name=table.name,
                other_name=text.name,
            )
        )
    numbers = digits.cast(pl.Float64).to_numpy()
    unit = options.period if options.period in PER_YEAR else "month"
    if "week" in text.name.lower() or "周" in text.name:
        unit = "week"
    elif not options.clock and np.nanmax(numbers) <= 4 and np.nanmax(years) > np.nanmin(years):
        unit = "quarter" if np.nanmax(numbers) > 2 else "half-year"
    return RowTimes(_period_starts(years, unit, numbers), period=unit)


def _from_parts(table: Table, year: str, others: list[str], options: SeriesOptions) -> tuple[RowTimes, list[str]]:
    """The days that a year and its parts give, and the columns that are left for the time of day."""
    written = table.text(year).str.extract(r"(\d{4}|\d+)").cast(pl.Float64, strict=False).to_numpy()
    years = full_years(written, year, options.last_year)
    part, *others = others
    if role_of(part) == "day":
        return RowTimes(
            midnight(years, np.ones_like(years), np.ones_like(years)) + _seconds_to_day(table, part)
        ), others
    unit, numbers = _parts_of_years(table, part)
    if unit == "month":
        years = _calendar_years(table, years, numbers)
    if unit == "month" and others:
        return RowTimes(midnight(years, numbers, _seconds_to_day(table, others[0]) / DAY + 1)), others[1:]
    return RowTimes(_period_starts(years, unit, numbers), period=unit), others


def _seconds_to_day(table: Table, name: str) -> Floats:
    """The seconds from the first day to each numbered day."""
    counts = counts_in(table.frame[name])
    return ((numbers_of(table, name) if counts is None else counts) - 1) * DAY


def _parts_of_years(table: Table, name: str) -> tuple[str, Floats]:
    """The unit, and each row's number in it. A plain number is in the unit that the column is called, or is a month."""
    cells = table.text(name)
    role = role_of(name)
    letter = role[0] if role in PER_YEAR else "m"
    parts = {}
    for cell in cells.drop_nulls().unique().sort():
        plain = cell.removesuffix(".0")
        part = read_part(letter + plain if plain.isdigit() else plain)
        if part:
            parts[cell] = part
    if not parts:
        raise HornbookError(
            tr(
                "{name}: {other_name!r} holds no months, quarters or weeks. Write them as 1, 2, 3.",
                name=table.name,
                other_name=name,
            )
        )
    unit = max((unit for unit, _ in parts.values()), key=PER_YEAR.__getitem__)
    numbers = {cell: number for cell, (own_unit, number) in parts.items() if own_unit == unit}
    return unit, cells.replace_strict(numbers, default=None, return_dtype=pl.Float64).to_numpy()


def _calendar_years(table: Table, years: Floats, months: Floats) -> Floats:
    """Where the year always changes between the same two months, such as March and April, it is a fiscal year."""
    changes = np.flatnonzero(np.abs(np.diff(years)) == 1)
    rising = np.diff(years)[changes]
    first_months = months[np.where(rising > 0, changes + 1, changes)]
    if not len(changes) or (np.diff(months)[changes] != rising).any() or np.ptp(first_months):
        return years
    table.say(
        tr(
            "Each year begins in month {first_months:.0f}, and is taken to be named after the year of its start.",
            first_months=first_months[0],
        )
    )
    return np.where(months < first_months[0], years + 1, years)


def _period_starts(years: Floats, unit: str, numbers: Floats) -> Floats:
    if unit != "week":
        return midnight(years, 1 + (numbers - 1) * 12 // PER_YEAR[unit], np.ones_like(years))
    first_mondays = np.full(len(years), np.nan)
    for year in np.unique(years[(years >= 1) & (years <= datetime.MAXYEAR)]):
        first_mondays[years == year] = period_start(int(year), unit, 1)
    return first_mondays + (numbers - 1) * WEEK


def _times_of_day(table: Table, name: str) -> Floats:
    parsed = parse_times_of_day(table.frame[name])
    if len(parsed.unreadable) and not parsed.mostly_read:
        row = int(parsed.unreadable[0])
        raise HornbookError(
            tr(
                "{row}: {name} is {other_name!r}, which is no time of day. Write it as 09:00.",
                row=table.place(row),
                name=name,
                other_name=table.text(name)[row][:40],
            )
        )
    return parsed.values
