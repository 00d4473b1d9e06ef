"""The games by name."""

import re

from hornbook.errors import HornbookError, require, unknown
from hornbook.symbolic.games.connect_four import ConnectFour
from hornbook.symbolic.games.game import AnyGame, Game
from hornbook.symbolic.games.go import KOMI, Go
from hornbook.symbolic.games.tic_tac_toe import TicTacToe

NAMES = ("tic-tac-toe", "connect-four", "chess", "go", "go-5x5", "go-7x7")


def find(name: str | AnyGame, komi: float | None = None) -> AnyGame:
    """`go` is played on nine lines, and `go-7x7` or `go7` on seven. Hyphens and letter case do not matter."""
    plain = "" if isinstance(name, Game) else re.sub(r"[-_: ]", "", str(name).lower())
    if match := re.fullmatch(r"go(?:(\d{1,3})(?:[x×]\1)?)?", plain):
        return Go(int(match[1] or 9), KOMI if komi is None else komi)
    game = name if isinstance(name, Game) else _other(plain, str(name))
    if komi is not None:
        raise HornbookError("A komi goes with the name of a Go board, such as go-9x9.")
    return game


def _other(plain: str, name: str) -> AnyGame:
    if plain == "tictactoe":
        return TicTacToe()
    if plain in ("connectfour", "connect4"):
        return ConnectFour()
    if plain != "chess":
        raise unknown("game", name[:100], NAMES)
    require("chess", "chess")
    from hornbook.symbolic.games.chess import Chess

    return Chess()
