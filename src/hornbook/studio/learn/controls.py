"""A control for each kind of a lesson's input. Each comes down to the text that `--set` would take."""

import hashlib
import io
from collections.abc import Callable, Sequence
from pathlib import Path

from nicegui import ui
from nicegui.events import GenericEventArguments, ValueChangeEventArguments
from PIL import Image

from hornbook.errors import HornbookError
from hornbook.files import write
from hornbook.i18n import tr
from hornbook.lessons.inputs import Input, parse_matrix
from hornbook.studio.learn.stops import stops_of
from hornbook.studio.sketch import SketchPad
from hornbook.studio.upload import Upload
from hornbook.web import uploads
from hornbook.web.confinement import inside

Rows = list[list[float]]

_LARGEST_GRID = 12


class Control(ui.element):
    """An input's name and help, and a field for its text. A subclass adds an easier way to change that.

    Attributes:
        text: What has been given.
        listeners: Each is called after a change.
    """

    def __init__(self, name: str, declared: Input, text: str) -> None:
        super().__init__()
        self.name = name
        self.declared = declared
        self.text = text
        self.listeners: list[Callable[[], object]] = []
        with self.classes("control"):
            with ui.element():
                ui.label(name).classes("name")
                ui.label(tr(declared.help)).classes("muted")
            self._build()
        self._show()

    def set(self, text: str) -> None:
        """Change the input, whichever part of the page the change came from."""
        if text != self.text:
            self.text = text
            self._show()
            for listener in self.listeners:
                listener()

    def _build(self) -> None:
        self._field = ui.input(value=self.text, on_change=lambda event: self.set(event.value or ""))
        self._field.props("outlined dense autogrow spellcheck=false")
        self._field.props["aria-label"] = self.name
        if not self.declared.default:
            self._field.props["placeholder"] = tr("automatic")
            self._field.props("clearable")
        self._example = ui.button(tr("Start from an example"), on_click=lambda: self.set(self.declared.example))
        self._example.props("flat dense no-caps")

    def _show(self) -> None:
        self._field.value = self.text
        self._example.visible = bool(self.declared.example) and not self.text


class Choice(Control):
    """One of some words."""

    def _build(self) -> None:
        choices = list(dict.fromkeys(filter(None, (*self.declared.choices, self.text))))
        self._select = ui.select(choices, clearable=not self.declared.default).props("outlined dense options-dense")
        self._select.props["aria-label"] = self.name
        self._select.on_value_change(lambda event: self.set(event.value or ""))

    def _show(self) -> None:
        self._select.value = self.text or None
        self._select.props["display-value"] = self.text or tr("automatic")


class Switch(Control):
    """True or false."""

    def _build(self) -> None:
        self.text = "true" if self.text.lower() == "true" else "false"
        self._switch = ui.switch(on_change=lambda event: self.set("true" if event.value else "false")).props("dense")
        self._switch.props["aria-label"] = self.name

    def _show(self) -> None:
        self._switch.value = self.text == "true"


class Slider(Control):
    """A number. One that lies beyond the slider can be typed."""

    def _build(self) -> None:
        self._stops = stops_of(self.declared)
        with ui.element().classes("number"):
            super()._build()
            self._field.props(remove="autogrow")
            start = self._nearest(self.declared.default or self.declared.example)
            self._slider = ui.slider(min=0, max=len(self._stops) - 1, value=start, on_change=self._slid)
            self._slider.props["aria-label"] = self.name

    def _show(self) -> None:
        self._field.value = self.text
        self._example.visible = False
        self._slider.props["aria-valuetext"] = self.text
        self._slider.props["color"] = "primary" if self.text else "grey-5"
        if (nearest := self._nearest(self.text)) is not None:
            self._slider.value = nearest

    def _nearest(self, text: str) -> int | None:
        distances = [abs(stop - row[0]) for row in rows_of(text)[:1] for stop in self._stops]
        return distances.index(min(distances)) if distances else None

    def _slid(self, event: ValueChangeEventArguments[float | None]) -> None:
        if event.value is not None and event.value != self._nearest(self.text):
            self.set(text_of([[self._stops[int(event.value)]]]))


class _Cells(ui.element, component="cells.js"):
    """A field for each number of a matrix, and buttons that change its size."""


class Grid(Control):
    """A vector or a matrix, or a picture in its place."""

    def _build(self) -> None:
        self._cells = _Cells().on("edited", self._edited)
        least, most = self.declared.bounds
        limits = {"least": least, "most": min(most, _LARGEST_GRID), "rows": min(self.declared.most_rows, _LARGEST_GRID)}
        self._cells.props.update(name=self.name, limits=limits)
        self._cells.props["words"] = {
            "addRow": tr("Add a row"),
            "removeRow": tr("Remove a row"),
            "addColumn": tr("Add a column"),
            "removeColumn": tr("Remove a column"),
        }
        super()._build()
        if "picture" in self.declared.kind:
            self._offer_pictures()

    def _show(self) -> None:
        super()._show()
        rows = rows_of(self.text)
        self._cells.props["rows"] = rows if rows and max(len(rows), len(rows[0])) <= _LARGEST_GRID else []

    def _edited(self, event: GenericEventArguments) -> None:
        self.set(text_of(event.args["rows"]))

    def _offer_pictures(self) -> None:
        with ui.expansion(tr("Draw a digit"), icon="draw").props("dense"):
            SketchPad(lambda sketch: self.set(_saved(sketch)))
        with ui.expansion(tr("Use a picture"), icon="image").props("dense"):
            Upload(self.set, tr("Drop a picture here"))


def control_for(name: str, declared: Input, text: str) -> Control:
    """The control that suits an input's kind."""
    kinds = {"choice": Choice, "boolean": Switch, "number": Slider, "integer": Slider}
    kinds |= dict.fromkeys(("vector", "matrix", "picture", "matrix | picture"), Grid)
    return kinds.get(declared.kind, Control)(name, declared, text)


def rows_of(text: str) -> Rows:
    """The numbers of an input. There are none if it is not a matrix, or not yet."""
    try:
        return parse_matrix("", text).tolist()
    except HornbookError:
        return []


def text_of(rows: Sequence[Sequence[float]]) -> str:
    """A matrix as a student would type it."""
    return "; ".join(" ".join(f"{float(value):z.10g}" for value in row) for row in rows)


def _saved(sketch: Image.Image) -> str:
    """A sketch is kept as a file, so that an address and a command can name it. A blank one is no input."""
    if not sketch.getbbox():
        return ""
    file = io.BytesIO()
    sketch.save(file, "PNG")
    path = inside(Path(), f"{uploads.FOLDER}/.sketches/{hashlib.sha256(file.getvalue()).hexdigest()[:10]}.png")
    write(path, file.getvalue())
    return path.as_posix()
