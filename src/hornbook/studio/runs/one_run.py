"""The page of one run: trying it, its report, and taking it elsewhere."""

import asyncio
from functools import partial
from pathlib import Path

from fastapi import HTTPException
from nicegui import ui

from hornbook.engine.folder import RunFolder
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.studio.frame import heading, route
from hornbook.studio.runs.chatting import Chat
from hornbook.studio.runs.generating import Generating
from hornbook.studio.runs.loaded import Loaded, in_turn, load_recent
from hornbook.studio.runs.pieces import button, description, runs_page, score
from hornbook.studio.runs.predicting import Predicting
from hornbook.studio.widgets import Document, Equivalents, Problem
from hornbook.tasks.common.task import Generates
from hornbook.verbs.chat import conversation_with
from hornbook.verbs.run_inputs import input_kind
from hornbook.verbs.runs import status_in_words, summary_of
from hornbook.verbs.sources import command_line
from hornbook.web.confinement import inside

_SUFFIXES = {"onnx": ".onnx", "arpa": ".arpa", "word2vec": ".txt"}  # any other format is a folder


@route("/runs/{name:path}")
async def one_run(name: str) -> None:
    """The page shows at once, and its model is loaded afterwards."""
    try:
        path = inside(Path(), name)
    except HornbookError as error:
        raise HTTPException(404, str(error)) from error
    summary = await asyncio.to_thread(summary_of, path)
    with runs_page(summary["run"].removeprefix("runs/")):
        state = score(summary) if summary["status"] == "finished" else status_in_words(summary["status"])
        ui.label(" · ".join(filter(None, [description(summary), state]))).classes("muted")
        problem = Problem()
        if summary["problem"]:
            problem.text = summary["problem"]
            return
        if summary["status"] != "finished":
            ui.label(tr("This run has not finished. It answers as it was at its last checkpoint.")).classes("notice")
        with ui.tabs().props("no-caps dense align=left active-color=primary").classes("run-tabs") as tabs:
            titles = {"try": tr("Try"), "report": tr("Report"), "export": tr("Use it elsewhere")}
            for key, title in titles.items():
                ui.tab(key, title)
        with ui.tab_panels(tabs, value="try", animated=False).classes("run-panels"):
            trying, report, exports = map(ui.tab_panel, titles)
        with trying:
            ui.label(tr("Loading the model")).classes("muted")
        with report:
            _Report(RunFolder(path), tabs)
    await ui.context.client.connected()
    run = await in_turn(problem, partial(load_recent, path))
    trying.clear()
    if run is not None:
        loaded = Loaded(summary["run"], run)
        with trying:
            await _ways_to_try(loaded, problem)
        with exports:
            _Exports(loaded)


async def _ways_to_try(loaded: Loaded, problem: Problem) -> None:
    """A model that chats or generates does that first, and predicts below."""
    run = loaded.run
    kind = input_kind(run)
    conversation = await in_turn(problem, partial(conversation_with, run))
    generates = isinstance(run.task, Generates)
    if conversation:
        Chat(loaded, conversation)
    elif generates:
        Generating(loaded)
    if kind is not None and (conversation or generates):
        heading(tr("Apply it to an input of your own"))
    if kind is not None:
        Predicting(loaded, kind)


class _Report:
    """The report is sent when its tab is first chosen."""

    def __init__(self, folder: RunFolder, tabs: ui.tabs) -> None:
        self.path = folder.report
        self.is_shown = False
        if not self.path.exists():
            ui.label(tr("This run has no report. One is written when training ends."))
            return
        self.problem = Problem()
        self.document = Document(tr("Report"))
        tabs.on_value_change(lambda event: self.show() if event.value == "report" else None)

    async def show(self) -> None:
        if not self.is_shown:
            html = await self.problem.attempt(partial(self.path.read_text, "utf-8", "replace"))
            self.document.show(html or "")
            self.is_shown = html is not None


class _Exports:
    """A download for each format of `export`, and the command that serves the run."""

    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded
        run = loaded.run
        formats = list(run.task.exporters())
        heading(tr("Export"))
        if not formats:
            ui.label(tr("This model has no format of another tool. Copy its folder to use it elsewhere."))
        with ui.element().classes("run-buttons"):
            for name in formats:
                button(tr("Download as {format}", format=name), partial(self.export, name))
        if disclosure := run.disclosure:
            ui.label(disclosure).classes("muted")
        self.problem = Problem()
        self.equivalents = Equivalents()
        self.equivalents.visible = False
        if input_kind(run) is not None:
            heading(tr("Serve"))
            ui.label(tr("This command puts the model behind HTTP, for other programs to call."))
            ui.label(command_line(["serve", loaded.name], {}, {})).classes("code")

    async def export(self, format: str) -> None:
        loaded = self.loaded
        out = loaded.run.path.resolve().name + _SUFFIXES.get(format, f"-{format}")
        command = command_line(["export", loaded.name], {"format": format, "out": out}, {})
        self.equivalents.show(command, "export", loaded.name, format, out)
        self.equivalents.visible = True
        await loaded.download(self.problem, out, partial(loaded.run.export, format))
