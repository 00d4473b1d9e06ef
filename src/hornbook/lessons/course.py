"""The course's chapters in order, and finding a concept by any of its names."""

import difflib
import importlib
import re
import unicodedata
from types import ModuleType

from hornbook import catalogue
from hornbook.errors import HornbookError, unknown
from hornbook.i18n import tr
from hornbook.lessons import (
    classical,
    cnns,
    feedback,
    generative,
    networks,
    probability,
    search,
    sequences,
    transformers,
    vision,
)
from hornbook.lessons.concept import Concept

CHAPTERS = (probability, classical, networks, cnns, vision, generative, sequences, transformers, search, feedback)
"""Each is a package with a `TITLE` and its `CONCEPTS`."""


def concepts() -> list[Concept]:
    """Every concept, in the order of the course."""
    return [concept for chapter in CHAPTERS for concept in chapter.CONCEPTS]


def find(name: str) -> Concept:
    """The concept with this name or alias. Capitals, spaces, hyphens and the width of letters do not matter."""
    by_name = {each: concept for concept in concepts() for each in (concept.name, *concept.aliases)}
    for each, concept in by_name.items():
        if spelling(each) == spelling(name):
            return concept
    if any(entry.name == name.lower() for entry in catalogue.entries()):
        raise HornbookError(tr("{name} is a system, not a concept. Try: hornbook explain {name}", name=name))
    nearest = difflib.get_close_matches(name.lower(), by_name, n=1)
    if nearest:
        raise unknown(tr("concept"), name, nearest)
    raise HornbookError(tr("Unknown concept {name}. `hornbook show` lists them.", name=repr(name)))


def module_of(concept: Concept) -> ModuleType:
    """Import a concept's lesson."""
    chapter = next(chapter for chapter in CHAPTERS if concept in chapter.CONCEPTS)
    return importlib.import_module(f"{chapter.__name__}.{concept.name.replace('-', '_')}")


def spelling(name: str) -> str:
    """What is left of a name once the differences that do not matter are gone."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())
