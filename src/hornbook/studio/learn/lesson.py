"""One lesson, whose steps follow its inputs."""

import asyncio
from collections.abc import Mapping

from fastapi import Request
from nicegui import background_tasks, ui

from hornbook.i18n import current_language, tr
from hornbook.lessons import course, inputs
from hornbook.lessons.concept import Concept
from hornbook.studio.frame import remember_in_address, route
from hornbook.studio.learn.controls import Control, control_for
from hornbook.studio.learn.frame import find_concept, learn_page, lesson_tabs
from hornbook.studio.learn.plane import Plane
from hornbook.studio.learn.steps import Steps
from hornbook.studio.widgets import Equivalents, Problem, Wait
from hornbook.studio.work import lessons
from hornbook.verbs.sources import command_line

_SECONDS_AT_REST = 0.3  # before the address changes, since browsers limit how often it may


@route("/learn/{name}")
async def lesson(name: str, request: Request) -> None:
    """The address holds the inputs that differ from their defaults, and the step."""
    if concept := find_concept(name):
        with learn_page(tr(concept.title)):
            lesson_tabs(concept)
            view = LessonView(concept, request.query_params)
        await ui.context.client.connected()
        await view.refresh()


class LessonView:
    """A control for each input, beside the worked steps. A lesson that trains waits for its button."""

    def __init__(self, concept: Concept, asked: Mapping[str, str]) -> None:
        self.concept = concept
        self.declared = inputs.declared(course.module_of(concept).Inputs)
        self.is_working = False
        self.remembering: asyncio.Task[None] | None = None
        with ui.element().classes("split lesson"):
            with ui.element().classes("controls"):
                ui.label(tr(concept.summary)).classes("summary")
                self.controls = [
                    control_for(name, each, asked.get(name, each.default)) for name, each in self.declared.items()
                ]
                self._add_planes()
                ui.button(tr("Reset the inputs"), icon="restart_alt", on_click=self._reset).props("outline no-caps")
                self.equivalents = Equivalents()
            with ui.element().classes("worked"):
                with ui.element().classes("bar") as self.training:
                    self.button = ui.button(tr("Train"), icon="play_arrow", on_click=self._train)
                    self.button.props("unelevated no-caps")
                    ui.label(tr("This lesson trains a small model. Choose the inputs, and press the button."))
                self.training.visible = self._trains()
                self.wait = Wait(tr("Training. This takes some seconds, and at most three minutes."))
                self.problem = Problem()
                step = asked.get("step", "")
                first = int(step[:3]) if step.isdecimal() else 1
                self.steps = Steps(tr(concept.title), self.problem, first, self._remember_soon)
        for control in self.controls:
            control.listeners.append(lambda: background_tasks.create(self.refresh()))

    async def refresh(self) -> None:
        """Work the lesson again. Changes that arrive meanwhile are worked afterwards, and only the last of them."""
        name = self.concept.name
        self.equivalents.show(command_line(["show", name], {}, self._given()), "show", name, set=self._given() or None)
        self.training.visible = self._trains()
        self._remember_soon()
        if self._trains():
            self.steps.outdate()
        if self.is_working:
            return
        self.is_working = True
        try:
            shown = None
            while not self._trains() and shown != (request := self._request()):
                await self.steps.show(request)
                shown = request
        finally:
            self.is_working = False

    async def _train(self) -> None:
        request = self._request()
        with self.wait.shown(self.button):
            await self.steps.show(request, trains=True)
        if request != self._request():
            await self.refresh()

    def _add_planes(self) -> None:
        for first in self.controls:
            if first.declared.shape and not first.declared.beside:
                others = [each for each in self.controls if each.declared.beside == first.name]
                Plane([first, *others]).move(first, 1)

    def _reset(self) -> None:
        for control in self.controls:
            control.set(control.declared.default)

    def _changed(self) -> list[Control]:
        return [control for control in self.controls if control.text != control.declared.default]

    def _given(self) -> dict[str, str]:
        return {control.name: control.text for control in self._changed()}

    def _trains(self) -> bool:
        return self.concept.trains or any(control.declared.trains for control in self._changed())

    def _request(self) -> lessons.Request:
        return lessons.Request(self.concept.name, current_language(), tuple(self._given().items()))

    def _remember_soon(self) -> None:
        if self.remembering:
            self.remembering.cancel()
        self.remembering = background_tasks.create(self._remember())

    async def _remember(self) -> None:
        await asyncio.sleep(_SECONDS_AT_REST)
        if not self.steps.is_deleted:
            with self.steps:
                remember_in_address(self._given() | ({"step": str(self.steps.step)} if self.steps.step > 1 else {}))
