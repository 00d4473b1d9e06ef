"""A consultation of MYCIN, which says why it asks and how it knows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import Request
from nicegui import ui

from hornbook.errors import unknown
from hornbook.i18n import tr, tr_noop
from hornbook.lessons.steps import Table
from hornbook.studio.frame import heading, remember_in_address, route, tabs
from hornbook.studio.play.frame import button, play_page, show_table
from hornbook.studio.widgets import Equivalents, Problem
from hornbook.symbolic.knowledge.built_in_texts import tr_built_in
from hornbook.symbolic.knowledge.mycin import RULE_BASES, Consultation
from hornbook.symbolic.knowledge.mycin_rules import Beliefs, Parameter
from hornbook.verbs.consult import consult

_TITLES = {"bacteria": tr_noop("Which bacterium is it?"), "training": tr_noop("Why is the network not learning?")}
_LONGEST_ANSWER = 200


@route("/play/consult/{name}")
async def consultation(name: str, request: Request) -> None:
    """The address holds the answers so far."""
    rule_bases = {path.stem: path for path in sorted(RULE_BASES.glob("*.txt"))}
    with play_page("MYCIN", "mycin"):
        tabs({f"/play/consult/{each}": tr(_TITLES.get(each, each)) for each in rule_bases})
        if name not in rule_bases:
            Problem().text = str(unknown(tr("rule base"), name[:200], rule_bases))
            return
        view = ConsultationView(rule_bases[name])
    await ui.context.client.connected()
    await view.show(request.query_params)


@dataclass
class _Unanswered(Exception):
    """The consultation has reached a question that has no answer yet."""

    parameter: Parameter
    consultation: Consultation


def _consulted(rules: Path, answers: Mapping[str, str]) -> _Unanswered | dict[str, Any]:
    """A consultation takes milliseconds, so it is held again from its start after each answer."""

    def answer(parameter: Parameter, consultation: Consultation) -> Beliefs:
        if parameter.name not in answers:
            raise _Unanswered(parameter, consultation)
        return parameter.read_answer(answers[parameter.name][:_LONGEST_ANSWER])

    try:
        return consult(rules, answer, encoding="utf-8")
    except _Unanswered as question:
        return question


class ConsultationView:
    """The question or the conclusions, beside the reasons."""

    def __init__(self, rules: Path) -> None:
        self.rules = rules
        self.answers: dict[str, str] = {}
        with ui.element().classes("halves"):
            with ui.element().classes("controls"):
                self.front = ui.element().classes("controls")
                self.problem = Problem()
                self.history = ui.label().classes("code")
                with ui.element().classes("bar"):
                    button(tr("Take back"), lambda: self.show(dict(list(self.answers.items())[:-1])))
                    button(tr("Start again"), lambda: self.show({}))
                self.equivalents = Equivalents()
            self.reasons = ui.element().classes("controls")

    async def show(self, answers: Mapping[str, str]) -> None:
        """Go on from these answers, unless one of them cannot be read."""
        outcome = await self.problem.attempt(lambda: _consulted(self.rules, answers))
        if outcome is None:
            return
        self.front.clear()
        self.reasons.clear()
        if isinstance(outcome, _Unanswered):
            asked = outcome.consultation.asked
            self._ask(outcome.parameter, outcome.consultation)
        else:
            asked = outcome["asked"]
            self._conclude(outcome)
        self.answers = {name: answers[name] for name in asked}
        self.history.text = "\n".join(f"{name}: {answer}" for name, answer in self.answers.items())
        self.history.visible = bool(asked)
        self.equivalents.show(f"hornbook consult {self.rules.stem}", "consult", self.rules.stem, self.answers)
        with self.front:
            remember_in_address(self.answers)

    def _ask(self, parameter: Parameter, consultation: Consultation) -> None:
        async def answer(text: str) -> None:
            await self.show(self.answers | {parameter.name: text})

        async def choose(value: str) -> None:
            await answer(value if certainty.value == 1 else f"{value} {certainty.value:g}")

        with self.front:
            heading(tr_built_in(parameter.question or "")).props("tabindex=-1").run_method("focus")
            values = (
                {"yes": tr("yes"), "no": tr("no")}
                if parameter.kind == "yes_no"
                else {each: each for each in parameter.values}
            )
            with ui.element().classes("bar"):
                for value, text in values.items():
                    button(text, partial(choose, value), main=True)
                if parameter.kind == "number":
                    typed = ui.input(tr("a number")).props("outlined dense")
                    typed.on("keydown.enter", lambda: choose(typed.value or ""))
                    button(tr("Send"), lambda: choose(typed.value or ""), main=True)
                button(tr("unknown"), partial(answer, "unknown"))
            with ui.element().classes("certainty"):
                ui.label(tr("certainty"))
                certainty = ui.slider(min=0.1, max=1, step=0.1, value=1).props("label-always switch-label-side")
                certainty.props["aria-label"] = tr("certainty")
            for note in consultation.rule_base.notes:
                ui.label(tr_built_in(note)).classes("muted")
        explained = set[str]()
        known = [
            name for name in consultation.beliefs if consultation.believed(name) and name not in consultation.asked
        ]
        self._explain(tr("Why it asks"), consultation.why())
        self._explain(tr("How it knows"), [line for name in known for line in consultation.how(name, explained)])

    def _conclude(self, result: Mapping[str, Any]) -> None:
        rows: list[list[object]] = []
        for goal, beliefs in result["conclusions"].items():
            rows += [[goal, each["value"], f"{each['cf']:.2g}"] for each in beliefs] or [[goal, tr("unknown"), ""]]
        with self.front:
            heading(tr("Conclusions"))
            show_table(Table([tr("goal"), tr("value"), tr("certainty")], rows))
            for note in result["notes"]:
                ui.label(note).classes("muted")
        self._explain(tr("How it knows"), result["how"])

    def _explain(self, title: str, lines: list[str]) -> None:
        if lines:
            with self.reasons:
                heading(title)
                ui.label("\n".join(lines)).classes("code")
