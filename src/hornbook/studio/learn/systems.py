"""The systems on a timeline, and the page of each."""

from itertools import groupby
from urllib.parse import urlencode

from nicegui import ui

from hornbook import catalogue
from hornbook.catalogue.entry import Entry
from hornbook.errors import HornbookError
from hornbook.explanations import facts
from hornbook.i18n import tr
from hornbook.studio.frame import card, heading, route
from hornbook.studio.learn.frame import contents_tabs, learn_page, not_found
from hornbook.studio.play.contents import address_of
from hornbook.studio.widgets import Document, Equivalents, Problem, Wait
from hornbook.studio.work import lessons, pool


@route("/systems")
def timeline() -> None:
    """A card for each system, beside its year."""
    with learn_page(tr("The systems, by year")):
        contents_tabs()
        with ui.element().classes("timeline"):
            for year, entries in groupby(catalogue.entries(), lambda entry: entry.year):
                heading(str(year))
                with ui.element().classes("cards"):
                    for entry in entries:
                        card(entry.name, tr(entry.summary), f"/systems/{entry.name}")


@route("/systems/{name}")
async def system(name: str) -> None:
    """The page of `explain`, beside the ways to try the system and to read on."""
    try:
        entry = catalogue.find(name)
    except HornbookError as error:
        not_found(error)
        return

    async def show(*, with_layers: bool) -> None:
        workers = pool.NETWORKS if with_layers else pool.PLOTS
        with wait.shown(more):
            html = await problem.wait_for(workers.call(lessons.explanation, entry.name, with_layers=with_layers))
        if html:
            document.show(html)
            more.visible = bool(entry.recipes) and not with_layers

    with learn_page(entry.name):
        contents_tabs()
        with ui.element().classes("split system"):
            with ui.element().classes("controls"):
                _ways_to_try(entry)
                _related(entry)
                more = ui.button(tr("Add the settings and the layers"), on_click=lambda: show(with_layers=True))
                more.props("outline no-caps").visible = False
                Equivalents().show(f"hornbook explain {entry.name}", "explain", entry.name)
            with ui.element().classes("worked"):
                wait = Wait(tr("Making the page"))
                problem = Problem()
                document = Document(entry.name)
    await ui.context.client.connected()
    await show(with_layers=False)


def _ways_to_try(entry: Entry) -> None:
    heading(tr("Try it"))
    for task in dict.fromkeys(recipe.task for recipe in entry.recipes):
        address = f"/train/new?{urlencode({'model': entry.name, 'task': task})}"
        ui.link(tr("Train it on a built-in sample: {task}", task=task), address)
    for command in entry.commands.values():
        if playground := address_of(command):
            ui.link(tr("Try it in the browser"), playground)
        ui.label(command).classes("code")


def _related(entry: Entry) -> None:
    known = facts.of_system(entry, None)
    lessons_of_it = {f"/learn/{each['name']}": each["title"] for each in known.get("concepts", [])}
    neighbours = (*known.get("before", []), *known.get("after", []))
    systems = {f"/systems/{each['name']}": f"{each['name']} ({each['year']})" for each in neighbours}
    for title, links in ((tr("Related concepts"), lessons_of_it), (tr("Before and after"), systems)):
        if links:
            heading(title)
            with ui.element().classes("bar"):
                for address, text in links.items():
                    ui.link(text, address)
