"""What the pages of Learn share."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from nicegui import app, background_tasks, ui

from hornbook.errors import HornbookError
from hornbook.i18n import current_language, tr
from hornbook.lessons import course
from hornbook.lessons.concept import Concept
from hornbook.studio.frame import page, tabs
from hornbook.studio.widgets import Problem
from hornbook.studio.work import lessons, pool

_STYLES = Path(__file__).with_name("learn.css").read_text("utf-8")


@contextlib.contextmanager
def learn_page(title: str) -> Iterator[None]:
    """A page of this section."""
    with page("learn", title):
        ui.add_css(_STYLES)
        yield


def contents_tabs() -> None:
    """The two ways into the course."""
    tabs({"/": tr("Lessons"), "/systems": tr("Timeline")})


def lesson_tabs(concept: Concept) -> None:
    """The lesson, its exercise, and the way on."""
    address = f"/learn/{concept.name}"
    links = {address: tr("Lesson")}
    if hasattr(course.module_of(concept), "exercise"):
        links[f"{address}/exercise"] = tr("Exercise")
    concepts = course.concepts()
    for following in concepts[concepts.index(concept) + 1 :][:1]:
        links[f"/learn/{following.name}"] = tr("Next: {title}", title=tr(following.title))
    tabs(links)


def find_concept(name: str) -> Concept | None:
    """The concept that an address names. If there is none, the page says so."""
    try:
        return course.find(name)
    except HornbookError as error:
        not_found(error)
        return None


def not_found(error: HornbookError) -> None:
    """The whole page, for an address that names nothing."""
    with learn_page(tr("There is no such page")):
        contents_tabs()
        Problem().text = str(error)


@app.on_startup
def _warm_up() -> None:
    """Start the workers before they are needed, with the imports of a first lesson."""
    first = lessons.Request(course.concepts()[0].name, current_language())
    background_tasks.create(pool.TEXTS.call(lessons.text_of, first))
    background_tasks.create(pool.PLOTS.call(lessons.plot_of, first, 0))
