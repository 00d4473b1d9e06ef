"""What surrounds every page: the header with the sections and the choice of language, and the styles."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from nicegui import Client, ui
from nicegui.language import Language
from starlette.exceptions import HTTPException

from hornbook.errors import message_of
from hornbook.i18n import current_language, tr, tr_noop
from hornbook.studio.sharing import share_button
from hornbook.studio.widgets import Problem


class Section(NamedTuple):
    """One part of the studio. Importing its `package` registers its pages, of which the first is at `address`."""

    package: str
    title: str
    address: str


SECTIONS = (
    Section("learn", tr_noop("Learn"), "/"),
    Section("train", tr_noop("Train"), "/train"),
    Section("runs", tr_noop("Try"), "/runs"),
    Section("play", tr_noop("Playground"), "/play"),
)

_STYLES = Path(__file__).with_name("studio.css").read_text("utf-8")
_SCRIPT = Path(__file__).with_name("frame.js").read_text("utf-8")
_LONGEST_BUILDING = 30  # seconds


class route(ui.page):
    """`ui.page`, whose own words, such as "Connection lost", are in the language of each request."""

    def __init__(self, path: str) -> None:
        super().__init__(path, response_timeout=_LONGEST_BUILDING)

    def resolve_language(self) -> Language:
        return "zh-CN" if current_language() == "zh" else "en-US"


@contextmanager
def page(section: str, title: str) -> Iterator[None]:
    """Elements that are made inside this form the main part of a page, under its `title`."""
    ui.page_title(f"{title} · Hornbook")
    ui.add_css(_STYLES)
    ui.add_head_html(f"<script>{_SCRIPT}</script>")
    ui.colors(primary="#0b5cad")
    ui.on_exception(lambda error: ui.notify(message_of(error), type="negative"))
    with ui.element("header").classes("top"):
        ui.link("Hornbook", "/").classes("brand")
        with ui.element("nav"):
            for each in SECTIONS:
                link = ui.link(tr(each.title), each.address)
                if each.package == section:
                    link.props("aria-current=page")
        with ui.element().classes("tools"):
            share_button()
            _type_switch()
            _language_switch()
    with ui.element("main"):
        heading(title, level=1)
        yield


async def failure_page(request: Request, error: Exception) -> Response:
    """For an address that names nothing, and for a page that could not be built."""
    is_missing = isinstance(error, HTTPException | RequestValidationError)
    title = tr("There is no such page") if is_missing else tr("This page could not be made")
    with Client(route(""), request=request) as client, page("", title):
        if not is_missing:
            Problem().text = message_of(error)
        ui.link(tr("Go to the lessons"), "/")
    return client.build_response(request, 404 if is_missing else 500)


def tabs(links: dict[str, str]) -> None:
    """A row of links, from each address and its text. The link to the present page stands out."""
    with ui.element("nav").classes("tabs"):
        for address, text in links.items():
            link = ui.link(text, address)
            if address == ui.context.client.request.url.path:
                link.props("aria-current=page")


def card(title: str, text: str, address: str) -> None:
    """A link with a heading and a sentence, inside an element of the class `cards`."""
    with ui.link(target=address):
        heading(title, level=3)
        ui.label(text).classes("muted")


def heading(text: str, level: int = 2) -> ui.label:
    """A heading, whose text is never read as markup."""
    return ui.label(text).props(f"role=heading aria-level={level}").classes(f"heading-{level}")


def remember_in_address(values: dict[str, str]) -> None:
    """Put a page's state in its address, so that it can be reloaded or handed on. The token is left out."""
    path = ui.context.client.request.url.path
    ui.navigate.history.replace(f"{path}?{urlencode(values)}" if values else path)


def _type_switch() -> None:
    button = ui.button(icon="format_size").props("flat dense").classes("type-switch")
    button.props["aria-label"] = button.props["title"] = tr("Larger type, for a projector")
    button.on("click", js_handler="() => switchType()")


def _language_switch() -> None:
    """The address may have changed since the page was made, so the browser itself puts the language into it."""
    other, name = ("en", "English") if current_language() == "zh" else ("zh", "中文")
    switch = f"() => {{ const url = new URL(location); url.searchParams.set('lang', '{other}'); location = url; }}"
    ui.button(name).props(f"flat dense no-caps lang={other}").on("click", js_handler=switch)
