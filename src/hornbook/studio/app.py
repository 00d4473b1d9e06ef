"""The studio as one application, and starting it."""

import contextlib
import importlib
import secrets
import signal
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from nicegui import app, ui
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hornbook.errors import HornbookError
from hornbook.files import StrPath, as_path
from hornbook.i18n import LANGUAGES, current_language, language, tr
from hornbook.studio.frame import SECTIONS, failure_page
from hornbook.studio.work import pool
from hornbook.web import server
from hornbook.web.confinement import confined
from hornbook.web.uploads import MOST_BYTES

_USUAL_PORT = 8642
_LANGUAGE_COOKIE = "hornbook-language"


def serve(
    folder: StrPath, *, host: str | None, port: int | None, browser: bool, on_ready: Callable[[str], object]
) -> None:
    """Serve the studio in this process, which can do so once. The arguments are those of `start`."""
    path = as_path(folder).resolve()
    if not path.is_dir():
        raise HornbookError(tr("{path} is not a folder.", path=folder))

    ticket = secrets.token_urlsafe(24)

    def announce(url: str, token: str | None) -> None:
        app.state.token = token
        on_ready(f"{url}/?token={token}")
        if browser:  # `open` waits for some browsers to end, while they wait for the studio's first page
            threading.Thread(target=webbrowser.open, args=[f"{url}/?token={ticket}"], daemon=True).start()

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up, as at Ctrl-C
    application = _InLanguage(_application(), current_language())
    with contextlib.chdir(path), confined(Path.cwd()):  # a Mac's disk may spell it with other capitals than were typed
        server.serve(
            application,
            host=host,
            port=port,
            usual_port=_USUAL_PORT,
            needs_token=True,
            most_bytes=MOST_BYTES,
            on_ready=announce,
            tickets=[ticket] if browser else [],
        )


def _application() -> FastAPI:
    for section in SECTIONS:
        importlib.import_module(f"hornbook.studio.{section.package}")  # this registers its pages
    for failure in (404, RequestValidationError, Exception):
        app.add_exception_handler(failure, failure_page)
    app.on_shutdown(pool.stop_all)
    application = FastAPI(openapi_url=None)
    ui.run_with(
        application,
        title="Hornbook",
        favicon="📖",
        tailwind=False,  # it would compile its styles in the browser, on every page
        binding_refresh_interval=None,
        reconnect_timeout=30,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    return application


class _InLanguage:
    """Each request is answered in the language of its address, or else in the last that its browser asked for.

    A page's events arrive through its websocket, and their handlers inherit the language of that connection.
    """

    def __init__(self, inner: ASGIApp, default: str) -> None:
        self.app = inner
        self.default = default

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        asked = connection.query_params.get("lang")
        choices = (asked, connection.cookies.get(_LANGUAGE_COOKIE), self.default)

        async def remembering(message: Message) -> None:
            if message["type"] == "http.response.start" and asked in LANGUAGES:
                MutableHeaders(scope=message).append("Set-Cookie", f"{_LANGUAGE_COOKIE}={asked}; Path=/; SameSite=Lax")
            await send(message)

        with language(next(choice for choice in choices if choice in LANGUAGES)):
            return await self.app(scope, receive, remembering)
