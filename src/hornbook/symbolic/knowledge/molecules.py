"""Formulas, molecules without rings, and the search for a substructure in a molecule."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from hornbook.errors import HornbookError
from hornbook.i18n import tr

VALENCE = {"C": 4, "H": 1, "N": 3, "O": 2, "S": 2, "P": 3, "F": 1, "Cl": 1, "Br": 1, "I": 1}
MASS = {"C": 12, "H": 1, "N": 14, "O": 16, "S": 32, "P": 31, "F": 19, "Cl": 35, "Br": 79, "I": 127}
"""The mass number of the most common isotope of each element."""

Formula = Mapping[str, int]
"""The number of atoms of each element."""
Bond = tuple[int, int]
"""The numbers of the two atoms that a bond joins."""

_BOND_SYMBOLS = {1: "", 2: "=", 3: "#"}
_ELEMENT = re.compile(r"(Cl|Br|[CHNOSPFI])([1-9][0-9]{0,3})?")


def parse_formula(text: str) -> Counter[str]:
    """Read a formula such as `C4H10O` or `C2H5OC2H5`. It may be in lower case, or have subscripts or spaces."""
    plain = "".join(unicodedata.normalize("NFKC", text).split())
    if plain in (plain.lower(), plain.upper()):  # In mixed case, Si is silicon, and not sulphur with iodine.
        plain = plain.upper().replace("CL", "Cl").replace("BR", "Br")
    if not plain or _ELEMENT.sub("", plain):
        raise HornbookError(
            tr(
                "Cannot read the formula {text!r}. Write it like C4H10O, from {elements}.",
                text=text[:60],
                elements=", ".join(VALENCE),
            )
        )
    atoms: Counter[str] = Counter()
    for element, count in _ELEMENT.findall(plain):
        atoms[element] += int(count or 1)
    return atoms


def format_formula(formula: Formula) -> str:
    """Write a formula in Hill order: carbon, then hydrogen, then the other elements alphabetically."""
    text = ""
    for element in ["C", "H", *sorted(formula.keys() - {"C", "H"})]:
        count = formula.get(element, 0)
        if count:
            text += element if count == 1 else f"{element}{count}"
    return text


def nominal_mass(formula: Formula) -> int:
    """Return the mass as a whole number, as a simple mass spectrometer measures it."""
    return sum(MASS[element] * count for element, count in formula.items())


class Radical(NamedTuple):
    """An atom with all its branches. `order` is the order of the bond that attaches it, or 0 for a whole molecule."""

    element: str
    order: int
    branches: tuple["Radical", ...]


class Molecule:
    """A tree of numbered atoms. Hydrogens are not nodes of the tree: they fill the valence that is left over."""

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
        """Return the atoms that stay with `atom` if its bond to `away_from` breaks, with the nearest first."""
        queue = [(atom, away_from)]
        for current, previous in queue:
            queue += [(neighbour, current) for neighbour in self.bonds[current] if neighbour != previous]
        return [current for current, _ in queue]

    def formula(self, atoms: Collection[int]) -> Counter[str]:
        """Return the formula of these atoms with their hydrogens."""
        formula = Counter(self.elements[atom] for atom in atoms)
        formula["H"] = sum(self.hydrogens[atom] for atom in atoms)
        return formula

    def smiles(self) -> str:
        """Write the molecule in the SMILES notation. As a chemist would, follow a longest chain, from a carbon."""
        one_end = self.side(0)[-1]  # In a tree, the atom farthest from any atom is an end of a longest chain.
        other_end = self.side(one_end)[-1]
        start = one_end
        if self.elements[one_end] != "C" and self.elements[other_end] == "C":
            start = other_end
        _, text = self._smiles_from(start, None)
        return text

    def _smiles_from(self, atom: int, previous: int | None) -> tuple[int, str]:
        """Return the length of the longest chain that leads away from `previous`, and the SMILES of this branch."""
        branches = sorted(self._smiles_from(neighbour, atom) for neighbour in self.bonds[atom] if neighbour != previous)
        length, main_chain = branches.pop() if branches else (0, "")
        bond = "" if previous is None else _BOND_SYMBOLS[self.bonds[atom][previous]]
        side_chains = "".join(f"({text})" for _, text in branches)
        return length + 1, bond + self.elements[atom] + side_chains + main_chain


class QueryAtom(NamedTuple):
    """An atom of a substructure.

    Attributes:
        choices: Each pair of an element and a number of hydrogens that may stand here.
        parent: The position of the earlier atom to which this one is bonded.
        order: The order of that bond.
    """

    choices: frozenset[tuple[str, int]]
    parent: int
    order: int


@dataclass(frozen=True)
class Substructure:
    """A small tree of atoms, such as a functional group. If a bond breaks, it is that from atom `cut` to its parent."""

    atoms: tuple[QueryAtom, ...]
    cut: int | None = None

    def matches(
        self, molecule: Molecule, within: Collection[int] | None = None, start: int | None = None
    ) -> Iterator[tuple[int, ...]]:
        """Yield each match, by depth-first search. A match gives an atom of the molecule for each query atom.

        Only the atoms `within` are used. If `start` is given, the match begins with that atom.
        """
        if within is None:
            within = range(len(molecule))
        first_atoms = within if start is None else [start]
        stack: list[tuple[int, ...]] = [(atom,) for atom in first_atoms]
        while stack:
            match = stack.pop()
            newest = match[-1]
            if (molecule.elements[newest], molecule.hydrogens[newest]) not in self.atoms[len(match) - 1].choices:
                continue
            if len(match) == len(self.atoms):
                yield match
                continue
            wanted = self.atoms[len(match)]
            for neighbour, order in molecule.bonds[match[wanted.parent]].items():
                if order == wanted.order and neighbour in within and neighbour not in match:
                    stack.append((*match, neighbour))

    def occurs_in(self, molecule: Molecule) -> bool:
        """Tell whether the molecule contains this substructure."""
        return any(self.matches(molecule))

    def broken_bond(self, match: tuple[int, ...]) -> Bond | None:
        """Return the bond of the molecule that breaks in this match, if one does."""
        if self.cut is None:
            return None
        return match[self.atoms[self.cut].parent], match[self.cut]

    def has_elements_in(self, formula: Formula) -> bool:
        """Tell whether the formula has an element for each of the query atoms."""
        return all(any(element in formula for element, _ in atom.choices) for atom in self.atoms)
