"""The rules of docs/architecture.md that the layers of import-linter do not cover."""

import graphlib
import importlib
import pkgutil

import grimp

from hornbook import tasks
from hornbook.tasks.common.task import Task


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too. Those that only annotations need do not."""
    graph = grimp.build_graph("hornbook", cache_dir=None, exclude_type_checking_imports=True)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules


def descendants(parent):
    for child in parent.__subclasses__():
        yield child
        yield from descendants(child)


def test_a_task_has_one_parent_and_is_at_most_three_classes_below_task():
    for module in pkgutil.walk_packages(tasks.__path__, "hornbook.tasks."):
        importlib.import_module(module.name)
    ours = [task for task in descendants(Task) if task.__module__.startswith("hornbook.")]
    assert ours
    assert [task for task in ours if len(task.__bases__) > 1] == []
    assert [task for task in ours if task.__mro__.index(Task) > 3] == []
