"""The Universal Chess Interface (UCI): serving as an engine for other programs, and using one as a player."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise

import chess.engine

from hornbook.errors import HornbookError
from hornbook.i18n import language, tr
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.games import chess_files
from hornbook.symbolic.games.chess import Chess
from hornbook.symbolic.games.match import elo
from hornbook.symbolic.games.players import MinimaxPlayer, Player
from hornbook.symbolic.games.record import GameRecord
from hornbook.symbolic.games.search import SearchLimit, SearchResult

_MOVES_LEFT = 30  # until the next time control, if `go` does not say
_LAG = 0.03  # seconds that are kept for the answer to arrive


class UCIServer:
    """The search has a thread of its own, so that `stop` and `isready` are heard while it runs."""

    def __init__(self, player: Player, send: Callable[[str], object]) -> None:
        self.player = player
        self._send = send
        self._sending = threading.Lock()
        self.record: GameRecord | None = GameRecord.new(Chess())
        self.thread: threading.Thread | None = None
        self.deadline = Deadline()
        self.may_answer = threading.Event()
        """It is set once the search may send its move. An infinite search must wait to be stopped."""

    def send(self, line: str) -> None:
        """Send a line, from either thread."""
        with self._sending:
            self._send(line)

    def serve(self, lines: Iterable[str]) -> None:
        """Obey each line, and ignore unknown commands. At the end of the input, a search with a limit may finish."""
        for command, *words in filter(None, map(str.split, lines)):
            if command == "uci":
                self.send(f"id name Hornbook {self.player.name}\nid author The Hornbook project\nuciok")
            elif command == "isready":
                self.send("readyok")
            elif command in ("stop", "quit"):
                self._wait(stop=True)
                if command == "quit":
                    return
            elif command == "position":
                self._wait()
                self._position(words)
            elif command == "go":
                self._wait()
                self._go(words)
        self._wait()

    def _wait(self, stop: bool = False) -> None:
        """Wait for the search to end. Stop it first if `stop` says so, or if it is infinite."""
        if stop or not self.may_answer.is_set():
            self.deadline.stop()
        self.may_answer.set()
        if self.thread:
            self.thread.join()

    @language("en")  # Its errors are read by a chess program.
    def _position(self, words: list[str]) -> None:
        end = words.index("moves") if "moves" in words else len(words)
        try:
            if words[:1] == ["startpos"]:
                self.record = GameRecord.new(Chess())
            else:
                self.record = chess_files.read_position(" ".join(words[1:end]))
            for word in words[end + 1 :]:
                self.record.play(self.record.game.read(self.record.state, word))
        except ValueError as error:
            self.record = None
            self.send(f"info string {error}")

    def _go(self, words: list[str]) -> None:
        if not self.record or not self.record.game.moves(self.record.state):
            self.send("bestmove 0000")
            return
        if "searchmoves" in words:
            self.send("info string searchmoves is not supported: every move is searched")
        asked = _parse_limit(words, "wb"[self.record.turn])
        if not isinstance(self.player, MinimaxPlayer):  # another player would never reach a depth, and never stop
            asked = replace(asked, depth=None)
        limit = SearchLimit() if "infinite" in words else asked or self.player.limit
        self.deadline = Deadline(limit.seconds)
        self.may_answer = threading.Event()
        if limit:
            self.may_answer.set()
        self.thread = threading.Thread(target=self._search, args=(self.record, limit), daemon=True)
        self.thread.start()

    def _search(self, record: GameRecord, limit: SearchLimit) -> None:
        for result in self.player.search(record, limit, self.deadline):
            self.send(_info(result, self.deadline.elapsed))
        self.may_answer.wait()
        self.send(f"bestmove {result.move}")


def _parse_limit(words: list[str], side: str) -> SearchLimit:
    """The limit that the words after `go` set for the side "w" or "b". UCI gives its times in milliseconds."""
    given = {name: int(value) for name, value in pairwise(words) if re.fullmatch("-?[0-9]{1,12}", value)}
    seconds = given["movetime"] / 1000 if "movetime" in given else None
    if f"{side}time" in given:
        clock = given[f"{side}time"] / 1000
        increment = given.get(f"{side}inc", 0) / 1000
        moves_left = max(given.get("movestogo", _MOVES_LEFT), 1)
        share = min(clock / moves_left + increment, 0.8 * clock) - _LAG
        seconds = share if seconds is None else min(seconds, share)
    if "mate" in given:
        given.setdefault("depth", 2 * given["mate"] - 1)
    return SearchLimit(
        seconds=None if seconds is None else max(seconds, 0.001),
        depth=max(given["depth"], 1) if "depth" in given else None,
        nodes=max(given["nodes"], 1) if "nodes" in given else None,
    )


def _info(result: SearchResult, seconds: float) -> str:
    """The line that reports a search's progress. UCI counts a mate in whole moves, and a score in centipawns."""
    score = ""
    if result.ends_in:
        moves = (result.ends_in + 1) // 2 if result.ends_in > 0 else result.ends_in // 2
        score = f" score mate {moves}"
    elif result.score is not None:
        score = f" score cp {result.score}"
    elif result.win_probability is not None:
        score = f" score cp {elo(min(max(result.win_probability, 0.01), 0.99)):.0f}"
    line = " ".join(map(str, result.line))
    return f"info depth {result.depth or 1}{score} nodes {result.nodes} time {1000 * seconds:.0f} pv {line}"


class UCIPlayer(Player):
    """Another program, which `command` starts."""

    is_stateful = True

    def __init__(self, name: str, command: Sequence[str], limit: SearchLimit) -> None:
        super().__init__(name, limit)
        with self._reporting_failure():
            self.engine = chess.engine.SimpleEngine.popen_uci(list(command), timeout=30)
        self.name = self.engine.id.get("name", name)

    def search(self, record: GameRecord, limit: SearchLimit, deadline: Deadline) -> Iterator[SearchResult]:
        allowed = chess.engine.Limit(time=limit.seconds, depth=limit.depth, nodes=limit.nodes)
        with self._reporting_failure():
            move = self.engine.play(chess_files.board_of(record), allowed, game=id(record)).move
        yield SearchResult((move,) if move else ())

    def close(self) -> None:
        self.engine.close()

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, chess.engine.EngineError) as error:
            reason = str(error) or tr("it did not answer")
            raise HornbookError(
                tr("{name} failed as a UCI engine: {reason}.", name=self.name, reason=reason)
            ) from error
