"""Chess positions in FEN and EPD, and games in PGN."""

import io
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

import chess.pgn
from chess import Board, Status

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.games.chess import Chess, ChessState
from hornbook.symbolic.games.record import RESULTS, GameRecord

_FEN = re.compile(r"(?P<position>\S+(?:\s+\S+){3})\s+(?P<halfmoves>\d+)\s+(?P<fullmoves>\d+)")
# This finds a move whose piece has no English letter. It also matches tags and comments, in order to skip them.
_FOREIGN_MOVE = re.compile(
    r"(?m)^[ \t]*[\[%].*|;.*|\{[^}]*\}?|(?<![^\s.(])(?P<move>[^\s\d.(){a-hKQRBNP][a-h1-8]?x?[a-h][1-8])"
)


def read_position(text: str) -> GameRecord:
    """Read a line of FEN or EPD, or raise ValueError."""
    if fen := _FEN.match(text):  # EPD gives FEN's two move counters as operations
        position = " ".join(fen["position"].split())
        text = f"{position} hmvc {fen['halfmoves']}; fmvn {fen['fullmoves']};{text[fen.end() :]}"
    board, operations = Board.from_epd(text)
    if not all(isinstance(operations.get(name, []), list) for name in ("bm", "am")):
        raise ValueError(tr("bm and am take moves, with no quotation marks, as in: bm Nf3;"))
    record = _record_from(board)
    record.annotations = {name: operations[name] for name in ("id", "bm", "am") if operations.get(name)}
    return record


def _record_from(board: Board) -> GameRecord:
    if board.chess960 or type(board) is not Board:
        raise ValueError(tr("only standard chess is played"))
    board.castling_rights = board.clean_castling_rights()  # position editors often leave stale ones
    if board.status() & Status.INVALID_EP_SQUARE:
        board.ep_square = None
    if faults := board.status():
        reasons = str(faults.name).lower().replace("_", " ").replace("|", ", ")
        raise ValueError(tr("the position cannot arise ({reasons})", reasons=reasons))
    return GameRecord(Chess(), [ChessState(board)])


class _StrictBuilder(chess.pgn.GameBuilder[chess.pgn.Game]):
    """Reads only the main line, and raises an error where python-chess would log a bad move and go on without it."""

    def handle_error(self, error: Exception) -> None:
        raise error

    def begin_variation(self) -> Any:
        return chess.pgn.SKIP

    def end_variation(self) -> None:
        pass


def read_pgn(text: str, source: object) -> Iterator[GameRecord]:
    """Read the main line of each game in PGN. `source` is what errors call the file."""
    for token in _FOREIGN_MOVE.finditer(text):
        if token["move"]:  # python-chess would drop the letter, and move a pawn
            line = text.count("\n", 0, token.start()) + 1
            raise HornbookError(
                tr(
                    "{source}, line {line}: in {move!r}, write the piece as K, Q, R, B or N.",
                    source=source,
                    line=line,
                    move=token["move"],
                )
            )
    file = io.StringIO(text)
    try:
        while game := chess.pgn.read_game(file, Visitor=_StrictBuilder):
            record = _record_from(game.board())
            record.players = (game.headers["White"], game.headers["Black"])
            for move in game.mainline_moves():
                if not move:
                    raise ValueError(tr("a null move cannot be played"))
                record.play(move)
            if record.moves or game.headers != chess.pgn.Headers():  # else it was only text between games
                yield record
    except ValueError as error:
        line = text.count("\n", 0, max(file.tell() - 1, 0)) + 1
        raise HornbookError(
            tr("{source}, line {line}: {error}.", source=source, line=line, error=str(error)[:200])
        ) from error


def board_of(record: GameRecord) -> Board:
    """The current board with the moves on its stack, as python-chess's engines and games take it."""
    board: Board = record.states[0].board.copy(stack=False)
    for move in record.moves:
        board.push(move)
    return board


def to_pgn(record: GameRecord) -> str:
    """A game of chess as the text of a PGN file."""
    game = chess.pgn.Game.from_board(board_of(record))
    white, black = (re.sub(r'["\\\n]', "'", name) for name in record.players)
    game.headers.update(White=white, Black=black, Result=RESULTS[record.result], Date=f"{date.today():%Y.%m.%d}")
    return game.accept(chess.pgn.StringExporter(columns=80)) + "\n\n"
