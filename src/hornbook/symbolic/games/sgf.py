"""Games of Go in the Smart Game Format (SGF). From a tree of variations, only the main line is read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.games.go import KOMI, Go, GoState
from hornbook.symbolic.games.record import GameRecord

GAME_START = re.compile(r"\(\s*;")

# The possessive quantifiers, such as *+, never backtrack, so that a damaged file cannot make a search slow.
_VALUE = re.compile(r"\[((?:[^\\\]]++|\\.)*+)\]", re.DOTALL)
_TOKEN = re.compile(rf"\s*+(?:(?P<mark>[();])|(?P<name>[A-Za-z]++)(?P<values>(?:\s*+{_VALUE.pattern})++))", re.DOTALL)
_NEXT_WORDS = re.compile(r"\S.{0,19}")
# A game starts as a variation does, but only its root node gives the kind of game, the format or the size.
_ROOT_NODE = re.compile(r"\(\s*+;(?:\s*+[A-Za-z]++(?:\s*+\[[^][]*+\])++)*?\s*+(?:GM|FF|SZ)\s*+\[[^][]*+\]")

Properties = dict[str, list[str]]
"""One node of a game: the values of each property, by its name."""


class UnplayableGame(HornbookError):
    """One game cannot be used, though its file may hold others that can."""


@dataclass
class GameTree:
    """One game as it was parsed.

    Attributes:
        line: The line of the file on which it starts.
        nodes: The nodes of its main line.
        error: If the text stops being valid SGF, where and how it does.
    """

    line: int
    nodes: list[Properties] = field(default_factory=list)
    error: str = ""


# Parsing


def parse(text: str) -> Iterator[GameTree]:
    """Parse each game of a file. Text between the games, such as an email's header, is skipped."""
    offset = 0
    line = 1
    pattern = GAME_START
    while start := pattern.search(text, offset):
        line += text.count("\n", offset, start.start())
        tree, offset = _parse_game(text, start.start(), line)
        line += text.count("\n", start.start(), offset)
        pattern = _ROOT_NODE if tree.error else GAME_START  # the variations of a damaged game are not games
        yield tree


def _parse_game(text: str, start: int, line: int) -> tuple[GameTree, int]:
    """Parse the game that begins at the offset `start`, and also return the offset at which it ends."""
    tree = GameTree(line)
    offset = start
    depth = 0
    is_on_main_line = True
    while token := _TOKEN.match(text, offset):
        if depth > 0 and _ROOT_NODE.match(text, token.end() - 1):  # the next game begins before this one has ended
            break
        offset = token.end()
        if token["mark"] == "(":
            depth += 1
        elif token["mark"] == ")":
            depth -= 1
            is_on_main_line = False  # it takes the first branch each time, so the first closing bracket ends it
            if depth == 0:
                return tree, offset
        elif is_on_main_line and token["mark"] == ";":
            tree.nodes.append({})
        elif is_on_main_line:
            name = re.sub("[a-z]", "", token["name"]) or token["name"].upper()  # old files write AddBlack for AB
            values = [re.sub(r"(?s)\\(.)", r"\1", value).strip() for value in _VALUE.findall(token["values"])]
            tree.nodes[-1].setdefault(name, []).extend(values)

    unreadable = None if token else _NEXT_WORDS.search(text, offset)
    line += text.count("\n", start, unreadable.start() if unreadable else offset)
    fault = (
        tr("{unreadable!r} is not a property such as B[dd]", unreadable=unreadable[0])
        if unreadable
        else tr("the game has no closing bracket")
    )
    tree.error = tr("line {line}: {fault}. The file may have been cut short.", line=line, fault=fault)
    return tree, offset


# Replaying


def replay(tree: GameTree, source: object) -> GameRecord:
    """Play the game through, and check that every move is legal. `source` is what errors call the file."""
    if tree.error:
        raise UnplayableGame(f"{source}, {tree.error}")
    try:
        root = {name: values[0] for name, values in tree.nodes[0].items()}
        game = _rules(root)
        record = GameRecord.new(game)
        record.players = (root.get("PB") or "?", root.get("PW") or "?")
        for node in tree.nodes:
            _set_up(game, record, node)
            for side, colour in enumerate("BW"):
                for value in node.get(colour, ()):
                    _play(game, record, side, value)
    except HornbookError as error:
        raise UnplayableGame(
            tr("{source}, the game at line {line}: {error}", source=source, line=tree.line, error=error)
        ) from error
    return record


def _rules(root: dict[str, str]) -> Go:
    """The board and the komi that a root node gives."""
    if (root.get("GM") or "1") != "1":
        raise HornbookError(tr("GM[{value}] is another game than Go.", value=root["GM"][:20]))
    size = re.fullmatch(r"([0-9]{1,3})(?::\1)?", root.get("SZ") or "19")
    if not size:
        raise HornbookError(tr("SZ[{value}] is not the size of a square board.", value=root["SZ"][:20]))
    try:
        komi = float(root["KM"].replace(",", ".")) if root.get("KM") else KOMI
    except ValueError:
        raise HornbookError(tr("KM[{value}] is not a number.", value=root["KM"][:20])) from None
    if komi > 200:
        # Some servers write hundredths: of a point, as in 650, or of a Chinese stone that is worth two, as in 375.
        is_in_stones = komi % 50 != 0
        komi /= 50 if is_in_stones else 100
    return Go(int(size[1]), komi)


def _set_up(game: Go, record: GameRecord, node: Properties) -> None:
    """Obey the properties that add black or white stones (AB, AW), empty points (AE) or say who is to play (PL)."""
    changes_stones = any(name in node for name in ("AB", "AW", "AE"))
    if changes_stones and record.moves:
        raise HornbookError(tr("stones are added or removed after move {count}.", count=len(record.moves)))
    if record.moves or not (changes_stones or "PL" in node):
        return
    black, white = game.by_side(record.state)
    new_black = _bitboard(game, node.get("AB", ()))
    new_white = _bitboard(game, node.get("AW", ()))
    emptied = _bitboard(game, node.get("AE", ()))
    white = (white & ~emptied & ~new_black) | new_white
    black = ((black & ~emptied) | new_black) & ~white
    is_handicap = bool(black) and not white
    is_white_first = node["PL"][0].upper() in ("W", "2") if "PL" in node else is_handicap
    record.states = [GoState(white, black, ply=1) if is_white_first else GoState(black, white)]


def _play(game: Go, record: GameRecord, side: int, value: str) -> None:
    if record.turn != side and not record.moves:  # the other side moves first
        record.states = [GoState(record.state.theirs, record.state.mine, ply=side)]
    if record.turn != side:  # one side moves twice, as where handicap stones are written as moves
        record.play(game.points)
    move = game.points if value.lower() in ("", "tt", "pass") else _point(game, value)
    if not game.is_legal(record.state, move):
        raise HornbookError(
            tr(
                "move {number}, {side}[{point}], is illegal.",
                number=len(record.moves) + 1,
                side="BW"[side],
                point=value,
            )
        )
    record.play(move)


def _point(game: Go, value: str) -> int:
    """SGF names a point by two letters: its column, and its row from the top."""
    coordinates = [ord(letter) - ord("a") for letter in value.lower()]
    if len(coordinates) != 2 or not all(0 <= coordinate < game.columns for coordinate in coordinates):
        raise HornbookError(
            tr("[{value}] is not a point of a board of {columns} lines.", value=value[:20], columns=game.columns)
        )
    column, row_from_top = coordinates
    return (game.rows - 1 - row_from_top) * game.columns + column


def _bitboard(game: Go, values: Sequence[str]) -> int:
    """The points that these values name. A value such as aa:cc is a rectangle."""
    bits = 0
    for value in filter(None, values):
        corners = [divmod(_point(game, corner), game.columns) for corner in value.split(":")]
        rows, columns = zip(*corners, strict=True)
        for row in range(min(rows), max(rows) + 1):
            for column in range(min(columns), max(columns) + 1):
                bits |= game.bits[row * game.columns + column]
    return bits


# Writing


def to_sgf(record: GameRecord) -> str:
    """A game of Go as the text of an SGF file."""
    game = record.game
    assert isinstance(game, Go)
    black, white = (re.sub(r"([\\\]])", r"\\\1", name) for name in record.players)
    root = f"GM[1]FF[4]CA[UTF-8]RU[Chinese]SZ[{game.rows}]KM[{game.komi:g}]PB[{black}]PW[{white}]"
    if record.result is not None:
        root += f"RE[{result_text(game, record)}]"
    start = record.states[0]
    for name, stones in zip(("AB", "AW"), game.by_side(start), strict=True):
        if stones:
            root += name + "".join(_move_value(game, point) for point in game.points_in(stones))
    if start != game.start:
        root += f"PL[{'BW'[game.turn(start)]}]"
    moves = "".join(f";{'BW'[game.turn(state)]}{_move_value(game, move)}" for state, move in record.plies)
    return f"(;{root}\n{moves})\n"


def _move_value(game: Go, move: int) -> str:
    if move == game.points:
        return "[]"
    row, column = divmod(move, game.columns)
    return f"[{chr(ord('a') + column)}{chr(ord('a') + game.rows - 1 - row)}]"


def result_text(game: Go, record: GameRecord) -> str:
    """The result as Go writes it, such as B+2.5, or W+R for a win by resignation."""
    if record.resigned:
        return f"{'WB'[record.turn]}+R"
    lead = game.lead(record.state)
    if lead == 0:
        return "0"
    return f"{'B' if lead > 0 else 'W'}+{abs(lead):g}"
