"""Chess positions in FEN and EPD, and games in PGN."""

import io
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

import chess.pgn
from chess import Board, Status

from hornbook.errors import HornbookError
from hornbook.symbolic.games.chess import Chess, Position
from hornbook.symbolic.games.record import RESULTS, Record

_FEN = re.compile(r"\S+(?:\s+\S+){3}\s+\d+\s+\d+")
# Tags and comments, which are passed over, or else a move whose piece has no English letter.
_FOREIGN = re.compile(
    r"(?m)^[ \t]*[\[%].*|;.*|\{[^}]*\}?|(?<![^\s.(])(?P<move>[^\s\d.(){a-hKQRBNP][a-h1-8]?x?[a-h][1-8])"
)


def position(text: str) -> Record:
    """A line of FEN or EPD. Raises ValueError."""
    if fen := _FEN.match(text):
        text = f"{' '.join(fen[0].split()[:4])} hmvc {fen[0].split()[4]}; fmvn {fen[0].split()[5]};{text[fen.end() :]}"
    board, operations = Board.from_epd(text)
    if not all(isinstance(operations.get(name, []), list) for name in ("bm", "am")):
        raise ValueError("bm and am take moves, with no quotation marks, as in: bm Nf3;")
    record = _begun(board)
    record.known = {name: operations[name] for name in ("id", "bm", "am") if operations.get(name)}
    return record


def _begun(board: Board) -> Record:
    if board.chess960 or type(board) is not Board:
        raise ValueError("only standard chess is played")
    board.castling_rights = board.clean_castling_rights()  # editors of positions often leave these two behind
    if board.status() & Status.INVALID_EP_SQUARE:
        board.ep_square = None
    if faults := board.status():
        raise ValueError(f"the position cannot arise ({str(faults.name).lower().replace('_', ' ').replace('|', ', ')})")
    return Record(Chess(), [Position(board)])


class _Strict(chess.pgn.GameBuilder[chess.pgn.Game]):
    """Of the main line alone. python-chess would log a bad move and go on without it."""

    def handle_error(self, error: Exception) -> None:
        raise error

    def begin_variation(self) -> Any:
        return chess.pgn.SKIP

    def end_variation(self) -> None:
        pass


def games(text: str, source: object) -> Iterator[Record]:
    """The main line of each game in PGN."""
    for token in _FOREIGN.finditer(text):
        if token["move"]:  # python-chess would drop the letter, and move a pawn
            line = text.count("\n", 0, token.start()) + 1
            raise HornbookError(f"{source}, line {line}: in {token['move']!r}, write the piece as K, Q, R, B or N.")
    file = io.StringIO(text)
    try:
        while game := chess.pgn.read_game(file, Visitor=_Strict):
            record = _begun(game.board())
            record.players = (game.headers["White"], game.headers["Black"])
            for move in game.mainline_moves():
                if not move:
                    raise ValueError("a null move cannot be played")
                record.play(move)
            if record.moves or game.headers != chess.pgn.Headers():  # else it was only text between games
                yield record
    except ValueError as error:
        line = text.count("\n", 0, max(file.tell() - 1, 0)) + 1
        raise HornbookError(f"{source}, line {line}: {str(error)[:200]}.") from error


def board_of(record: Record) -> Board:
    """With the moves on its stack, as python-chess's engines and games take it."""
    board: Board = record.states[0].board.copy(stack=False)
    for move in record.moves:
        board.push(move)
    return board


def pgn(record: Record) -> str:
    game = chess.pgn.Game.from_board(board_of(record))
    white, black = (re.sub(r'["\\\n]', "'", name) for name in record.players)
    game.headers.update(White=white, Black=black, Result=RESULTS[record.result], Date=f"{date.today():%Y.%m.%d}")
    return game.accept(chess.pgn.StringExporter(columns=80)) + "\n\n"
