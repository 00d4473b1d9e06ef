"""The pieces that several sections use."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from nicegui import ui

from hornbook.errors import FAILURES, message_of
from hornbook.i18n import tr

T = TypeVar("T")


class Problem(ui.label):
    """The place where a part of a page says what went wrong. It is empty while all is well."""

    def __init__(self) -> None:
        super().__init__()
        self.classes("problem").props("role=alert")

    async def attempt(self, work: Callable[[], T]) -> T | None:
        """Do some work on another thread, so that other pages stay alive. If it fails, say why and give None."""
        return await self.wait_for(asyncio.to_thread(work))

    async def wait_for(self, work: Awaitable[T]) -> T | None:
        """Wait for some work, such as the call of a `Pool`. If it fails, say why and give None."""
        try:
            result = await work
        except FAILURES as error:
            self.text = message_of(error)
            return None
        self.text = ""
        return result


class Wait(ui.element):
    """A bar and a sentence, which are seen only while some work is under way."""

    def __init__(self, text: str) -> None:
        super().__init__()
        with self.classes("wait").props("role=status"):
            ui.label(text).classes("muted")
            ui.linear_progress(show_value=False).props("indeterminate")
        self.visible = False

    @contextmanager
    def shown(self, *buttons: ui.button) -> Iterator[None]:
        """Meanwhile these buttons cannot be pressed."""
        self.visible = True
        for button in buttons:
            button.disable()
        try:
            yield
        finally:
            self.visible = False
            for button in buttons:
                button.enable()


class Document(ui.element):
    """A page that a verb has made, such as a lesson or a report. Its scripts cannot reach the studio."""

    def __init__(self, title: str) -> None:
        super().__init__("iframe")
        self.classes("document")
        self.props.update(sandbox="allow-scripts", title=title)

    def show(self, html: str) -> None:
        """Replace what the frame holds."""
        self.props["srcdoc"] = html


class Equivalents(ui.expansion):
    """The command and the Python that do what the page has just done."""

    def __init__(self) -> None:
        super().__init__(tr("The same as a command, and in Python"))
        with self.classes("equivalents").props("dense"):
            self.command = ui.label().classes("code")
            self.python = ui.label().classes("code")

    def show(self, command: str, verb: str, /, *arguments: object, **options: object) -> None:
        """Show this command, and the call of `hornbook.VERB`. Options that are None are left out."""
        words = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in options.items() if value is not None)]
        self.command.text = command
        self.python.text = f"import hornbook\nhornbook.{verb}({', '.join(words)})"
