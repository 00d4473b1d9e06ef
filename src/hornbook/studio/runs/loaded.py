"""A run that a page has loaded. Models work one at a time, on another thread, and the latest few stay in memory."""

import asyncio
import logging
import shutil
import tempfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar
from weakref import WeakSet

from nicegui import app, ui

from hornbook.errors import FAILURES, HornbookError
from hornbook.i18n import tr
from hornbook.studio.widgets import Problem
from hornbook.verbs.run import Run, load

T = TypeVar("T")

_KEPT_RUNS = 3
_LONGEST_WAIT = 60  # seconds

_turn = asyncio.Lock()
_scratch_folders: WeakSet[tempfile.TemporaryDirectory[str]] = WeakSet()


@app.on_shutdown
def _delete_scratch_folders() -> None:
    for folder in list(_scratch_folders):
        folder.cleanup()


class Loaded:
    """The run of one page.

    Attributes:
        name: Its folder, relative to the working folder.
        run: The run itself.
    """

    def __init__(self, name: str, run: Run) -> None:
        self.name = name
        self.run = run
        self._scratch = tempfile.TemporaryDirectory(prefix="hornbook-", ignore_cleanup_errors=True)
        _scratch_folders.add(self._scratch)
        ui.context.client.on_delete(self._scratch.cleanup)

    def new_folder(self) -> Path:
        """An empty folder for sketches and downloads. It is deleted when the page has been closed."""
        return Path(tempfile.mkdtemp(dir=self._scratch.name))

    async def download(self, problem: Problem, name: str, write: Callable[[Path], object]) -> None:
        """Have `write` make a file or a folder of this name, and send it to the browser. A folder is zipped."""

        def made() -> Path:
            path = self.new_folder() / name
            write(path)
            return Path(shutil.make_archive(str(path), "zip", path)) if path.is_dir() else path

        if path := await in_turn(problem, made):
            ui.download.file(path)


def load_recent(path: Path) -> Run:
    """A run that has been trained further since it was last loaded is loaded again."""
    return _load(path, tuple((file.name, file.lstat().st_mtime_ns) for file in sorted(path.glob("[!.]*"))))


@lru_cache(_KEPT_RUNS)
def _load(path: Path, version: object) -> Run:
    return load(path)


async def in_turn(problem: Problem, work: Callable[[], T]) -> T | None:
    """As `Problem.attempt`, once no other page is using a model. Waiting takes no thread from the other pages."""

    def with_plain_failure() -> T:
        try:
            return work()
        except FAILURES:
            raise
        except Exception as error:
            logging.getLogger(__name__).exception("A model failed")
            raise HornbookError(tr("The model failed on this request. The server's log says why.")) from error

    progress = _progress_bar(problem)
    try:
        async with asyncio.timeout(_LONGEST_WAIT):
            await _turn.acquire()
        try:
            return await problem.attempt(with_plain_failure)
        finally:
            _turn.release()
    except TimeoutError:
        problem.text = tr("The server is busy. Try again in a moment.")
        return None
    finally:
        if not progress.is_deleted:
            progress.delete()


def _progress_bar(problem: Problem) -> ui.element:
    """A bar at the top of the window, which shows only if the work takes a while."""
    with problem.client.content:
        return ui.element("q-linear-progress").props("indeterminate").classes("run-progress")
