"""Keeping the tables that a command has parsed. This module does not load polars, so any verb may import it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

PARSED: ContextVar[dict[str, Any] | None] = ContextVar("parsed", default=None)


@contextmanager
def parsing_once() -> Iterator[None]:
    """Inside this a file is parsed only once, however many readers sniff it."""
    token = PARSED.set({})
    try:
        yield
    finally:
        PARSED.reset(token)


def forget_parsed() -> None:
    """Free what `parsing_once` has kept so far."""
    if parsed := PARSED.get():
        parsed.clear()
