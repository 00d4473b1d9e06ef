"""Times of day as people write them: `09:00`, `9 AM`, `9时30分`, `18.00.00` and `09:00-10:00`. Durations too."""

import numpy as np
import polars as pl

from hornbook.data.tables.numerals import Floats, ParsedColumn, is_missing
from hornbook.data.tables.time_units import DAY, HOUR, MINUTE

TIME_OF_DAY = (
    r"(?<daypart>凌晨|早上|上午|中午|下午|晚上)? ?(?<hour>\d\d?)"
    r"(?:[:.时時点點h](?:(?<minute>\d\d?)(?:[:.分](?:(?<second>\d\d?(?:\.\d+)?)秒?)?)?)?)?"
    r" ?(?<half>[ap]\.?m\.?)?"
)
"""The pattern of a time in lower case. `seconds_of_day` reads its groups."""

_SPELT_AS_A_TIME = r"\d:\d\d|\d[时時点點]|\dh\d\d|\d ?[ap]\.?m|^\d\d?\.[0-5]\d\.[0-5]\d$"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_ALSO_A_DATE = rf"^(?:{_DAY}\.{_MONTH}|{_MONTH}\.{_DAY})\.(?:00|{_DAY})$"  # a later year is more likely a second
_END_OF_A_RANGE = r" ?(?:[-–—~至]|to) ?\d[\d:.]*(?:[时時点點][\d分]*)? ?(?:[ap]\.?m\.?)?$"
_DURATION = r"^(?<hours>\d+):(?<minutes>[0-5]\d)(?::(?<seconds>[0-5]\d(?:\.\d+)?))?$"
_SLOTS = (48, 96, 144, 288)  # in a day that is cut into numbered half hours, quarter hours and so on


def looks_like_times_of_day(cells: pl.Series) -> bool:
    """Whether these are times of day by their spelling alone, which plain numbers are not.

    `18.01.24` may be a time or a date. Where nearly all the cells may be dates, they are.
    """
    if cells.dtype != pl.String or not cells.str.contains(r"[:：时時点點hHmM]|\.\d\d\.").any():
        return False
    present = cells.filter(~is_missing(cells))
    spelt = _lower(present).str.contains(_SPELT_AS_A_TIME).sum()
    if spelt < max(0.8 * len(present), 1) or present.str.contains(_ALSO_A_DATE).sum() >= 0.8 * len(present):
        return False
    parsed = parse_times_of_day(present)
    too_late = present.gather(parsed.unreadable).str.contains(r"^\d+:\d\d").any()  # 45:30 is a duration
    return parsed.mostly_read and not too_late


def parse_times_of_day(cells: pl.Series) -> ParsedColumn:
    """Seconds since midnight. A range is known by its start. Plain numbers are taken for times too."""
    text = _lower(cells.cast(pl.String))
    present = ~is_missing(text)
    numbers = text.cast(pl.Float64, strict=False).to_numpy()
    are_numbers = 2 * np.isfinite(numbers).sum() > present.sum()
    seconds = _from_numbers(numbers, text) if are_numbers else _from_text(text)
    seconds = np.where((seconds >= 0) & (seconds <= DAY), seconds, np.nan)
    return ParsedColumn(seconds, np.flatnonzero(np.isnan(seconds) & present))


def looks_like_durations(cells: pl.Series) -> bool:
    """Whether these are durations or times of day, written with a colon."""
    return cells.dtype == pl.String and cells.str.contains(r"\d[:：]\d\d").any() and parse_durations(cells).mostly_read


def parse_durations(cells: pl.Series) -> ParsedColumn:
    """Durations such as `26:15:00`, in seconds. A time of day is read as the duration since midnight."""
    text = cells.cast(pl.String)
    parts = text.str.extract_groups(_DURATION).struct.unnest().cast(pl.Float64)
    seconds = (parts["hours"] * HOUR + parts["minutes"] * MINUTE + parts["seconds"].fill_null(0)).to_numpy()
    seconds = np.where(np.isnan(seconds), _from_text(text), seconds)
    return ParsedColumn(seconds, np.flatnonzero(np.isnan(seconds) & ~is_missing(text)))


def seconds_of_day(groups: pl.DataFrame) -> Floats:
    """Seconds since midnight from the groups of TIME_OF_DAY: 0 where there is no time, and NaN for 25:00."""
    hour, minute, second = (pl.col(name).cast(pl.Float64).fill_null(0) for name in ("hour", "minute", "second"))
    morning = pl.col("half").str.starts_with("a") | pl.col("daypart").is_in(["凌晨", "早上", "上午"])
    afternoon = pl.col("half").str.starts_with("p") | pl.col("daypart").is_in(["下午", "晚上"])
    afternoon = afternoon | ((pl.col("daypart") == "中午") & (hour < 3))
    hour_of_day = pl.when(afternoon).then(hour % 12 + 12).when(morning).then(hour % 12).otherwise(hour)
    seconds = pl.when(hour <= 24, minute < 60, second < 61).then((hour_of_day * 60 + minute) * 60 + second)
    return groups.select(seconds).to_series().to_numpy()


def _lower(cells: pl.Series) -> pl.Series:
    return cells.str.normalize("NFKC").str.to_lowercase()


def _from_text(cells: pl.Series) -> Floats:
    """Seconds since midnight, and NaN for any other cell. What follows the time, such as a zone, is left aside."""
    text = _lower(cells).str.replace(r" ?(?:z|utc|gmt)?(?:\+\d\d:?(?:\d\d)?)?$", "")
    text = text.str.replace("([点點时時])半", "${1}30")
    start = text.str.replace(_END_OF_A_RANGE, "")
    groups = start.str.extract_groups(f"^{TIME_OF_DAY}$").struct.unnest()
    # In a range such as 1-2 pm, only the end says which half of the day it is.
    end = text.str.extract_groups(r"[-–—~o] ?(?<hour>\d\d?)[\d:.]* ?(?<half>[ap])\.?m\.?$").struct.unnest()
    crosses_twelve = groups["hour"].cast(pl.Int64) % 12 > end["hour"].cast(pl.Int64) % 12  # 11-12 pm begins at 11 am
    shared_half = end["half"].replace({"a": "p", "p": "a"}).zip_with(crosses_twelve.fill_null(False), end["half"])
    groups = groups.with_columns(pl.col("half").fill_null(shared_half))
    return np.where(groups["hour"].is_null().to_numpy(), np.nan, seconds_of_day(groups))


def _from_numbers(numbers: Floats, text: pl.Series) -> Floats:
    """The whole column shows whether they are hours, fractions of a day, numbered slots, 18.30, 1830 or 183000."""
    known = numbers[np.isfinite(numbers)]
    numbers = np.where(np.isfinite(numbers), numbers, np.nan)
    latest = known.max()
    hundredths = np.round(known % 1 * 100)
    if latest <= 1 and hundredths.any():  # fractions of a day
        return np.round(numbers * DAY)
    if latest <= 24 and not text.str.contains(r"^\d{4}$").any():
        if (hundredths == 30).any() and (hundredths < 60).all():  # 18.30 is half past six
            return numbers // 1 * HOUR + np.round(numbers % 1 * 100) * MINUTE
        return np.round(numbers * HOUR)
    if latest in _SLOTS and known.min() >= 1:
        return (numbers - 1) * DAY / latest
    if latest < 100 and not text.str.starts_with("00").any():
        return np.where(numbers <= 24, numbers * HOUR, np.nan)
    digits = numbers if latest > 2400 else numbers * 100  # as hhmmss
    minute = digits // 100 % 100
    second = digits % 100
    return np.where((minute < 60) & (second < 60), digits // 10_000 * HOUR + minute * MINUTE + second, np.nan)
