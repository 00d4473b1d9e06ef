"""Every recipe of the catalogue, and the options under which `tests/contract` trains it."""

import pkgutil
import runpy
from pathlib import Path

from hornbook import catalogue
from hornbook.tasks.common.network import NetworkTask

RECIPES = {
    f"{entry.name}.{recipe.task}.{recipe.family}": recipe.load()
    for entry in catalogue.entries()
    for recipe in entry.recipes
}
NETWORKS = [name for name, recipe in RECIPES.items() if issubclass(pkgutil.resolve_name(recipe.task), NetworkTask)]


def case_of(name):
    return runpy.run_path(str(Path(__file__).parent.parent / "contract" / "cases" / f"{name.split('.')[2]}.py"))


def options_of(name):
    model, task, _ = name.split(".")
    return {"model": model, "task": task, "quiet": True, **case_of(name)["options"](model, task)}
