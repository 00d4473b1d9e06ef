"""The rules of a game in the place of a data set. They are all that self-play is given."""

from dataclasses import dataclass, field
from pathlib import Path

from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.games.grid import AnyGrid, Grid
from hornbook.symbolic.games.registry import find_game


@dataclass
class GameRules:
    """A game on a grid."""

    game: AnyGrid
    notes: Notes = field(default_factory=Notes)

    @property
    def fingerprint(self) -> str:
        """The game's name, which is all its content."""
        return self.game.name


def read_rules(name: object, komi: float | None) -> GameRules:
    """Find a game by name. A saved run gives a whole path here, if a folder happened to have the game's name."""
    game = find_game(Path(str(name)).name, komi)
    if not isinstance(game, Grid):
        raise HornbookError(tr("Self-play learns tic-tac-toe, connect-four, gomoku or go, not {name}.", name=game.name))
    return GameRules(game)
