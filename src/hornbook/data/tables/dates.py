"""Dates and times as people write them, as seconds since 1970. A time with an offset is converted to UTC."""

import re

import numpy as np
import polars as pl

from hornbook.data.series.series import DAY
from hornbook.data.tables.numerals import Floats, Parsed, is_missing, parse_numbers
from hornbook.errors import HornbookError

ORDERS = ("day-first", "month-first")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?<m>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_REWRITES = (  # to the year first, where the order is beyond doubt
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    (rf"^(?<d>\d\d?)(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/, ]*(?<y>\d{{4}}|\d\d)\b", "${y}y${m}-${d}"),
    (rf"^{_MONTH} (?<d>\d\d?)(?:st|nd|rd|th)?,? (?<y>\d{{4}})", "${y}y${m}-${d}"),
    (rf"^{_MONTH}[-/ ](?<y>\d{{4}}|\d\d)$", "${y}y${m}"),
    (r"^(?<m>\d\d?)[-/](?<y>\d{4})$", "${y}y${m}"),
    (r"^(?<d>\d\d?)\.(?<m>\d\d?)\.(?<y>\d{4})", "${y}y${m}-${d}"),
    (r"^(?<y>\d{4})[- ]?q(?<q>[1-4])$", "${y}yq${q}"),
)
_MONTH_NUMBERS = {f"y{name}": f"y{number}" for number, name in enumerate(_MONTHS, start=1)}
_MONTH_NUMBERS |= {f"yq{quarter}": f"y{3 * quarter - 2}" for quarter in range(1, 5)}
_DATE = (
    r"^(?<a>\d{4}|\d\d?)(?<mark>[-/.年y])(?<b>\d\d?)(?:[-/.月](?<c>\d{4}|\d\d?)日?|月)?"
    r"(?:[ t,]*(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))? ?(?<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?<zone>[-+]\d\d):?(?<zone_minute>\d\d)?)?)?$"
)
_HINT = r"\d[-/ \p{L}]|\d\.\d+\.\d|\p{L}[-/ ]\d"  # what every date has, and few columns of numbers do
_CALLED_A_DATE = re.compile(r"(?i)(?<![a-z])(date|timestamp|epoch)|日期|时间戳")
_COUNTS = (  # the least, the most, the seconds in a unit, the count at 1970, and its name
    (15_000, 75_000, DAY, 25_569, "a spreadsheet's day numbers"),
    (1e8, 5e9, 1, 0, "seconds since 1970"),
    (1e11, 5e12, 1e-3, 0, "milliseconds since 1970"),
)


def day_order(cells: pl.Series, place: str, fixed: str | None = None) -> str | None:
    """Which of ORDERS dates such as 31/01/2024 are in, if any. An order that is `fixed` stands, unless they deny it."""
    if cells.dtype != pl.String:
        return fixed
    parts = _parts(cells)
    if not (open_ := ~parts["year_first"] & parts["c"].is_not_null()).any():
        return fixed
    first, second = (int((parts[name].filter(open_) > 12).sum()) for name in "ab")
    if fixed and first != second and (shown := ORDERS[first < second]) != fixed:
        cell = cells.filter(open_ & (parts["b" if first < second else "a"] > 12))[0]
        raise HornbookError(f"{place}: {cell!r} is {shown}, and the model reads {fixed}. Write dates as 2024-01-31.")
    if fixed:
        return fixed
    if first == second and (doubtful := open_ & (parts["a"] != parts["b"])).any():
        raise HornbookError(
            f"{place}: {cells.filter(doubtful)[0]!r} may have the day or the month first. "
            "Write dates as 2024-01-31, or train with --set dates=day-first or --set dates=month-first."
        )
    return ORDERS[first < second]


def parse_dates(cells: pl.Series, order: str | None = None) -> Parsed:
    """Plain numbers are taken for dates only in a column whose name says so."""
    if cells.dtype.is_temporal():
        return Parsed(cells.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6)
    if _CALLED_A_DATE.search(cells.name) and (counted := _counted(parse_numbers(cells))):
        return counted
    cells = cells.cast(pl.String)
    parts = _parts(cells)
    a, b, c = (parts[name].to_numpy() for name in "abc")
    year_first = parts["year_first"].fill_null(False).to_numpy()
    month, day = (a, b) if order == "month-first" else (b, a)
    year, month = np.where(year_first, a, c), np.where(year_first, b, month)
    day = np.where(year_first, np.nan_to_num(c, nan=1), day)
    values = midnight(year + (year < 100) * np.where(year < 69, 2000, 1900), month, day) + _clock(parts)
    unreadable = np.flatnonzero(np.isnan(values) & ~is_missing(cells))
    return Parsed(values, unreadable, "times are converted to UTC" * bool(parts["zone"].is_not_null().any()))


def looks_like_dates(cells: pl.Series) -> bool:
    if cells.dtype.is_numeric() and not _CALLED_A_DATE.search(cells.name):
        return False
    if cells.dtype == pl.String and not _CALLED_A_DATE.search(cells.name) and not cells.str.contains(_HINT).any():
        return False
    return any(parse_dates(cells, order).mostly_read for order in ORDERS)


def _parts(cells: pl.Series) -> pl.DataFrame:
    text = cells.str.normalize("NFKC").str.to_lowercase()
    for pattern, rewritten in _REWRITES:
        text = text.str.replace(pattern, rewritten)
    parts = text.str.replace_many(_MONTH_NUMBERS).str.extract_groups(_DATE).struct.unnest()
    year_first = (pl.col("a").str.len_bytes() == 4) | pl.col("mark").is_in(["年", "y"])
    is_date = (pl.col("mark") != ".") | (year_first & pl.col("c").is_not_null())  # 2012.5 is a number; 1.2.3 a version
    return parts.select(
        pl.when(is_date).then(pl.col("a", "b", "c", "hour", "minute", "second", "zone_minute").cast(pl.Float64)),
        "half",
        "zone",
        year_first=year_first,
    )


def midnight(year: Floats, month: Floats, day: Floats) -> Floats:
    """NaN where the calendar has no such day."""
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start, end = ((months + ahead).astype("datetime64[D]").astype(np.int64) for ahead in (0, 1))
    real = ~np.isnan(year) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(real, (start + day - 1) * DAY, np.nan)


def _clock(parts: pl.DataFrame) -> Floats:
    hour, minute, second, zone_minute = (
        pl.col(name).fill_null(0) for name in ("hour", "minute", "second", "zone_minute")
    )
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "pm").cast(int))
    zone = pl.col("zone").fill_null("+00")
    offset = zone.cast(pl.Float64) * 60 + zone_minute * (1 - 2 * zone.str.starts_with("-").cast(int))
    seconds = (hour * 60 + minute - offset) * 60 + second
    return parts.select(pl.when(hour <= 24, minute < 60, second < 61).then(seconds)).to_series().to_numpy()


def _counted(numbers: Parsed) -> Parsed | None:
    if not numbers.mostly_read:
        return None
    values = numbers.values
    least, most = np.nanmin(values), np.nanmax(values)
    if least >= 1500_01_01 and most <= 2200_12_31:
        dates = midnight(values // 10_000, values // 100 % 100, values % 100)
        return Parsed(dates, np.union1d(numbers.unreadable, np.flatnonzero(np.isnan(dates) & ~np.isnan(values))))
    for low, high, unit, origin, name in _COUNTS:
        if low <= least and most <= high:
            seconds = np.round((values - origin) * unit, 0 if unit == DAY else 3)
            return Parsed(seconds, numbers.unreadable, f"the numbers are {name}")
    return None
