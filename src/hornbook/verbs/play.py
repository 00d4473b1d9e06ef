"""The verbs `play`, `analyse` and `serve`."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hornbook.data.games.positions import read_positions
from hornbook.errors import HornbookError
from hornbook.files import as_path, write
from hornbook.i18n import tr
from hornbook.settings import Setting
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.games import formats
from hornbook.symbolic.games.connect_four import ConnectFour
from hornbook.symbolic.games.game import AnyGame
from hornbook.symbolic.games.go import Go
from hornbook.symbolic.games.match import Match
from hornbook.symbolic.games.players import GameAbandoned, HumanPlayer, MCTSPlayer, Player
from hornbook.symbolic.games.record import GameRecord
from hornbook.symbolic.games.registry import find_game
from hornbook.symbolic.games.search import SearchResult
from hornbook.verbs.players import make_player

_SAVE_EVERY = 5.0  # seconds, or more if saving would take over a fiftieth of the time


def play(
    game: str | AnyGame = "tic-tac-toe",
    first: Any = "human",
    second: Any = None,
    *,
    games: int = 1,
    move_time: str | float | None = None,
    start: str | Path | None = None,
    opening: int | None = None,
    komi: float | None = None,
    out: str | Path | None = None,
    seed: int = 0,
    encoding: str | None = None,
    on_game: Callable[[GameRecord], object] | None = None,
) -> Match:
    """Play one game or a match between two players, who take turns to begin.

    Args:
        game: "tic-tac-toe", "connect-four", "gomoku", "chess", "go", "go-5x5" to "go-19x19", or your own `Game`.
        first: "human", "random", "minimax", "mcts", a run or its folder, "uci:COMMAND" or "gtp:COMMAND". A search may
            have its own limits, as in "minimax:depth=4" or "mcts:simulations=500".
        second: The other player. By default it is "mcts" in Go, and "minimax" in any other game.
        games: The number of games.
        move_time: The time for each move of a player that has no limit of its own, in seconds or written like "2s".
        start: A position to start from, or a file of positions or games, which are used in turn.
        opening: The number of random moves to add to the start. By default there are up to three in a match of more
            than two games between engines, and otherwise none.
        komi: In Go, the points that White is given. By default 7.5.
        out: A new file for the games: .pgn, .fen or .epd for chess, .sgf for Go, and otherwise .txt.
        seed: Fixes every random choice.
        encoding: The text encoding of the file `start`. By default it is detected.
        on_game: Is called with the record of each game as it ends.

    Returns:
        The match, with its `games`, and the first player's `wins`, `draws`, `losses`, `score` and `interval`.
    """
    rules = find_game(game, komi)
    games = Setting(int, least=1, most=100_000).parse("--games", games)
    starts = _unfinished_games(start, rules, komi, encoding)
    save = _saver(rules, out)
    with ExitStack() as stack:
        players = []
        for number, who in enumerate((first, second)):
            players.append(stack.enter_context(closing(make_player(who, rules, move_time, f"{seed} {number}"))))
        if opening is None:
            opening = _usual_opening(rules, players, games) if start is None else 0
        opening = Setting(int, most=1000).parse("--opening", opening)

        match = Match((players[0].name, players[1].name))
        save(match)  # so that a file that cannot be written is found before the games
        stack.callback(save, match)  # so that the games survive Ctrl-C, or a program that fails
        next_save = Deadline(_SAVE_EVERY)
        with suppress(GameAbandoned):
            for record in match.play(players, starts, games, opening, seed):
                if next_save.passed:  # so that even a killed process loses only the last few games
                    stopwatch = Deadline()
                    save(match)
                    next_save = Deadline(max(_SAVE_EVERY, 50 * stopwatch.elapsed))
                if on_game:
                    on_game(record)
    return match


def _usual_opening(game: AnyGame, players: Sequence[Player], games: int) -> int:
    """Without random opening moves, two engines would play the same game again and again."""
    has_human = any(isinstance(player, HumanPlayer) for player in players)
    return game.opening if games > 2 and not has_human else 0


def _unfinished_games(
    source: str | Path | None, game: AnyGame, komi: float | None, encoding: str | None
) -> list[GameRecord]:
    records = read_positions(source, game, encoding)
    for number, record in enumerate(records, start=1):
        if komi is not None:  # otherwise a game from an SGF file keeps its own komi
            record.game = game
        if record.result is not None:
            raise HornbookError(
                tr(
                    "{source}: the game is over in position {number}, so there is no move.",
                    source=str(source)[:200],
                    number=number,
                )
            )
    return records


def _saver(game: AnyGame, out: str | Path | None) -> Callable[[Match], None]:
    """The function that writes a match's games to `out`, or that does nothing if there is no `out`."""
    if out is None:
        return lambda match: None
    path = as_path(out)
    writers = formats.writers(game)
    to_text = writers.get(path.suffix.lower())
    if to_text is None:
        raise HornbookError(
            tr("Cannot write {path}. Give a name that ends in {writers}.", path=path, writers=tr(" or ").join(writers))
        )
    if path.exists():
        raise HornbookError(tr("{path} exists, and may hold other games. Choose another --out.", path=path))
    return lambda match: write(path, "".join(map(to_text, match.games)))


@dataclass(frozen=True)
class Analysis:
    """A `position`, and the `result` of a player's search in it."""

    position: GameRecord
    result: SearchResult

    @property
    def line(self) -> list[str]:
        """The chosen move and the play that is expected to follow, in the game's notation."""
        record = GameRecord(self.position.game, [self.position.state])
        for move in self.result.line:
            record.play(move)
        return record.written

    @property
    def move(self) -> str:
        """The chosen move in the game's notation, or "resign"."""
        return self.line[0] if self.line else "resign"

    @property
    def score(self) -> int | None:
        """Minimax's estimate. For a solved position of Connect Four, it is the score that its solvers give."""
        game = self.position.game
        if isinstance(game, ConnectFour) and self.result.exact and self.result.ends_in is not None:
            return game.solver_score(self.position.state, self.result.ends_in)
        return self.result.score

    @property
    def correct(self) -> bool | None:
        """Whether this agrees with the answer in the file of problems, or None if there is no answer."""
        answer = self.position.annotations
        if "score" in answer:
            return self.result.exact and self.score == answer["score"]
        if "bm" not in answer and "am" not in answer:
            return None
        is_a_best_move = "bm" not in answer or self.result.move in answer["bm"]
        return is_a_best_move and self.result.move not in answer.get("am", [])


def analyse(
    game: str | AnyGame,
    positions: str | Path | None = None,
    player: Any = None,
    *,
    move_time: str | float | None = None,
    komi: float | None = None,
    seed: int = 0,
    encoding: str | None = None,
    on_position: Callable[[Analysis], object] | None = None,
) -> list[Analysis]:
    """Find a player's move in one position, or in each position of a file.

    Args:
        game: A game's name, as in `play`, or your own `Game`.
        positions: The moves so far, a FEN, or a file. A file of games gives the last position of each. By default it
            is the start of the game.
        player: Any player that `play` takes. By default it is "mcts" in Go, and "minimax" in any other game.
        move_time: The time for each position, if the player has no limit of its own, in seconds or written like "2s".
        komi: In Go, the points that White is given. By default 7.5.
        seed: Fixes every random choice.
        encoding: The text encoding of the file. By default it is detected.
        on_position: Is called with each analysis as soon as it is made.

    Returns:
        One analysis for each position, with its `move`, `line`, `score` and `correct`.
    """
    rules = find_game(game, komi)
    records = _unfinished_games(positions, rules, komi, encoding)
    analyses = []
    with closing(make_player(player, rules, move_time, str(seed))) as analyst, suppress(GameAbandoned):
        for record in records:
            (result,) = analyst.choose([record])
            analyses.append(Analysis(record, result))
            if on_position:
                on_position(analyses[-1])
    return analyses


def serve(
    game: str,
    player: Any = None,
    *,
    move_time: str | float | None = None,
    komi: float | None = None,
    seed: int = 0,
    lines: Iterable[str] | None = None,
    send: Callable[[str], object] = lambda text: print(text, flush=True),
) -> None:
    """Act as an engine for another program, by UCI for chess and by GTP for Go, until the commands end.

    Args:
        game: "chess", "go", or "go-5x5" to "go-19x19".
        player: "minimax", "mcts", "random" or a run, with any limits as in `play`. By default it is "mcts" in Go, and
            "minimax" in chess.
        move_time: The time for each move, if neither the player nor the other program sets a limit.
        komi: In Go, the points that White is given until the other program sets them. By default 7.5.
        seed: Fixes every random choice.
        lines: The commands. By default they are read from standard input.
        send: Is called with each answer. By default it prints to standard output.
    """
    rules = find_game(game, komi)
    if not isinstance(rules, Go) and rules.name != "chess":
        raise HornbookError(tr("There is no protocol for {name}. Serve chess, by UCI, or go, by GTP.", name=rules.name))
    source = sys.stdin if lines is None else lines
    commands = (line.removeprefix("\ufeff") for line in source)
    with closing(make_player(player, rules, move_time, str(seed))) as engine:
        if engine.is_stateful:
            raise HornbookError(tr("Serve one of Hornbook's own engines: minimax, mcts, random or a run."))
        if isinstance(rules, Go):
            from hornbook.symbolic.games.gtp import GTPServer

            has_network = isinstance(engine, MCTSPlayer) and engine.has_network
            GTPServer(rules, engine, send, fixed_size=has_network).serve(commands)
        else:
            from hornbook.symbolic.games.uci import UCIServer

            UCIServer(engine, send).serve(commands)
