"""Watching a child process's memory and time, and ending it.

Python's own limits (`resource`) are missing on Windows and do not hold on a Mac, so the parent looks at intervals.
"""

import math
import time
from contextlib import suppress
from typing import Literal

import psutil

SECONDS_BETWEEN_CHECKS = 0.02


class Child:
    """A process that this one started. Once it has ended, it holds no memory and `kill` does nothing.

    Args:
        pid: Its number.
        may_be_launcher: In a virtual environment on Windows, `python` is a launcher, and its child does the work.
            So descendants count too, though finding them takes a look at every process of the machine.
    """

    def __init__(self, pid: int, *, may_be_launcher: bool = True) -> None:
        self._may_be_launcher = may_be_launcher
        self._process: psutil.Process | None = None
        with suppress(psutil.NoSuchProcess):
            self._process = psutil.Process(pid)

    def megabytes(self) -> float:
        """The memory that it holds now."""
        size = 0
        for process in self._family():
            with suppress(psutil.NoSuchProcess):
                size += process.memory_info().rss
        return size / 2**20

    def kill(self) -> None:
        """End it at once. Whoever started it must still wait for it."""
        for process in self._family():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def _family(self) -> list[psutil.Process]:
        if self._process is None:
            return []
        with suppress(psutil.NoSuchProcess):
            descendants = self._process.children(recursive=True) if self._may_be_launcher else []
            return [*descendants, self._process]
        return []


class Limits:
    """What a child may take for one piece of work, which starts now."""

    def __init__(self, child: Child, megabytes: float, seconds: float = math.inf) -> None:
        self._child = child
        self._megabytes = megabytes
        self._end = time.monotonic() + seconds

    def exceeded(self) -> Literal["time", "memory"] | None:
        """The limit that the child has passed, if any. Ask every `SECONDS_BETWEEN_CHECKS` while waiting for it."""
        if time.monotonic() > self._end:
            return "time"
        return "memory" if self._child.megabytes() > self._megabytes else None
