"""The record of a game: its moves, the states that they led to, and its players."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from hornbook.i18n import tr
from hornbook.symbolic.games.game import AnyGame, IllegalMove

RESULTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1", None: "*"}
"""How PGN writes each `GameRecord.result`."""

_MOVE_NUMBER = re.compile(r"\b\d+\.+")
_SEPARATOR = re.compile(r"[\s,;，；、]+")


@dataclass
class GameRecord:
    """A game as it was played, or a single position.

    Attributes:
        game: The rules.
        states: The first state, and the state after each move.
        moves: The moves, of which there is one fewer than there are states.
        players: Their names, in the order of the game's sides.
        resigned: Whether the side to move has resigned.
        annotations: From a file of problems: an `id`, the best moves `bm`, the moves to avoid `am`, or a `score`.
    """

    game: AnyGame
    states: list[Any]
    moves: list[Any] = field(default_factory=list)
    players: tuple[str, str] = ("?", "?")
    resigned: bool = False
    annotations: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def new(cls, game: AnyGame) -> "GameRecord":
        """A game in which no move has been played yet."""
        return cls(game, [game.start])

    @property
    def state(self) -> Any:
        """The current state."""
        return self.states[-1]

    @property
    def turn(self) -> int:
        """The side to move."""
        return self.game.turn(self.state)

    @property
    def result(self) -> int | None:
        """1, 0 or -1 if the first of the game's sides has won, drawn or lost. It is None until the game is over."""
        outcome = -1 if self.resigned else self.game.outcome(self.state)
        if outcome is None:
            return None
        return -outcome if self.turn else outcome

    @property
    def plies(self) -> list[tuple[Any, Any]]:
        """Each state in which a move was played, with that move."""
        return list(zip(self.states, self.moves, strict=False))

    @property
    def written(self) -> list[str]:
        """The moves in the game's notation."""
        return [self.game.written(state, move) for state, move in self.plies]

    def play(self, move: Any) -> None:
        """Add a move, which must be legal."""
        self.states.append(self.game.play(self.state, move))
        self.moves.append(move)

    def read(self, text: str) -> None:
        """Play the moves that a text names. They may be numbered, and moves of one digit need no spaces."""
        for word in _move_names(text):
            if self.result is not None:
                raise IllegalMove(tr("the game is over before {word!r}.", word=word[:20]))
            self.play(self.game.read(self.state, word))

    def rewind(self, length: int) -> None:
        """Keep only the first `length` moves."""
        del self.moves[length:]
        del self.states[length + 1 :]

    def copy(self) -> "GameRecord":
        """A record that can be played on without changing this one."""
        return replace(self, states=list(self.states), moves=list(self.moves))

    def with_random_moves(self, count: int, rng: Random) -> "GameRecord":
        """A copy with up to `count` random moves added. It stops before a move that would end the game."""
        record = self.copy()
        for _ in range(count):
            record.play(self.game.random_move(record.state, rng))
            if record.result is not None:
                record.rewind(len(record.moves) - 1)
                break
        return record


def _move_names(text: str) -> Iterator[str]:
    for word in _SEPARATOR.split(_MOVE_NUMBER.sub(" ", text)):
        if word.isdigit():
            yield from word
        elif word and word not in RESULTS.values():
            yield word
