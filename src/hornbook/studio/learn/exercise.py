"""An exercise with fresh numbers, whose answers are checked."""

import random

from nicegui import ui

from hornbook.i18n import current_language, tr
from hornbook.lessons.concept import Concept
from hornbook.studio.frame import heading, remember_in_address, route
from hornbook.studio.learn.frame import find_concept, learn_page, lesson_tabs
from hornbook.studio.learn.steps import Steps
from hornbook.studio.widgets import Equivalents, Problem
from hornbook.studio.work import lessons, pool
from hornbook.verbs.sources import command_line

_SEEDS = 1000


@route("/learn/{name}/exercise")
async def exercise(name: str, seed: str = "") -> None:
    """The address holds the seed, so a whole class can be given the same numbers."""
    if concept := find_concept(name):
        with learn_page(tr(concept.title)):
            lesson_tabs(concept)
            view = ExerciseView(concept, int(seed[:20]) if seed.isdecimal() else random.randrange(_SEEDS))
        await ui.context.client.connected()
        await view.load()


class ExerciseView:
    """A field for each answer, beside the question. The worked answer is folded away under that."""

    def __init__(self, concept: Concept, seed: int) -> None:
        name = concept.name
        self.request = lessons.Request(name, current_language(), seed=seed)
        self.fields: dict[str, ui.input] = {}
        with ui.element().classes("split exercise"):
            with ui.element().classes("worked"):
                self.problem = Problem()
                self.steps = Steps(tr("Exercise"), self.problem)
            with ui.element().classes("controls"):
                heading(tr("Your answers"))
                hint = tr("Give three significant digits, or a fraction. Put spaces between numbers, row after row.")
                ui.label(hint).classes("muted")
                self.form = ui.element().classes("controls")
                with ui.element().classes("bar"):
                    ui.button(tr("Check"), on_click=self._check).props("unelevated no-caps")
                    ui.link(tr("Another exercise"), f"/learn/{name}/exercise")
                self.verdict = ui.label().classes("heading-3").props("role=status")
                command = command_line(["show", name], {"quiz": True, "seed": seed}, {})
                Equivalents().show(command, "show", name, quiz=True, seed=seed)

    async def load(self) -> None:
        """Show the question and the fields."""
        remember_in_address({"seed": str(self.request.seed)})
        if not await self.steps.show(self.request):
            return
        for label in await self.problem.wait_for(pool.TEXTS.call(lessons.labels_of, self.request)) or []:
            with self.form:
                self.fields[label] = ui.input(label).props("outlined hide-bottom-space spellcheck=false")
            self.fields[label].on("keydown.enter", self._check)

    async def _check(self) -> None:
        typed = {label: field.value or "" for label, field in self.fields.items()}
        marks = await self.problem.wait_for(pool.TEXTS.call(lessons.marks_of, self.request, typed))
        if not marks:
            return
        for label, is_right in marks.items():
            field = self.fields[label]
            field.props["error"] = not is_right
            field.props["error-message"] = tr("This is not right yet.") if typed[label].strip() else tr("Fill this in.")
            field.props["suffix"] = "✓" if is_right else ""
        self.verdict.text = tr("Right answers: {right} of {count}.", right=sum(marks.values()), count=len(marks))
