"""Dates and times as people write them, as seconds since 1970. A time with an offset is converted to UTC.

A column is read as a whole. Each spelling is first rewritten to three numbers, which the code calls a, b and c in the
order in which they stand. The column then shows which of them is the day. The parsers of polars, pandas and dateutil
are not used, since they read neither Chinese dates nor most periods.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbook.data.tables.centuries import full_years
from hornbook.data.tables.iso_dates import iso_format, iso_seconds
from hornbook.data.tables.numerals import Floats, ParsedColumn, are_plain_numbers, is_missing, parse_numbers
from hornbook.data.tables.periods import MONTH_ENDING, MONTHS, arabic_numerals, period_start, read_period
from hornbook.data.tables.time_units import DAY, HOUR, MINUTE
from hornbook.data.tables.times_of_day import TIME_OF_DAY, seconds_of_day
from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop

ORDERS = ("day-first", "month-first", "year-first")

_MONTH = rf"(?<m>{'|'.join(MONTHS)}){MONTH_ENDING}"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?:星期|周|週)[一二三四五六日天1-6])"
_PLAIN = r"^\d{1,4}[-/]\d\d?[-/]\d{1,4}(?:[ t]\d\d?:[\d:.]+)?$"  # these need no rewriting
_DOTTED = r"^(?:\d\d\.[01]\d|[01]\d\.[0-3]\d)\.\d\d(?: |$)"  # 31.01.24 and 01.31.24 are no versions
_REWRITES = (  # to the year first, where the order is beyond doubt
    (rf"^{_WEEKDAY},? |[ ,]*\(?{_WEEKDAY}\)?", ""),
    (r"^(?<start>\d{4}\D\d\d?\D\d\d?日?) ?(?:[-–—/~至]|to) ?\d{4}\D\d.*", "${start}"),  # a range of days
    (rf"^(?<d>\d\d?)(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/, ]*(?<y>\d{{4}}|\d\d)\b", "${y}y${m}-${d}"),
    (rf"^{_MONTH} +(?<d>\d\d?) (?<time>\d\d:[\d:]+) (?:[a-z]+ )?(?<y>\d{{4}})$", "${y}y${m}-${d} ${time}"),
    (rf"^{_MONTH}[-/ ](?<d>\d\d?)(?:st|nd|rd|th)?,?[-/ ](?<y>\d{{4}}|\d\d)\b", "${y}y${m}-${d}"),
    (rf"^(?<y>\d{{4}})[-/ ]{_MONTH}[-/ ](?<d>\d\d?)\b", "${y}y${m}-${d}"),
    (rf"^{_MONTH}[-/ ](?<y>\d{{4}}|\d\d)$", "${y}y${m}"),
    (r"^(?<m>\d\d?)[-/](?<y>\d{4})$", "${y}y${m}"),
    (r"^(?<d>\d\d?)\.(?<m>\d\d?)\.(?<y>\d{4})", "${y}y${m}-${d}"),
    (r"^(?<y>\d{4})(?<m>\d\d)(?<d>\d\d)(?<time>[ t_]\d)", "${y}y${m}-${d}${time}"),
    (r"(?<day>[-/.]\d+[ t_])(?<h>\d\d)(?<m>\d\d)(?<s>\d\d)?(?<z>z?)$", "${day}${h}:${m}:${s}${z}"),
    (r"[日号]", " "),
)
_MONTH_NUMBERS = {f"y{name}": f"y{number}" for number, name in enumerate(MONTHS, start=1)}
_DATE = (
    r"^(?<a>\d{4}|\d\d?)(?<mark>[-/.年y])(?<b>\d\d?)(?:[-/.月](?<c>\d{4}|\d\d?)|月)?"
    rf"(?:[ t,:_]+{TIME_OF_DAY} ?(?:z|utc|gmt)?(?:(?<zone>[-+~]\d\d?):?(?<zone_minute>\d\d)?)?)? ?$"
)
_HINT = r"\d[-/ \p{L}]|\d\.\d+\.\d|\p{L}[-/ ',.]*\d|年.+[月度]"  # what every date has, and few columns of numbers do
_CALLED_A_DATE = re.compile(r"(?i)(?<![a-z])(date|timestamp|epoch)|日期|时间戳")
_CALLED_A_MONTH = re.compile(r"(?i)month|period|yyyymm|月份|年月")
_SAMPLE_SIZE = 20  # cells that show whether a column is worth reading another way


class _Serial(NamedTuple):
    """A way to write a time as a plain count, which is recognised if all counts lie from `least` to `most`."""

    name: str
    least: float
    most: float
    seconds_per_unit: float
    count_at_1970: int = 0


_SERIALS = (
    _Serial(tr_noop("a spreadsheet's day numbers"), 15_000, 75_000, DAY, count_at_1970=25_569),
    _Serial(tr_noop("seconds since 1970"), 1e8, 5e9, 1),
    _Serial(tr_noop("milliseconds since 1970"), 1e11, 5e12, 1e-3),
)


@dataclass
class ParsedPeriods(ParsedColumn):
    """Dates that were written as periods. Each value is a period's first day."""

    period: str = ""
    """One of the units in `periods.PER_YEAR`."""


def day_order(cells: pl.Series, place: str, fixed: str | None = None) -> str | None:
    """Which of ORDERS the dates are in, or None if each date shows its own order, as 2024-01-31 does.

    Args:
        cells: The column.
        place: Where the column is, for messages.
        fixed: The order that the user or the training set has fixed. It is refused if the dates contradict it.
    """
    if cells.dtype != pl.String or fixed == "year-first" or iso_format(cells):
        return fixed
    parts = _split_dates(cells)
    needs_an_order = ~parts["year_first"] & parts["c"].is_not_null()
    if not needs_an_order.any():
        return fixed
    parts = parts.filter(needs_an_order)
    cells = cells.filter(needs_an_order)
    if not fixed and _has_year_first(parts, cells[0], place):
        return "year-first"

    day_first = cells.filter(parts["a"] > 12)
    month_first = cells.filter(parts["b"] > 12)
    if len(day_first) == len(month_first):
        ambiguous = cells.filter(parts["a"] != parts["b"])
        if not fixed and len(ambiguous):
            raise HornbookError(
                tr(
                    "{place}: {ambiguous!r} may have the day or the month first. "
                    "Write dates as 2024-01-31, or train with --set dates=day-first or --set dates=month-first.",
                    place=place,
                    ambiguous=ambiguous[0],
                )
            )
        return fixed or "day-first"
    shown = "day-first" if len(day_first) > len(month_first) else "month-first"
    if fixed and fixed != shown:
        example = max(day_first, month_first, key=len)[0]
        raise HornbookError(
            tr(
                "{place}: {example!r} is {shown}, and the model reads {fixed}. Write dates as 2024-01-31.",
                place=place,
                example=example,
                shown=shown,
                fixed=fixed,
            )
        )
    return shown


def parse_dates(cells: pl.Series, order: str | None = None, last_year: int | None = None) -> ParsedColumn:
    """Read a column as seconds since 1970. Plain numbers are dates only in a column whose name says so.

    Args:
        cells: The column.
        order: One of ORDERS, from `day_order`.
        last_year: A year of two digits is in the hundred years up to this. By default the column decides.
    """
    if cells.dtype.is_temporal():
        return ParsedColumn(cells.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6)
    if (seconds := iso_seconds(cells)) is not None:
        return ParsedColumn(seconds)
    from_numbers = _dates_from_numbers(cells)
    if from_numbers:
        return from_numbers
    cells = cells.cast(pl.String)
    dates = _parse_calendar_dates(cells, order, last_year)
    unread = cells.gather(dates.unreadable[:_SAMPLE_SIZE])
    if any(map(read_period, unread)) or _are_split_years(cells):
        periods = _parse_periods(cells, last_year)
        if len(periods.unreadable) <= len(dates.unreadable):
            return periods
    return dates


def is_called_a_date(name: str) -> bool:
    """Whether a column's name makes bare numbers such as 20240131 dates."""
    return bool(_CALLED_A_DATE.search(name) or _CALLED_A_MONTH.search(name))


def looks_like_dates(cells: pl.Series) -> bool:
    """Whether these cells are dates or periods. Years alone, such as 2023 or 2023年, are numbers."""
    called_a_date = is_called_a_date(cells.name)
    if not called_a_date and (cells.dtype.is_numeric() or are_plain_numbers(cells)):
        return False
    if cells.dtype == pl.String and not called_a_date and not cells.str.contains(_HINT).any():
        return False
    for order in ORDERS:
        parsed = parse_dates(cells, order)
        if parsed.mostly_read:
            are_years = isinstance(parsed, ParsedPeriods) and parsed.period == "year"
            return not (are_years and cells.cast(pl.String).str.contains(r"^\d").any())
        if cells.dtype != pl.String or not cells.str.contains(r"\d[-/.]\d+[-/.]\d").any():  # no order would help
            break
    return False


def compact_dates(numbers: ParsedColumn) -> ParsedColumn | None:
    """Read numbers such as 202301, 20230131 or 2023013109 as dates. Give None if they cannot be dates."""
    if not numbers.mostly_read:
        return None
    values = numbers.values
    digits = len(f"{np.nanmax(values):.0f}")
    if digits not in (6, 8, 10, 12, 14) or np.nansum(values % 1):
        return None
    full = values * 10.0 ** (14 - digits)  # as yyyymmddhhmmss
    month, day, hour, minute, second = (full // 10.0**place % 100 for place in (8, 6, 4, 2, 0))
    year = full // 1e10
    if np.nanmin(year) < (1500 if digits == 8 else 1800) or np.nanmax(year) > 2200:
        return None
    if digits == 6:
        day = np.ones_like(day)
    dates = midnight(year, month, day) + hour * HOUR + minute * MINUTE + second
    wrong = ~np.isnan(values) & (np.isnan(dates) | (hour > 24) | (minute > 59) | (second > 59))
    if digits != 8 and wrong.any():  # these could as well be counts of seconds, or weeks
        return None
    return ParsedColumn(dates, np.union1d(numbers.unreadable, np.flatnonzero(wrong)))


def midnight(year: Floats, month: Floats, day: Floats) -> Floats:
    """When each day begins, in seconds since 1970. It is NaN where the calendar has no such day."""
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start = months.astype("datetime64[D]").astype(np.int64)
    end = (months + np.timedelta64(1, "M")).astype("datetime64[D]").astype(np.int64)
    exists = ~np.isnan(year) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(exists, (start + day - 1) * DAY, np.nan)


def _dates_from_numbers(cells: pl.Series) -> ParsedColumn | None:
    if cells.dtype == pl.String and cells.str.contains(_PLAIN).all():  # the usual case needs no parsing of numbers
        return None
    if _CALLED_A_DATE.search(cells.name):
        numbers = parse_numbers(cells)
        return compact_dates(numbers) or _serial_dates(numbers)
    return compact_dates(parse_numbers(cells)) if _CALLED_A_MONTH.search(cells.name) else None


def _parse_calendar_dates(cells: pl.Series, order: str | None, last_year: int | None) -> ParsedColumn:
    parts = _split_dates(cells)
    a, b, c = (parts[name].to_numpy() for name in "abc")
    year_first = parts["year_first"].fill_null(False).to_numpy()
    if order == "year-first":
        year_first = year_first | (c < 100)
    month, day = (a, b) if order == "month-first" else (b, a)
    year = np.where(year_first, a, c)
    month = np.where(year_first, b, month)
    day = np.where(year_first, np.nan_to_num(c, nan=1), day)
    time_of_day = seconds_of_day(parts)
    offsets = _utc_offsets(parts, time_of_day)
    values = midnight(full_years(year, cells.name, last_year), month, day) + time_of_day - np.nan_to_num(offsets)
    unreadable = np.flatnonzero(np.isnan(values) & ~is_missing(cells))
    remark = "" if np.isnan(offsets).all() else tr("times are converted to UTC")
    return ParsedColumn(values, unreadable, remark)


def _split_dates(cells: pl.Series) -> pl.DataFrame:
    """The groups of `_DATE` for each cell, and whether the cell itself shows that it is `year_first`."""
    text = cells.str.normalize("NFKC").str.to_lowercase()
    if not text.str.contains(_PLAIN).all():
        text = _rewritten(text, called_a_date=bool(_CALLED_A_DATE.search(cells.name)))
    parts = text.str.extract_groups(_DATE).struct.unnest()
    year_first = (pl.col("a").str.len_bytes() == 4) | pl.col("mark").is_in(["年", "y"])
    is_date = (pl.col("mark") != ".") | (year_first & pl.col("c").is_not_null())  # 2012.5 is a number; 1.2.3 a version
    return parts.with_columns(pl.when(is_date).then(pl.col("a", "b", "c").cast(pl.Float64)), year_first=year_first)


def _rewritten(text: pl.Series, called_a_date: bool) -> pl.Series:
    if text.str.contains("[一二三四五六七八九十]月").any():
        text = pl.Series([cell and arabic_numerals(cell) for cell in text], dtype=pl.String)
    for pattern, rewritten in _REWRITES:
        text = text.str.replace(pattern, rewritten)
    if called_a_date or text.str.contains(_DOTTED).all():
        text = text.str.replace(r"^(\d\d?)\.(\d\d?)\.(\d\d)\b", "${1}/${2}/${3}")
    return text.str.replace_many(_MONTH_NUMBERS)


def _utc_offsets(parts: pl.DataFrame, time_of_day: Floats) -> Floats:
    """Each time's seconds ahead of UTC, or NaN. In 09:00-10:00 and 10:00-11:00, what looks like one ends a range."""
    zone = pl.col("zone").fill_null("+0")
    hours = pl.col("zone").str.slice(1).cast(pl.Float64)
    size = hours * HOUR + pl.col("zone_minute").cast(pl.Float64).fill_null(0) * MINUTE
    signed = pl.when(zone.str.starts_with("+")).then(size).when(zone.str.starts_with("-")).then(-size)
    offsets = parts.select(signed).to_series().to_numpy()
    given = ~np.isnan(offsets + time_of_day)
    lengths = (-offsets - time_of_day)[given] % DAY
    if len(np.unique(offsets[given])) > 1 and np.ptp(lengths) <= 60:
        return np.full(len(parts), np.nan)
    return offsets


def _has_year_first(parts: pl.DataFrame, example: str, place: str) -> bool:
    """Whether dates such as 24-01-31 can only have the year first. They are refused if they merely seem to."""
    a, b, c = (parts[name].to_numpy() for name in "abc")
    year_first = midnight(2000 + a, b, c)
    if np.isnan(year_first).any():
        return False
    if (a > 31).mean() > 0.1:
        return True
    day_first = midnight(2000 + c, b, a)
    is_much_smoother = 5 * np.abs(np.diff(year_first)).sum() < np.nansum(np.abs(np.diff(day_first)))
    if len(a) > 7 and a.max() > 12 and is_much_smoother:
        raise HornbookError(
            tr(
                "{place}: {example!r} may have the year or the day first. "
                "Write dates as 2024-01-31, or train with --set dates=year-first or --set dates=day-first.",
                place=place,
                example=example,
            )
        )
    return False


def _are_split_years(cells: pl.Series) -> bool:
    """2010-11 alone is a month. Beside 2011-12 it is a year that runs from one summer to the next."""
    distinct = cells[: _SAMPLE_SIZE * 10].drop_nulls().unique()
    periods = map(read_period, distinct)
    return len(distinct) > 1 and all(period and period.unit == "split year" for period in periods)


def _parse_periods(cells: pl.Series, last_year: int | None) -> ParsedPeriods:
    """Only the commonest unit is read, since a year among its quarters is their total and not one more of them."""
    read = {cell: read_period(cell) for cell in cells.drop_nulls().unique().sort()}
    periods = {cell: period for cell, period in read.items() if period}
    if not _are_split_years(cells):
        for cell, (year, unit, _) in periods.items():
            if unit == "split year" and re.fullmatch(r"\d{4}[-/](0[1-9]|1[0-2])", cell):
                periods[cell] = periods[cell]._replace(unit="month", number=(year + 1) % 100)
    unit = Counter(period.unit for period in periods.values()).most_common(1)[0][0]
    periods = {cell: period for cell, period in periods.items() if period.unit == unit}
    years = full_years(np.array([period.year for period in periods.values()], np.float64), cells.name, last_year)
    seconds = {
        cell: period_start(int(year), unit, period.number)
        for (cell, period), year in zip(periods.items(), years, strict=True)
    }
    values = cells.replace_strict(seconds, default=None, return_dtype=pl.Float64).to_numpy()
    return ParsedPeriods(values, np.flatnonzero(np.isnan(values) & ~is_missing(cells)), period=unit)


def _serial_dates(numbers: ParsedColumn) -> ParsedColumn | None:
    if not numbers.mostly_read:
        return None
    values = numbers.values
    for serial in _SERIALS:
        if serial.least <= np.nanmin(values) and np.nanmax(values) <= serial.most:
            seconds = (values - serial.count_at_1970) * serial.seconds_per_unit
            places = 0 if serial.seconds_per_unit == DAY else 3
            return ParsedColumn(
                seconds.round(places), numbers.unreadable, tr("the numbers are {name}", name=tr(serial.name))
            )
    return None
