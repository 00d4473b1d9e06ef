"""Every system by name. It imports nothing heavy.

Each module of `families` defines `ENTRIES`. It may also define `MORE`, which gives further recipes to the entries of
other families, by name; those under `OWN_MODEL` are for a user's own module.
"""

import importlib
import pkgutil
from dataclasses import replace
from functools import cache

from hornbook.catalogue import families
from hornbook.catalogue.entry import OWN_MODEL, Entry
from hornbook.errors import unknown


@cache
def _all() -> dict[str, Entry]:
    modules = [
        importlib.import_module(f"{families.__name__}.{found.name}")
        for found in pkgutil.iter_modules(families.__path__)
    ]
    by_name = {entry.name: entry for module in modules for entry in module.ENTRIES}
    by_name[OWN_MODEL] = Entry(OWN_MODEL, 0, "Your own module.", "", "")
    for module in modules:
        for name, recipes in getattr(module, "MORE", {}).items():
            by_name[name] = replace(by_name[name], recipes=(*by_name[name].recipes, *recipes))
    return by_name


def entries() -> list[Entry]:
    """By year."""
    return sorted(
        (entry for entry in _all().values() if entry.name != OWN_MODEL), key=lambda entry: (entry.year, entry.name)
    )


def find(name: str) -> Entry:
    if name.lower() not in _all():
        raise unknown("model", name, (entry.name for entry in entries()))
    return _all()[name.lower()]
