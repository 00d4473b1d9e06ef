"""The form of a new training, beside the data as it is read."""

import asyncio
import threading
from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any

from nicegui import ui

from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.settings import Setting
from hornbook.studio.frame import route
from hornbook.studio.train.fields import Fields
from hornbook.studio.train.frame import Pane, train_page
from hornbook.studio.train.plan import AUTO, OF_THE_DATA, OPTIONS, Plan, System, source_of
from hornbook.studio.widgets import Equivalents, Problem
from hornbook.verbs.sources import title_of
from hornbook.web.jobs import Job

_TIMES = {
    "30s": tr_noop("At most 30 seconds"),
    "1m": tr_noop("At most 1 minute"),
    "5m": tr_noop("At most 5 minutes"),
    "30m": tr_noop("At most 30 minutes"),
    "2h": tr_noop("At most 2 hours"),
    "": tr_noop("The system's usual length"),
}
_OPTION_HELP = {
    "epochs": tr_noop("Passes over the training set, in all."),
    "weights": tr_noop("Fine-tune: start from a trained model."),
    "seed": tr_noop("Fixes every random choice."),
    "encoding": tr_noop("Of text files, such as gbk. By default it is detected."),
}
_OF_THE_FILE = ("target", "header")
"""The settings that are needed to tell what kind of data it is."""


@route("/train/new")
async def new_training(data: str | None = None, model: str = "", task: str = "") -> None:
    """With no `data`, this is the built-in sample of a `model` at a `task`."""
    named = [each for each in System.every() if (each.model, each.task) == (model, task) and model != AUTO]
    system = named[0] if named else None
    try:
        source = source_of(data or "") if data or not system else None
    except HornbookError as error:
        with train_page(tr("Train a model")):
            Problem().text = str(error)
            ui.link(tr("Choose other data"), "/train")
        return
    with train_page(tr("Train on {data}", data=title_of(source))):
        form = Form(source, system)
    await ui.context.client.connected()
    await form.system_changed()


class Form:
    """The data is read again whenever a choice may change how. The system is chosen anew whenever the target is."""

    def __init__(self, data: str | None, system: System | None) -> None:
        self.data = data
        self.systems = System.every()
        self.is_filling = False
        """Whether the form itself is setting its fields, which then need no answer."""
        self.has_suited = False
        """Whether the systems have been put in order for the data."""
        self.last_read: object = None
        self.is_unwanted = threading.Event()
        """Of the preview that is under way."""
        ui.context.client.on_delete(lambda: self.is_unwanted.set())
        with ui.element().classes("split"):
            with ui.element().classes("controls"):
                self._make_controls(system)
            with ui.element().classes("controls"):
                self.reading_problem = Problem()
                self.pane = Pane()
                self.pane.wait(tr("Reading the data"))

    def _make_controls(self, system: System | None) -> None:
        self.target = ui.select([], label=tr("Column to predict"), clearable=True).props("outlined")
        self.target.on_value_change(self._by_user(self._target_changed))
        self.target.visible = False
        self.hint = ui.label(tr("Choose the column to predict. With none, the rows can only be grouped or summed up."))
        self.hint.classes("notice").visible = False
        with ui.element().classes("field"):
            value = self.systems.index(system) if system else None
            self.choice = ui.select(self._labels([]), label=tr("System"), value=value).props("outlined options-dense")
            self.choice.on_value_change(self._by_user(self.system_changed))
            self.summary = ui.label().classes("muted")
        times = {value: tr(words) for value, words in _TIMES.items()}
        self.time = ui.select(times, label=tr("Time"), value="1m", on_change=self._changed).props("outlined")
        self.start = ui.button(tr("Start training"), icon="play_arrow", on_click=self._start)
        self.start.props("unelevated no-caps size=1rem").disable()
        self.problem = Problem()
        with ui.expansion(tr("Settings")).classes("folded").props("dense"):
            ui.label(tr("What is left empty is fitted to the data and the time.")).classes("muted")
            self.settings = Fields(self._changed)
            self.options = Fields(self._changed)
            self.options.show({name: Setting(kind, _OPTION_HELP[name]) for name, kind in OPTIONS.items()}, {})
        self.equivalents = Equivalents()
        ui.link(tr("Choose other data"), "/train")

    def _labels(self, suited: list[System]) -> dict[int, str]:
        """First `auto` and the systems that suit the data. A model's two recipes for one task show as one."""
        autos = [system._replace(model=AUTO) for system in suited if self.data]
        suited = [*(system for system in autos if system in self.systems), *suited]
        labels: dict[tuple[str, str], tuple[int, str]] = {}
        for system in [*suited, *(each for each in self.systems if each.model != AUTO)]:
            label = f"{system.model} · {system.task}"
            if suited and system not in suited:
                label = tr("{system} (for other data)", system=label)
            labels.setdefault((system.model, system.task), (self.systems.index(system), label))
        return dict(labels.values())

    def _plan(self) -> Plan:
        system = None if self.choice.value is None else self.systems[self.choice.value]
        target = {"target": self.target.value} if self.target.value else {}
        return Plan(self.data, system, self.time.value or None, self.options.given(), target | self.settings.given())

    def _by_user(self, handler: Callable[[], object]) -> Callable[[], object]:
        return lambda: None if self.is_filling else handler()

    async def _target_changed(self) -> None:
        plan = self._plan()
        await self._read(replace(plan, system=None, settings=_only(_OF_THE_FILE, plan.settings)))

    async def system_changed(self) -> None:
        """Show the system's own settings, and the data as it reads it."""
        await self._show_system()
        await self._changed()

    async def _show_system(self) -> None:
        system = self._plan().system
        if system is None:
            return
        declared = await asyncio.to_thread(system.settings)
        kept = _only(OF_THE_DATA, self.settings.given())
        self.is_filling = True
        self.summary.text = system.summary()
        self.target.visible = "target" in declared and bool(self.target.options)
        if not self.target.visible:
            self.target.value = None
        has_own_field = {"target"} if self.target.visible else set()
        self.settings.show({name: each for name, each in declared.items() if name not in has_own_field}, kept)
        self.is_filling = False
        self.start.enable()

    async def _changed(self) -> None:
        plan = self._plan()
        await self._show_command()
        if _reading_of(plan) != self.last_read:
            await self._read(plan)

    async def _show_command(self) -> None:
        plan = self._plan()
        if plan.system and (order := await self.problem.attempt(plan.order)):
            self.equivalents.show(order.command, order.call["verb"], *order.call["arguments"], **order.call["options"])

    async def _read(self, plan: Plan) -> None:
        """Show the data as this plan reads it. A reading that is still under way is given up."""
        self.is_unwanted.set()
        self.is_unwanted = is_unwanted = threading.Event()
        self.last_read = _reading_of(plan)
        self.pane.wait(tr("Reading the data"))
        self.reading_problem.text = ""
        self.start.enabled = plan.system is not None
        found = await self.reading_problem.wait_for(plan.preview(is_unwanted))
        if is_unwanted.is_set():
            return
        self.pane.clear()
        if found:
            self.pane.show(tr("How the data was read"), found["page"])
            await self._take_choices(found, plan)
        self.start.enabled = self.choice.value is not None

    async def _take_choices(self, found: dict[str, Any], plan: Plan) -> None:
        """Offer the columns and the systems that the reading found. The first system is the one that read it."""
        suited = [System(**system) for system in found["systems"]]
        is_new = plan.system is None or not self.has_suited
        self.is_filling = True
        if self.data and found["columns"]:
            self.target.set_options(found["columns"], value=found["target"])
        self.hint.visible = bool(self.data and found["columns"] and not found["target"])
        if is_new:
            self.choice.set_options(self._labels(suited), value=self.systems.index(suited[0]))
            self.has_suited = True
        self.is_filling = False
        if is_new or (self.data and found["columns"] and found["target"] and not self.target.visible):
            await self._show_system()
        now = self._plan()
        is_read_in_full = plan.system is not None or now.settings.keys() <= {*_OF_THE_FILE}
        self.last_read = _reading_of(now) if is_read_in_full else None
        await self._changed()

    async def _start(self) -> None:
        plan = self._plan()
        self.start.disable()
        if job := await self.problem.attempt(lambda: Job.start(plan.order())):
            self.is_unwanted.set()
            ui.navigate.to(f"/train/jobs/{job.number}")
        else:
            self.start.enable()


def _only(names: Container[str], settings: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in settings.items() if name in names}


def _reading_of(plan: Plan) -> object:
    """All on which a preview depends. Systems that have one reader read alike."""
    reader = plan.system and plan.system.listed.load().reader
    return reader, plan.settings, plan.options.get("seed"), plan.options.get("encoding")
