"""All that a search knows of a game: two players who take turns, see everything, and leave nothing to chance."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from random import Random
from typing import Any, Generic, TypeVar

State = TypeVar("State")
Move = TypeVar("Move")


class IllegalMove(ValueError):
    """A text names no legal move. Whoever read the text adds where it stood."""


class Game(ABC, Generic[State, Move]):
    """A new game needs `start` and the four rules. A state is never changed, so nothing is ever undone."""

    name = "game"
    start: State
    sides = ("X", "O")
    opening = 2
    """How many random moves vary the games of a match, and seldom decide them."""

    @abstractmethod
    def turn(self, state: State) -> int:
        """Which of the `sides` is to move."""

    @abstractmethod
    def moves(self, state: State) -> Sequence[Move]:
        """The legal moves. While the game lasts there is at least one, if only to pass."""

    @abstractmethod
    def play(self, state: State, move: Move) -> State: ...

    @abstractmethod
    def outcome(self, state: State) -> int | None:
        """1, 0 or -1 if the side to move has won, drawn or lost; None while the game lasts."""

    # Hints for minimax

    def key(self, state: State) -> Hashable:
        """Equal for states that have the same future."""
        return state

    def estimate(self, state: State) -> int:
        """How well the side to move stands, in hundredths of a pawn, a stone or a threat."""
        return 0

    def ordered(self, state: State) -> Sequence[Move]:
        """The moves, the most promising first. One that cannot be better than another may be left out."""
        return self.moves(state)

    def noisy(self, state: State) -> Sequence[Move]:
        """The moves, such as captures, that would overturn an estimate at once."""
        return ()

    def threatened(self, state: State) -> bool:
        """Whether the side to move must answer at once, as in check."""
        return False

    # Hints for Monte Carlo tree search

    def sensible(self, state: State) -> Sequence[Move]:
        """The moves, less any that would keep aimless play from reaching a meaningful end."""
        return self.moves(state)

    def random_move(self, state: State, rng: Random) -> Move:
        return rng.choice(self.sensible(state))

    # Notation

    def written(self, state: State, move: Move) -> str:
        return str(move)

    def read(self, state: State, text: str) -> Move:
        """The legal move that is written so, in any letter case or width."""
        moves = {self.written(state, move).lower(): move for move in self.moves(state)}
        try:
            return moves[unicodedata.normalize("NFKC", text).lower()]
        except KeyError:
            raise self.illegal(state, text) from None

    def illegal(self, state: State, text: str) -> IllegalMove:
        names = [self.written(state, move) for move in self.moves(state)]
        cure = f"Choose from {' '.join(names[:12])}{' ...' * (len(names) > 12)}" if names else "There is none."
        return IllegalMove(f"{text[:20]!r} is not a legal move for {self.sides[self.turn(state)]}. {cure}")

    def picture(self, state: State) -> str:
        return str(state)


AnyGame = Game[Any, Any]
