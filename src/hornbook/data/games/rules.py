"""A game as a data set: all that self-play is given."""

from dataclasses import dataclass, field
from pathlib import Path

from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.symbolic.games import known
from hornbook.symbolic.games.grid import AnyGrid, Grid


@dataclass
class Rules:
    game: AnyGrid
    notes: Notes = field(default_factory=Notes)

    @property
    def fingerprint(self) -> str:
        return self.game.name


def read_rules(name: object, komi: float | None) -> Rules:
    """A saved run names its data by a whole path if a folder happened to have the game's name."""
    game = known.find(Path(str(name)).name, komi)
    if not isinstance(game, Grid):
        raise HornbookError(f"Self-play learns tic-tac-toe, connect-four or go, not {game.name}.")
    return Rules(game)
