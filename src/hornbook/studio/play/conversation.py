"""Talking with ELIZA, and with SHRDLU beside its blocks."""

import asyncio
from collections.abc import Sequence
from functools import partial

from nicegui import ui

from hornbook.errors import unknown
from hornbook.i18n import tr, tr_noop
from hornbook.studio.frame import heading, route
from hornbook.studio.play.frame import button, play_page
from hornbook.studio.widgets import Equivalents, Problem, Wait
from hornbook.studio.work import conversations, pool
from hornbook.studio.work.blocks import Placed

_EXAMPLES = {
    "eliza": (
        tr_noop("I am worried about my exams."),
        tr_noop("My mother says that I work too much."),
        tr_noop("Can you help me?"),
    ),
    "shrdlu": (
        tr_noop("Pick up a big red block."),
        tr_noop("Put it in the box."),
        tr_noop("Why did you move the small green block?"),
        tr_noop("What is in the box?"),
        tr_noop("Stack up two blocks."),
    ),
}
_LONGEST_LINE = 300
_MOST_LINES = 200


@route("/play/chat/{name}")
async def conversation(name: str) -> None:
    """What is said stays out of the address, since it may be personal."""
    if name not in _EXAMPLES:
        with play_page(tr("Conversations")):
            Problem().text = str(unknown(tr("run or chat partner"), name[:200], _EXAMPLES))
        return
    with play_page(name.upper(), name):
        view = ConversationView(name)
    await ui.context.client.connected()
    await view.start()


class ConversationView:
    """The conversation, beside how the last reply came about."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: tuple[str, ...] = ()
        self.turn = asyncio.Lock()
        with ui.element().classes("halves"):
            with ui.element().classes("controls"):
                with ui.element().classes("transcript").props("role=log tabindex=0"):
                    self.transcript = ui.element()
                self.field = ui.input(tr("Say something")).props(f"outlined autofocus maxlength={_LONGEST_LINE}")
                self.field.on("keydown.enter", self._send, js_handler="(event) => event.isComposing || emit()")
                with ui.element().classes("bar"):
                    button(tr("Send"), self._send, main=True)
                    button(tr("Start again"), self.start)
                with ui.element().classes("examples"):
                    for example in map(tr, _EXAMPLES[name]):
                        ui.button(example, on_click=partial(self._say, example)).props("flat dense no-caps")
                self.problem = Problem()
                self.wait = Wait(tr("Waiting for the reply"))
            with ui.element().classes("controls"):
                self.scene = Scene()
                heading(tr("How the last reply came about"), level=3)
                self.trace = ui.label().classes("code")
                Equivalents().show(f"hornbook chat {name} --trace", "chat", name)

    async def start(self) -> None:
        """Forget all that was said."""
        async with self.turn:
            await self._hold(())

    async def _send(self) -> None:
        line = (self.field.value or "").strip()[:_LONGEST_LINE]
        self.field.value = ""
        if line:
            await self._say(line)

    async def _say(self, line: str) -> None:
        async with self.turn:
            if len(self.lines) < _MOST_LINES:
                await self._hold((*self.lines, line))
            else:
                self.problem.text = tr("A conversation may have {most} lines. Start again.", most=_MOST_LINES)

    async def _hold(self, lines: tuple[str, ...]) -> None:
        with self.wait.shown():
            held = await self.problem.wait_for(pool.CONVERSATIONS.call(conversations.converse, self.name, lines))
        if held is None or self.transcript.is_deleted:
            return
        self.lines = lines
        if not lines:
            self.transcript.clear()
        with self.transcript:
            for line in lines[-1:]:
                ui.label(line).classes("said")
            ui.label(held.reply).classes("reply")
        self.trace.text = "\n".join(held.trace)
        self.scene.show(held.objects)


class Scene(ui.element):
    """The blocks world. Each object keeps its element, which glides to its new place."""

    def __init__(self) -> None:
        super().__init__()
        self.classes("scene").visible = False
        self._elements: dict[str, ui.element] = {}

    def show(self, objects: Sequence[Placed]) -> None:
        """Move each object to its place."""
        self.visible = bool(objects)
        for each in objects:
            if each.name not in self._elements:
                with self:
                    self._elements[each.name] = ui.element().classes(f"{each.shape} colour-{each.colour}")
                self._elements[each.name].props.update({"role": "img", "aria-label": each.name})
            place = f"left: {each.left:.2%}; bottom: {2 * each.bottom:.2%}"
            self._elements[each.name].style(f"{place}; width: {each.width:.2%}; height: {2 * each.height:.2%}")
