"""The Game of Life, on a part of the infinite grid that can be drawn in."""

from collections.abc import Iterable
from functools import partial

from nicegui import ui
from nicegui.events import GenericEventArguments

from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.studio.frame import route
from hornbook.studio.play.frame import button, play_page
from hornbook.studio.widgets import Equivalents, Problem
from hornbook.symbolic.life import rle
from hornbook.symbolic.life.conway import Cell, LifeRule, step
from hornbook.symbolic.life.pattern import Pattern
from hornbook.verbs.life import EXAMPLES
from hornbook.verbs.sources import command_line

MOST_CELLS = 3000

_SECONDS_A_GENERATION = 0.1
_WIDTHS = (24, 48, 96, 192)  # cells in view
_TITLES = {"glider": tr_noop("A glider"), "gun": tr_noop("A glider gun"), "r-pentomino": tr_noop("The R-pentomino")}
_FILE = "pattern.rle"


@route("/play/life")
def life() -> None:
    """It begins with the glider gun."""
    with play_page(tr("The Game of Life"), "life"):
        LifeView().load("gun")


def next_generation(live: set[Cell], rule: str) -> set[Cell]:
    """One step. The limit on the population also bounds its time and memory."""
    if len(live) > MOST_CELLS:
        raise HornbookError(
            tr("The studio runs up to {most:,} live cells. The command has no such limit.", most=MOST_CELLS)
        )
    return step(live, LifeRule.parse(rule))


class _Cells(ui.element, component="life.js"):
    """The cells around (0, 0). It emits "toggle" with the one that is picked."""


class LifeView:
    """The grid under its buttons. Drawing on it begins a new pattern."""

    def __init__(self) -> None:
        self.live: set[Cell] = set()
        self.first: list[Cell] = []
        self.name = ""
        self.generation = 0
        with ui.element().classes("bar"):
            self.running = ui.switch(tr("Keep running"), on_change=self._switch)
            button(tr("Next generation"), self._step, main=True)
            button(tr("Clear"), lambda: self._begin([]))
            for path in sorted(EXAMPLES.iterdir()):
                title = tr(_TITLES.get(path.stem, path.stem))
                ui.button(title, on_click=partial(self.load, path.stem)).props("flat dense no-caps")
            self.rule = (
                ui.input(tr("The rule"), value=str(LifeRule())).props("outlined dense maxlength=30").classes("move")
            )
            self.rule.on_value_change(lambda: self._begin(self.live))
            self.width = ui.select(list(_WIDTHS), label=tr("Cells across"), value=_WIDTHS[1], on_change=self._show)
            self.width.props("outlined dense").classes("move")
        self.problem = Problem()
        self.status = ui.label()
        self.cells = _Cells().on("toggle", self._toggle)
        self.cells.props["label"] = tr("Click a cell to change it, or use the arrow keys and the space bar.")
        ui.label(self.cells.props["label"]).classes("muted")
        with ui.element().classes("bar"):
            button(tr("Download {name}", name=_FILE), self._download)
        self.equivalents = Equivalents()
        self.timer = ui.timer(_SECONDS_A_GENERATION, self._step, active=False)

    def load(self, name: str) -> None:
        """Begin with a built-in pattern, in the middle of the view."""
        path = EXAMPLES / f"{name}.rle"
        pattern = rle.parse_pattern(path.read_text("utf-8"), path)
        left, top, width, height = pattern.bounds or (0, 0, 0, 0)
        self._begin([(x - left - width // 2, y - top - height // 2) for x, y in pattern.cells()], name)

    def _begin(self, cells: Iterable[Cell], name: str = "") -> None:
        self.live = set(cells)
        self.first = sorted(self.live)
        self.name = name
        self.generation = 0
        self._show()

    def _toggle(self, event: GenericEventArguments) -> None:
        x, y = map(int, event.args)
        self._begin(self.live ^ {(x, y)})

    def _switch(self) -> None:
        self.timer.active = bool(self.running.value)

    async def _step(self) -> None:
        before = self.live
        after = await self.problem.attempt(lambda: next_generation(before, self.rule.value or ""))
        if not after:
            self.running.value = False
        if after is not None and self.live is before:
            self.live = after
            self.generation += 1
            self._show()

    def _download(self) -> None:
        pattern = Pattern.of(self.first, LifeRule.parse(self.rule.value or ""))
        ui.download.content(rle.to_rle(pattern), _FILE)

    def _show(self) -> None:
        width = self.width.value
        self.cells.props.update(width=width, cells=[cell for cell in self.live if max(map(abs, cell)) <= width // 2])
        self.status.text = tr(
            "Generation {generation:,}. Live cells: {count:,}.", generation=self.generation, count=len(self.live)
        )
        pattern = self.name or _FILE
        command = command_line(["life", pattern], {"steps": self.generation, "rule": self.rule.value}, {})
        self.equivalents.show(command, "life", pattern, self.generation, rule=self.rule.value)
