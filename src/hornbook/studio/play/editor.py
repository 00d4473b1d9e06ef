"""The page of an editor: its texts beside what running them gives."""

import asyncio
from functools import partial
from typing import Any

from nicegui import ui
from nicegui.elements.mixins.value_element import ValueElement

from hornbook.errors import unknown
from hornbook.i18n import tr
from hornbook.studio.frame import heading, route
from hornbook.studio.play.editors import EDITORS, Editor, Field, Option
from hornbook.studio.play.frame import button, play_page
from hornbook.studio.widgets import Equivalents, Problem, Wait
from hornbook.studio.work import pool, reasoning
from hornbook.verbs.sources import command_line

_LONGEST_TEXT = 100_000


@route("/play/edit/{name}")
def editor(name: str, example: str = "") -> None:
    """It opens on an example."""
    if name not in EDITORS:
        with play_page(tr("There is no such page")):
            Problem().text = str(unknown(tr("editor"), name[:200], EDITORS))
        return
    with play_page(tr(EDITORS[name].title), EDITORS[name].system):
        EditorView(EDITORS[name], example)


class EditorView:
    """Enter runs it from a field of one line, and Ctrl-Enter from any."""

    def __init__(self, editor: Editor, example: str) -> None:
        self.editor = editor
        self.examples = editor.examples()
        self.inputs: dict[str, ValueElement[Any]] = {}
        self.search: asyncio.Task[str | None] | None = None
        first = example if example in self.examples else next(iter(self.examples))
        with ui.element().classes("halves"):
            with ui.element().classes("controls"):
                chooser = ui.select(list(self.examples), label=tr("Examples"), value=first).props("outlined dense")
                chooser.on_value_change(lambda: self._load(chooser.value))
                for each in editor.fields:
                    self._add_field(each)
            with ui.element().classes("controls"):
                with ui.element().classes("bar"):
                    self.button = button(tr("Run it"), self._run, main=True)
                    for option in editor.options:
                        self._add_option(option)
                self.wait = Wait(tr("Searching, for up to {seconds} s", seconds=reasoning.SECONDS))
                with self.wait:
                    ui.button(tr("Stop"), on_click=self._stop).props("flat no-caps")
                self.problem = Problem()
                self.result = ui.label().classes("code result").props("role=status tabindex=0")
                self.equivalents = Equivalents()
        self._load(first)
        ui.context.client.on_delete(self._stop)

    def _add_field(self, field: Field) -> None:
        text: ui.input
        if field.file:
            with ui.element().classes("bar"):
                heading(tr(field.label), level=3)
                save = ui.button(tr("Download {name}", name=field.file), on_click=partial(self._download, field))
                save.props("flat dense no-caps")
            text = ui.textarea().props("rows=12").on("keydown.ctrl.enter", self._run)
            text.props["aria-label"] = tr(field.label)
        else:
            text = ui.input(tr(field.label))
            text.on("keydown.enter", self._run, js_handler="(event) => event.isComposing || emit()")
        self.inputs[field.name] = text.props("outlined spellcheck=false autocapitalize=off").classes("source")

    def _add_option(self, option: Option) -> None:
        if option.choices:
            choices = {None: tr("automatic")} | {each: each for each in option.choices}
            self.inputs[option.name] = (
                ui.select(choices, label=tr(option.label)).props("outlined dense").classes("method")
            )
        else:
            self.inputs[option.name] = ui.switch(tr(option.label))

    def _load(self, example: str) -> None:
        for name, value in self.examples[example].items():
            self.inputs[name].value = value
        self.result.text = ""
        self._show_equivalents()

    def _download(self, field: Field) -> None:
        ui.download.content(self.inputs[field.name].value, field.file)

    async def _run(self) -> None:
        if not self.button.enabled:
            return
        values = {name: each.value for name, each in self.inputs.items()}
        self.result.text = ""
        for field in self.editor.fields:
            if len(values[field.name]) > _LONGEST_TEXT:
                self.problem.text = tr(
                    "{name} is longer than {most} characters.", name=tr(field.label), most=_LONGEST_TEXT
                )
                return
        self._show_equivalents()
        work = pool.SEARCHES.call(reasoning.result_of, self.editor.run, values)
        self.search = asyncio.create_task(self.problem.wait_for(work))
        with self.wait.shown(self.button):
            await asyncio.wait([self.search])
        self.result.text = tr("The search was stopped.") if self.search.cancelled() else self.search.result() or ""

    def _stop(self) -> None:
        """This ends the worker's process, and frees its place."""
        if self.search:
            self.search.cancel()

    def _show_equivalents(self) -> None:
        editor = self.editor
        arguments = [field.file or self.inputs[field.name].value for field in editor.fields]
        options = {each.name: self.inputs[each.name].value or None for each in editor.options} | dict(editor.fixed)
        command = command_line([editor.verb, *arguments], options, {})
        self.equivalents.show(command, editor.verb, *arguments, **options)
