"""The Game of Life: a cellular automaton in which each cell of an infinite grid is either alive or dead.

All the cells change at once, and each looks only at its eight neighbours. A dead cell with three live neighbours is
born. A live cell with two or three live neighbours survives. Every other cell is dead in the next generation. From this
rule come gliders, guns, and machines that can compute anything that a computer can.

Gardner, "The Fantastic Combinations of John Conway's New Solitaire Game 'Life'", Scientific American, 1970.

`step` is the definition. hashlife.py is the fast form, which is tested against it.

Departure: the numbers of neighbours for birth and for survival can be changed. Conway's own rule is written B3/S23.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

from hornbook.errors import HornbookError
from hornbook.i18n import tr

Cell = tuple[int, int]
"""A position (x, y). x grows to the right, and y grows downward."""


def neighbours(cell: Cell) -> list[Cell]:
    """Return the eight cells around a cell, which are called its Moore neighbourhood."""
    x, y = cell
    return [(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if (dx, dy) != (0, 0)]


def step(live: set[Cell], rule: "LifeRule") -> set[Cell]:
    """Return the live cells of the next generation."""
    counts = Counter(neighbour for cell in live for neighbour in neighbours(cell))
    born = {cell for cell in counts if cell not in live and counts[cell] in rule.birth}
    survivors = {cell for cell in live if counts[cell] in rule.survival}
    return born | survivors


@dataclass(frozen=True)
class LifeRule:
    """The numbers of live neighbours with which a dead cell is born, and with which a live cell survives."""

    birth: frozenset[int] = frozenset({3})
    survival: frozenset[int] = frozenset({2, 3})

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a rule such as `B3/S23`, or the same rule in the older notation, `23/3`."""
        plain = "".join(text.lower().split())
        plain = _NAMED_RULES.get(plain, plain)
        if ":" in plain:
            raise HornbookError(
                tr("The rule {text!r} asks for a bounded grid. Remove the ':' and what follows.", text=text[:40])
            )
        match = _BIRTH_FIRST.fullmatch(plain) or _SURVIVAL_FIRST.fullmatch(plain) or _DIGITS_ONLY.fullmatch(plain)
        if not match:
            raise HornbookError(
                tr("Cannot run the rule {text!r}. Give one of the form B3/S23, with digits 0 to 8.", text=text[:40])
            )
        if "0" in match["birth"]:
            raise HornbookError(
                tr("The rule {text!r} would fill an endless grid at once. Give one without B0.", text=text[:40])
            )
        return cls(frozenset(map(int, match["birth"])), frozenset(map(int, match["survival"])))

    def __str__(self) -> str:
        birth = "".join(map(str, sorted(self.birth)))
        survival = "".join(map(str, sorted(self.survival)))
        return f"B{birth}/S{survival}"


_NAMED_RULES = {"life": "b3/s23", "conway": "b3/s23", "highlife": "b36/s23"}
_BIRTH_FIRST = re.compile(r"b(?P<birth>[0-8]*)[/_]?s(?P<survival>[0-8]*)")
_SURVIVAL_FIRST = re.compile(r"s(?P<survival>[0-8]*)[/_]?b(?P<birth>[0-8]*)")
_DIGITS_ONLY = re.compile(r"(?P<survival>[0-8]*)/(?P<birth>[0-8]*)")
