"""The verb `list`."""

import builtins
from typing import Any

from hornbook import catalogue
from hornbook.errors import unknown
from hornbook.i18n import tr


def list(task: str | None = None) -> builtins.list[dict[str, Any]]:
    """The catalogue by year: each system's `name`, `year`, `tasks` and `summary`.

    Args:
        task: List only the systems that do this task.
    """
    entries = catalogue.entries()
    tasks = sorted({name for entry in entries for name in entry.tasks})
    if task is not None and task not in tasks:
        raise unknown(tr("task"), task, tasks)
    return [
        {"name": entry.name, "year": entry.year, "tasks": entry.tasks, "summary": tr(entry.summary)}
        for entry in entries
        if task is None or task in entry.tasks
    ]
