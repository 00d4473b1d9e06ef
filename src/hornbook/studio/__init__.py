"""`hornbook studio`: the verbs, the lessons and the catalogue in a browser. Each of its sections is a package.

Like the command line, the studio is a shell around the verbs and not one of them. From Python, `start` starts it.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from hornbook.errors import HornbookError
from hornbook.files import StrPath
from hornbook.i18n import current_language, tr


def start(
    folder: StrPath = ".",
    *,
    host: str | None = None,
    port: int | None = None,
    browser: bool = True,
    on_ready: Callable[[str], object] = print,
) -> None:
    """Serve the studio until Ctrl-C, or until a notebook's kernel is interrupted.

    It has a process of its own, since it changes its current folder and gives up the files outside it.

    Args:
        folder: The working folder. The studio reads data and keeps its runs there, and can reach no other.
        host: The address to listen on, such as "0.0.0.0" for a classroom. By default only this machine can connect.
        port: By default 8642, or any free port if that is taken.
        browser: Whether to open the studio in the browser.
        on_ready: It is called with the studio's address, which holds the token.
    """
    options = [f"--{name}={value}" for name, value in {"host": host, "port": port}.items() if value is not None]
    options += ["--json", f"--lang={current_language()}", *([] if browser else ["--no-browser"])]
    command = [sys.executable, "-P", "-m", "hornbook", "studio", *options, "--", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as studio, suppress(KeyboardInterrupt):
        assert studio.stdout
        try:
            if line := studio.stdout.readline():
                on_ready(json.loads(line)["url"])
            if studio.wait() and not line:
                raise HornbookError(tr("The studio did not start. It has printed the reason."))
        finally:
            studio.terminate()
