"""Who may call a server, and with how much. Every request and every websocket passes through here first.

Any page that the user has open can send requests to the loopback address. Its `Origin` gives it away. A page can also
have its own name point to that address (DNS rebinding), and then its `Host` gives it away. Other people on the same
machine or network are kept out by the token.
"""

import html
import ipaddress
import secrets
import socket
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from hornbook.i18n import LANGUAGES, language, tr, tr_noop

_HEADERS = {
    # A page may load nothing from any other host. Vue compiles its templates in the browser, which takes `eval`.
    "Content-Security-Policy": "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; form-action 'self'; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NEEDS_TOKEN = tr_noop("This server needs its token. Use the whole address that it printed.")
_TOKEN_CHANGES = tr_noop("That address changes each time the server starts. Its runs and its files are all kept.")


@dataclass(frozen=True)
class Access:
    """The terms of one server.

    Attributes:
        host: The address or the name that it listens on.
        port: Its port.
        token: What a caller must show, or None.
        most_bytes: The largest body of a request.
        tickets: Each stands for the token in one address, once. A command that opens a browser can be seen by the
            machine's other users, so it is given a ticket and not the token.
    """

    host: str
    port: int
    token: str | None
    most_bytes: int
    tickets: set[str] = field(default_factory=set)

    @property
    def cookie(self) -> str:
        """The name of the token's cookie. A browser shares its cookies among the ports of a host."""
        return f"hornbook-token-{self.port}"


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach this address or name."""
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class Guard:
    """ASGI middleware that refuses a foreign host or origin, a missing token, and a body that is too large."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app = app
        self.access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection = HTTPConnection(scope)
        in_address = connection.query_params.get("token", "")
        signs_in = self._is_token(in_address) or in_address in self.access.tickets
        refusal = self._refusal(connection, signs_in)
        if refusal is None:
            self.access.tickets.discard(in_address)
            return await self.app(scope, self._limited(receive), self._with_headers(send, signs_in))
        if scope["type"] == "websocket":
            return await WebSocketClose()(scope, receive, send)
        return await _response(refusal, connection)(scope, receive, send)

    def _refusal(self, connection: HTTPConnection, signs_in: bool) -> HTTPException | None:
        headers = connection.headers
        host = headers.get("host", "").lower()
        if not self._is_own(host):
            return HTTPException(403, tr("This server answers only at the address that it printed."))
        if _is_from_another_site(headers, host):
            return HTTPException(403, tr("This server takes no requests from the pages of other sites."))
        if self.access.token and not signs_in and not any(map(self._is_token, self._shown_tokens(connection))):
            return HTTPException(401, tr(_NEEDS_TOKEN))
        if int(headers.get("content-length", 0)) > self.access.most_bytes:
            return self._too_large()
        return None

    def _is_own(self, host: str) -> bool:
        """A server that others can reach also goes by the machine's name, and by any address, which no DNS can move."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        if "@" in host or is_loopback(self.access.host):
            return "@" not in host and is_loopback(name)
        machine = socket.gethostname().lower()
        return bool(_address(name)) or name in (self.access.host.lower(), "localhost", machine, f"{machine}.local")

    def _shown_tokens(self, connection: HTTPConnection) -> list[str]:
        return [
            connection.cookies.get(self.access.cookie, ""),
            connection.headers.get("authorization", "").removeprefix("Bearer "),
        ]

    def _is_token(self, shown: str) -> bool:
        return bool(self.access.token and secrets.compare_digest(shown.encode(), self.access.token.encode()))

    def _too_large(self) -> HTTPException:
        megabytes = self.access.most_bytes // 2**20
        return HTTPException(413, tr("A request may hold at most {megabytes:,} MB.", megabytes=megabytes))

    def _limited(self, receive: Receive) -> Receive:
        """A body that comes in chunks does not state its length, so it is counted."""
        size = 0

        async def counting() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > self.access.most_bytes:
                raise self._too_large()
            return message

        return counting

    def _with_headers(self, send: Send, signs_in: bool) -> Send:
        """A browser that has shown the token in an address gets it as a cookie, for its further requests."""

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if signs_in:
                    cookie = f"{self.access.cookie}={self.access.token}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        return sending


def _is_from_another_site(headers: Headers, host: str) -> bool:
    """A picture or a script is fetched with no `Origin`, and a page on another port even sends the cookie with it.

    A link from another site may be followed, as from a teacher's slides.
    """
    if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
        return True
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and headers.get("sec-fetch-dest") != "document"


def _response(refusal: HTTPException, connection: HTTPConnection) -> Response:
    """A program gets JSON. A person whose tab has outlived the token gets a page, in every language."""
    if refusal.status_code != 401 or "text/html" not in connection.headers.get("accept", ""):
        return JSONResponse({"error": refusal.detail}, refusal.status_code)
    page = '<!doctype html><meta name="viewport" content="width=device-width"><title>Hornbook</title>'
    page += '<body style="max-width: 40rem; margin: 3rem auto; padding: 0 1rem; font: 1.1rem/1.5 system-ui">'
    for name in LANGUAGES:
        with language(name):
            page += f'<p lang="{name}"><b>{html.escape(tr(_NEEDS_TOKEN))}</b><br>{html.escape(tr(_TOKEN_CHANGES))}</p>'
    return HTMLResponse(page, refusal.status_code)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
