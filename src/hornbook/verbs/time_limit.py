"""Keeping to --time with much data: reading only a sample of it, and scoring only a sample of the validation set."""

from time import perf_counter
from typing import Any

from hornbook.data.notes import Notes
from hornbook.engine.progress import Display
from hornbook.i18n import tr
from hornbook.tasks.common.task import AnyTask

_MOST_FOR_ALL = 0.4  # of the limit: what it may take to read all the data
_FOR_A_SAMPLE = 0.25  # of the limit
_FEWEST_OF_A_CLASS = 5  # so that each class can still be both learnt and validated
_SLOW_START = 6.0  # seconds, which is several times the usual
_MOST_FOR_STARTING = 1 / 3  # of the limit


def start_of_clock(task: AnyTask, limit: float | None, started: float, quiet: bool) -> float:
    """Once a task's libraries are loaded: the moment from which the limit counts.

    That is when the command `started`, unless loading was far slower than usual and took much of the limit. A first
    start is like that, above all under a virus scanner, and it must not cost the user their model.
    """
    if not limit:
        return started
    group = task.setup.group
    (seconds,) = group.largest(perf_counter() - started)
    if seconds <= max(_SLOW_START, _MOST_FOR_STARTING * limit):
        return started
    message = tr("Starting took {seconds:.0f} s, so --time counts from now.", seconds=seconds)
    Display(quiet or not group.is_main).say(message)
    return perf_counter()


def readable_share(task: AnyTask, limit: float, data: Any, val: Any | None) -> float:
    """The share of the data, and of the validation set if one is given, that there is time to read."""
    splitter = task.reader.splitter
    estimate = sum(splitter.reading_seconds(part) for part in (data, val) if part is not None)
    (seconds,) = task.setup.group.largest(estimate)
    return 1.0 if seconds <= _MOST_FOR_ALL * limit else _FOR_A_SAMPLE * limit / seconds


def read_sample(task: AnyTask, share: float, data: Any, val: Any | None) -> tuple[Any, Any | None]:
    """That share of the data and of the validation set. It is the same whenever the run reads its data again."""
    splitter = task.reader.splitter

    def sampled(part: Any, least: float) -> Any:
        sample = splitter.sample(part, max(share, least), part.notes, _FEWEST_OF_A_CLASS)
        if sample is None:
            return part
        sample.data.notes.say(
            tr(
                "Reading all the data would take too much of --time, so only {amount} are used. "
                "A new run with more time uses more.",
                amount=sample.amount,
            )
        )
        return sample.data

    if share == 1:
        return data, val
    data = sampled(data, 2 * splitter.least_share(data))
    return data, None if val is None else sampled(val, splitter.least_share(val))


def learnt_sample(task: AnyTask, train: Any, share: float) -> Any:
    """That share of the training set, with every class. It is the same whenever it is asked for again."""
    sample = task.reader.splitter.sample(train, share, Notes(), _FEWEST_OF_A_CLASS) if share < 1 else None
    return train if sample is None else sample.data


def least_scored(task: AnyTask, val: Any) -> float:
    """The smallest share of the validation set that may stand for it."""
    return task.reader.splitter.least_share(val) if task.scores_each_item else 1.0


def scored_sample(task: AnyTask, val: Any, share: float) -> tuple[Any, str]:
    """That share of the validation set, and what the user must be told if it is not the whole."""
    sample = task.reader.splitter.sample(val, share, Notes())
    if sample is None:
        return val, ""
    return sample.data, tr(
        "To keep to --time, the scores are of a sample of the validation set: {amount}. "
        "To score all of it: hornbook evaluate RUN",
        amount=sample.amount,
    )
