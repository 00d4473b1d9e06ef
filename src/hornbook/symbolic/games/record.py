"""A game as it was played, or a position with what is known of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from hornbook.symbolic.games.game import AnyGame, IllegalMove

RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1", None: "*"}

_MOVE_NUMBER = re.compile(r"\b\d+\.+")


@dataclass
class Record:
    game: AnyGame
    states: list[Any]
    """The first position, and the one after each move."""
    moves: list[Any] = field(default_factory=list)
    players: tuple[str, str] = ("?", "?")
    """In the order of the game's sides."""
    resigned: bool = False
    """Whether the side to move has."""
    known: dict[str, Any] = field(default_factory=dict)
    """From a file of problems: an `id`, the best moves `bm`, those to avoid `am`, or an exact `score`."""

    @classmethod
    def new(cls, game: AnyGame) -> "Record":
        return cls(game, [game.start])

    @property
    def state(self) -> Any:
        return self.states[-1]

    @property
    def turn(self) -> int:
        return self.game.turn(self.state)

    @property
    def result(self) -> int | None:
        """1, 0 or -1 for the first of the game's sides; None while the game lasts."""
        outcome = -1 if self.resigned else self.game.outcome(self.state)
        return outcome and outcome * (-1 if self.turn else 1)

    @property
    def written(self) -> list[str]:
        return [self.game.written(state, move) for state, move in zip(self.states, self.moves, strict=False)]

    def play(self, move: Any) -> None:
        self.states.append(self.game.play(self.state, move))
        self.moves.append(move)

    def read(self, text: str) -> None:
        """Play written moves. They may be numbered, and moves of one digit need no spaces."""
        for word in _words(text):
            if self.result is not None:
                raise IllegalMove(f"the game is over before {word[:20]!r}.")
            self.play(self.game.read(self.state, word))

    def rewind(self, length: int) -> None:
        """Keep only so many moves."""
        del self.moves[length:], self.states[length + 1 :]

    def copy(self) -> "Record":
        return replace(self, states=list(self.states), moves=list(self.moves))


def _words(text: str) -> Iterable[str]:
    for word in re.split(r"[\s,;，；、]+", _MOVE_NUMBER.sub(" ", text)):
        if word not in RESULTS.values():
            yield from word if word.isdigit() else filter(None, [word])
