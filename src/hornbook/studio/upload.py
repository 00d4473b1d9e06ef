"""The place where a file, a folder or a zip is dropped. `web/uploads.py` saves it."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
from fastapi import Request
from fastapi.responses import JSONResponse
from nicegui import app, ui
from nicegui.events import GenericEventArguments
from starlette.requests import ClientDisconnect

from hornbook.errors import FAILURES, message_of
from hornbook.i18n import tr
from hornbook.web import uploads
from hornbook.web.confinement import inside

_STYLES = Path(__file__).with_name("upload.css").read_text("utf-8")


class Upload(ui.element, component="upload.js"):
    """A place to drop files, with buttons to choose them. It shows its own progress and its own refusals.

    Args:
        on_upload: It is called, and awaited if need be, with the path of what was saved, such as "uploads/cat.jpg".
            Several files, a folder and a zip each become one folder.
        prompt: What to drop here.
    """

    def __init__(self, on_upload: Callable[[str], object], prompt: str | None = None) -> None:
        super().__init__()
        ui.add_css(_STYLES)
        self.props["limits"] = {"bytes": uploads.MOST_BYTES, "files": uploads.MOST_FILES}
        self.props["words"] = {
            "prompt": prompt or tr("Drop a file, a folder or a zip here"),
            "files": tr("Choose files"),
            "folder": tr("Choose a folder"),
            "sending": tr("Copying into the working folder"),
            "tooLarge": uploads.too_large(),
            "cutShort": tr("The upload was cut short. Try again."),
        }

        def uploaded(event: GenericEventArguments) -> object:
            return on_upload(inside(Path(), str(event.args)).as_posix())

        self.on("uploaded", uploaded)


@app.post("/upload")
def _receive(request: Request) -> JSONResponse:
    """FastAPI runs this on a thread of its own."""
    try:
        path = uploads.receive(io.BufferedReader(_Body(request)), Path.cwd())
    except FAILURES as error:
        return JSONResponse({"error": message_of(error)}, 400)
    return JSONResponse({"path": path.relative_to(Path.cwd()).as_posix()})


class _Body(io.RawIOBase):
    """A request's body as a file, which a thread reads as it arrives."""

    def __init__(self, request: Request) -> None:
        self._chunks = request.stream()
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            self._unread = memoryview(anyio.from_thread.run(self._next_chunk))
        count = min(len(buffer), len(self._unread))
        buffer[:count] = self._unread[:count]
        self._unread = self._unread[count:]
        return count

    async def _next_chunk(self) -> bytes:
        try:
            return await anext(self._chunks, b"")
        except ClientDisconnect:
            return b""
