"""A search's time limit."""

import math
import time


class OutOfTime(Exception):
    """The limit passed. Whoever began the search catches this, and says that it gave up: never that it failed."""


class Deadline:
    """A moment some `seconds` from now, or never. Asking costs about as much as one function call."""

    def __init__(self, seconds: float | None = None) -> None:
        self._start = time.perf_counter()
        self._end = math.inf if seconds is None else self._start + seconds

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.perf_counter())

    @property
    def passed(self) -> bool:
        return time.perf_counter() >= self._end

    def extend(self, seconds: float) -> None:
        """Put the moment off, for time that was not the problem's fault."""
        self._end += seconds

    def stop(self) -> None:
        """Bring the moment forward to now, as when another thread tells a search to answer."""
        self._end = -math.inf

    def check(self) -> None:
        """Leave the search, however deep, once the time is up."""
        if time.perf_counter() >= self._end:
            raise OutOfTime
