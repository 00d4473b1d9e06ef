"""`generate`: a model writes a text as one watches, or draws pictures or rows."""

import asyncio
import shutil
from functools import partial
from pathlib import Path
from typing import Any

from nicegui import ui

from hornbook.errors import HornbookError
from hornbook.files import write
from hornbook.i18n import tr
from hornbook.studio.runs import results
from hornbook.studio.runs.loaded import Loaded, in_turn
from hornbook.studio.runs.pieces import button
from hornbook.studio.widgets import Equivalents, Problem
from hornbook.verbs.run_inputs import Kind, checked_text, input_kind
from hornbook.verbs.sources import command_line

_MOST_TOKENS = 2000  # or rows
_MOST_PICTURES = 64


class Growing(ui.label):
    """A text that grows as another thread writes it."""

    def __init__(self) -> None:
        super().__init__()
        self._loop = asyncio.get_running_loop()

    def add(self, piece: str) -> None:
        """It may be called from any thread. The writer is stopped if the page has gone."""
        if self.is_deleted:
            raise HornbookError(tr("Stopped."))
        self._loop.call_soon_threadsafe(lambda: self.set_text(self.text + piece))


class Generating:
    """The options that this model takes, beside what it last made."""

    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded
        run = loaded.run
        self.draws = run.choice.listed.family == "generative" and input_kind(run) is not Kind.ROW
        self.writes = input_kind(run) is Kind.TEXT
        self.most = _MOST_PICTURES if self.draws else _MOST_TOKENS
        with ui.element().classes("split"):
            with ui.element().classes("controls"):
                self.fields = self._fields()
                button(tr("Generate"), self.generate, main=True)
            with ui.element().classes("controls"):
                self.problem = Problem()
                with ui.element().classes("controls run-result") as self.result:
                    ui.label(tr("What the model makes will stand here.")).classes("run-empty")

    def _fields(self) -> dict[str, Any]:
        record = self.loaded.run.record
        fields: dict[str, Any] = {}
        if self.writes or record.task == "illustrate":
            label = tr("The text to continue") if self.writes else tr("What to draw")
            fields["prompt"] = ui.textarea(label, value="").props("autogrow")
        if self.draws and "classes" in record.schema:
            fields["label"] = ui.select(list(map(str, record.schema["classes"])), label=tr("Class"), clearable=True)
        count = tr("Tokens") if self.writes else tr("Pictures") if self.draws else tr("Rows")
        fields["n"] = ui.number(count, value=200 if self.writes else 16, min=1, max=self.most, precision=0)
        if self.writes:
            fields["temperature"] = ui.number(tr("Temperature"), value=0.8, min=0, step=0.1)
        fields["seed"] = ui.number(tr("Seed, to get the same again"), min=0, precision=0)
        for field in fields.values():
            field.props("outlined dense")
        return fields

    async def generate(self) -> None:
        options = {name: field.value for name, field in self.fields.items() if field.value not in (None, "")}
        options |= {name: int(options[name]) for name in ("n", "seed") if name in options}
        self.result.clear()
        with self.result as result:
            text = Growing().classes("run-text" if self.writes else "code")
            text.visible = not self.draws
        made = await in_turn(self.problem, partial(self._generate, options, text))
        if text.is_deleted or made is None:  # the button was pressed again meanwhile
            self.problem.text = "" if text.is_deleted else self.problem.text
            return
        with result:
            out, pictures = made
            results.show_pictures(pictures)
            with ui.element().classes("run-buttons"):
                button(tr("Download"), partial(self._download, out))
            command = command_line(["generate", self.loaded.name], options, {})
            Equivalents().show(command, "generate", self.loaded.name, **options)

    def _generate(self, options: dict[str, Any], text: Growing) -> tuple[Path, list[tuple[str, str]]]:
        """Give the file or the folder that holds the result, and its pictures."""
        if options.get("n", 1) > self.most:
            raise HornbookError(tr("The studio generates at most {count:,} at once.", count=self.most))
        checked_text(options.get("prompt", ""))
        run = self.loaded.run
        if self.draws:
            folder = self.loaded.new_folder() / "samples"
            return folder, results.pictures(run.generate(**options, out=folder))
        file = self.loaded.new_folder() / ("generated.txt" if self.writes else "generated.csv")
        if self.writes:
            write(file, run.generate(**options, on_text=text.add))
        else:  # only what `out` writes is safe to open in a spreadsheet
            run.generate(**options, out=file)
            text.add(file.read_text("utf-8-sig"))
        return file, []

    async def _download(self, out: Path) -> None:
        copy = shutil.copytree if self.draws else shutil.copyfile
        await self.loaded.download(self.problem, out.name, partial(copy, out))
