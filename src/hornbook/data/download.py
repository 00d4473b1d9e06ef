"""Downloading one file, with progress. A download that is cut goes on from its last byte."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from http import HTTPStatus
from pathlib import Path

import httpx2

from hornbook.activity import Activity, doing
from hornbook.data.network import Call, NetworkFailure, host_of, reaching
from hornbook.i18n import tr

PATIENCE = 8.0
"""The seconds for which a server may be silent."""

# These three are multiples of the patience.
_GRACE = 1.4  # after the last new byte, for as long as a cut download is tried again
_FIRST_GRACE = 0.1  # the same, before any byte has come
_PAUSE = 0.04  # between two tries

_SECONDS_A_LINE = 5
_MOST_REDIRECTS = 20


def download(
    client: httpx2.Client,
    url: str,
    path: Path,
    name: str,
    headers: Mapping[str, str] | None = None,
    patience: float | None = None,
) -> None:
    """Complete the file at `path`, which may hold its first part. What has come stays there after a `NetworkFailure`.

    Args:
        client: It keeps its connections for the next file.
        url: The file's address.
        path: Where it is written.
        name: What the user knows it by.
        headers: Of the request. A token among them does not follow a redirect to another host.
        patience: The seconds for which the server may be silent. By default, `PATIENCE`.
    """
    patience = patience or PATIENCE
    path.touch()
    furthest = path.stat().st_size
    deadline = time.monotonic() + _FIRST_GRACE * patience
    timeout = patience
    with doing(tr("Downloading {name}", name=name)) as activity:
        progress = _Progress(activity, name)
        while True:
            try:
                for held, total in _receive_rest(client, url, path, headers or {}, timeout):
                    progress.show(held, total)
                    if held > furthest:
                        furthest = held
                        deadline = time.monotonic() + _GRACE * patience
                return
            except NetworkFailure as failure:
                time.sleep(_PAUSE * patience)
                timeout = min(patience, deadline - time.monotonic())
                if timeout < _PAUSE * patience or (failure.status and failure.status < 500):
                    raise


def _receive_rest(
    client: httpx2.Client, url: str, path: Path, headers: Mapping[str, str], timeout: float
) -> Iterator[tuple[int, int | None]]:
    """After each piece, give the bytes that the file holds, and those that it will hold if the server says so."""
    held = path.stat().st_size
    rest = {"Range": f"bytes={held}-", "Accept-Encoding": "identity"} if held else {}
    response = _follow(client, url, {**headers, **rest}, timeout)
    with closing(response), reaching(response.url):
        if held and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # nothing was missing
            return
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:  # this server sends only whole files
            held = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {held}-"):
            raise NetworkFailure(tr("{host} sends the wrong part of the file", host=host_of(response.url)))
        length = None if "Content-Encoding" in response.headers else response.headers.get("Content-Length")
        total = held + int(length) if length else None
        with path.open("ab" if held else "wb") as file:
            for piece in response.iter_bytes():
                held += file.write(piece)
                yield held, total


def _follow(client: httpx2.Client, url: str, headers: Mapping[str, str], timeout: float) -> httpx2.Response:
    """The redirects are followed one by one, so that a failure names the host that is at fault."""
    with reaching(url):
        request = client.build_request("GET", url, headers=headers, timeout=timeout)
    for _ in range(_MOST_REDIRECTS):
        with reaching(request.url):
            response = Call(partial(client.send, request, stream=True, follow_redirects=False), timeout).result()
        if response.next_request is None:
            break
        response.close()
        request = response.next_request
    return response


class _Progress:
    """Where no status line shows the activity, as in a notebook or a log, a line is printed every few seconds."""

    def __init__(self, activity: Activity, name: str) -> None:
        self.activity = activity
        self.name = name
        self.printed_at = time.monotonic()

    def show(self, held: int, total: int | None) -> None:
        amount = f"{held / 1e6:,.1f} / {total / 1e6:,.1f} MB" if total else f"{held / 1e6:,.1f} MB"
        self.activity.text = tr("Downloading {amount} of {name}", amount=amount, name=self.name)
        self.activity.done = held / total if total else None
        if not self.activity.is_shown and time.monotonic() - self.printed_at >= _SECONDS_A_LINE:
            self.printed_at = time.monotonic()
            print(self.activity.text, file=sys.stderr, flush=True)
