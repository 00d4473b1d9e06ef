"""Minimax: a position is worth what its best move leads to, if the other side then does its best too.

Shannon proposed it for chess: search a few moves ahead, and apply an evaluation function to the positions there.
Alpha-beta pruning finds the same value from about the square root of the number of positions, since one refutation is
enough to reject a move. It saves that much only if the best move is tried first. So the engine in `alpha_beta.py` adds
iterative deepening and a transposition table, as Deep Blue did, and killer moves. With quiescence search, it does not
evaluate a position in the middle of an exchange.

Departures from Deep Blue: there is one search extension, for a threat that must be answered, where it had many. The
evaluation function has a few terms, where it had 8,000. There is no opening book and no endgame database.
"""

from typing import Any, NamedTuple

from hornbook.symbolic.games.game import AnyGame

WIN = 1_000_000
"""The value of a win. The plies that it takes are subtracted, so that a quick win and a slow loss are preferred."""


def minimax(game: AnyGame, state: Any, depth: int, ply: int = 0) -> int:
    """The value of a state for the side to move, looking `depth` plies ahead. `ply` counts the plies from the root.

    One side's gain is the other's loss, so to minimise a value is to maximise its negation. This form is negamax.
    """
    outcome = game.outcome(state)
    if outcome is not None:
        return outcome * (WIN - ply)
    if depth == 0:
        return game.estimate(state)
    return max(-minimax(game, game.play(state, move), depth - 1, ply + 1) for move in game.moves(state))


class Backup(NamedTuple):
    """A move's `value` has come back to its `state`, and has given it this `best` value, `alpha` and `beta`."""

    state: Any
    move: Any
    value: int
    best: int
    alpha: int
    beta: int


def alpha_beta(
    game: AnyGame,
    state: Any,
    depth: int,
    alpha: int = -WIN,
    beta: int = WIN,
    ply: int = 0,
    trace: list[Backup] | None = None,
) -> int:
    """The same value as `minimax` if that lies between alpha and beta, and otherwise a bound on it.

    The side to move can already get `alpha` by other play, and its opponent can already hold it to `beta`.
    If there is a `trace`, each backup is added to it.
    """
    outcome = game.outcome(state)
    if outcome is not None:
        return outcome * (WIN - ply)
    if depth == 0:
        return game.estimate(state)
    best = -WIN
    for move in game.moves(state):
        value = -alpha_beta(game, game.play(state, move), depth - 1, -beta, -alpha, ply + 1, trace)
        best = max(best, value)
        alpha = max(alpha, value)
        if trace is not None:
            trace.append(Backup(state, move, value, best, alpha, beta))
        if alpha >= beta:
            break  # a cutoff: the opponent will avoid this position, so its other moves do not matter
    return best
