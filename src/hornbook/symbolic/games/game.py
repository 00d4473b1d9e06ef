"""All that a search knows of a game. It is zero-sum, with two players, perfect information and no chance."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from random import Random
from typing import Any, Generic, TypeVar

from hornbook.i18n import tr

State = TypeVar("State")
Move = TypeVar("Move")

_MOST_SUGGESTED = 12  # legal moves, in the message about an illegal one


class IllegalMove(ValueError):
    """A text names no legal move. The caller adds where the text came from."""


class Game(ABC, Generic[State, Move]):
    """The rules of a game in which two players take turns.

    A new game needs `start` and the four abstract methods. The other methods are optional: they make a search quicker
    or stronger, or give the moves a notation. A state must be hashable and is never changed, so no move is undone.

    Attributes:
        name: What messages call the game.
        start: The initial state.
        sides: The names of the first and the second player.
        opening: How many random moves begin each game of a match. They should vary the games and seldom decide them.
    """

    name = "game"
    start: State
    sides = ("X", "O")
    opening = 2

    @abstractmethod
    def turn(self, state: State) -> int:
        """The side to move: 0 for the first player, or 1 for the second."""

    @abstractmethod
    def moves(self, state: State) -> Sequence[Move]:
        """The legal moves. Until the game is over there must be at least one, even if it is only a pass."""

    @abstractmethod
    def play(self, state: State, move: Move) -> State:
        """The transition function: the new state after a legal move."""

    @abstractmethod
    def outcome(self, state: State) -> int | None:
        """The utility of a terminal state: 1, 0 or -1 if the side to move has won, drawn or lost. Otherwise None."""

    # Hints for minimax

    def key(self, state: State) -> Hashable:
        """The state's key in the transposition table. States with equal keys must have the same future."""
        return state

    def estimate(self, state: State) -> int:
        """The evaluation function: how well the side to move stands, in hundredths of a pawn, a stone or a threat."""
        return 0

    def ordered(self, state: State) -> Sequence[Move]:
        """Move ordering: the most promising move first. A move that cannot be better than another may be left out."""
        return self.moves(state)

    def noisy(self, state: State) -> Sequence[Move]:
        """The moves for quiescence search: those, such as captures, that would change the evaluation sharply."""
        return ()

    def threatened(self, state: State) -> bool:
        """Whether the side to move must answer a threat at once, as in check. The search then goes one ply deeper."""
        return False

    # Hints for Monte Carlo tree search

    def sensible(self, state: State) -> Sequence[Move]:
        """The legal moves, without any that would keep random play from reaching a meaningful end."""
        return self.moves(state)

    def random_move(self, state: State, rng: Random) -> Move:
        """The rollout policy: one of the sensible moves, drawn with the random number generator `rng`."""
        return rng.choice(self.sensible(state))

    # Notation

    def written(self, state: State, move: Move) -> str:
        """The move in the game's notation."""
        return str(move)

    def read(self, state: State, text: str) -> Move:
        """The legal move that this text names, in any letter case or width. If there is none, raise `IllegalMove`."""
        moves = {self.written(state, move).lower(): move for move in self.moves(state)}
        try:
            return moves[unicodedata.normalize("NFKC", text).lower()]
        except KeyError:
            raise self.illegal(state, text) from None

    def illegal(self, state: State, text: str) -> IllegalMove:
        """The error for a text that names no legal move. It lists some moves that are legal."""
        names = [self.written(state, move) for move in self.moves(state)]
        if len(names) > _MOST_SUGGESTED:
            names[_MOST_SUGGESTED:] = ["..."]
        advice = tr("Choose from {names}", names=" ".join(names)) if names else tr("There is none.")
        return IllegalMove(
            tr(
                "{text!r} is not a legal move for {side}. {advice}",
                text=text[:20],
                side=tr(self.sides[self.turn(state)]),
                advice=advice,
            )
        )

    def picture(self, state: State) -> str:
        """The state as lines of text, which are shown to a human player."""
        return str(state)


AnyGame = Game[Any, Any]


def sign(number: float) -> int:
    """1, 0 or -1 for a positive number, zero or a negative number."""
    if number == 0:
        return 0
    return 1 if number > 0 else -1
