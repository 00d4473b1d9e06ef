"""Formulas, molecules without rings, and the patterns that pick out parts of them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from hornbook.errors import HornbookError

VALENCE = {"C": 4, "H": 1, "N": 3, "O": 2, "S": 2, "P": 3, "F": 1, "Cl": 1, "Br": 1, "I": 1}
MASS = {"C": 12, "H": 1, "N": 14, "O": 16, "S": 32, "P": 31, "F": 19, "Cl": 35, "Br": 79, "I": 127}
"""Of the commonest isotope."""

_BONDS = {1: "", 2: "=", 3: "#"}
_ELEMENT = re.compile(r"(Cl|Br|[CHNOSPFI])([1-9][0-9]{0,3})?")


def parse_formula(text: str) -> Counter[str]:
    """`C4H10O`, however it is typed: in lower case, with subscripts or spaces, or as `C2H5OC2H5`."""
    plain = "".join(unicodedata.normalize("NFKC", text).split())
    if plain in (plain.lower(), plain.upper()):  # in mixed case, Si is silicon and not sulphur and iodine
        plain = plain.upper().replace("CL", "Cl").replace("BR", "Br")
    if not plain or _ELEMENT.sub("", plain):
        raise HornbookError(f"Cannot read the formula {text[:60]!r}. Write it like C4H10O, from {', '.join(VALENCE)}.")
    atoms: Counter[str] = Counter()
    for element, count in _ELEMENT.findall(plain):
        atoms[element] += int(count or 1)
    return atoms


def show_formula(atoms: Mapping[str, int]) -> str:
    """In Hill's order: carbon, hydrogen, then the alphabet."""
    elements = sorted((element for element in atoms if atoms[element]), key=lambda e: (e != "C", e != "H", e))
    return "".join(element + (str(atoms[element]) if atoms[element] > 1 else "") for element in elements)


def nominal_mass(atoms: Mapping[str, int]) -> int:
    return sum(MASS[element] * count for element, count in atoms.items())


class Radical(NamedTuple):
    """An atom with all that hangs from it. `order` is that of the bond it hangs by, and 0 for a whole molecule."""

    element: str
    order: int
    branches: tuple["Radical", ...]


class Molecule:
    """A tree of numbered atoms. Hydrogens are not atoms of it: they fill whatever valence is left."""

    def __init__(self, root: Radical) -> None:
        self.root = root
        self.elements: list[str] = []
        self.hydrogens: list[int] = []
        self.bonds: list[dict[int, int]] = []
        """For each atom, the order of its bond to each neighbour."""
        self._add(root)

    def _add(self, radical: Radical) -> int:
        atom = len(self.elements)
        self.elements.append(radical.element)
        self.hydrogens.append(VALENCE[radical.element] - radical.order)
        self.bonds.append({})
        for branch in radical.branches:
            other = self._add(branch)
            self.bonds[atom][other] = self.bonds[other][atom] = branch.order
            self.hydrogens[atom] -= branch.order
        return atom

    def __len__(self) -> int:
        return len(self.elements)

    def side(self, atom: int, away_from: int | None = None) -> list[int]:
        """The atoms that stay with this one if its bond to the other breaks, the nearest first."""
        steps = [(atom, away_from)]
        for here, previous in steps:
            steps += [(other, here) for other in self.bonds[here] if other != previous]
        return [here for here, _ in steps]

    def formula(self, atoms: Collection[int]) -> Counter[str]:
        formula = Counter(self.elements[atom] for atom in atoms)
        formula["H"] = sum(self.hydrogens[atom] for atom in atoms)
        return formula

    def smiles(self) -> str:
        """Written along a longest chain, as a chemist would. Such a chain ends at the atom farthest from any other."""
        start = self.side(0)[-1]
        ends = (start, self.side(start)[-1])
        return self._written(min(ends, key=lambda end: self.elements[end] != "C"), None)[1]

    def _written(self, atom: int, previous: int | None) -> tuple[int, str]:
        """The length of the longest chain from here, and the text."""
        branches = sorted(self._written(other, atom) for other in self.bonds[atom] if other != previous)
        length, chain = branches.pop() if branches else (0, "")
        bond = "" if previous is None else _BONDS[self.bonds[atom][previous]]
        return length + 1, bond + self.elements[atom] + "".join(f"({text})" for _, text in branches) + chain


class PatternAtom(NamedTuple):
    kinds: frozenset[tuple[str, int]]
    """Each element, with each count of hydrogens, that may stand here."""
    parent: int
    order: int


@dataclass(frozen=True)
class Pattern:
    """A small tree of atoms, each after its parent. `cut` is the atom whose bond to its parent breaks, if one does."""

    atoms: tuple[PatternAtom, ...]
    cut: int | None = None

    def matches(
        self, molecule: Molecule, within: Collection[int] | None = None, start: int | None = None
    ) -> Iterator[tuple[int, ...]]:
        """Each way to lay the pattern on the atoms `within`, with its first atom on `start` if that is given."""
        within = range(len(molecule)) if within is None else within
        pending: list[tuple[int, ...]] = [(atom,) for atom in (within if start is None else [start])]
        while pending:
            laid = pending.pop()
            if (molecule.elements[laid[-1]], molecule.hydrogens[laid[-1]]) not in self.atoms[len(laid) - 1].kinds:
                continue
            if len(laid) == len(self.atoms):
                yield laid
                continue
            wanted = self.atoms[len(laid)]
            for other, order in molecule.bonds[laid[wanted.parent]].items():
                if order == wanted.order and other in within and other not in laid:
                    pending.append((*laid, other))

    def occurs_in(self, molecule: Molecule) -> bool:
        return any(self.matches(molecule))
