"""The verb `chat`."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from hornbook.data.folders import existing, is_on_disk
from hornbook.errors import HornbookError, unknown


class Partner(Protocol):
    """One conversation, with whatever it remembers."""

    greeting: str
    trace: list[str]
    """How the last reply came about."""

    def respond(self, line: str) -> str: ...


def chat(
    partner: str, *, script: str | Path | None = None, world: str | Path | None = None, encoding: str | None = None
) -> Partner:
    """Begin a conversation with "eliza", who may be given a `script`, or "shrdlu", who may be given a `world`."""
    if partner.lower() not in _PARTNERS:
        raise unknown("chat partner", partner, _PARTNERS)
    option, begin = _PARTNERS[partner.lower()]
    files = {"script": script, "world": world}
    for name, file in files.items():
        if file is not None and name != option:
            raise HornbookError(f"{partner} takes --{option}, not --{name}.")
    return begin(files[option], encoding)


def _eliza(script: str | Path | None, encoding: str | None) -> Partner:
    from hornbook.symbolic.language.eliza import Eliza

    return Eliza.load(script, encoding if script and is_on_disk(script) else None)  # not for the built-in ones


def _shrdlu(world: str | Path | None, encoding: str | None) -> Partner:
    from hornbook.symbolic.language.shrdlu.dialogue import Shrdlu

    return Shrdlu.load(None if world is None else existing(world), encoding)


_PARTNERS: dict[str, tuple[str, Callable[[str | Path | None, str | None], Partner]]] = {
    "eliza": ("script", _eliza),
    "shrdlu": ("world", _shrdlu),
}
