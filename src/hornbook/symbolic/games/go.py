"""Go, with the simple ko rule, no suicide, and area scoring.

Two passes end the game. Every stone that is then on the board counts as alive, so dead stones must be captured first.
There is no superko rule against longer cycles. Instead, a game is scored as it stands after three moves for each point.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.symbolic.games.game import sign
from hornbook.symbolic.games.grid import Grid

SIZES = range(5, 20)
KOMI = 7.5


class GoState(NamedTuple):
    """A position. `mine`, `theirs` and `ko` are bitboards.

    Attributes:
        mine: The stones of the side to move.
        theirs: The stones of its opponent.
        ko: The point, if any, that may not be retaken at once.
        passes: How many passes in a row have just been played.
        ply: How many moves have been played. Black moves when it is even.
    """

    mine: int = 0
    theirs: int = 0
    ko: int = 0
    passes: int = 0
    ply: int = 0


class Go(Grid[GoState]):
    """Go on a board of `size` lines each way. White is given `komi` points."""

    start = GoState()
    sides = (tr_noop("Black"), tr_noop("White"))

    def __init__(self, size: int = 9, komi: float = KOMI) -> None:
        if size not in SIZES:
            raise HornbookError(
                tr(
                    "A Go board has from {least} to {most} lines, not {size}.",
                    least=SIZES[0],
                    most=SIZES[-1],
                    size=size,
                )
            )
        if not abs(komi) <= size * size:
            raise HornbookError(
                tr(
                    "On this board the komi must be from {least} to {most}, not {komi:g}.",
                    least=-size * size,
                    most=size * size,
                    komi=komi,
                )
            )
        super().__init__(size, size)
        self.name = f"go-{size}x{size}"
        self.komi = komi
        self._neighbours = [self._adjacent(bit) for bit in self.bits]
        self._edge = sum(bit for bit in self.bits if self._adjacent(bit).bit_count() < 4)

    def turn(self, state: GoState) -> int:
        return state.ply % 2

    def moves(self, state: GoState) -> list[int]:
        return [*self.points_in(self._legal(state, self.empty(state))), self.points]

    def play(self, state: GoState, move: int) -> GoState:
        mine, theirs, _, passes, ply = state
        if move == self.points:
            return GoState(theirs, mine, 0, passes + 1, ply + 1)
        mine |= self.bits[move]
        empty = self.full ^ mine ^ theirs
        neighbours = self._neighbours[move]
        captured = self._captured(neighbours & theirs, theirs, empty)
        is_ko = captured.bit_count() == 1 and not neighbours & ~theirs  # a lone stone takes a lone stone
        return GoState(theirs ^ captured, mine, captured if is_ko else 0, 0, ply + 1)

    def outcome(self, state: GoState) -> int | None:
        if state.passes < 2 and state.ply < 3 * self.points:
            return None
        for_black = sign(self.lead(state))
        return -for_black if self.turn(state) else for_black

    def lead(self, state: GoState) -> float:
        """Black's stones and territory, minus White's and the komi. A point that both can reach cancels out."""
        empty = self.empty(state)
        black, white = self.by_side(state)
        black_area = self._flood_fill(black, black | empty).bit_count()
        white_area = self._flood_fill(white, white | empty).bit_count()
        return black_area - white_area - self.komi

    def is_legal(self, state: GoState, move: int) -> bool:
        """The same as `move in moves(state)`, but quicker."""
        return move == self.points or bool(self._legal(state, self.bits[move] & self.empty(state)))

    # Chains and liberties. A chain is a set of connected stones, and its liberties are the empty points next to it.

    def _adjacent(self, bits: int) -> int:
        """The points that are next to any of these."""
        return ((bits << 1) | (bits >> 1) | (bits << self.stride) | (bits >> self.stride)) & self.full

    def _flood_fill(self, bits: int, within: int) -> int:
        """Grow a set of points as far as it can go inside `within`."""
        while True:
            grown = bits | (self._adjacent(bits) & within)
            if grown == bits:
                return bits
            bits = grown

    def _captured(self, seeds: int, stones: int, empty: int) -> int:
        """Of the chains of `stones` that hold one of the `seeds`, those that have no liberty."""
        captured = 0
        while seeds:
            chain = seeds & -seeds  # the lowest bit
            while True:
                adjacent = self._adjacent(chain)
                if adjacent & empty:  # one liberty is enough, so the rest of the chain need not be found
                    break
                if not adjacent & stones & ~chain:
                    captured |= chain
                    break
                chain |= adjacent & stones
            seeds &= ~chain
        return captured

    def _chains(self, stones: int) -> Iterator[int]:
        while stones:
            chain = self._flood_fill(stones & -stones, stones)
            stones ^= chain
            yield chain

    def _legal(self, state: GoState, points: int) -> int:
        """Of these empty points, those where a stone would have a liberty, even if only by capturing."""
        empty = self.empty(state)
        points &= ~state.ko
        surrounded = points & ~self._adjacent(empty)
        for point in self.points_in(surrounded):
            bit = self.bits[point]
            has_no_liberty = self._captured(bit, state.mine | bit, empty ^ bit)
            if has_no_liberty and not self._captured(self._neighbours[point] & state.theirs, state.theirs, empty ^ bit):
                points ^= bit
        return points

    def _empty_but_eyes(self, state: GoState) -> int:
        """The empty points, without the true eyes of the side to move.

        An eye has only friendly neighbours. It is false if the opponent has two of its diagonals, or one at the edge.
        """
        theirs = state.theirs
        empty = self.empty(state)
        # The points that have an opposing stone on each of the four diagonals.
        a = theirs << (self.stride + 1)
        b = theirs << (self.stride - 1)
        c = theirs >> (self.stride + 1)
        d = theirs >> (self.stride - 1)
        at_least_two = ((a | b) & (c | d)) | (a & b) | (c & d)
        false_eyes = at_least_two | ((a | b | c | d) & self._edge)
        return empty & (self._adjacent(empty | theirs) | false_eyes)

    # Hints for the searches

    def sensible(self, state: GoState) -> list[int]:
        """No side fills its own eyes, or is the first to pass while half of the board is empty."""
        moves = self.points_in(self._legal(state, self._empty_but_eyes(state)))
        may_pass = state.passes or not moves or 2 * self.empty(state).bit_count() < self.points
        return [*moves, self.points] if may_pass else moves

    def random_move(self, state: GoState, rng: Random) -> int:
        """Draw points until one is sensible, which is quicker than listing them. Pass only if none is."""
        candidates = self._empty_but_eyes(state)
        bits = self.bits  # rollouts spend most of their time in this loop, and local names are faster
        points = self.points
        uniform = rng.random
        while candidates:
            move = int(points * uniform())
            bit = candidates & bits[move]
            if bit:
                if self._neighbours[move] & candidates or self._legal(state, bit):  # an empty neighbour is a liberty
                    return move
                candidates ^= bit
        return points

    def ordered(self, state: GoState) -> list[int]:
        """A pass comes first, since it is all that a settled board needs. The points follow from the centre out."""
        centre = (self.columns - 1) / 2

        def distance_from_centre(point: int) -> float:
            row, column = divmod(point, self.columns)
            return abs(row - centre) + abs(column - centre)

        *points, passing = self.moves(state)
        return [passing, *sorted(points, key=distance_from_centre)]

    def estimate(self, state: GoState) -> int:
        """Count the stones and the komi, and half a stone for each liberty."""
        empty = self.empty(state)
        stones = state.mine.bit_count() - state.theirs.bit_count()
        my_liberties = (self._adjacent(state.mine) & empty).bit_count()
        their_liberties = (self._adjacent(state.theirs) & empty).bit_count()
        komi = self.komi if self.turn(state) else -self.komi
        return 100 * stones + 50 * (my_liberties - their_liberties) + round(100 * komi)

    def features(self, state: GoState) -> tuple[int, ...]:
        """The sensible points, the chains with one liberty and with two, and whether the last move was a pass."""
        empty = self.empty(state)
        one_liberty = 0
        two_liberties = 0
        for stones in (state.mine, state.theirs):
            for chain in self._chains(stones):
                liberties = (self._adjacent(chain) & empty).bit_count()
                if liberties == 1:
                    one_liberty |= chain
                elif liberties == 2:
                    two_liberties |= chain
        sensible = self._legal(state, self._empty_but_eyes(state))
        return sensible, one_liberty, two_liberties, self.full if state.passes else 0
