"""The studio's first page: the concepts of the course, by chapter."""

from nicegui import ui

from hornbook.i18n import tr
from hornbook.lessons import course
from hornbook.studio.frame import card, heading, route
from hornbook.studio.learn.frame import contents_tabs, learn_page


@route("/")
def contents() -> None:
    """A card for each lesson."""
    with learn_page(tr("The concepts of the course")):
        contents_tabs()
        for number, chapter in enumerate(course.CHAPTERS, 1):
            heading(f"{number}. {tr(chapter.TITLE)}")
            with ui.element().classes("cards"):
                for concept in chapter.CONCEPTS:
                    card(tr(concept.title), tr(concept.summary), f"/learn/{concept.name}")
