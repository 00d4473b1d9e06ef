"""A line on the terminal that shows what a long wait is for. It is erased before anything else is printed."""

import contextvars
import itertools
import shutil
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast

from hornbook.activity import Activity, under_way
from hornbook.i18n import tr
from hornbook.report.text import text_width

_PATIENCE = 1.25  # seconds of silence before the line appears
_TICK = 0.25  # seconds
_LEAST_WORK = 0.04  # of a core. A program that uses less is waiting for the user
_BAR = 20  # characters


@contextmanager
def showing_status(quiet: bool = False) -> Iterator[None]:
    """While the body runs, show the status line, if standard error is a terminal and has none yet."""
    if quiet or isinstance(sys.stderr, _Watched) or not sys.stderr.isatty():
        yield
        return
    line = StatusLine(sys.stderr)
    done = threading.Event()

    def keep_drawing() -> None:
        with suppress(OSError):  # the terminal has gone
            while not done.wait(_TICK):
                line.tick()

    drawer = threading.Thread(target=contextvars.copy_context().run, args=[keep_drawing], daemon=True)
    with redirect_stdout(line.watching(sys.stdout)), redirect_stderr(line.watching(sys.stderr)):
        drawer.start()
        try:
            yield
        finally:
            done.set()
            drawer.join()
            line.erase()


class StatusLine:
    """It shows the innermost activity that has lasted a while, or else that the program is at work.

    It needs only carriage returns of the terminal. It never covers a line that is half written, such as a prompt.
    """

    def __init__(self, terminal: TextIO) -> None:
        self.terminal = terminal
        self.lock = threading.RLock()
        self.width = 0
        """Of what is on the screen."""
        self.is_line_free = True
        self.printed_at = time.monotonic()
        self.processor_times = deque([time.process_time()], maxlen=round(_PATIENCE / _TICK))
        self.spinner = itertools.cycle("|/-\\")

    def watching(self, stream: TextIO) -> TextIO:
        """The stream, through which anything may be printed without mixing with this line."""
        return cast(TextIO, _Watched(stream, self))

    def tick(self) -> None:
        """Draw the line anew, or erase it if there is nothing to wait for."""
        with self.lock:
            self.processor_times.append(time.process_time())
            if self.is_line_free and (status := self._status()):
                self._draw(f"{next(self.spinner)} {status}")
            else:
                self.erase()

    def erase(self) -> None:
        """Leave the cursor at the start of an empty line."""
        if self.width:
            self._draw("")

    def _status(self) -> str:
        now = time.monotonic()
        lasting = [activity for activity in under_way() if now - activity.began >= _PATIENCE]
        if lasting:
            self.printed_at = now
            lasting[-1].is_shown = True
            return _described(lasting[-1], now)
        is_working = self.processor_times[-1] - self.processor_times[0] > _LEAST_WORK * _PATIENCE
        if not is_working:
            self.printed_at = max(self.printed_at, now - _PATIENCE / 2)  # the user's time is not counted
        silence = now - self.printed_at
        return "  ".join([tr("Working"), clock(silence)]) if silence >= _PATIENCE else ""

    def _draw(self, text: str) -> None:
        room = shutil.get_terminal_size().columns - 1  # a line that wrapped could not be erased
        while text and text_width(text) > room:
            text = text[:-1]
        self.terminal.write(f"\r{text}{' ' * (self.width - text_width(text))}\r")
        self.terminal.flush()
        self.width = text_width(text)


class _Watched:
    """A stream that erases the status line before it writes."""

    def __init__(self, stream: TextIO, line: StatusLine) -> None:
        self._stream = stream
        self._line = line
        self._is_terminal = stream.isatty()

    def write(self, text: str) -> int:
        with self._line.lock:
            if self._is_terminal and text:
                self._make_way()
                self._line.is_line_free = text.endswith("\n")
            return self._stream.write(text)

    def flush(self) -> None:
        """`input` writes its prompt straight to the terminal, but it flushes first."""
        with self._line.lock:
            self._make_way()
            self._stream.flush()

    def _make_way(self) -> None:
        self._line.erase()
        self._line.printed_at = time.monotonic()
        self._line.processor_times.clear()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _described(activity: Activity, now: float) -> str:
    if activity.done is None:
        return f"{activity.text}  {clock(now - activity.began)}"
    return f"[{'#' * round(activity.done * _BAR):{_BAR}}] {activity.done:4.0%}  {activity.text}"


def clock(seconds: float) -> str:
    """Minutes and seconds, such as 1:05."""
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes}:{seconds:02}"
