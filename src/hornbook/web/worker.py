"""A job from the inside: its process shows that it is alive and what it is doing, and stops when it is asked to.

A server and its job speak only through the files of the job's folder. So a server that starts later finds the job
again, and stopping needs no signal between processes, which on Windows would end the job before it could save.
"""

import _thread
import json
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hornbook.activity import under_way

VARIABLE = "HORNBOOK_JOB"
"""It gives a process the folder of its job."""

ALIVE = "alive.lock"
"""The process holds this lock, which the system frees however the process ends."""
PROGRESS = "progress.json"
STOP = "stop"
EXIT_STATUS = "exit-status"

_TICK = 0.25  # seconds


@contextmanager
def as_job() -> Iterator[None]:
    """Around the whole of a command. It does nothing unless the process was started as a job."""
    if VARIABLE not in os.environ:
        yield
        return
    from filelock import FileLock

    folder = Path(os.environ.pop(VARIABLE))
    with FileLock(folder / ALIVE):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a server in the background passes it on as ignored
        threading.Thread(target=_attend, args=[folder], daemon=True).start()
        try:
            yield
        except SystemExit as exit:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            (folder / EXIT_STATUS).write_text(str(exit.code or 0), "utf-8")
            raise
        except Exception:
            (folder / EXIT_STATUS).write_text("1", "utf-8")
            raise


def _attend(folder: Path) -> None:
    """A request to stop becomes one Ctrl-C, at which the training loop ends its step and saves."""
    is_stopping = False
    written = None
    while True:
        progress = {"pid": os.getpid(), "text": "", "done": None}
        if activities := under_way():
            progress |= {"text": activities[-1].text, "done": activities[-1].done}
        if progress != written:
            with suppress(OSError):
                (folder / PROGRESS).write_text(json.dumps(progress), "utf-8")
            written = progress
        if not is_stopping and (folder / STOP).exists():
            is_stopping = True
            _thread.interrupt_main()
        time.sleep(_TICK)
