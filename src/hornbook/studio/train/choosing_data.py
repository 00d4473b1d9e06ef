"""The section's first page: the trainings so far, and every way to choose data for a new one."""

import asyncio
from collections import deque
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from nicegui import ui

from hornbook.data.folders import entries
from hornbook.data.images import is_picture
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.report.text import printable
from hornbook.studio.frame import card, heading, route
from hornbook.studio.train.frame import form_address, state_badge, train_page
from hornbook.studio.upload import Upload
from hornbook.tasks.common.kinds import KINDS
from hornbook.verbs.datasets import datasets
from hornbook.web import uploads
from hornbook.web.confinement import inside
from hornbook.web.jobs import Job, Order, State, jobs

_MOST_JOBS = 8  # that are not running
_MOST_PATHS = 500
_MOST_IN_A_FOLDER = 30
_DEEPEST = 3


@route("/train")
async def choose_data() -> None:
    """Every choice leads to the form."""
    recent, paths, named = await asyncio.to_thread(lambda: (_recent_jobs(), _paths(), datasets()))
    with train_page(tr("Train a model")):
        if recent:
            _show_jobs(recent)
        heading(tr("Your own data"))
        with ui.element().classes("own-data"):
            Upload(_open)
            with ui.element().classes("field"):
                label = tr("Or pick from the working folder")
                pick = ui.select(
                    paths, label=label, new_value_mode="add-unique", on_change=lambda new: _open(new.value)
                )
                pick.props("outlined")
                ui.label(str(Path.cwd())).classes("muted doing")
        heading(tr("Real data sets"))
        ui.label(tr("Each is downloaded when it is first chosen.")).classes("muted")
        with ui.element().classes("cards compact"):
            for dataset in named:
                card(dataset["name"], dataset["about"], form_address(data=dataset["name"]))
        heading(tr("Built-in samples"))
        ui.label(tr("These are small, and need no network.")).classes("muted")
        with ui.element().classes("cards compact"):
            for kind in KINDS:
                card(tr(kind.title), kind.model, form_address(model=kind.model, task=kind.task))


def _open(path: str | None) -> None:
    if path:
        ui.navigate.to(form_address(data=path))


def _show_jobs(recent: list[tuple[Job, Order, State]]) -> None:
    heading(tr("Your trainings"))
    with ui.element().classes("cards compact"):
        for job, order, state in recent:
            with ui.link(target=f"/train/jobs/{job.number}").classes("job"):
                heading(order.title, level=3)
                ui.label(f"{datetime.fromtimestamp(order.time):%Y-%m-%d %H:%M}").classes("muted")
                state_badge(state)


def _recent_jobs() -> list[tuple[Job, Order, State]]:
    found = []
    for place, job in enumerate(jobs()):
        with suppress(HornbookError, OSError):  # its own page says what is wrong
            if place < _MOST_JOBS or job.is_alive():
                found.append((job, job.order(), job.state()))
    return found


def _paths() -> list[str]:
    """The files and folders of the working folder, those nearest to its top first."""
    found: list[str] = []
    folders = deque([Path()])
    while folders and len(found) < _MOST_PATHS:
        with suppress(OSError):
            for path in _offered(folders.popleft()):
                with suppress(HornbookError):  # it is a link that leads out
                    name = printable(inside(Path(), str(path)).as_posix())
                    found.append(f"{name}/" if path.is_dir() else name)
                    if path.is_dir() and len(path.parts) < _DEEPEST:
                        folders.append(path)
    return found[:_MOST_PATHS]


def _offered(folder: Path) -> list[Path]:
    """A single picture is no data set. Nor is one of very many things in a folder, such as an annotation or a class."""
    paths = [path for path in entries(folder) if not is_picture(path) and path != Path("runs")]
    is_users_own = folder in (Path(), Path(uploads.FOLDER))
    return paths[:_MOST_PATHS] if is_users_own or len(paths) <= _MOST_IN_A_FOLDER else []
