"""Commands that a server runs in processes of their own. A job outlives the server, and `worker.py` is its inside."""

import itertools
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from hornbook import shell
from hornbook.engine.folder import RunFolder
from hornbook.errors import HornbookError
from hornbook.files import reading_saved, write
from hornbook.i18n import LANGUAGES, current_language, language, tr
from hornbook.web import worker
from hornbook.web.confinement import inside

FOLDER = Path(".hornbook", "jobs")
"""In the working folder, which is the current one."""
MOST_RUNNING = 2

State = Literal["running", "stopping", "finished", "stopped", "failed", "interrupted"]

_VERBS = ("auto", "preview", "resume", "train")
_LOG_BYTES = 20_000
_CREATION_FLAGS = 0x0800_0200 if os.name == "nt" else 0  # CREATE_NO_WINDOW and CREATE_NEW_PROCESS_GROUP

_lock = threading.RLock()
_children: dict[Path, subprocess.Popen[bytes]] = {}
"""The jobs that this server started. A process takes its lock only some moments after it starts."""


@dataclass(frozen=True)
class Order:
    """What a job is to do.

    Attributes:
        title: What the job is called.
        command: Its command line, as the user would type it.
        run: The run folder that the command names.
        call: The same in Python: the `verb`, its `arguments` and its `options`.
        form: The values in the address of the form at which it was given.
        time: When it was given, in seconds since 1970.
    """

    title: str
    command: str
    run: str
    call: dict[str, Any]
    form: dict[str, str] = field(default_factory=dict)
    time: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Job:
    """One training, with all its stops and resumptions."""

    number: int

    @classmethod
    def start(cls, order: Order) -> "Job":
        """Start a new job, unless too many are running."""
        with _lock:
            _require_a_turn()
            job = cls(max(_numbers(), default=0) + 1)
            write(job.folder / "order.json", json.dumps(asdict(order)))
            job._launch(order.command)
        return job

    @property
    def folder(self) -> Path:
        """Where its files are."""
        return (FOLDER / str(self.number)).absolute()

    def order(self) -> Order:
        """What it was asked to do."""
        with reading_saved(FOLDER / str(self.number) / "order.json") as path:
            return Order(**json.loads(path.read_bytes()))

    def run(self) -> RunFolder:
        """Its run, which exists once the data has been read."""
        return RunFolder(inside(Path(), self.order().run))

    def state(self) -> State:
        """A job that is "interrupted" was ended from outside, as by a lack of memory or of power."""
        is_asked_to_stop = (self.folder / worker.STOP).exists()
        if self.is_alive():
            return "stopping" if is_asked_to_stop else "running"
        status = self._text(worker.EXIT_STATUS)
        run = self.run()
        if status == "0" or (run.exists and run.read_record().status == "finished"):
            return "finished"
        if is_asked_to_stop or status == "130":
            return "stopped"
        return "failed" if status else "interrupted"

    def is_alive(self) -> bool:
        """Whether its process is running."""
        from filelock import FileLock, Timeout

        with _lock:
            if self.folder in _children:
                if _children[self.folder].poll() is None:
                    return True
                del _children[self.folder]
            try:
                with FileLock(self.folder / worker.ALIVE, timeout=0):
                    return False
            except Timeout:
                return True

    def progress(self) -> dict[str, Any]:
        """Its process's `pid`, the `text` of what it is doing, and the share `done`. It is empty between writings."""
        try:
            return json.loads(self._text(worker.PROGRESS))
        except ValueError:
            return {}

    def log(self) -> str:
        """The end of what its latest command said."""
        return self._text("log.txt")

    def stop(self) -> None:
        """Ask it to end its step and save."""
        (self.folder / worker.STOP).touch()

    def kill(self) -> None:
        """End it at once. Its run keeps the last checkpoint, since each is written atomically."""
        import psutil

        self.stop()
        with _lock, suppress(KeyError, psutil.NoSuchProcess):
            if self.is_alive():
                psutil.Process(self.progress()["pid"]).kill()

    def next_command(self) -> str:
        """What goes on with a job that did not finish. If it has left no run, it starts again."""
        order = self.order()
        return shell.joined(["hornbook", "resume", order.run]) if self.run().exists else order.command

    def resume(self) -> None:
        """Run its `next_command`, unless it is running already."""
        with _lock:
            if not self.is_alive():
                _require_a_turn()
                self._launch(self.next_command())

    def _launch(self, command: str) -> None:
        for name in (worker.STOP, worker.EXIT_STATUS, worker.PROGRESS):
            (self.folder / name).unlink(missing_ok=True)
        with (self.folder / "log.txt").open("wb") as log:
            _children[self.folder] = launch(command, subprocess.DEVNULL, log, {worker.VARIABLE: str(self.folder)})

    def _text(self, name: str) -> str:
        with suppress(FileNotFoundError), (self.folder / name).open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
            return file.read().decode(errors="replace").replace("\r\n", "\n").strip()
        return ""


def jobs() -> list[Job]:
    """Every job of the working folder, the latest first."""
    return [
        Job(number) for number in sorted(_numbers(), reverse=True) if Path(FOLDER, str(number), "order.json").exists()
    ]


def free_run(stem: str) -> str:
    """A folder for a new run, `runs/STEM` or `runs/STEM-2` and so on, that neither exists nor is any job's."""
    taken = set()
    for job in jobs():
        with suppress(HornbookError):
            taken.add(job.order().run.casefold())
    names = itertools.chain([f"runs/{stem}"], (f"runs/{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name.casefold() not in taken and not os.path.lexists(name))


def launch(command: str, stdout: Any, stderr: Any, variables: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Start a command of Hornbook's, confined to the current folder, in the current language and with no shell.

    Neither Ctrl-C at the server's terminal nor closing it reaches the process.
    """
    _, verb, *words = shell.split(command)
    if verb not in _VERBS or "\0" in command:
        raise HornbookError(tr("The studio does not run this command: {command}", command=command))
    environment = {name: value for name, value in os.environ.items() if name != "HORNBOOK_TOKEN"}
    return subprocess.Popen(
        # With -P, no file of the working folder is taken for a module.
        [sys.executable, "-P", "-m", "hornbook.cli.confined", "--lang", current_language(), verb, *words],
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        env=environment | {"PYTHONIOENCODING": "utf-8"} | (variables or {}),
        start_new_session=True,
        creationflags=_CREATION_FLAGS,
    )


def failure_in(log: str) -> str:
    """The message with which a command failed, in whichever language it spoke."""
    for name in LANGUAGES:
        with language(name):
            _, found, message = f"\n{log}".rpartition("\n" + tr("error: {message}", message=""))
        if found:
            return message.strip()
    return tr("Hornbook ended unexpectedly. It may have run out of memory, or this may be a bug.")


def _numbers() -> list[int]:
    return [int(path.name) for path in FOLDER.glob("*") if path.name.isascii() and path.name.isdigit()]


def _require_a_turn() -> None:
    if sum(job.is_alive() for job in jobs()) >= MOST_RUNNING:
        raise HornbookError(
            tr("{count} trainings are running, which is the most. Wait for one, or stop one.", count=MOST_RUNNING)
        )
