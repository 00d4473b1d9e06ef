"""Starting a server: its socket, its token and its address."""

import asyncio
import contextvars
import os
import re
import secrets
import socket
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.web.guard import Access, Guard

LOOPBACK = "127.0.0.1"

_TOKEN = re.compile(r"[\w.~-]{16,}", re.ASCII)
_OPEN_FILES = 4096
_SECONDS_TO_STOP = 3
_SECONDS_BETWEEN_CHECKS = 0.2


def serve(
    app: ASGIApp,
    *,
    host: str | None,
    port: int | None,
    usual_port: int,
    needs_token: bool,
    most_bytes: int,
    on_ready: Callable[[str, str | None], object],
    tickets: Iterable[str] = (),
) -> None:
    """Serve an application behind the guard, until Ctrl-C.

    Args:
        app: The application.
        host: The address to listen on. By default it is the loopback address. Any other needs a token.
        port: The port, or 0 for any free one. By default it is `usual_port`, or any if that is taken.
        usual_port: See `port`.
        needs_token: Whether callers on the loopback address need a token too.
        most_bytes: The largest body of a request.
        on_ready: It is called with the address and the token, once requests are answered.
        tickets: See `Access`.
    """
    token = _token() if needs_token or host is not None else None
    host = host or LOOPBACK
    _allow_many_connections()
    with _listening(host, port, usual_port) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio would leave a reply waiting for an ACK
        access = Access(host, listener.getsockname()[1], token, most_bytes, set(tickets))
        config = uvicorn.Config(
            Guard(app, access),
            log_level="warning",
            access_log=False,  # it would print the token
            proxy_headers=False,
            timeout_graceful_shutdown=_SECONDS_TO_STOP,
        )
        server = _Server(config, lambda: on_ready(_url(access), token))
        if _has_event_loop():
            _run_on_a_thread(server, listener)
        else:
            server.run([listener])


def _allow_many_connections() -> None:
    """Each is an open file, of which macOS allows 256 unless it is asked. A browser opens up to seven."""
    with suppress(ImportError):  # Windows has no such limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(max(soft, _OPEN_FILES), hard), hard))


def _has_event_loop() -> bool:
    with suppress(RuntimeError):
        return asyncio.get_running_loop().is_running()
    return False


def _run_on_a_thread(server: uvicorn.Server, listener: socket.socket) -> None:
    """In a notebook, whose own thread has an event loop already. Interrupting the kernel stops the server."""
    with ThreadPoolExecutor(1) as thread:
        try:
            running = thread.submit(contextvars.copy_context().run, server.run, [listener])
            while not wait([running], _SECONDS_BETWEEN_CHECKS).done:  # on Windows, an endless wait hears no Ctrl-C
                pass
            running.result()
        finally:
            server.should_exit = True


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], object]) -> None:
        super().__init__(config)
        self.on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().set_exception_handler(_report_unless_reset)
        await super().startup(sockets)
        if self.started:
            self.on_ready()


def _report_unless_reset(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Windows' event loop prints a traceback whenever a browser drops a connection."""
    if not isinstance(context.get("exception"), ConnectionResetError):
        loop.default_exception_handler(context)


def _token() -> str:
    """A token from the environment lasts over a restart. An option would show it in the list of processes."""
    token = os.environ.get("HORNBOOK_TOKEN") or secrets.token_urlsafe(24)
    if not _TOKEN.fullmatch(token):
        raise HornbookError(tr("HORNBOOK_TOKEN must be 16 or more letters, digits, hyphens or underscores."))
    return token


def _listening(host: str, port: int | None, usual_port: int) -> socket.socket:
    if port is not None and not 0 <= port < 2**16:
        raise HornbookError(tr("--port must be from 0 to 65535, not {port}.", port=port))
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, usual_port if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listening(host, 0, usual_port)
        raise HornbookError(
            tr(
                "Cannot listen on {host}, port {port}: {reason}. Choose another --host or --port.",
                host=host,
                port=port,
                reason=str(error.strerror).partition(" (while")[0].rstrip(".。"),  # Python adds the address
            )
        ) from error


def _url(access: Access) -> str:
    """A server that listens on every address is called by the machine's name."""
    is_everywhere = access.host in ("0.0.0.0", "::")
    name = socket.gethostname() if is_everywhere else access.host
    return f"http://[{name}]:{access.port}" if ":" in name else f"http://{name}:{access.port}"
