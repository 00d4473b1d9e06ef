"""From what the user calls a model to a catalogue entry, a recipe and a task."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hornbook import catalogue
from hornbook.catalogue.entry import OWN_MODEL, Entry, RecipeEntry
from hornbook.errors import HornbookError, unknown
from hornbook.i18n import tr
from hornbook.settings import canonical
from hornbook.tasks.common.kinds import Kind
from hornbook.tasks.common.recipe import Recipe
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.common.task import AnyTask


@dataclass(frozen=True)
class Choice:
    """One model of the catalogue at one of its tasks."""

    entry: Entry
    listed: RecipeEntry
    own: Any = None
    """The user's module, or class or function that builds one."""

    @classmethod
    def of(
        cls, model: object, task: str | None, data: object = None, given: Mapping[str, object] | None = None
    ) -> "Choice":
        """A subclass of a Hornbook model is trained by that model's recipe, and any other module by a general one."""
        if isinstance(model, str):
            entry = catalogue.find(model)
            if entry.name == OWN_MODEL:
                raise HornbookError(tr("Your own module is passed from Python: hornbook.train(MyModule, data)."))
            return cls(entry, choose_recipe(entry, task, data, given))
        if not callable(model):
            raise HornbookError(
                tr(
                    "A model is a name from `hornbook list`, a torch module or its class, not {name}.",
                    name=type(model).__name__,
                )
            )
        entry_of = {recipe.builder: entry for entry in reversed(catalogue.entries()) for recipe in entry.recipes}
        bases = [f"{base.__module__}:{base.__qualname__}" for base in getattr(model, "__mro__", ())]
        entry = next((entry_of[base] for base in bases if base in entry_of), catalogue.find(OWN_MODEL))
        return cls(entry, choose_recipe(entry, task, data, given), model)

    @property
    def recipe(self) -> Recipe[Any]:
        """How the model does the task."""
        return self.listed.load()

    @property
    def own_name(self) -> str | None:
        """The name of the user's class or function, if there is one."""
        return None if self.own is None else getattr(self.own, "__name__", type(self.own).__name__)

    @property
    def name(self) -> str:
        """What the model is called in commands and tables."""
        return self.own_name or self.entry.name

    @property
    def reader_name(self) -> str:
        """The name of the class that reads its data."""
        return self.recipe.reader.partition(":")[2]

    def task(self, settings: Mapping[str, Any], **options: Any) -> AnyTask:
        """Put the task together from its recipe. `options` are the further fields of `Setup`."""
        recipe = self.recipe
        setup = Setup(self.entry.name, recipe.settings(**settings), self._builder(), **options)
        reader = pkgutil.resolve_name(recipe.reader)(setup)
        encoder = pkgutil.resolve_name(recipe.encoder)(setup)
        return pkgutil.resolve_name(recipe.task)(setup, reader, encoder)

    def _builder(self) -> Callable[..., Any]:
        if self.own is None:
            return pkgutil.resolve_name(self.listed.builder)
        is_built = hasattr(self.own, "state_dict") and not isinstance(self.own, type)
        return (lambda **_: self.own) if is_built else self.own


def systems_for(kind: Kind) -> list[Choice]:
    """Those that suit a kind of data: the one to try first, and then the others by reader and by year."""
    choices = [Choice(entry, listed) for entry in catalogue.entries() for listed in entry.recipes]
    suited = [choice for reader in kind.readers for choice in choices if choice.reader_name == reader]
    return sorted(suited, key=lambda choice: (choice.name, choice.listed.task) != (kind.model, kind.task))


def choose_recipe(
    entry: Entry, task: str | None, data: object = None, given: Mapping[str, object] | None = None
) -> RecipeEntry:
    """The named task's recipe, or the only one that suits the data. With no data, the model's first.

    A model may have two recipes for a task, as a user's module has to classify pictures and rows. Then the data
    decides, or with no data the settings, which is how a saved run finds its own again. A task that recognises a
    particular kind of data, such as labelled lines, goes before one that would take any text or any table.
    """
    if not entry.recipes:
        raise HornbookError(
            tr(
                "{name} is not trained. Run it with: {values}",
                name=entry.name,
                values=next(iter(entry.commands.values())),
            )
        )
    recipes = [recipe for recipe in entry.recipes if task in (None, recipe.task)]
    if not recipes:
        raise unknown(
            tr("task for {name}:", name=entry.name), str(task), dict.fromkeys(recipe.task for recipe in entry.recipes)
        )
    if len(recipes) == 1:
        return recipes[0]
    asked = dict(given or {})
    names = {canonical(name) for name in asked}
    known = {recipe: len(names & set(recipe.load().settings.declared())) for recipe in recipes}
    best_known = [recipe for recipe in recipes if known[recipe] == max(known.values())]
    if data is None:
        return best_known[0]
    readers = {recipe: pkgutil.resolve_name(recipe.load().reader) for recipe in recipes}
    fitting = [recipe for recipe in recipes if readers[recipe].accepts(data, asked)]
    fitting = [recipe for recipe in fitting if recipe in best_known] or fitting
    fitting = [recipe for recipe in fitting if readers[recipe].is_specific] or fitting
    if task is not None:
        return fitting[0] if fitting else best_known[-1]
    if len(fitting) != 1:
        tasks = tr(" or --task ").join(dict.fromkeys(recipe.task for recipe in fitting or recipes))
        raise HornbookError(
            tr("Say what {name} should do with this data: --task {tasks}.", name=entry.name, tasks=tasks)
        )
    return fitting[0]
