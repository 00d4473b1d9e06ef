"""The runs of the working folder, and any two of them side by side."""

from typing import Any
from urllib.parse import quote

from nicegui import ui

from hornbook.i18n import tr
from hornbook.report.keys import with_term
from hornbook.report.text import shown
from hornbook.studio.frame import heading, remember_in_address, route
from hornbook.studio.runs.pieces import description, runs_page, score, table
from hornbook.studio.widgets import Equivalents, Problem
from hornbook.verbs.runs import Summary, runs, status_in_words, verdict_on_validation
from hornbook.verbs.sources import command_line

_MOST_CARDS = 120


@route("/runs")
async def listing(first: str = "", second: str = "") -> None:
    """The two runs that are compared stand in the address."""
    with runs_page(tr("Your runs")):
        found = await Problem().attempt(runs)
        if found is None:
            return
        summaries = found["runs"]
        if not summaries:
            ui.label(tr("There are no runs in the working folder yet. Each training leaves one."))
            ui.link(tr("Train a model"), "/train")
            return
        whole = [summary["run"] for summary in summaries if not summary["problem"]]
        comparison = _Comparison(whole, first, second) if len(whole) > 1 else None
        _Cards(summaries)
    if comparison:
        await comparison.refresh()


class _Cards:
    """A card for each run that has all the typed words."""

    def __init__(self, summaries: list[Summary]) -> None:
        self.summaries = summaries
        self.search = ui.input(tr("Find by name, model, task or data"), value="", on_change=self.refresh)
        self.search.props("outlined dense debounce=150").classes("run-search")
        self.cards = ui.element().classes("cards")
        self.count = ui.label().classes("muted").props("role=status")
        self.refresh()

    def refresh(self) -> None:
        words = self.search.value.casefold().split()
        matching = [each for each in self.summaries if all(word in _searched_text(each) for word in words)]
        listed = matching[:_MOST_CARDS]
        self.count.text = tr("{count:,} of {total:,} runs are shown.", count=len(listed), total=len(self.summaries))
        self.cards.clear()
        with self.cards:
            for summary in listed:
                _card(summary)


def _searched_text(summary: Summary) -> str:
    return f"{summary['run']} {description(summary)} {status_in_words(summary['status'])}".casefold()


def _card(summary: Summary) -> None:
    with ui.link(target=f"/runs/{quote(summary['run'])}").classes("run-card"):
        heading(summary["run"].removeprefix("runs/"), level=3)
        ui.label(description(summary)).classes("muted")
        if summary["status"] == "finished":
            ui.label(score(summary)).classes("run-score")
        else:
            ui.label(status_in_words(summary["status"])).classes(f"run-status {summary['status']}")
        ui.label((summary["modified"] or "")[:16].replace("T", " ")).classes("muted")


class _Comparison:
    """Two choices, and the tables of `hornbook runs FIRST SECOND`."""

    def __init__(self, names: list[str], first: str, second: str) -> None:
        with ui.expansion(tr("Compare two runs"), value=first in names).props("dense").classes("run-comparison"):
            with ui.element().classes("run-pair"):
                self.choices = [
                    ui.select(names, label=label, value=name if name in names else None, on_change=self.refresh)
                    for label, name in ((tr("First run"), first), (tr("Second run"), second))
                ]
            for choice in self.choices:
                choice.props("outlined dense")
            self.problem = Problem()
            self.result = ui.element().classes("controls")

    async def refresh(self) -> None:
        names = [choice.value for choice in self.choices]
        result = await self.problem.attempt(lambda: runs(*names)) if all(names) else None
        self.result.clear()
        if result and "comparison" in result:
            with self.result:
                _show_comparison(names, result["comparison"])
            remember_in_address(dict(zip(("first", "second"), names, strict=True)))


def _show_comparison(names: list[str], comparison: dict[str, Any]) -> None:
    def cells(name: str, pair: list[Any]) -> list[str]:
        return [name, *("–" if value is None else shown(value) for value in pair)]

    ui.label(verdict_on_validation(comparison))
    settings = comparison["settings"].items()
    titles = [name.removeprefix("runs/") for name in names]
    with ui.element().classes("run-pair"):
        table([tr("metric"), *titles], [cells(with_term(name), pair) for name, pair in comparison["metrics"].items()])
        table(
            [tr("settings that differ"), *titles], [cells(name, pair) for name, pair in settings if pair[0] != pair[1]]
        )
    same = ", ".join(f"{name}={shown(one)}" for name, (one, other) in settings if one == other)
    ui.label(tr("The same in both: {settings}", settings=same)).classes("muted")
    Equivalents().show(command_line(["runs", *names], {}, {}), "runs", *names)
