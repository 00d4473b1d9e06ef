"""Finding a game by its name."""

import re

from hornbook.errors import HornbookError, require, unknown
from hornbook.i18n import tr
from hornbook.symbolic.games.connect_four import ConnectFour
from hornbook.symbolic.games.game import AnyGame, Game
from hornbook.symbolic.games.go import KOMI, Go
from hornbook.symbolic.games.gomoku import SIZE, Gomoku
from hornbook.symbolic.games.tic_tac_toe import TicTacToe

NAMES = ("tic-tac-toe", "connect-four", "gomoku", "chess", "go", "go-5x5", "go-7x7")

_GO = re.compile(r"go(?:(?P<size>\d{1,3})(?:[x×](?P=size))?)?")
_GOMOKU = re.compile(r"(?:gomoku|五子棋)(?:(?P<size>\d{1,3})(?:[x×](?P=size))?)?")


def find_game(name: str | AnyGame, komi: float | None = None) -> AnyGame:
    """`go` is played on nine lines, and `go-7x7` or `go7` on seven. Hyphens and letter case do not matter."""
    game = name if isinstance(name, Game) else _named(str(name), KOMI if komi is None else komi)
    is_named_go = isinstance(game, Go) and game is not name
    if komi is not None and not is_named_go:
        raise HornbookError(tr("A komi goes with the name of a Go board, such as go-9x9."))
    return game


def _named(name: str, komi: float) -> AnyGame:
    plain = re.sub(r"[-_: ]", "", name.lower())
    if go := _GO.fullmatch(plain):
        return Go(int(go["size"] or 9), komi)
    if gomoku := _GOMOKU.fullmatch(plain):
        return Gomoku(int(gomoku["size"] or SIZE))
    if plain == "tictactoe":
        return TicTacToe()
    if plain in ("connectfour", "connect4"):
        return ConnectFour()
    if plain != "chess":
        raise unknown(tr("game"), name[:100], NAMES)
    require("chess", "chess")
    from hornbook.symbolic.games.chess import Chess

    return Chess()
