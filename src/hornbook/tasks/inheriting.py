"""What --weights fixes of a new run's settings."""

from collections.abc import Iterable

from hornbook.errors import HornbookError
from hornbook.settings import Settings


def fix_settings(ours: Settings, theirs: Settings, names: Iterable[str]) -> None:
    """Take these settings from the earlier run, and refuse any that the user gave another value."""
    for name in names:
        fixed = theirs.get(name)
        if ours.get(name, fixed) != fixed:
            raise HornbookError(f"--weights fixes {name}" + (f" at {fixed}" if fixed else "") + ": leave it out.")
        if fixed is not None:
            ours[name] = fixed
