"""DENDRAL's generator: every structure without rings that has a given formula, each exactly once (Lederberg, 1964).

A tree has exactly one centroid. It is either an atom whose branches each have fewer than half of the atoms, or a bond
with half of the atoms on each side. So a molecule is an unordered choice of radicals around its centroid, and a radical
is an unordered choice of smaller radicals around its first atom. Each choice is made in one canonical order, so no
duplicate is ever generated.
"""

from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement, product
from typing import NamedTuple

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.knowledge.molecules import VALENCE, Formula, Molecule, Radical, format_formula

MAX_ATOMS = 24
"""The limit on the atoms other than hydrogen. C24H50 alone has 14 million structures."""

_TRIPLE_BOND = 3


class _Composition(NamedTuple):
    """What a radical is made of.

    Attributes:
        counts: The number of atoms of each element other than hydrogen.
        unsaturation: The degree of unsaturation within it. A double bond counts 1, and a triple bond counts 2.
        order: The order of the bond by which it is attached, or 0 if it is not attached.
    """

    counts: tuple[int, ...]
    unsaturation: int
    order: int = 0

    def without(self, branch: "_Composition") -> "_Composition":
        """Return what is left for the other branches, after this branch and its bond are taken."""
        counts = tuple(count - taken for count, taken in zip(self.counts, branch.counts, strict=True))
        return _Composition(counts, self.unsaturation - branch.unsaturation - (branch.order - 1))


class StructureGenerator:
    """The structural isomers of a formula.

    The search is pruned by `is_allowed`. It sees each radical as it is made, so nothing is built from one it refuses.
    """

    def __init__(
        self,
        formula: Formula,
        is_allowed: Callable[[Molecule], bool] = lambda molecule: True,
        deadline: Deadline | None = None,
    ) -> None:
        self._elements = sorted(element for element in formula if element != "H")
        counts = tuple(formula[element] for element in self._elements)
        self._whole = _Composition(counts, _degree_of_unsaturation(formula))
        self._size = sum(counts)
        if not 0 < self._size <= MAX_ATOMS:
            raise HornbookError(
                tr("A formula must have from 1 to {max_atoms} atoms besides hydrogen.", max_atoms=MAX_ATOMS)
            )
        self._is_allowed = is_allowed
        self._deadline = deadline or Deadline()
        self._cache: dict[_Composition, list[Radical]] = {}

    def __iter__(self) -> Iterator[Molecule]:
        for roots in (self._around_an_atom(self._whole, max_size=(self._size - 1) // 2), self._around_a_bond()):
            yield from filter(self._is_allowed, map(Molecule, roots))

    def _around_an_atom(self, composition: _Composition, max_size: int) -> Iterator[Radical]:
        """Choose the first atom, and then divide the other atoms among branches of at most `max_size` atoms."""
        for position, element in enumerate(self._elements):
            free_valence = VALENCE[element] - composition.order
            if composition.counts[position] == 0 or free_valence < 0:
                continue
            counts = list(composition.counts)
            counts[position] -= 1
            rest = _Composition(tuple(counts), composition.unsaturation)
            for partition in self._partitions(rest, free_valence, max_size):
                for branches in self._choose_radicals(partition):
                    yield Radical(element, composition.order, branches)

    def _around_a_bond(self) -> Iterator[Radical]:
        """Join two radicals that each have half of the atoms."""
        for half in self._branches(self._whole, _TRIPLE_BOND, self._size // 2):
            other_half = self._whole.without(half)._replace(order=half.order)
            if 2 * sum(half.counts) == self._size and other_half <= half:
                for left, right in self._choose_radicals((half, other_half)):
                    yield Radical(left.element, 0, (*left.branches, right))

    def _partitions(
        self, rest: _Composition, free_valence: int, max_size: int, previous: _Composition | None = None
    ) -> Iterator[tuple[_Composition, ...]]:
        """Yield each way to divide `rest` among branches. The canonical order of the branches is descending."""
        if not any(rest.counts) and rest.unsaturation == 0:
            yield ()
        elif sum(rest.counts) <= free_valence * max_size:
            for first in self._branches(rest, free_valence, max_size):
                if previous is None or first <= previous:
                    for others in self._partitions(rest.without(first), free_valence - first.order, max_size, first):
                        yield (first, *others)

    def _branches(self, available: _Composition, free_valence: int, max_size: int) -> Iterator[_Composition]:
        """Yield each composition that one branch can take from what is available, if some radical has it."""
        max_order = min(_TRIPLE_BOND, free_valence, available.unsaturation + 1)
        for counts in product(*(range(count + 1) for count in available.counts)):
            self._deadline.check()
            size = sum(counts)
            if 0 < size <= max_size:
                for order in range(1, max_order + 1):
                    # The branch has size - 1 bonds within it, and each can add at most 2.
                    max_unsaturation = min(available.unsaturation - (order - 1), 2 * (size - 1))
                    for unsaturation in range(max_unsaturation + 1):
                        branch = _Composition(counts, unsaturation, order)
                        if self._radicals(branch):
                            yield branch

    def _choose_radicals(self, partition: tuple[_Composition, ...]) -> Iterator[tuple[Radical, ...]]:
        """Choose a radical for each composition. Among equal compositions, the order of the radicals does not count."""
        if not partition:
            yield ()
            return
        repeats = partition.count(partition[0])
        for chosen in combinations_with_replacement(self._radicals(partition[0]), repeats):
            self._deadline.check()
            for others in self._choose_radicals(partition[repeats:]):
                yield chosen + others

    def _radicals(self, composition: _Composition) -> list[Radical]:
        if composition not in self._cache:
            radicals = self._around_an_atom(composition, max_size=sum(composition.counts))
            self._cache[composition] = [radical for radical in radicals if self._is_allowed(Molecule(radical))]
        return self._cache[composition]


def _degree_of_unsaturation(formula: Formula) -> int:
    """Count the pairs of hydrogens that are missing. Without rings, each is a second or a third bond."""
    missing = 2 + sum((VALENCE[element] - 2) * count for element, count in formula.items())
    if missing < 0 or missing % 2:
        cause = tr("too many hydrogens or halogens") if missing < 0 else tr("one bond would be left open")
        raise HornbookError(
            tr(
                "No neutral molecule has the formula {formula}: {cause}. Check the counts.",
                formula=format_formula(formula),
                cause=cause,
            )
        )
    return missing // 2
