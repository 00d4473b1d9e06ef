"""Stopping a run between two steps."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGBREAK")]


@contextmanager
def deferred_interrupts() -> Iterator[threading.Event]:
    """The first Ctrl-C, Ctrl-Break or SIGTERM only sets a flag, so that the step is saved. A second acts at once."""
    interrupted = threading.Event()
    signals = _SIGNALS if threading.current_thread() is threading.main_thread() else ()

    def defer(*_: object) -> None:
        if interrupted.is_set():
            raise KeyboardInterrupt
        interrupted.set()

    handlers = {number: signal.signal(number, defer) for number in signals}
    try:
        yield interrupted
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
