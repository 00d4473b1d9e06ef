"""Asking a server, with a limit on every wait and a plain reason for every failure."""

import contextvars
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Generic, TypeVar

import httpx2

from hornbook.errors import HornbookError
from hornbook.i18n import tr

T = TypeVar("T")


class NetworkFailure(HornbookError):
    """A request that failed. The message is a clause that names the host, and the caller adds the cure."""

    def __init__(self, reason: str, response: httpx2.Response | None = None) -> None:
        super().__init__(reason)
        self.response = response
        """The server's refusal, if it answered."""

    @property
    def status(self) -> int | None:
        """The HTTP status of the refusal."""
        return None if self.response is None else self.response.status_code


class Call(Generic[T]):
    """A call that begins at once, on a thread that does not keep the program from ending.

    A socket's timeout does not cover looking up a name, and it starts anew for each of a host's addresses.
    """

    def __init__(self, function: Callable[[], T], seconds: float) -> None:
        self._future: Future[T] = Future()
        self._deadline = time.monotonic() + min(seconds, threading.TIMEOUT_MAX)
        threading.Thread(target=contextvars.copy_context().run, args=[self._run, function], daemon=True).start()

    def result(self) -> T:
        """What the function gives or raises. It is a TimeoutError once the seconds have passed."""
        return self._future.result(self._deadline - time.monotonic())

    def _run(self, function: Callable[[], T]) -> None:
        try:
            self._future.set_result(function())
        except Exception as error:
            self._future.set_exception(error)


def host_of(url: object) -> str:
    """The host and the port of an address, without the password that it may hold."""
    return str(url).split("://", 1)[-1].partition("/")[0].rpartition("@")[2]


@contextmanager
def reaching(url: object) -> Iterator[None]:
    """Inside this, a request to the address that fails raises a `NetworkFailure`."""
    host = host_of(url)
    try:
        yield
    except (httpx2.UnsupportedProtocol, httpx2.InvalidURL) as error:
        raise NetworkFailure(tr("{host} is not an address of the form https://HOST", host=host)) from error
    except (httpx2.RequestError, TimeoutError) as error:
        raise NetworkFailure(_reason(error, str(url))) from error
    except httpx2.HTTPError as error:
        response = getattr(error, "response")  # noqa: B009 (the hub's errors have it too)
        reason = tr("{host} answers HTTP {status}", host=host, status=response.status_code)
        raise NetworkFailure(reason, response) from error


@contextmanager
def using_proxies() -> Iterator[None]:
    """Around the making of a client, which fails if the system names a proxy of a kind that it lacks."""
    try:
        yield
    except ImportError as error:
        raise NetworkFailure(tr("the proxy is of the kind SOCKS, which needs the package socksio")) from error
    except (ValueError, httpx2.InvalidURL) as error:
        raise NetworkFailure(tr("the address of the proxy is not of the form http://HOST:PORT")) from error


def new_client() -> httpx2.Client:
    """It uses the system's proxies and certificates."""
    with using_proxies():
        return httpx2.Client()


def ask(url: str, seconds: float) -> None:
    """Raise a `NetworkFailure` unless the server says in time that it has this file."""
    with new_client() as client, reaching(url):
        response = Call(lambda: client.head(url, timeout=seconds), seconds).result()
        if response.is_error:
            response.raise_for_status()


def _reason(error: Exception, url: str) -> str:
    host = host_of(url)
    if isinstance(error, httpx2.RemoteProtocolError | httpx2.ReadError | httpx2.DecodingError):
        return tr("the connection to {host} was cut short", host=host)
    if "certificate" in str(error).lower():
        return tr("the certificate of {host} is not trusted", host=host)
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.partition(":")[0]) or proxies.get("all")
    if proxy and not urllib.request.proxy_bypass_environment(host, proxies):  # type: ignore[attr-defined]
        return tr("{host} does not answer through the proxy {proxy}", host=host, proxy=host_of(proxy))
    return tr("{host} does not answer", host=host)
