"""The players that choose moves: the two searches, a random player, and a human at the keyboard."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from random import Random

from hornbook.i18n import tr
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.games import mcts
from hornbook.symbolic.games.alpha_beta import AlphaBetaSearch
from hornbook.symbolic.games.game import AnyGame, IllegalMove
from hornbook.symbolic.games.record import GameRecord
from hornbook.symbolic.games.search import SearchLimit, SearchResult

_LARGEST_BATCH = 64  # games
_MOST_NODES_IN_A_BATCH = mcts.MAX_SIMULATIONS // 10


class Player(ABC):
    """Anything that chooses moves. With no `limit`, a search takes one second."""

    batch_size = 1
    """How many games it prefers to play side by side."""
    is_stateful = False
    """Whether it follows one game from move to move, and so must play one game at a time."""

    def __init__(self, name: str, limit: SearchLimit | None = None, seed: int | str = 0) -> None:
        self.name = name
        self.limit = limit or SearchLimit(seconds=1)
        self.rng = Random(seed)

    @abstractmethod
    def search(self, record: GameRecord, limit: SearchLimit, deadline: Deadline) -> Iterator[SearchResult]:
        """Yield one or more results, each better than the last. The game must have a legal move."""

    def choose(self, records: Sequence[GameRecord]) -> list[SearchResult]:
        """The final result of a search in each of these games, within the player's own limit."""
        choices = []
        for record in records:
            *_, last = self.search(record, self.limit, Deadline(self.limit.seconds))
            choices.append(last)
        return choices

    def close(self) -> None:  # noqa: B027
        """End any program that the player started."""


class RandomPlayer(Player):
    """Plays as a rollout does."""

    def search(self, record: GameRecord, limit: SearchLimit, deadline: Deadline) -> Iterator[SearchResult]:
        yield SearchResult((record.game.random_move(record.state, self.rng),))


class MinimaxPlayer(Player):
    """Plays by alpha-beta search."""

    def search(self, record: GameRecord, limit: SearchLimit, deadline: Deadline) -> Iterator[SearchResult]:
        return AlphaBetaSearch(record.game, limit, deadline).iterative_deepening(record.state)


class MCTSPlayer(Player):
    """Plays by Monte Carlo tree search. It evaluates positions by rollouts, unless it is given an evaluator."""

    def __init__(
        self,
        name: str,
        limit: SearchLimit | None = None,
        seed: int | str = 0,
        make_evaluator: Callable[[AnyGame, Random], mcts.Evaluator] = mcts.rollout_evaluator,
    ) -> None:
        super().__init__(name, limit, seed)
        self.make_evaluator = make_evaluator
        self.has_network = make_evaluator is not mcts.rollout_evaluator
        if self.has_network and not self.limit.seconds:  # a network is faster on a batch, but a clock is for one game
            trees_that_fit = _MOST_NODES_IN_A_BATCH // (self.limit.nodes or 1)
            self.batch_size = min(max(trees_that_fit, 1), _LARGEST_BATCH)

    def search(self, record: GameRecord, limit: SearchLimit, deadline: Deadline) -> Iterator[SearchResult]:
        return iter(self._search_all([record], limit, deadline))

    def choose(self, records: Sequence[GameRecord]) -> list[SearchResult]:
        if self.batch_size == 1:
            return super().choose(records)
        return self._search_all(records, self.limit, Deadline())

    def _search_all(self, records: Sequence[GameRecord], limit: SearchLimit, deadline: Deadline) -> list[SearchResult]:
        searches = [mcts.search(record.game, record.state, limit.nodes, deadline, self.rng) for record in records]
        return mcts.run_batched(searches, self.make_evaluator(records[0].game, self.rng))


_CHINESE_WORDS = {"悔棋": "undo", "认输": "resign", "退出": "quit"}


class GameAbandoned(Exception):
    """A human has left the game unfinished."""


class HumanPlayer(Player):
    """Is shown the board on standard error, and types moves on standard input."""

    is_stateful = True

    def search(self, record: GameRecord, limit: SearchLimit, deadline: Deadline) -> Iterator[SearchResult]:
        self._show(record)
        while True:
            text = self._ask(tr("{side} to move: ", side=tr(record.game.sides[record.turn])))
            if text.lower() == "resign":
                yield SearchResult(())
                return
            if text.lower() == "undo" and len(record.moves) >= 2:
                record.rewind(len(record.moves) - 2)
                self._show(record)
                continue
            try:
                move = record.game.read(record.state, text)
            except IllegalMove as error:
                print(tr("{error}; or undo, resign or quit.", error=error), file=sys.stderr)
            else:
                yield SearchResult((move,))
                return

    def _show(self, record: GameRecord) -> None:
        if record.moves:
            print(
                tr("\n{side} played {move}.", side=tr(record.game.sides[1 - record.turn]), move=record.written[-1]),
                file=sys.stderr,
            )
        print(f"\n{record.game.picture(record.state)}\n", file=sys.stderr)

    def _ask(self, prompt: str) -> str:
        print(prompt, end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        typed = line.strip("\ufeff \t\r\n")
        text = _CHINESE_WORDS.get(typed, typed)
        if not line or text.lower() == "quit":
            raise GameAbandoned
        return text
