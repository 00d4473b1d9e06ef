"""A planning problem as it is written: actions with variables, and the objects that may fill them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

Atom = tuple[str, ...]
"""A predicate and its arguments, as in ("on", "?x", "table"). A step of a plan has the same form."""

EQUALS = "="
ANYTHING = "object"
"""The type that every object has."""


def written(atom: Atom) -> str:
    return f"({' '.join(atom)})"


@dataclass
class Literals:
    """The atoms that a condition needs true and false, or that an effect makes so."""

    true: list[Atom] = field(default_factory=list)
    false: list[Atom] = field(default_factory=list)


@dataclass
class Schema:
    """An action, before objects stand in for its variables."""

    name: str
    parameters: dict[str, frozenset[str]]
    """Each variable, and the types that it accepts."""
    precondition: Literals
    effect: Literals
    costs: list[Fraction | Atom]
    """What it adds to the total cost: numbers, and terms that the problem gives a value."""


@dataclass
class Domain:
    name: str
    supertypes: dict[str, set[str]]
    """Each type, with itself and all its ancestors."""
    constants: dict[str, set[str]]
    predicates: dict[str, int]
    """The number of arguments of each."""
    functions: dict[str, int]
    schemas: dict[str, Schema]


@dataclass
class Problem:
    domain: Domain
    objects: dict[str, set[str]]
    """Each object or constant, and all the types that it has."""
    initial: list[Atom]
    goal: Literals
    values: Mapping[Atom, Fraction] = field(default_factory=dict)
    has_metric: bool = False
    """Without one, every step costs 1."""

    def cost(self, schema: Schema, arguments: tuple[str, ...]) -> Fraction | int | None:
        """Of one step. None where a term has no value, which in PDDL makes the step impossible."""
        if not self.has_metric:
            return 1
        binding = dict(zip(schema.parameters, arguments, strict=True))
        parts = [part if isinstance(part, Fraction) else self.values.get(bound(part, binding)) for part in schema.costs]
        return None if None in parts else sum(filter(None, parts))


def bound(atom: Atom, binding: Mapping[str, str]) -> Atom:
    return tuple(binding.get(term, term) for term in atom)
