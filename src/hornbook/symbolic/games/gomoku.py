"""Gomoku (五子棋) in its free style: five or more stones in a line win, and no move is forbidden."""

from string import ascii_uppercase

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.games.grid import Grid

Board = tuple[int, int]

SIZE = 15
_FIVE = 5
_LARGEST = 19
_WINDOW_SCORES = (0, 1, 8, 40, 150)  # what a window adds for its first, second, third and fourth stone


class Gomoku(Grid[Board]):
    """The searches go by windows. A window is five points in a line, and is open to a side if the other has none."""

    start = (0, 0)
    opening = 3

    def __init__(self, size: int = SIZE) -> None:
        if not _FIVE <= size <= _LARGEST:
            raise HornbookError(
                tr("A Gomoku board has {least} to {most} lines, not {size}.", least=_FIVE, most=_LARGEST, size=size)
            )
        super().__init__(size, size)
        self.name = "gomoku" if size == SIZE else f"gomoku-{size}x{size}"
        self.labels = ascii_uppercase[:size]
        self._centre = self.bits[size // 2 * size + size // 2]
        self._directions = (1, self.stride - 1, self.stride, self.stride + 1)

    def moves(self, state: Board) -> list[int]:
        return self.points_in(self.empty(state))

    def play(self, state: Board, move: int) -> Board:
        mine, theirs = state
        return theirs, mine | self.bits[move]

    def outcome(self, state: Board) -> int | None:
        _, theirs = state  # only the side that has just moved can have made a line
        if any(_fives(theirs, step) for step in self._directions):
            return -1
        return None if self.empty(state) else 0

    def estimate(self, state: Board) -> int:
        """Score each side's open windows by the stones that they hold."""
        mine, theirs = state
        return self._score(mine, theirs) - self._score(theirs, mine)

    def ordered(self, state: Board) -> list[int]:
        """A win, or else a block, or else every move: first those in the fullest open windows of either side."""
        mine, theirs = state
        if forced := self._winning_points(mine, theirs) or self._winning_points(theirs, mine):
            return self.points_in(forced)[:1]
        sides = ((mine, theirs), (theirs, mine))
        groups = [self._points_of_windows(*side, least) for least in (3, 2) for side in sides]
        moves = []
        rest = self.empty(state)
        for group in (*groups, self._beside_stones(state), self.full):
            moves += self.points_in(rest & group)
            rest &= ~group
        return moves

    def noisy(self, state: Board) -> list[int]:
        return self.points_in(self._winning_points(*state))

    def threatened(self, state: Board) -> bool:
        mine, theirs = state
        return bool(self._winning_points(theirs, mine))

    def sensible(self, state: Board) -> list[int]:
        """Only the points beside a stone, since stones that are scattered over the board say little of a position."""
        return self.points_in(self._beside_stones(state))

    def features(self, state: Board) -> tuple[int, ...]:
        """The points at which each side would make five."""
        mine, theirs = state
        return self._winning_points(mine, theirs), self._winning_points(theirs, mine)

    def _beside_stones(self, state: Board) -> int:
        """The empty points that touch a stone. On an empty board, the centre."""
        stones = state[0] | state[1]
        if not stones:
            return self._centre
        beside = 0
        for step in self._directions:
            beside |= (stones << step) | (stones >> step)
        return beside & self.empty(state)

    def _open_windows(self, own: int, other: int, step: int) -> list[int]:
        """For 0 to 4, the first points of the open windows in this direction that have at least so many stones."""
        at_least = [_fives(self.full ^ other, step), 0, 0, 0, 0]
        for place in range(_FIVE):
            stone = own >> place * step
            for count in range(min(place + 1, _FIVE - 1), 0, -1):
                at_least[count] |= at_least[count - 1] & stone
        return at_least

    def _score(self, own: int, other: int) -> int:
        return sum(
            score * windows.bit_count()
            for step in self._directions
            for score, windows in zip(_WINDOW_SCORES, self._open_windows(own, other, step), strict=True)
        )

    def _points_of_windows(self, own: int, other: int, least: int) -> int:
        """The empty points of the open windows that have at least so many stones."""
        points = 0
        for step in self._directions:
            windows = self._open_windows(own, other, step)[least]
            for place in range(_FIVE):
                points |= windows << place * step
        return points & ~own

    def _winning_points(self, own: int, other: int) -> int:
        """The empty points that would make five. It is quicker than `_points_of_windows` with four stones."""
        points = 0
        for step in self._directions:
            one_before = own << step
            one_after = own >> step
            two_before = one_before & (one_before << step)
            two_after = one_after & (one_after >> step)
            points |= two_before & (two_after | (two_before << 2 * step) | (one_after & (own << 3 * step)))
            points |= two_after & ((two_after >> 2 * step) | (one_before & (own >> 3 * step)))
        return points & (self.full ^ own ^ other)


def _fives(points: int, step: int) -> int:
    """The first point of each five of these points that lie in a line, one `step` apart."""
    pairs = points & (points >> step)
    return pairs & (pairs >> 2 * step) & (points >> 4 * step)
