"""Which columns of a table give the time of each row."""

import re

import numpy as np
import polars as pl

from hornbook.data.series.clock import Floats
from hornbook.data.spacing import spaced_indices
from hornbook.data.tables.dates import compact_dates, looks_like_dates
from hornbook.data.tables.numerals import parse_numbers
from hornbook.data.tables.periods import MONTHS, read_part
from hornbook.data.tables.table import Table, bare_name
from hornbook.data.tables.times_of_day import looks_like_times_of_day, parse_times_of_day
from hornbook.errors import HornbookError
from hornbook.i18n import tr

YEAR_AND_NUMBER = r"^(?<year>(?:1[89]|2[01])\d\d)(?<mark>[-./]?)(?<number>\d\d?)$"

_ROLES = {
    "year": r"(fiscal|financial|calendar|school)?(year|yr)|yyyy|yy|fy|jahr|a[nñ]o|ann[eé]e|年[份度]?|[财学]年",
    "half-year": r"half(year)?|semester|半年度?|学期",
    "quarter": r"(fiscal)?(quarter|qtr)|quartal|trimestre|季度?",
    "month": r"(fiscal)?(month|period)(name|no|num|number)?|mo|mon|mnth|mm|monat|mes|mois|月[份度]?|期间",
    "week": r"(iso|epi)?(week|wk)(no|num|number|ofyear)?|kw|周[次数]?",
    "day": r"day(ofmonth|ofyear)?|date|dd|dy|doy|tag|jour|d[ií]a|日期?",
    "hour": r"(start|end)?(hour|hr)(ofday|ending|beginning|utc|local)?|hh?|he|stunde|heure|hora|小?[时時]|[时钟整]点",
    "minute": r"minute|min|mn|mi|分钟?",
    "second": r"second|sec|ss|秒",
}
_CALLED_A_TIME_OF_DAY = re.compile(
    r"(start|end)?time(ofday|utc|local|slot)?|hhmm(ss)?|slot|period|interval|时[间刻段]|時[間刻]"
)
_COUNTER = re.compile(r"t|ts|time(stamp|step)?|step|period|时间|時間|期[数次号]?")
_TIME_WORD = re.compile(
    r"(?<![a-z])(date|datetime|time|timestamp|period|year|quarter|month|week|day|datum|fecha)(?![a-z])"
    r"|时间|時間|日期|时期|年份|年度|年月|季度|月份|[报告统计]期|^[年月日周期]$"
)
_HOLDS_A_YEAR = r"^\D{0,12}(?:\d\d?\D{1,12})?(?:19|20)\d\d(?:\D{1,12}\d\d?)?\D{0,12}$"
_DAY_AND_MONTH = (
    rf"(?i)^(\d\d?月\d\d?[日号]|\d\d[-/]\d\d|\d\d?[- ]({'|'.join(MONTHS)})[a-z]*|({'|'.join(MONTHS)})[a-z]*[- ]\d\d?)"
    r"( [\d:]+)?$"
)
_SAMPLE_SIZE = 200


def find_time_columns(table: Table, target: str | None) -> list[str]:
    """A date or its parts, perhaps with a time of day beside it; or a counter; or none, if nothing looks like it."""
    names = [name for name in table.columns if name != target and len(sample_of(table, name))]
    parts = _calendar_parts(table, names)
    day = _date_columns(table, names, parts)
    if day:
        columns = day + _time_of_day_parts(table, day, [name for name in names if name not in day])
        if table.frame[columns].n_unique() > 1:
            return columns
    counters = [name for name in names if len(table.columns) > 1 and _is_counter(table, name)]
    times_of_day = [name for name in names if looks_like_times_of_day(sample_of(table, name))]
    found = parts[:1] or counters[:1] or times_of_day[:1] or day
    if not found:
        _refuse_unreadable(table, names)
    return found


def _date_columns(table: Table, names: list[str], parts: list[str]) -> list[str]:
    """The column of dates that has the most different values, or else the calendar's `parts` if they have more."""
    dates = [name for name in names if looks_like_dates(sample_of(table, name))]
    if len(table.columns) > 1 and not dates:
        dates = [name for name in names if _are_numbered_dates(table, name)]
    if not dates:
        return parts if len(parts) > 1 else []
    date = max(dates, key=lambda name: table.frame[name].n_unique())
    if len(parts) > 1 and table.frame[parts].n_unique() > table.frame[date].n_unique():
        return parts
    if not parts and _are_months(table, date):  # a month such as 2024-01 may have its day in another column
        for name in names:
            if name != date and role_of(name) == "day" and _numbers_in(table, name) is not None:
                return [date, name]
    return [date]


def sample_of(table: Table, name: str) -> pl.Series:
    """Cells that are not empty, from the first row of a column to its last."""
    present = table.frame[name].drop_nulls()
    if len(present) <= _SAMPLE_SIZE:
        return present
    return present.gather(spaced_indices(len(present), _SAMPLE_SIZE))


def role_of(name: str) -> str | None:
    """The part of a date or a time that a column is named after, such as "month", if there is one."""
    return next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, bare_name(name))), None)


def counts_in(cells: pl.Series) -> Floats | None:
    """The numbers in cells such as `第3期`, `Week 12` or `2023年`, or None unless nearly all have the same words."""
    if cells.dtype != pl.String or not cells.count():
        return None
    # A cell's template is its words, with NUL in place of its number.
    words = cells.str.replace(r"\d+", "\0").str.to_lowercase()
    commonest = words.drop_nulls().mode().sort()[0]
    alike = (words == commonest).fill_null(False).to_numpy()
    has_one_number_and_words = "\0" in commonest and not re.search(r"\d|^-?\0$", commonest)
    if not has_one_number_and_words or alike.sum() < 0.8 * cells.count():
        return None
    return np.where(alike, cells.str.extract(r"(\d+)").cast(pl.Float64, strict=False).to_numpy(), np.nan)


def direction(numbers: Floats) -> int:
    """1 if the numbers mostly rise from one row to the next, -1 if they mostly fall, and else 0."""
    signs = np.sign(np.diff(numbers[~np.isnan(numbers)]))
    signs = signs[signs != 0]
    balance = signs.mean() if len(signs) else 0
    return int(np.sign(balance)) if abs(balance) >= 0.5 else 0


def _has_time_word(name: str) -> bool:
    return bool(_TIME_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _numbers_in(table: Table, name: str) -> Floats | None:
    counts = counts_in(table.frame[name])
    if counts is not None:
        return counts
    parsed = parse_numbers(table.frame[name], table.decimal_comma)
    return parsed.values if parsed.mostly_read else None


def _are_months(table: Table, name: str) -> bool:
    return bool(sample_of(table, name).cast(pl.String).str.contains(r"^\d{4}\D?\d\d?(月份?)?$").all())


def are_serial_dates(cells: pl.Series) -> bool:
    """Whether these are seconds since 1970 or a spreadsheet's day numbers. Only the first need no name of a time."""
    numbers = parse_numbers(cells)
    if not numbers.mostly_read:
        return False
    least = np.nanmin(numbers.values)
    most = np.nanmax(numbers.values)
    is_called_a_time = bool(re.fullmatch(r"(unix|date)?(time|ts)(utc|ms|s)?|时间", bare_name(cells.name)))
    if any(9e8 * unit < least and most < 2.2e9 * unit for unit in (1, 1000)):  # from 1998 to 2039
        steps = np.diff(numbers.values)
        is_in_order = (steps > 0).all() or (steps < 0).all()
        are_whole_minutes = not (steps % 60).any()
        return is_called_a_time or bool(len(cells) >= 8 and is_in_order and are_whole_minutes)
    return is_called_a_time and bool(least > 36_000 and most < 51_000)  # the same years, in days since 1900


def _are_numbered_dates(table: Table, name: str) -> bool:
    """Whether these are like 20230131 under any name, or like 2023.01 or the week 202353 under the name of a time."""
    cells = sample_of(table, name)
    if are_serial_dates(cells):
        return True
    if _has_time_word(name) or cells.n_unique() >= 8:
        compact = compact_dates(parse_numbers(cells))
        if compact and not len(compact.unreadable):
            return True
    if not _has_time_word(name) or role_of(name) == "year":
        return False
    return are_years_and_numbers(table.text(name))


def are_years_and_numbers(cells: pl.Series) -> bool:
    """Whether each cell is a year and a part of it, as in 202305 or 2023.4. The decimal year 2023.25 is not."""
    present = cells.drop_nulls()
    numbers = present.str.extract(YEAR_AND_NUMBER, 3).cast(pl.Int64).to_numpy()
    is_weekly = re.search(r"(?i)week|周", cells.name)
    return bool(len(present) and ((numbers >= 1) & (numbers <= (53 if is_weekly else 12))).all())


def _calendar_parts(table: Table, names: list[str]) -> list[str]:
    """A year, then the finest part of it that the table has."""
    called: dict[str, str] = {}
    for name in names:
        role = role_of(name)
        if role and _holds_part(table, name, role):
            called.setdefault(role, name)
    if "year" not in called:
        return []
    year = called["year"]
    if "month" in called and "day" in called:
        return [year, called["month"], called["day"]]
    options = [[year, called[role]] for role in ("day", "week", "month", "quarter", "half-year") if role in called]
    return max([*options, [year]], key=lambda columns: table.frame[columns].n_unique())


def _holds_part(table: Table, name: str, role: str) -> bool:
    """Whether the cells of a column can be the part of a date that it is named after."""
    if role in ("half-year", "quarter", "month", "week"):
        cells = sample_of(table, name).cast(pl.String).str.strip_suffix(".0")
        parts = [read_part(f"w{cell}" if cell.isdigit() else cell) for cell in cells]  # weeks allow 1 to 53
        return parts.count(None) < 0.2 * len(parts)
    if role == "year":
        return _numbers_in(table, name) is not None or looks_like_dates(sample_of(table, name))
    return role == "day" and _numbers_in(table, name) is not None


def _time_of_day_parts(table: Table, day: list[str], names: list[str]) -> list[str]:
    """The time of day, or the hour, minute and second, where they tell the rows of one day apart."""
    candidates = [name for name in names if looks_like_times_of_day(sample_of(table, name))]
    candidates += [
        name for name in names if role_of(name) == "hour" or _CALLED_A_TIME_OF_DAY.fullmatch(bare_name(name))
    ]
    if not candidates or (len(day) > 1 and role_of(day[-1]) != "day"):
        return []
    days = table.frame[day].n_unique()
    candidates = [name for name in candidates if table.frame[[*day, name]].n_unique() > days + 0.05 * len(table)]
    readable = [name for name in candidates if parse_times_of_day(table.frame[name]).mostly_read]
    if candidates and not readable:
        raise _unreadable_error(table, candidates[0])
    columns = readable[:1]
    if not columns or role_of(columns[0]) != "hour":
        return columns
    for role in ("minute", "second"):
        found = [name for name in names if role_of(name) == role and _numbers_in(table, name) is not None]
        if not found or table.frame[[*day, *columns, found[0]]].n_unique() == table.frame[day + columns].n_unique():
            break
        columns.append(found[0])
    return columns


def _is_counter(table: Table, name: str) -> bool:
    """Whether a column holds numbers under the name of a time, or consecutive years under any name."""
    is_called_a_time = bool(role_of(name) or _COUNTER.fullmatch(bare_name(name)) or _has_time_word(name))
    if not is_called_a_time and not sample_of(table, name).cast(pl.String).str.contains(r"(1[89]|20)\d\d").all():
        return False
    numbers = _numbers_in(table, name)
    if numbers is None:
        return False
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if len(distinct) < 2:
        return False
    if not is_called_a_time:
        return len(distinct) >= 8 and distinct[0] >= 1800 and distinct[-1] <= 2100 and (np.diff(distinct) == 1).all()
    is_plain = bare_name(name) in ("time", "step", "period", "date", "day", "week", "month", "时间") or name == "t"
    gaps = np.diff(distinct)
    is_even = np.isclose(gaps, np.median(gaps), rtol=0.2).mean() > 0.8
    return is_plain or (direction(numbers) != 0 and bool(is_even or role_of(name)))


def _refuse_unreadable(table: Table, names: list[str]) -> None:
    """The order of the rows is no substitute for times that cannot be read, since the newest row may be the first."""
    for name in names:
        cells = sample_of(table, name)
        if cells.dtype != pl.String or cells.n_unique() < 2:
            continue
        if cells.cast(pl.Float64, strict=False).count() > 0.8 * len(cells):
            continue
        hold_dates = cells.str.contains(_HOLDS_A_YEAR).sum() > 0.8 * len(cells)
        hold_dates |= cells.str.contains(_DAY_AND_MONTH).all() and cells.n_unique() >= 8
        is_called_a_time = role_of(name) or _has_time_word(name)
        if hold_dates or (is_called_a_time and not parse_numbers(cells, table.decimal_comma).mostly_read):
            raise _unreadable_error(table, name)


def _unreadable_error(table: Table, name: str) -> HornbookError:
    examples = ", ".join(repr(cell[:40]) for cell in table.text(name).drop_nulls().unique(maintain_order=True)[:3])
    return HornbookError(
        tr(
            "{name}: the column {other_name!r} looks like the time, but it cannot be read: {examples}. "
            "Write times as 2024-01-31 09:00, or name other columns with --set date_column=NAME. "
            "If the rows are in order, with the oldest first, use --set date_column=none.",
            name=table.name,
            other_name=name,
            examples=examples,
        )
    )
