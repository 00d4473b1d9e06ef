"""Reading a saved run's data again, and making sure that it is the data on which the run was trained."""

from pathlib import Path
from typing import Any

from hornbook.data.folders import SortKey, sorting_names_by
from hornbook.data.named.store import fetched
from hornbook.engine.folder import Record
from hornbook.errors import HornbookError
from hornbook.files import normalised
from hornbook.i18n import tr
from hornbook.tasks.common.task import AnyTask
from hornbook.verbs.sources import recall, title_of
from hornbook.verbs.time_limit import read_sample

_SORT_KEYS_OF_PATHLIB: list[SortKey] = [str, str.lower]  # on Linux or a Mac, and on Windows


def reread(record: Record, folder: Path, task: AnyTask, data: object = None, val: object = None) -> tuple[Any, Any]:
    """Read a run's training and validation sets again, from their old place or a new one. They must be unchanged."""
    saved = record.data
    if not saved or (saved["in_memory"] and data is None):
        raise HornbookError(tr("This model's data was not read from a file, so it must be given again."))
    data = recall(record, folder, "train") if data is None else data
    val = recall(record, folder, "val") if val is None else val
    for key in _SORT_KEYS_OF_PATHLIB if saved.get("sorted_by_pathlib") else [normalised]:
        with sorting_names_by(key):
            if parts := _unchanged_parts(task, saved, data, val):
                return parts
    raise HornbookError(
        tr(
            "The data ({data}) has changed since this run was trained. "
            "Name the data to evaluate on, or train a new run from this one with --weights.",
            data=title_of(data),
        )
    )


def _unchanged_parts(task: AnyTask, saved: dict[str, Any], data: object, val: object) -> tuple[Any, Any] | None:
    train, given = task.reader.read_parts(fetched(data), fetched(val), saved["encoding"])
    train, given = read_sample(task, saved.get("used", 1.0), train, given)
    if given is not None and [train.fingerprint, given.fingerprint] == saved["fingerprints"]:
        return train, given  # nothing was left out of them, so there are no repeats to look for
    parts = task.reader.splitter.split(train, given)
    if [part.fingerprint for part in parts] == saved["fingerprints"]:
        return parts
    return parts if data is None and val is None and _sample_may_round_differently(task) else None


def _sample_may_round_differently(task: AnyTask) -> bool:
    """Built-in numbers and pictures are computed, so their last bits differ between processors.

    A text has no such bits, and can really change: the sample of running text comes with each version of Python.
    """
    return not task.reader.sample_text()
