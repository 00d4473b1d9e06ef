"""What the catalogue says of a system. Code is named by strings, so that listing the systems imports none of it."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hornbook.tasks.common.recipe import Recipe

OWN_MODEL = "own"
"""The entry under which a user's own module is trained."""


@dataclass(frozen=True)
class RecipeEntry:
    """One task that a model can be trained for.

    Attributes:
        task: What `--task` calls it.
        recipe: The `Recipe`, as "family:NAME", which stands in `hornbook.tasks.family.recipe`.
        model: The model's class, as "module:Class" under `hornbook.models`, or with the module's full name.
    """

    task: str
    recipe: str
    model: str = ""

    @property
    def family(self) -> str:
        """The package of `hornbook.tasks` that does this task."""
        return self.recipe.partition(":")[0]

    @property
    def builder(self) -> str:
        """`model`, with the module's full name."""
        return f"hornbook.models.{self.model}" if self.model.partition(".")[0] in FAMILIES else self.model

    def load(self) -> "Recipe[Any]":
        """Import the recipe, which needs no torch."""
        return pkgutil.resolve_name(f"hornbook.tasks.{self.recipe.replace(':', '.recipe:')}")


FAMILIES = (
    *("tables", "series"),
    *("images", "detection", "regions", "segmentation", "faces", "pose", "generative"),
    *("language", "vectors", "text", "translation"),
    "games",
)
"""Each has one name in `hornbook.tasks` and in `hornbook.models`."""


@dataclass(frozen=True)
class Entry:
    """One system.

    Attributes:
        name: What the user calls it.
        year: Of its paper.
        summary: Its idea in one sentence.
        paper: The authors and the title.
        source: The module that holds the idea. `explain` prints its docstring.
        recipes: For a system that is trained: its tasks, the usual one first.
        commands: For a system that is not: each task, and an example of the command that does it.
    """

    name: str
    year: int
    summary: str
    paper: str
    source: str
    recipes: tuple[RecipeEntry, ...] = ()
    commands: Mapping[str, str] = field(default_factory=dict)

    @property
    def tasks(self) -> list[str]:
        """The names of all that it does."""
        return [*dict.fromkeys(recipe.task for recipe in self.recipes), *self.commands]
