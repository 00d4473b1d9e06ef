"""Saving a run on Windows, which cannot replace a file while another program, such as Excel, holds it open."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hornbook.engine.progress import Display
from hornbook.files import InUse
from hornbook.i18n import tr

_PAUSE = 0.25  # seconds
_SILENT_TRIES = 4  # a virus scanner, or the studio, reads a file for a moment


def when_free(write: Callable[[], None]) -> None:
    """Write what the run cannot do without, however long that takes. Even a quiet command says what it waits for."""
    for tries in itertools.count(1):
        try:
            write()
            break
        except InUse as error:
            if tries == _SILENT_TRIES:
                Display().say(tr("{problem} Close it there, and the run will be saved.", problem=error))
        time.sleep(_PAUSE)


@contextmanager
def skipped_if_held(display: Display, told: set[str]) -> Iterator[None]:
    """Around a save that a later one will replace. `told` holds what has been said, so that it is said only once."""
    try:
        yield
    except InUse as error:
        if str(error) not in told:
            told.add(str(error))
            display.say(tr("{problem} Training goes on, and will write it later.", problem=error))


@contextmanager
def kept_beside_if_held(display: Display) -> Iterator[None]:
    """Around the last writing of a file that is only for people to read. The user is told of its other name."""
    try:
        yield
    except InUse as error:
        display.say(str(error))
