"""Chess, with the rules of python-chess, and an evaluation function of material and piece-square tables.

A draw that could be claimed, by threefold repetition or by the fifty-move rule, is taken as claimed.
"""

import unicodedata
from collections.abc import Hashable

import chess
from chess import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, Board, Move

from hornbook.i18n import tr_noop
from hornbook.symbolic.games.game import Game, sign

_MATERIAL = {PAWN: 100, KNIGHT: 310, BISHOP: 325, ROOK: 500, QUEEN: 950, KING: 0}  # in centipawns
_PAWN_BONUS_BY_RANK = (0, 0, 4, 8, 16, 40, 90, 0)
_KING_SHELTER_BY_FILE = (20, 30, 20, 0, 0, 5, 30, 20)
_ENDGAME_PIECES = 6  # with no more pieces than this, apart from pawns and kings, the kings come out
_WINNING_LEAD = 300


def _centrality(square: int) -> int:
    """From 0 in a corner to 6 in the centre."""
    return 7 - round(abs(chess.square_file(square) - 3.5) + abs(chess.square_rank(square) - 3.5))


def _piece_square_value(piece: int, square: int) -> int:
    """What a white piece is worth on a square."""
    rank = chess.square_rank(square)
    centrality = _centrality(square)
    bonus = {
        PAWN: _PAWN_BONUS_BY_RANK[rank] + 10 * max(centrality - 4, 0),
        KNIGHT: 9 * centrality - 30,
        BISHOP: 4 * centrality - (15 if rank == 0 else 0),
        ROOK: (20 if rank == 6 else 0) + (6 if chess.square_file(square) in (3, 4) else 0),
        QUEEN: 2 * centrality,
        KING: 0,
    }
    return _MATERIAL[piece] + bonus[piece]


def _king_shelter(square: int) -> int:
    """How safe the white king is on a square."""
    return _KING_SHELTER_BY_FILE[chess.square_file(square)] - 25 * chess.square_rank(square)


# These tables are indexed by colour first. Black's are White's, with the board flipped from top to bottom.
_SQUARES = {chess.WHITE: chess.SQUARES, chess.BLACK: [chess.square_mirror(square) for square in chess.SQUARES]}
_PIECE_SQUARE_TABLES = {
    colour: {piece: [_piece_square_value(piece, square) for square in squares] for piece in _MATERIAL}
    for colour, squares in _SQUARES.items()
}
_KING_SHELTER = {colour: [_king_shelter(square) for square in squares] for colour, squares in _SQUARES.items()}
_CENTRALITY = [_centrality(square) for square in chess.SQUARES]


class ChessState:
    """A position. Its board has no stack of moves, which would be slow to copy.

    Attributes:
        balance: The piece-square values of the side to move, minus those of its opponent.
        previous: The position before, unless a capture or a pawn's move has made it impossible to repeat.
        key: What must be equal for two positions to count as a repetition.
        repetitions: How often this position has occurred before.
    """

    __slots__ = ("balance", "board", "key", "previous", "repetitions")

    def __init__(self, board: Board, balance: int | None = None, previous: "ChessState | None" = None) -> None:
        self.board = board
        self.balance = _balance(board) if balance is None else balance
        self.previous = previous if board.halfmove_clock else None
        en_passant = board.ep_square if board.ep_square and board.has_legal_en_passant() else None
        pieces = board.pawns, board.knights, board.bishops, board.rooks, board.queens
        self.key: Hashable = (*pieces, *board.occupied_co, board.turn, board.castling_rights, en_passant)
        earlier = self.previous
        while earlier and earlier.key != self.key:
            earlier = earlier.previous
        self.repetitions: int = earlier.repetitions + 1 if earlier else 0


def _balance(board: Board) -> int:
    balance = 0
    for square, piece in board.piece_map().items():
        value = _PIECE_SQUARE_TABLES[piece.color][piece.piece_type][square]
        balance += value if piece.color == board.turn else -value
    return balance


def _king_square(board: Board, colour: bool) -> int:
    return chess.msb(board.kings & board.occupied_co[colour])


class Chess(Game[ChessState, Move]):
    """Standard chess. A move is one of python-chess."""

    name = "chess"
    start = ChessState(Board())
    sides = (tr_noop("White"), tr_noop("Black"))

    def turn(self, state: ChessState) -> int:
        return 0 if state.board.turn == chess.WHITE else 1

    def moves(self, state: ChessState) -> list[Move]:
        return list(state.board.generate_legal_moves())

    def play(self, state: ChessState, move: Move) -> ChessState:
        """The balance is updated by what the move changes, which is quicker than computing it again."""
        before = state.board
        after = before.copy(stack=False)
        after.push(move)
        piece = before.piece_type_at(move.from_square)
        is_castling_or_en_passant = (before.occupied ^ after.occupied).bit_count() > 2
        if piece is None or is_castling_or_en_passant:
            return ChessState(after, previous=state)
        tables = _PIECE_SQUARE_TABLES[before.turn]
        gain = tables[move.promotion or piece][move.to_square] - tables[piece][move.from_square]
        if victim := before.piece_type_at(move.to_square):
            gain += _PIECE_SQUARE_TABLES[after.turn][victim][move.to_square]
        return ChessState(after, -state.balance - gain, state)

    def outcome(self, state: ChessState) -> int | None:
        board = state.board
        if not any(board.generate_legal_moves()):
            return -1 if board.is_check() else 0  # checkmate or stalemate
        is_draw = state.repetitions >= 2 or board.halfmove_clock >= 100 or board.is_insufficient_material()
        return 0 if is_draw else None

    def key(self, state: ChessState) -> Hashable:
        return state.key, state.repetitions

    def estimate(self, state: ChessState) -> int:
        """A king seeks shelter. In the endgame it seeks the centre, and the stronger side's approaches the other."""
        if state.repetitions:
            return 0
        board = state.board
        my_king = _king_square(board, board.turn)
        their_king = _king_square(board, not board.turn)
        if (board.occupied ^ board.pawns ^ board.kings).bit_count() > _ENDGAME_PIECES:
            return state.balance + _KING_SHELTER[board.turn][my_king] - _KING_SHELTER[not board.turn][their_king]
        value = state.balance + 10 * (_CENTRALITY[my_king] - _CENTRALITY[their_king])
        if abs(state.balance) > _WINNING_LEAD:
            value -= 6 * sign(state.balance) * chess.square_manhattan_distance(my_king, their_king)
        return value

    def ordered(self, state: ChessState) -> list[Move]:
        """Direct checks come first, and the moves are otherwise ordered by their gain in the piece-square tables."""
        board = state.board
        tables = _PIECE_SQUARE_TABLES[board.turn]
        king = _king_square(board, not board.turn)
        straight = chess.BB_RANK_ATTACKS[king][chess.BB_RANK_MASKS[king] & board.occupied]
        straight |= chess.BB_FILE_ATTACKS[king][chess.BB_FILE_MASKS[king] & board.occupied]
        diagonal = chess.BB_DIAG_ATTACKS[king][chess.BB_DIAG_MASKS[king] & board.occupied]
        checking = {KNIGHT: chess.BB_KNIGHT_ATTACKS[king], BISHOP: diagonal, ROOK: straight, QUEEN: straight | diagonal}

        def priority(move: Move) -> int:
            piece = board.piece_type_at(move.from_square) or KING
            gain = tables[piece][move.to_square] - tables[piece][move.from_square]
            gives_check = checking.get(piece, 0) & chess.BB_SQUARES[move.to_square]
            return gain + 100 if gives_check else gain

        return sorted(board.generate_legal_moves(), key=priority, reverse=True)

    def noisy(self, state: ChessState) -> list[Move]:
        """Captures and promotions to a queen, by the most valuable victim and then the least valuable attacker.

        A move that would give up a piece for a smaller, defended one is left out.
        """
        board = state.board
        moves = list(board.generate_legal_moves(to_mask=board.occupied_co[not board.turn]))
        seventh_rank = chess.BB_RANK_7 if board.turn == chess.WHITE else chess.BB_RANK_2
        promoting_pawns = board.pawns & board.occupied_co[board.turn] & seventh_rank
        if promoting_pawns:
            moves += board.generate_legal_moves(promoting_pawns, chess.BB_ALL ^ board.occupied)

        ranked = []
        for move in moves:
            # A king has no material value, so here it also stands for no piece at all.
            attacker = _MATERIAL[board.piece_type_at(move.from_square) or KING]
            gain = _MATERIAL[board.piece_type_at(move.to_square) or KING] + _MATERIAL[move.promotion or KING]
            loses_material = gain + 50 < attacker and board.is_attacked_by(not board.turn, move.to_square)
            if not loses_material and move.promotion in (None, QUEEN):
                ranked.append((10 * gain - attacker, move))
        return [move for _, move in sorted(ranked, key=lambda pair: -pair[0])]

    def threatened(self, state: ChessState) -> bool:
        return state.board.is_check()

    def written(self, state: ChessState, move: Move) -> str:
        return state.board.san(move)

    def read(self, state: ChessState, text: str) -> Move:
        """Read standard algebraic notation, such as Nf3, or the long form, such as g1f3."""
        plain = unicodedata.normalize("NFKC", text).rstrip("!?")
        for spelling in (plain, plain.capitalize(), plain.lower(), plain.upper()):
            try:
                move = state.board.parse_san(spelling)
            except ValueError:
                continue
            if move:  # python-chess also reads the null move, which is false
                return move
        raise self.illegal(state, text)

    def picture(self, state: ChessState) -> str:
        rows = [f" {8 - number} {row}" for number, row in enumerate(str(state.board).splitlines())]
        return "\n".join([*rows, "   a b c d e f g h"])
