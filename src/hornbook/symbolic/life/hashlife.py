"""HashLife (Gosper, 1984): the fast form of the Game of Life, whose definition is in conway.py.

The grid is a quadtree, and equal squares share one node. No signal travels faster than one cell a generation, so the
future of the centre of a square depends on that square alone. That future is computed once and memoised. A pattern
that repeats itself in space and time can then advance a billion generations in a few thousand steps.

Gosper's smallest squares are single cells. Here a leaf is 32 cells wide, and is stored as a bitboard: an integer with
one bit for each cell.
"""

from dataclasses import dataclass
from itertools import pairwise

from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.life.conway import LifeRule

LEAF_SIDE = 32
STRIDE = 2 * LEAF_SIDE
"""The cell (x, y) of a leaf is the bit y * STRIDE + x. This leaves room to lay four leaves out as one bitboard."""

_LEAF_MASK = sum(((1 << LEAF_SIDE) - 1) << (y * STRIDE) for y in range(LEAF_SIDE))
_MAX_CACHE_SIZE = 1_000_000  # This many entries take about 500 MB.


@dataclass(eq=False, repr=False, slots=True)
class QuadNode:
    """A square of the grid. A leaf has a `bitboard`. Any other node has four `quadrants`: NW, NE, SW and SE."""

    side: int
    population: int
    bitboard: int = 0
    quadrants: tuple["QuadNode", ...] = ()


class HashLife:
    """The nodes that have been made under one rule, and their memoised futures."""

    def __init__(self, rule: LifeRule) -> None:
        self.rule = rule
        self._nodes: dict[object, QuadNode] = {}
        self._futures: dict[tuple[QuadNode, int], QuadNode] = {}

    def future(self, node: QuadNode, generations: int, deadline: Deadline) -> QuadNode:
        """Return the centre of a square, which is half as wide, after at most `node.side / 4` generations."""
        if node.population == 0:
            return node.quadrants[0]
        centre = self._futures.get((node, generations))
        if centre is not None:
            return centre
        deadline.check()
        if len(self._futures) + len(self._nodes) > _MAX_CACHE_SIZE:  # This costs time, but never changes a result.
            self._futures.clear()
            self._nodes.clear()
        if node.side == 2 * LEAF_SIDE:
            centre = self._future_of_leaves(node, generations)
        else:
            centre = self._future_by_recursion(node, generations, deadline)
        self._futures[node, generations] = centre
        return centre

    def _future_by_recursion(self, node: QuadNode, generations: int, deadline: Deadline) -> QuadNode:
        """Cut the square into a 4 x 4 grid. One stage turns that into a later 3 x 3 grid, and another into 2 x 2."""
        nw, ne, sw, se = (quadrant.quadrants for quadrant in node.quadrants)
        grid = [nw[:2] + ne[:2], nw[2:] + ne[2:], sw[:2] + se[:2], sw[2:] + se[2:]]
        if generations == 0:
            return self.join(*grid[1][1:3], *grid[2][1:3])
        first_stage = min(generations, node.side // 8)
        for stage in (first_stage, generations - first_stage):
            later_grid = []
            for top, bottom in pairwise(grid):
                row = []
                for x in range(len(top) - 1):
                    square = self.join(top[x], top[x + 1], bottom[x], bottom[x + 1])
                    row.append(self.future(square, stage, deadline))
                later_grid.append(tuple(row))
            grid = later_grid
        return self.join(*grid[0], *grid[1])

    def _future_of_leaves(self, node: QuadNode, generations: int) -> QuadNode:
        """Apply the rule itself to a square of four leaves. This is the base case of the recursion."""
        nw, ne, sw, se = node.quadrants
        north = nw.bitboard | (ne.bitboard << LEAF_SIDE)
        south = sw.bitboard | (se.bitboard << LEAF_SIDE)
        bitboard = north | (south << (LEAF_SIDE * STRIDE))
        for _ in range(generations):
            bitboard = _step_bitboard(bitboard, self.rule)
        margin = LEAF_SIDE // 2
        return self.leaf((bitboard >> (margin * STRIDE + margin)) & _LEAF_MASK)

    def leaf(self, bitboard: int) -> QuadNode:
        """Return the one leaf that has these live cells."""
        key = bitboard.to_bytes(LEAF_SIDE * STRIDE // 8)  # As integers, shifted patterns would often have one hash.
        if key not in self._nodes:
            self._nodes[key] = QuadNode(LEAF_SIDE, bitboard.bit_count(), bitboard)
        return self._nodes[key]

    def join(self, *quadrants: QuadNode) -> QuadNode:
        """Return the one node that has these four quadrants."""
        if quadrants not in self._nodes:
            population = sum(quadrant.population for quadrant in quadrants)
            self._nodes[quadrants] = QuadNode(2 * quadrants[0].side, population, quadrants=quadrants)
        return self._nodes[quadrants]

    def empty(self, side: int) -> QuadNode:
        """Return the square of this side that has no live cell."""
        if side == LEAF_SIDE:
            return self.leaf(0)
        if side not in self._nodes:
            quadrant = self.empty(side // 2)
            self._nodes[side] = self.join(quadrant, quadrant, quadrant, quadrant)
        return self._nodes[side]

    def pad(self, node: QuadNode) -> QuadNode:
        """Return a square of twice the side, with this one at its centre."""
        nw, ne, sw, se = node.quadrants
        empty = self.empty(nw.side)
        return self.join(
            self.join(empty, empty, empty, nw),
            self.join(empty, empty, ne, empty),
            self.join(empty, sw, empty, empty),
            self.join(se, empty, empty, empty),
        )


def _step_bitboard(live: int, rule: LifeRule) -> int:
    """Return the next generation of a bitboard. Its outermost cells are wrong, because they lack some neighbours.

    The neighbours of all the cells are counted at once. Each binary digit of the counts is a bitboard of its own.
    """
    left = live << 1
    right = live >> 1
    # Count the two cells beside each cell, and then the row of three that includes the cell itself.
    beside_ones = left ^ right
    beside_twos = left & right
    row_ones = beside_ones ^ live
    row_twos = beside_twos | (beside_ones & live)
    # Add the row above, the row below, and the two cells beside.
    ones, carry = _full_adder(row_ones << STRIDE, row_ones >> STRIDE, beside_ones)
    twos, fours = _full_adder(row_twos << STRIDE, row_twos >> STRIDE, beside_twos)
    second_carry = twos & carry
    digits = (ones, twos ^ carry, fours ^ second_carry, fours & second_carry)

    next_live = 0
    for count in rule.birth | rule.survival:
        if count not in rule.birth:
            cells = live
        elif count not in rule.survival:
            cells = ~live
        else:
            cells = ~0  # Every bit is set.
        for position, digit in enumerate(digits):  # Keep the cells that have exactly `count` live neighbours.
            if (count >> position) & 1:
                cells &= digit
            else:
                cells ^= cells & digit  # This is `cells &= ~digit`, which is slower on long integers.
        next_live |= cells
    return next_live


def _full_adder(a: int, b: int, c: int) -> tuple[int, int]:
    """Add three bits at every position. Return the sum bits and the carry bits."""
    odd = a ^ b
    return odd ^ c, (a & b) | (odd & c)
