"""A pattern: the live cells of one generation, stored in HashLife's quadtree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple, Self

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.life.conway import Cell, LifeRule
from hornbook.symbolic.life.hashlife import LEAF_SIDE, STRIDE, HashLife, QuadNode

MAX_DIGITS = 100
"""The limit on the digits of a generation or a coordinate. Each doubling needs one more level of recursion."""


class Bounds(NamedTuple):
    """A rectangle of cells, whose top left cell is (x, y)."""

    x: int
    y: int
    width: int
    height: int

    def union(self, other: "Bounds") -> "Bounds":
        """Return the smallest rectangle that contains both."""
        x = min(self.x, other.x)
        y = min(self.y, other.y)
        right = max(self.x + self.width, other.x + other.width)
        bottom = max(self.y + self.height, other.y + other.height)
        return Bounds(x, y, right - x, bottom - y)

    def shift(self, dx: int, dy: int) -> "Bounds":
        """Return the rectangle moved to the right by `dx` and down by `dy`."""
        return Bounds(self.x + dx, self.y + dy, self.width, self.height)


@dataclass(frozen=True, eq=False)
class Pattern:
    """The live cells of one generation. The root of the quadtree is centred on (0, 0)."""

    _hashlife: HashLife = field(repr=False)
    _root: QuadNode = field(repr=False)
    generation: int = 0

    @classmethod
    def of(cls, cells: Iterable[Cell], rule: LifeRule | None = None, generation: int = 0) -> Self:
        """Build the quadtree of these live cells, from the leaves upward."""
        hashlife = HashLife(rule or LifeRule())
        bitboards: dict[Cell, int] = defaultdict(int)
        for x, y in cells:
            bit = (y % LEAF_SIDE) * STRIDE + x % LEAF_SIDE
            bitboards[x // LEAF_SIDE, y // LEAF_SIDE] |= 1 << bit
        nodes = {position: hashlife.leaf(bitboard) for position, bitboard in bitboards.items()}
        empty = hashlife.empty(LEAF_SIDE)

        def join_four(x: int, y: int) -> QuadNode:
            positions = ((x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1))
            return hashlife.join(*(nodes.get(position, empty) for position in positions))

        while not all(x in (-1, 0) and y in (-1, 0) for x, y in nodes):
            parents = {(x // 2, y // 2) for x, y in nodes}
            nodes = {(x, y): join_four(2 * x, 2 * y) for x, y in parents}
            empty = hashlife.empty(2 * empty.side)
        return cls(hashlife, join_four(-1, -1), generation)

    @property
    def rule(self) -> LifeRule:
        """The rule under which the pattern evolves."""
        return self._hashlife.rule

    @property
    def population(self) -> int:
        """The number of live cells."""
        return self._root.population

    @cached_property
    def bounds(self) -> Bounds | None:
        """The smallest rectangle that contains every live cell, or None if there is no live cell."""
        if self.population == 0:
            return None
        half = self._root.side // 2
        return _bounds(self._root, {}).shift(-half, -half)

    def after(self, generations: int, deadline: Deadline | None = None) -> "Pattern":
        """Return the pattern that this one becomes after so many generations."""
        if not 0 <= generations < 10**MAX_DIGITS - self.generation:
            raise HornbookError(
                tr("The number of generations must be from 0 to below 10^{max_digits}.", max_digits=MAX_DIGITS)
            )
        x, y, width, height = self.bounds or (0, 0, 0, 0)
        reach = max(-x, -y, x + width, y + height) + generations  # No live cell can get farther from (0, 0).
        root = self._root
        while root.side < 4 * max(reach, LEAF_SIDE):
            root = self._hashlife.pad(root)
        root = self._hashlife.future(root, generations, deadline or Deadline())
        return Pattern(self._hashlife, root, self.generation + generations)

    def cells(self, zoom: int = 1) -> Iterator[Cell]:
        """Yield the live cells.

        If `zoom` is a larger power of two, yield the position of each block of that side that contains a live cell.
        A block may be yielded more than once.
        """
        half = self._root.side // 2
        stack = [(quadrant, x - half, y - half) for quadrant, x, y in _live_quadrants(self._root)]
        while stack:
            node, left, top = stack.pop()
            if node.side <= zoom:
                yield left // zoom, top // zoom
            elif node.quadrants:
                stack += [(quadrant, left + x, top + y) for quadrant, x, y in _live_quadrants(node)]
            else:
                for x, y in _live_cells(node):
                    yield (left + x) // zoom, (top + y) // zoom


def _live_quadrants(node: QuadNode) -> Iterator[tuple[QuadNode, int, int]]:
    """Yield each quadrant that has a live cell, with the x and y of its corner within the node."""
    half = node.side // 2
    corners = ((0, 0), (half, 0), (0, half), (half, half))
    for quadrant, (x, y) in zip(node.quadrants, corners, strict=True):
        if quadrant.population:
            yield quadrant, x, y


def _live_cells(leaf: QuadNode) -> Iterator[Cell]:
    bitboard = leaf.bitboard
    while bitboard:
        bit = bitboard.bit_length() - 1
        bitboard ^= 1 << bit
        yield bit % STRIDE, bit // STRIDE


def _bounds(node: QuadNode, cache: dict[QuadNode, Bounds]) -> Bounds:
    """Return the bounds of a node that is not empty, measured from its corner."""
    if node in cache:
        return cache[node]
    if node.quadrants:
        parts = []
        for quadrant, x, y in _live_quadrants(node):
            parts.append(_bounds(quadrant, cache).shift(x, y))
        cache[node] = reduce(Bounds.union, parts)
    else:
        xs, ys = zip(*_live_cells(node), strict=True)
        cache[node] = Bounds(min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1)
    return cache[node]
