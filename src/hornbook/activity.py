"""What the program is doing, and how far it has come. Any layer says so here, and `engine/progress.py` shows it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class Activity:
    """One piece of work that may take a while."""

    text: str
    done: float | None = None
    """The share of it that is done, where that is known."""
    began: float = field(default_factory=time.monotonic)
    is_shown: bool = False
    """Whether a status line has shown it."""


_under_way: list[Activity] = []


def under_way() -> list[Activity]:
    """The activities that have begun and not ended, the outermost first."""
    return _under_way.copy()


@contextmanager
def doing(text: str) -> Iterator[Activity]:
    """While the body runs, this is what the program is doing."""
    activity = Activity(text)
    _under_way.append(activity)
    try:
        yield activity
    finally:
        _under_way.remove(activity)


def tracked(items: Sequence[T], text: str) -> Iterator[T]:
    """Give the items, as an activity that is done when they are."""
    with doing(text) as activity:
        for count, item in enumerate(items):
            activity.done = count / len(items)
            yield item
