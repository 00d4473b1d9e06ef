"""What --weights fixes of a new run's settings."""

from collections.abc import Iterable
from typing import Any

from hornbook.errors import HornbookError
from hornbook.settings import Settings
from hornbook.tasks.task import Task


def fix_settings(ours: Settings, theirs: Settings, names: Iterable[str]) -> None:
    """Take these settings from the earlier run, and refuse any that the user gave another value."""
    for name in names:
        fixed = theirs.get(name)
        if ours.get(name, fixed) != fixed:
            raise HornbookError(f"--weights fixes {name}" + (f" at {fixed}" if fixed else "") + ": leave it out.")
        if fixed is not None:
            ours[name] = fixed


def fix_shape(ours: Settings, theirs: Settings, names: Iterable[str]) -> None:
    """The same, where a `size` must agree if it is given, but is not taken over: it would choose the rest too."""
    fix_settings(ours, theirs, [*ours.keys() & {"size"}, *names])


def inherit_settings(task: Task[Any], origin: Task[Any]) -> None:
    """A model of text takes the origin's architecture and vocabulary. Dropout is free, since it has no weights."""
    shape = [name for name in task.setup.architecture if name != "dropout"]
    fix_settings(task.settings, origin.settings, ["size", "tokens", "max_vocab", "min_count", *shape])
