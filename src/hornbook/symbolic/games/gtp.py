"""The Go Text Protocol (GTP), version 2: serving as an engine for other programs, and using one as a player."""

import importlib.metadata
import math
import queue
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.games import sgf
from hornbook.symbolic.games.game import IllegalMove
from hornbook.symbolic.games.go import SIZES, Go
from hornbook.symbolic.games.players import Player
from hornbook.symbolic.games.record import GameRecord
from hornbook.symbolic.games.search import SearchLimit, SearchResult

ANSWER_SECONDS = 30.0
"""How long a program may take to answer a command."""
MOVE_SECONDS = 600.0
"""How long it may take to choose a move, beyond any time that it was given."""

_SIDES = {"b": 0, "black": 0, "w": 1, "white": 1}
_CLEANUP = "kgs-genmove_cleanup"
"""Like `genmove`, but the program captures the dead stones before it passes. Here they would count as alive."""


class _Refused(Exception):
    """A command has failed. The message must be the one that the protocol prescribes."""


class GTPServer:
    """Each public method but `serve` is a command. `fixed_size` is for a player that knows only one size of board."""

    COMMANDS = (
        *("protocol_version", "name", "version", "known_command", "list_commands", "quit"),
        *("boardsize", "clear_board", "komi", "play", "genmove", "undo", "showboard", "final_score"),
    )

    def __init__(self, game: Go, player: Player, send: Callable[[str], object], fixed_size: bool = False) -> None:
        self.game = game
        self.player = player
        self.send = send
        self.fixed_size = fixed_size
        self.clear_board()

    def serve(self, lines: Iterable[str]) -> None:
        """Answer each line, until `quit`. A command may have a number before it, which its answer repeats."""
        for line in lines:
            words = line.partition("#")[0].split()
            if not words:
                continue
            number = words.pop(0) if words[0].isdigit() else ""
            command, *arguments = words or [""]
            try:
                if command not in self.COMMANDS:
                    raise _Refused("unknown command")
                answer = getattr(self, command)(*arguments) or ""
                self.send(f"={number} {answer}\n")
            except _Refused as refusal:
                self.send(f"?{number} {refusal}\n")
            except (TypeError, ValueError, KeyError, HornbookError):
                self.send(f"?{number} syntax error\n")
            if command == "quit":
                return

    def protocol_version(self) -> str:
        return "2"

    def name(self) -> str:
        return f"Hornbook {self.player.name}"

    def version(self) -> str:
        return importlib.metadata.version("hornbook")

    def known_command(self, command: str) -> str:
        return str(command in self.COMMANDS).lower()

    def list_commands(self) -> str:
        return "\n".join(self.COMMANDS)

    def quit(self) -> None: ...

    def boardsize(self, size: str) -> None:
        sizes = [self.game.rows] if self.fixed_size else SIZES
        if int(size) not in sizes:
            raise _Refused("unacceptable size")
        self.game = Go(int(size), self.game.komi)
        self.clear_board()

    def clear_board(self) -> None:
        self.record = GameRecord.new(self.game)
        self.lengths: list[int] = []
        """The length of the game before each move that `undo` can take back."""

    def komi(self, komi: str) -> None:
        self.game = Go(self.game.rows, float(komi))
        self.record.game = self.game

    def play(self, colour: str, vertex: str) -> None:
        record = self._with_turn(colour)
        try:
            self._commit(record, self.game.read(record.state, vertex))
        except IllegalMove:
            raise _Refused("illegal move") from None

    def genmove(self, colour: str) -> str:
        record = self._with_turn(colour)
        (choice,) = self.player.choose([record])
        self._commit(record, choice.move)
        return record.written[-1]

    def undo(self) -> None:
        if not self.lengths:
            raise _Refused("cannot undo")
        self.record.rewind(self.lengths.pop())

    def showboard(self) -> str:
        return "\n" + self.game.picture(self.record.state)

    def final_score(self) -> str:
        return sgf.result_text(self.game, self.record)

    def _with_turn(self, colour: str) -> GameRecord:
        """A copy of the game with this side to move. The protocol lets a side move twice, as for a handicap."""
        record = self.record.copy()
        if record.turn != _SIDES[colour.lower()]:
            record.play(self.game.points)
            record.states[-1] = record.state._replace(passes=0)
        return record

    def _commit(self, record: GameRecord, move: int) -> None:
        record.play(move)
        self.lengths.append(len(self.record.moves))
        self.record = record


class GTPPlayer(Player):
    """Another program, which `command` starts. With no time limit, it keeps to its own settings."""

    is_stateful = True

    def __init__(self, name: str, command: Sequence[str], limit: SearchLimit) -> None:
        super().__init__(name, limit)
        self.setup_commands: list[str] = []
        """The commands that brought the program's board to its current position."""
        self.lines: queue.Queue[str | None] = queue.Queue()
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0
            )
        except OSError as error:
            raise HornbookError(
                tr("Cannot start {command}: {strerror}.", command=command[0], strerror=error.strerror)
            ) from error
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self.name = self.ask("name") or name
            self._genmove = "genmove"
            with suppress(HornbookError):  # a program may refuse to list its commands
                if _CLEANUP in self.ask("list_commands").split():
                    self._genmove = _CLEANUP
            if limit.seconds:
                self.ask(f"time_settings 0 {math.ceil(limit.seconds)} 1")
        except BaseException:
            self.close()
            raise

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                self.lines.put(line.decode(errors="replace").strip())
        self.lines.put(None)

    def ask(self, command: str, seconds: float | None = None) -> str:
        """Send a command and return its answer, which starts with = or ? and ends at an empty line."""
        assert self.process.stdin
        deadline = Deadline(seconds or ANSWER_SECONDS)
        answer: list[str] = []
        with suppress(OSError, queue.Empty):
            self.process.stdin.write(f"{command}\n".encode())
            while not deadline.passed:
                line = self.lines.get(timeout=deadline.left)
                if line is None:  # the program has ended
                    break
                if answer and not line:
                    if answer[0].startswith("?"):
                        raise HornbookError(
                            tr(
                                "{name} refused {command!r}: {answer}.",
                                name=self.name,
                                command=command,
                                answer=answer[0][1:200].strip(),
                            )
                        )
                    return "\n".join(answer)[1:].strip()
                if answer or line.startswith(("=", "?")):
                    answer.append(line)
        raise HornbookError(
            tr(
                "{name} did not answer {command!r}. It must speak GTP, as `gnugo --mode gtp` does.",
                name=self.name,
                command=command,
            )
        )

    def follow(self, record: GameRecord) -> None:
        """Bring the program's board up to date, by playing the new moves or by setting it up again."""
        game = record.game
        start = record.states[0]
        assert isinstance(game, Go)
        placed = [(side, point) for side, stones in enumerate(game.by_side(start)) for point in game.points_in(stones)]
        placed += [(game.turn(state), move) for state, move in record.plies]
        wanted = [f"boardsize {game.rows}", "clear_board", f"komi {game.komi:g}"]
        wanted += [f"play {'bw'[side]} {game.written(start, move)}" for side, move in placed]
        sent = len(self.setup_commands)
        is_same_game = wanted[:sent] == self.setup_commands
        for command in wanted[sent:] if is_same_game else wanted:
            self.ask(command)
        self.setup_commands = wanted

    def search(self, record: GameRecord, limit: SearchLimit, deadline: Deadline) -> Iterator[SearchResult]:
        self.follow(record)
        colour = "bw"[record.turn]
        answer = self.ask(f"{self._genmove} {colour}", MOVE_SECONDS + (limit.seconds or 0))
        if answer.lower() == "resign":
            yield SearchResult(())
            return
        try:
            move = record.game.read(record.state, answer)
        except IllegalMove as error:
            raise HornbookError(tr("{name} plays by other rules: {error}", name=self.name, error=error)) from error
        self.setup_commands.append(f"play {colour} {record.game.written(record.state, move)}")
        yield SearchResult((move,))

    def close(self) -> None:
        assert self.process.stdin
        with suppress(OSError, subprocess.TimeoutExpired), self.process.stdin as commands:
            commands.write(b"quit\n")
            self.process.wait(1)
        self.process.kill()
        self.process.wait()
