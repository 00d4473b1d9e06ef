"""Finding the column by which a table must be split to avoid data leakage.

Rows of the same patient, or of neighbouring hours, are alike. If they fall on both sides of a split, the validation
score is too good. So a table is split by the column that names such an entity, or by its column of times.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbook.data.splits import Indices
from hornbook.data.tables.dates import day_order, is_called_a_date, looks_like_dates, parse_dates
from hornbook.data.tables.identifiers import is_identifier_name, words_of_name
from hornbook.data.tables.numerals import Floats, is_missing, parse_numbers
from hornbook.data.tables.table import Table, filled, spaced_sample
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_INDIVIDUAL = re.compile(
    r"(patient|pat|pt|subject|subj|participant|person|individual|user|customer|cust|client|student|employee|member"
    r"|speaker|author|writer|reviewer|player|athlete|animal|mouse|household|family|device|machine|engine|session"
    r"|recording|video|study|case)( ?(id|no|number|name|code))?|(full )?name"
    r"|(患者|病人|病例|受试者|被试|用户|客户|顾客|会员|学生|员工|作者|设备)(编号|号|名|姓名|名称| id)?|姓名"
)
_FEWEST_INDIVIDUALS = 5
_FEWEST_OTHERS = 20
_FRACTION = re.compile(r"-?\d{1,3}\.\d{3,}")
_NOT_WHEN_IT_HAPPENED = re.compile(r"birth|\bdob\b|born|built|expir|生日|出生|建成|到期")
_CALENDAR = ("year|yr|年|年份|年度", "month|mnth|月|月份", "day|日", "hour|hr|时|小时", "minute|分")
_COUNTS_TIME = re.compile(r"t|time|timestamp|time step|period|hour|day|week|month|year|时间|年|年份|年度")
_FEWEST_TIMES = 10
_SAMPLE_SIZE = 1000


@dataclass(frozen=True)
class GroupColumn:
    """A column of entities: its `name`, the number of each row's entity in `groups`, and the `reason` for the user."""

    name: str
    groups: Indices
    reason: str


@dataclass(frozen=True)
class OrderingColumn:
    """A column that orders the rows in time.

    Attributes:
        name: That of one column, or of several with `+` between them.
        seconds: Each row's time, or any numbers in the same order. NaN is an unknown time.
        reason: Why the table is split by it, for the user.
    """

    name: str
    seconds: Floats
    reason: str


def find_split_column(
    table: Table,
    targets: NDArray[Any] | None,
    split: str | None,
    group: str | None,
    date_column: str | None,
    date_order: str | None,
) -> GroupColumn | OrderingColumn | None:
    """The column that the user's settings name, or else the one that the table suggests, if there is one.

    A table may have both entities and times. It is then split by the one in which neighbours have the more similar
    targets, since that one would leak more.
    """
    if group and (split == "time" or date_column):
        raise HornbookError(tr("Split either by group or by time. Leave out --group, or split=time and date_column."))
    if date_column and split == "group":
        raise HornbookError(tr("date_column belongs to a split by time. Leave it out, or set split=time."))
    if group:
        return _named_entities(table, group)
    if date_column:
        return _named_times(table, date_column, date_order)
    if split == "time":
        return _any_times(table, date_order)
    entities = _likely_entities(table)
    times = None if split == "group" else _likely_times(table, date_order, targets)
    if entities and times and targets is not None:
        by_entity = _neighbour_similarity(entities.groups.astype(np.float64), targets)
        return times if _neighbour_similarity(times.seconds, targets) > by_entity else entities
    return entities or times


# Entities


def _named_entities(table: Table, name: str) -> GroupColumn:
    entities = _entities(table, table.column(name))
    if not entities.groups.any():
        raise HornbookError(
            tr(
                "{name}: {other_name} is the same in every row, so it cannot split them.",
                name=table.name,
                other_name=entities.name,
            )
        )
    return entities


def _entities(table: Table, name: str) -> GroupColumn:
    """A row that leaves the cell empty is a group of its own."""
    cells = table.text(name)
    numbers = cells.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    numbers = np.where(is_missing(cells), -1 - np.arange(len(table)), numbers)
    _, groups = np.unique(numbers, return_inverse=True)
    reason = tr(
        "the rows of each {name} stay together, so the score is for a {name} that training never saw.", name=name
    )
    return GroupColumn(name, groups, reason)


def _likely_entities(table: Table) -> GroupColumn | None:
    """A column that is named for individuals or like an identifier, and whose values come several times each."""
    individuals: list[GroupColumn] = []
    others: list[GroupColumn] = []
    for name in table.columns:
        is_individual = bool(_INDIVIDUAL.fullmatch(words_of_name(name)))
        if not is_individual and not is_identifier_name(name):
            continue
        entities = _entities(table, name)
        sizes = np.bincount(entities.groups)
        has_repeats = sizes[sizes > 1].sum() >= 0.05 * len(table) and sizes.max() < len(table) / 2
        if has_repeats and is_individual and len(sizes) >= _FEWEST_INDIVIDUALS:
            individuals.append(entities)
        elif has_repeats and len(sizes) >= _FEWEST_OTHERS:
            others.append(entities)
    # The column with the fewest groups wins, since a patient's group holds those of the visits.
    return min(individuals or others, key=lambda entities: entities.groups.max(), default=None)


# Times


def _named_times(table: Table, joined: str, order: str | None) -> OrderingColumn:
    names = [joined] if table.find(joined) else joined.split("+")
    times = _times(table, [table.column(name.strip()) for name in names], order)
    if _count_times(times) < 2:
        raise HornbookError(
            tr(
                "{name}: {joined} does not hold two different times. Name another date_column.",
                name=table.name,
                joined=joined,
            )
        )
    return times


def _any_times(table: Table, order: str | None) -> OrderingColumn:
    """The times for a user who has asked for a split by time. If no column has any, the rows are in order."""
    found = [times for times in _candidates(table, order) if _count_times(times) > 1]
    rows = OrderingColumn("", table.lines.astype(np.float64), tr("the last rows of the table validate."))
    return found[0] if found else rows


def _likely_times(table: Table, order: str | None, targets: NDArray[Any] | None) -> OrderingColumn | None:
    """A table runs in time if its rows are in order of time, or if rows that are close in time have alike targets."""
    for times in _candidates(table, order):
        if _count_times(times) < _FEWEST_TIMES:
            continue
        if _is_in_order(times.seconds):
            return times
        is_a_bare_number = times.name in table.columns and not looks_like_dates(_sample(table, times.name))
        if targets is not None and not is_a_bare_number and _target_drifts(times.seconds, targets):
            return times
    return None


def _target_drifts(seconds: Floats, targets: NDArray[Any]) -> bool:
    """Whether each moment's target is like that of the next. Rows of one day that are alike show only a batch."""
    moments, first, moment_of = np.unique(seconds, return_index=True, return_inverse=True)
    is_numeric = targets.dtype.kind == "f"
    typical = np.bincount(moment_of, targets) / np.bincount(moment_of) if is_numeric else targets[first]
    by_chance = 4 / np.sqrt(len(moments))  # four standard errors of a correlation
    return _neighbour_similarity(moments, typical) > max(by_chance, 0.1)


def _candidates(table: Table, order: str | None) -> list[OrderingColumn]:
    """The columns that could give the time: dates with the finest first, a year with its parts, and counters."""
    names = {name: words_of_name(name) for name in table.columns}
    names = {name: words for name, words in names.items() if not _NOT_WHEN_IT_HAPPENED.search(words)}
    dates = [
        _times(table, [name], order) for name in _not_numbers(table, names) if looks_like_dates(_sample(table, name))
    ]
    calendar: list[str] = []
    for pattern in _CALENDAR:
        matches = [name for name, words in names.items() if re.fullmatch(pattern, words)]
        if not matches:
            break
        calendar.append(matches[0])
    counted = [calendar] if len(calendar) > 1 else []
    counted += [[name] for name, words in names.items() if _COUNTS_TIME.fullmatch(words)]
    return [*sorted(dates, key=_count_times, reverse=True), *(_times(table, columns, order) for columns in counted)]


def _not_numbers(table: Table, names: Iterable[str]) -> list[str]:
    """A wide table is spared a look at each column: one is left out if its first cell is a number with a fraction."""
    first = dict(zip(table.columns, table.frame.row(0), strict=True))
    return [name for name in names if is_called_a_date(name) or not _FRACTION.fullmatch(str(first[name]))]


def _times(table: Table, names: list[str], order: str | None) -> OrderingColumn:
    parts = np.array([_column_of_times(table, name, order) for name in names])
    ranks = parts[0]
    if len(parts) > 1:
        ranks = np.unique(parts, axis=1, return_inverse=True)[1].ravel()
    name = "+".join(names)
    reason = tr("the table runs in time, so the latest rows by {name} validate.", name=name)
    return OrderingColumn(name, np.where(np.isnan(parts).any(0), np.nan, ranks), reason)


def _column_of_times(table: Table, name: str, order: str | None) -> Floats:
    cells = table.frame[name]
    if not looks_like_dates(_sample(table, name)):
        return parse_numbers(cells, table.decimal_comma).values
    return parse_dates(
        cells, day_order(cells, tr("{name}, column {other_name!r}", name=table.name, other_name=name), order)
    ).values


def _sample(table: Table, name: str) -> pl.Series:
    return filled(spaced_sample(table.frame[name], _SAMPLE_SIZE))


def _count_times(times: OrderingColumn) -> int:
    return len(np.unique(times.seconds[~np.isnan(times.seconds)]))


def _is_in_order(seconds: Floats) -> bool:
    steps = np.diff(seconds[~np.isnan(seconds)])
    forwards = np.mean(steps[steps != 0] > 0)
    return bool(max(forwards, 1 - forwards) >= 0.9)


def _neighbour_similarity(keys: Floats, targets: NDArray[Any]) -> float:
    """How alike the targets of neighbours are in the order of the keys: 0 is as by chance, and 1 is equal."""
    order = np.lexsort((np.random.default_rng(0).permutation(len(keys)), keys))  # the file's order must not break ties
    if targets.dtype.kind == "f":
        ranks = np.unique(targets, return_inverse=True)[1][order].astype(np.float64)
        return float(1 - np.mean(np.diff(ranks) ** 2) / (2 * ranks.var() or 1))
    classes = np.unique(targets, return_inverse=True)[1][order]
    differ_by_chance = 1 - np.sum((np.bincount(classes) / len(classes)) ** 2)
    return float(1 - np.mean(classes[1:] != classes[:-1]) / (differ_by_chance or 1))
