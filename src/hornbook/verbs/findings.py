"""What each check of `doctor` gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """What one check found. It is a problem if it has a `remedy`. `name` is for programs, and `title` for people."""

    name: str
    title: str
    value: str
    remedy: str | None = None
