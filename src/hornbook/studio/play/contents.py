"""The first page of Play, and which of its pages does what a command does."""

import shlex
from urllib.parse import urlencode

from nicegui import ui

from hornbook import catalogue
from hornbook.i18n import tr
from hornbook.studio.frame import card, heading, route
from hornbook.studio.play.board import title_of
from hornbook.studio.play.editors import EDITORS
from hornbook.studio.play.frame import play_page
from hornbook.symbolic.games.registry import NAMES


@route("/play")
def contents() -> None:
    """A card for each game, system and editor."""
    talkers = {"SHRDLU": "/play/chat/shrdlu", "ELIZA": "/play/chat/eliza", "MYCIN": "/play/consult/bacteria"}
    with play_page(tr("Games and reasoning")):
        heading(tr("Games"))
        with ui.element().classes("cards"):
            for name in NAMES:
                card(title_of(name), "", f"/play/games/{name}")
            card(tr("The Game of Life"), "", "/play/life")
        heading(tr("Conversations"))
        with ui.element().classes("cards"):
            for title, address in talkers.items():
                card(title, tr(catalogue.find(title).summary), address)
        heading(tr("Proofs, plans, programs and questions"))
        with ui.element().classes("cards"):
            for name, editor in EDITORS.items():
                card(tr(editor.title), tr(catalogue.find(editor.system).summary), f"/play/edit/{name}")


def address_of(command: str) -> str | None:
    """The page that does what one of the catalogue's commands does, if there is one."""
    match shlex.split(command)[1:]:
        case ["play", game, _, engine]:
            return f"/play/games/{game}?second={engine}"
        case ["chat" | "consult" as verb, name]:
            return f"/play/{verb}/{name}"
        case ["life", *_]:
            return "/play/life"
        case ["ask", *words] if "--docs" in words:
            return "/play/edit/watson"
        case [verb, *words] if verb in EDITORS:
            examples = [{"example": word} for word in words if word in EDITORS[verb].examples()]
            return f"/play/edit/{verb}?{urlencode(examples[0])}" if examples else f"/play/edit/{verb}"
    return None
