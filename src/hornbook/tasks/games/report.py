"""The part of the report that describes a run's final match."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from hornbook.i18n import tr
from hornbook.report.page import Figure, Table
from hornbook.report.plots import drawn
from hornbook.symbolic.games.grid import AnyGrid
from hornbook.symbolic.games.match import Match
from hornbook.tasks.games.inference import FrozenNetwork

_SHOWN = 4  # positions


def match_table(match: Match, simulations: int) -> Table:
    """The result of the match."""
    low, high = match.interval
    return Table(
        tr("Against rollout search"),
        [tr("won"), tr("drew"), tr("lost"), tr("score"), tr("95% interval")],
        [[match.wins, match.draws, match.losses, match.score, tr("{low:.2f} to {high:.2f}", low=low, high=high)]],
        caption=tr(
            "Both sides had {simulations:,} simulations a move. During training they had an eighth of that.",
            simulations=simulations,
        ),
    )


def game_figure(match: Match, network: FrozenNetwork) -> Figure:
    """The network's policy and value in a few positions of the match's first game."""
    record = match.games[0]
    game = network.encoder.game
    own_plies = [ply for ply, (state, _) in enumerate(record.plies) if game.turn(state) == match.sides[0]]
    plies = sorted({own_plies[len(own_plies) * part // _SHOWN] for part in range(_SHOWN)})
    evaluations = network.evaluate([record.states[ply] for ply in plies])

    def draw(axes: Axes) -> None:
        axes.set_axis_off()
        for column, ply in enumerate(plies):
            value, policy = evaluations[column]
            assert policy is not None
            board = axes.inset_axes((column / _SHOWN, 0, 0.92 / _SHOWN, 0.85))
            board.set_title(tr("Move {ply}: {value:.0%}", ply=ply + 1, value=(1 + value) / 2), fontsize=9)
            _draw_board(board, game, record.states[ply], policy)

    caption = tr("The network has black. Before any search, these are its policy and its probability of winning.")
    return Figure(tr("The first game of the match"), drawn(draw, height=1.6), caption=caption)


def _draw_board(axes: Axes, game: AnyGrid, state: Any, policy: Sequence[float]) -> None:
    """Draw the stones, and shade each point by the probability of playing there."""
    shades = np.reshape(policy[: game.points], (game.rows, game.columns))
    axes.pcolormesh(shades, cmap="Oranges", vmin=0, vmax=max(policy), edgecolor="lightgrey", linewidth=0.5)
    axes.set(aspect="equal", frame_on=False, xticks=[], yticks=[])
    for stones, colour in zip(game.by_side(state), ("black", "white"), strict=True):
        for point in game.points_in(stones):
            row, column = divmod(point, game.columns)
            axes.add_patch(Circle((column + 0.5, row + 0.5), 0.4, facecolor=colour, edgecolor="black"))
