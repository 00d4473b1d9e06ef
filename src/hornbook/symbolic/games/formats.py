"""Reading and writing the positions and games of any game, in each of its file formats."""

import re
from collections.abc import Callable, Iterator

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.games import sgf
from hornbook.symbolic.games.connect_four import ConnectFour
from hornbook.symbolic.games.game import AnyGame
from hornbook.symbolic.games.go import Go
from hornbook.symbolic.games.record import RESULTS, GameRecord

_MOVES_AND_SCORE = re.compile(r"(?P<moves>[1-7]{3,})[\s,;]+(?P<score>[-+]?(?:1?[0-9]|2[01]))")  # of Connect Four
_FEN_START = re.compile(r"\s*\w+/\w+/")
_PGN_TAG = re.compile(r'^[ \t]*\[\w+\s+"', re.MULTILINE)


def read(game: AnyGame, text: str, source: object) -> list[GameRecord]:
    """Read SGF, PGN, or else one position on each line. `source` is what errors call the text."""
    if isinstance(game, Go) and sgf.GAME_START.search(text):
        records = [sgf.replay(tree, source) for tree in sgf.parse(text)]  # each keeps its own komi
    elif game.name == "chess" and (_PGN_TAG.search(text) or str(source).lower().endswith(".pgn")):
        from hornbook.symbolic.games import chess_files

        records = list(chess_files.read_pgn(text, source))
    else:
        records = list(_read_lines(game, text, source))
    if not records:
        raise HornbookError(tr("{source} holds no position of {name}.", source=source, name=game.name))
    if others := {record.game.name for record in records} - {game.name}:
        raise HornbookError(
            tr("{source} holds a game of {other}, not {name}.", source=source, other=min(others), name=game.name)
        )
    return records


def _read_lines(game: AnyGame, text: str, source: object) -> Iterator[GameRecord]:
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if line and not line.startswith("#"):
            yield position(game, line, tr("{source}, line {number}", source=source, number=number))


def position(game: AnyGame, text: str, where: object) -> GameRecord:
    """Read the moves from the start. Chess also takes FEN or EPD, and Connect Four a score after the moves."""
    record = GameRecord.new(game)
    try:
        if game.name == "chess" and _FEN_START.match(text):
            from hornbook.symbolic.games import chess_files

            return chess_files.read_position(text.strip())
        scored = _MOVES_AND_SCORE.fullmatch(text) if isinstance(game, ConnectFour) else None
        if scored:
            text = scored["moves"]
            record.annotations = {"score": int(scored["score"])}
        record.read(text)
    except ValueError as error:
        raise HornbookError(f"{where}: {str(error)[:300]}") from error
    return record


def writers(game: AnyGame) -> dict[str, Callable[[GameRecord], str]]:
    """For each file suffix, the function that writes a game as text. FEN and EPD keep only its last position."""
    if isinstance(game, Go):
        return {".sgf": sgf.to_sgf}
    if game.name != "chess":
        return {".txt": lambda record: " ".join([*record.written, RESULTS[record.result]]) + "\n"}
    from hornbook.symbolic.games import chess_files

    return {
        ".pgn": chess_files.to_pgn,
        ".fen": lambda record: record.state.board.fen() + "\n",
        ".epd": lambda record: record.state.board.epd() + "\n",
    }
