"""One job's page: what it is doing, its curves and samples, and stopping and resuming it."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote

from nicegui import ui

from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.report.page import Section
from hornbook.studio.frame import route
from hornbook.studio.train.frame import Pane, form_address, state_badge, train_page
from hornbook.studio.widgets import Equivalents, Problem
from hornbook.web.jobs import Job, Order, State, failure_in

_REMARKS = {
    "running": tr_noop("You can close this tab, or the studio itself. The training goes on."),
    "stopping": tr_noop("It is ending its step, and saving."),
    "finished": tr_noop("The model is saved in {run}."),
    "stopped": tr_noop("What it has learnt is saved in {run}."),
    "failed": tr_noop("Its last checkpoint is kept in {run}."),
    "interrupted": tr_noop("Its last checkpoint is kept in {run}."),
}
_sampling = asyncio.Lock()
"""One model is sampled at a time, since that takes time from the trainings."""


class Status(NamedTuple):
    """What a job's files say at one moment."""

    state: State
    text: str | None
    done: float | None
    log: str
    has_run: bool
    has_weights: bool
    checks: int

    @property
    def stage(self) -> object:
        """It changes when there is more to show of the run. Until the first check, each line of the log may be news."""
        return self.state, self.has_run, self.checks or self.log

    @classmethod
    def of(cls, job: Job) -> "Status":
        """Read them."""
        from hornbook.verbs.watching import saved_history

        state = job.state()
        run = job.run()
        progress = job.progress()
        checks = len(saved_history(run))
        return cls(state, progress.get("text"), progress.get("done"), job.log(), run.exists, run.has_weights, checks)


@route("/train/jobs/{number}")
def watch(number: int) -> None:
    """The page only reads the job's files, so any number of tabs may watch, before or after a restart."""
    job = Job(number)
    try:
        order = job.order()
    except HornbookError:
        with train_page(tr("Train a model")):
            Problem().text = tr("The working folder has no training with the number {number}.", number=number)
        return
    with train_page(order.title):
        JobView(job, order)


class JobView:
    """The controls, beside the run so far or its report."""

    def __init__(self, job: Job, order: Order) -> None:
        self.job = job
        self.order = order
        self.status: Status | None = None
        self.samples: list[Section] = []
        self.sampled_at = 0
        """The number of checks that the run had when it was last sampled."""
        with ui.element().classes("split"):
            with ui.element().classes("controls"):
                self._make_controls()
            self.pane = Pane()
        ui.timer(0.5, self._refresh)
        ui.timer(2, self._sample)

    def _make_controls(self) -> None:
        self.overview = ui.element().classes("controls").props("role=status")
        with ui.element().classes("field") as self.progress:
            self.bar = ui.linear_progress(show_value=False, size="10px").props("rounded")
            self.doing = ui.label().classes("muted doing")
        self.buttons = ui.element().classes("controls")
        self.problem = Problem()
        self.refusal = Problem()
        with ui.expansion(tr("What the command said")).classes("folded").props("dense"):
            self.log = ui.label().classes("code")
        self.equivalents = Equivalents()
        ui.link(tr("Train on this data with other choices"), form_address(**self.order.form))
        ui.link(tr("Choose other data"), "/train")

    async def _refresh(self) -> None:
        status = await self.problem.attempt(lambda: Status.of(self.job))
        if status is None:
            return
        before = self.status
        self.status = status
        self.log.text = status.log
        if status.text is not None or before is None:
            self.doing.text = status.text or tr("Working")
            self.bar.value = status.done or 0
            self.bar.props["indeterminate"] = status.done is None
        if before is None or status.state != before.state:
            self._show_state(status)
        if before is None or status.stage != before.stage:
            await self._show_run(status)

    def _show_state(self, status: Status) -> None:
        state = status.state
        is_alive = state in ("running", "stopping")
        self.progress.visible = is_alive
        self.refusal.text = ""
        with self.overview.clear():
            state_badge(state)
            if state == "failed":
                Problem().text = failure_in(status.log)
            if state == "interrupted":
                Problem().text = tr("It was ended from outside, as by a lack of memory or of power.")
            has_news = is_alive or status.has_weights
            ui.label(tr(_REMARKS[state], run=self.order.run) if has_news else tr("There is no saved model."))
        with self.buttons.clear():
            self._make_buttons(status)
        if is_alive or state == "finished" or not status.has_run:
            call = self.order.call
            self.equivalents.show(self.order.command, call["verb"], *call["arguments"], **call["options"])
        else:
            self.equivalents.show(self.job.next_command(), "resume", self.order.run)

    def _make_buttons(self, status: Status) -> None:
        if status.state == "running":
            self._button(tr("Stop and save"), "stop", self.job.stop).props("outline")
        elif status.state == "stopping":
            self._button(tr("Stop at once, with the last checkpoint"), "close", self.job.kill).props("flat")
        elif status.state != "finished":
            self._button(tr("Resume") if status.has_run else tr("Start again"), "play_arrow", self.job.resume)
        if status.has_weights and status.state not in ("running", "stopping"):
            link = ui.button(tr("Try this model"), icon="arrow_forward").props("unelevated no-caps size=1rem")
            link.props.update(href=f"/runs/{quote(self.order.run)}", outline=status.state != "finished")

    def _button(self, label: str, icon: str, action: Callable[[], None]) -> ui.button:
        return ui.button(label, icon=icon, on_click=lambda: self.refusal.attempt(action)).props(
            "unelevated no-caps size=1rem"
        )

    async def _show_run(self, status: Status) -> None:
        page = await self.refusal.attempt(lambda: self._page(status)) if status.has_run else None
        if self.status is not None and self.status.state != status.state:  # a later call has shown the later state
            return
        if page:
            self.pane.show(self.order.title, page)
        elif status.state == "running":
            self.pane.wait(tr("The curves will appear here."))
        else:
            self.pane.clear()

    def _page(self, status: Status) -> str:
        from hornbook.verbs.watching import progress_page, saved_history

        run = self.job.run()
        if status.state == "finished":
            return run.report.read_text("utf-8")
        return progress_page(run, saved_history(run), self.samples)

    async def _sample(self) -> None:
        status = self.status
        if status and status.state != "finished" and status.checks > self.sampled_at:
            self.sampled_at = status.checks
            async with _sampling:
                self.samples = await asyncio.to_thread(self._new_samples)
            if self.samples and self.status:
                await self._show_run(self.status)

    def _new_samples(self) -> list[Section]:
        from hornbook.verbs.watching import samples

        with suppress(HornbookError, OSError):  # the curves and the notes are shown all the same
            return samples(self.job.run())
        return self.samples
