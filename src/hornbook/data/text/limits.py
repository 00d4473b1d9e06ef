"""Telling the user what a limit of the model leaves out, in the same words for training, evaluation and prediction."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbook.data.notes import Notes
from hornbook.i18n import tr


def note_count(notes: Notes, count: int, total: int, what: str) -> None:
    """Say "3 of 80 texts are ...", if any are. The same data may pass again, and that is said only once."""
    if count:
        notes.say_once(tr("{count:,} of {total:,} {what}", count=count, total=total, what=what))


def note_unknown(notes: Notes, ids: NDArray[Any], unknown: int | None) -> None:
    """Say how many of the tokens are out of vocabulary."""
    if unknown is not None:
        count = int(np.count_nonzero(ids == unknown))
        note_count(notes, count, len(ids), tr("tokens are outside the vocabulary, and are read as unknown."))


def note_stopped(notes: Notes, count: int, total: int) -> None:
    """Say how many generated texts were stopped by their limit."""
    note_count(notes, count, total, tr("written texts reached their limit of length, and may be unfinished."))
