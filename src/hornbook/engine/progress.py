"""What a person sees while a model trains, on standard error."""

import sys
from contextlib import ExitStack
from typing import Self

from hornbook.activity import doing
from hornbook.engine.learner import Metrics
from hornbook.engine.status_line import clock
from hornbook.i18n import tr
from hornbook.report.text import one_line, printable
from hornbook.shell import notice_commands


class Display:
    """On a terminal, a progress bar with the time left. Elsewhere, a line of scores for each tenth of the run."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self._open = ExitStack()
        self._scores = ""
        self._tenth = -1

    def __enter__(self) -> Self:
        self._activity = self._open.enter_context(doing(tr("Training")))
        return self

    def __exit__(self, *exception: object) -> None:
        self._open.close()

    def say(self, message: str) -> None:
        if not self.quiet:
            notice_commands(message)
            print(printable(message), file=sys.stderr, flush=True)

    def stepped(self, progress: float, seconds_left: float) -> None:
        self._activity.done = progress
        self._activity.text = tr("{time} left  {scores}", time=clock(seconds_left), scores=self._scores)

    def checked(self, step: int, progress: float, scores: Metrics) -> None:
        self._scores = one_line(dict(list(scores.items())[:3]))
        tenth = int(10 * progress)
        if scores and not sys.stderr.isatty() and tenth != self._tenth:
            self._tenth = tenth
            self.say(tr("{progress:4.0%}  step {step:,}  {scores}", progress=progress, step=step, scores=self._scores))
