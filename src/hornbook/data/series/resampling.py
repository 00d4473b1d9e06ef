"""Putting each series' rows on the steps of its clock, and accounting for repeats and gaps."""

import numpy as np

from hornbook.data.notes import Notes
from hornbook.data.series.clock import Clock, Floats, Indices
from hornbook.data.series.series import Series
from hornbook.data.series.times import RowTimes
from hornbook.data.tables.table import Table
from hornbook.data.tables.time_units import WEEK
from hornbook.errors import HornbookError
from hornbook.i18n import tr

Groups = dict[tuple[str, ...], Indices]
"""The rows of each series, by its key."""

_MOST_STEPS_PER_OBSERVATION = 20  # beyond this a series is mostly gaps, and one of its dates is probably mistyped
_MOST_STEPS = 200_000_000  # of all series together


def without_closed_times(table: Table, times: Floats, groups: Groups, clock: Clock) -> Groups:
    """Leave out the rare rows that fall in the closed hours, and list them in the notes."""
    if not clock.closed:
        return groups
    open_share = 1 - sum(length for _, length in clock.closed.hours) / WEEK
    table.say(
        tr(
            "The observations come in the same {open_share:.0%} of each week, and the closed times are left out.",
            open_share=open_share,
        )
    )
    closed = clock.closed.at(times)
    skipped = Notes()
    rows = np.sort(np.concatenate(list(groups.values())))
    for row in rows[closed[rows]].tolist():
        skipped.skip(table.where(row), tr("outside the usual opening times"))
    skipped.check_enough(int((~closed[rows]).sum()), table.name)
    table.notes += skipped
    return {key: rows[~closed[rows]] for key, rows in groups.items() if not closed[rows].all()}


def resample(table: Table, values: Floats, times: RowTimes, groups: Groups, clock: Clock) -> list[Series]:
    """Make a series of each group of rows. A step has the mean of its rows, or NaN if it has none."""
    _refuse_an_outlying_time(table, times.values, np.concatenate(list(groups.values())), clock)
    series = []
    is_sorted = True
    repeats = 0
    longest_gap = 0
    total = 0
    for key, rows in groups.items():
        start = float(times.values[rows].min())
        steps = clock.steps(times.values[rows], start)
        total += int(steps.max()) + 1
        if total > _MOST_STEPS:
            raise HornbookError(
                tr(
                    "The series of {name} have over {most_steps:,} steps in all. Give fewer.",
                    name=table.name,
                    most_steps=_MOST_STEPS,
                )
            )
        counts = np.bincount(steps)
        taken = np.flatnonzero(counts)
        is_sorted &= bool((np.diff(times.values[rows]) >= 0).all())
        repeats += len(steps) - len(taken)
        longest_gap = max(longest_gap, int(np.diff(taken).max(initial=1)) - 1)
        means = np.where(counts > 0, np.bincount(steps, values[rows]) / np.maximum(counts, 1), np.nan)
        series.append(Series(means, clock, start, key, times.period))
    if not is_sorted:
        table.say(tr("The rows were out of order, and are sorted by time."))
    if repeats:
        table.say(
            tr(
                "{repeats:,} rows share their step with another, and each step takes the mean of its rows.",
                repeats=repeats,
            )
        )
    gaps = total - sum(each.count() for each in series)
    if gaps:
        table.say(
            tr(
                "{gaps:,} of {total:,} steps have no observation, the longest gap being {longest_gap:,}. "
                "They are filled from the past, and are not scored.",
                gaps=gaps,
                total=total,
                longest_gap=longest_gap,
            )
        )
    return series


def _refuse_an_outlying_time(table: Table, times: Floats, rows: Indices, clock: Clock) -> None:
    steps = clock.steps(times[rows], float(times[rows].min()))
    taken = np.unique(steps)
    if taken[-1] > _MOST_STEPS_PER_OBSERVATION * len(taken) + 1000:
        gap = int(np.diff(taken).argmax())
        is_in_the_second_half = 2 * gap >= len(taken) - 1  # the side of the gap with fewer times is the wrong one
        outlier = taken[gap + 1] if is_in_the_second_half else taken[gap]
        row = int(rows[np.argmax(steps == outlier)])
        raise HornbookError(
            tr(
                "{row}: this time is {taken:,} steps of {clock} from the next, so the series would be nearly all "
                "gaps. Correct it, or remove the row.",
                row=table.place(row),
                taken=np.diff(taken)[gap],
                clock=clock,
            )
        )
