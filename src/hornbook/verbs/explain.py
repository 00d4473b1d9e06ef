"""The verb `explain`."""

import ast
import importlib.util
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hornbook import catalogue
from hornbook.engine.budget import Budget
from hornbook.i18n import tr
from hornbook.settings import given_settings, parse
from hornbook.tasks.common.task import HasLayers
from hornbook.verbs.choosing import Choice
from hornbook.verbs.trials import Candidate


def explain(
    model: object, *, task: str | None = None, set: Mapping[str, object] | None = None, **settings: object
) -> dict[str, Any]:
    """A system's idea, paper, source file and settings; for a network also its layers, parameters and FLOPs.

    The network is the one that `train` would build for the task's built-in sample under these settings.

    Args:
        model: A name from `hornbook.list()`, or your own module or its class.
        task: Which of its tasks to explain. By default, the first.
        set: Settings, as for `train`.
        **settings: Further settings.
    """
    given = given_settings(set, settings)
    is_symbolic = isinstance(model, str) and not catalogue.find(model).recipes
    choice = None if is_symbolic else Choice.of(model, task)
    entry = choice.entry if choice else catalogue.find(str(model))
    facts: dict[str, Any] = {
        "name": entry.name,
        "year": entry.year,
        "tasks": entry.tasks,
        "summary": tr(entry.summary),
        "paper": entry.paper,
    }
    spec = importlib.util.find_spec(entry.source) if entry.source else None
    if spec and spec.origin:
        facts["source"] = spec.origin
        facts["idea"] = ast.get_docstring(ast.parse(Path(spec.origin).read_bytes()))
    if choice is None:
        parse(given, {})
        return facts | {"commands": list(entry.commands.values())}

    candidate = Candidate(choice, choice.recipe.settings.parse(given), {})
    built = candidate.new_task()
    candidate.make_model(built, built.reader.read_split(None, None, None), Budget())
    values = built.settings.to_dict()
    facts["settings"] = [
        {"name": name, "value": values.get(name), "help": tr(setting.help), "choices": list(setting.choices)}
        for name, setting in choice.recipe.settings.declared().items()
    ]
    return facts | built.summary() if isinstance(built, HasLayers) else facts
