"""What a person sees while a model trains, on standard error."""

import sys
import time
from typing import Self

from hornbook.engine.learner import Metrics
from hornbook.i18n import tr
from hornbook.report.text import one_line, printable

_REDRAW_EVERY = 0.25  # seconds; rich's own refreshing thread would take time from training


class Display:
    """On a terminal, a progress bar with the time left. Elsewhere, a line of scores for each tenth of the run."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self._bar = None
        if not quiet and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

            text = TextColumn("{task.description}", markup=False)
            self._bar = Progress(
                BarColumn(24),
                TaskProgressColumn(),
                text,
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
            )
            self._task = self._bar.add_task("", total=1.0)
        self._drawn = 0.0
        self._scores = ""
        self._tenth = -1

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def say(self, message: str) -> None:
        if not self.quiet:
            print(printable(message), file=sys.stderr, flush=True)

    def stepped(self, progress: float, seconds_left: float) -> None:
        if self._bar and time.perf_counter() - self._drawn > _REDRAW_EVERY:
            self._drawn = time.perf_counter()
            minutes, seconds = divmod(round(seconds_left), 60)
            self._bar.update(
                self._task,
                completed=progress,
                description=tr(
                    "{minutes}:{seconds:02} left  {scores}", minutes=minutes, seconds=seconds, scores=self._scores
                ),
                refresh=True,
            )

    def checked(self, step: int, progress: float, scores: Metrics) -> None:
        self._scores = one_line(dict(list(scores.items())[:3]))
        tenth = int(10 * progress)
        if scores and not self._bar and tenth != self._tenth:
            self._tenth = tenth
            self.say(tr("{progress:4.0%}  step {step:,}  {scores}", progress=progress, step=step, scores=self._scores))
