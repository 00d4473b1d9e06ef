"""Drawing a grid world, with the value and the best actions of each cell."""

from typing import TYPE_CHECKING

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.symbolic.games.grid_world import ARROWS, GridWorld

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDEST_WITH_NUMBERS = 12  # cells


def figure_size(world: GridWorld) -> tuple[float, float]:
    """The width and the height in inches."""
    cell = min(0.8, 6.5 / max(world.width, world.height))
    return max(0.5 + cell * world.width, 2), 0.5 + cell * world.height


def best_arrows(values: Array) -> str:
    """The arrows of the actions with the highest of these values. There are none if all the actions are equal."""
    arrows = "".join(arrow for arrow, value in zip(ARROWS, values, strict=True) if value == values.max())
    return "" if arrows == ARROWS else arrows


def draw_values(axes: "Axes", world: GridWorld, q: Array) -> None:
    """Shade each cell by its largest Q, from red for a loss to green for a gain. A wall is grey."""
    values = q.max(axis=1)
    shades = np.array([world.rewards.get(state, values[state]) for state in world.states])
    limit = 1.6 * (np.abs(shades).max() or 1)  # the darkest colours would hide the text
    is_wall = np.array(world.cells) == "#"
    shape = (world.height, world.width)
    edges = (np.arange(world.width + 1) + 0.5, np.arange(world.height + 1) + 0.5)
    axes.pcolormesh(*edges, shades.reshape(shape), cmap="RdYlGn", vmin=-limit, vmax=limit, edgecolor="white")
    axes.pcolormesh(*edges, np.ma.masked_array(is_wall, ~is_wall).reshape(shape), cmap="Greys", vmin=0, vmax=1.6)
    has_numbers = max(shape) <= _WIDEST_WITH_NUMBERS
    for state in np.flatnonzero(~is_wall).tolist():
        text = world.cells[state]
        if world.is_open(state):
            text = text.strip(".") + best_arrows(q[state])
            if has_numbers:
                text += f"\n{values[state]:z.2f}"
        row, column = divmod(state, world.width)
        weight = "normal" if world.is_open(state) else "bold"
        axes.text(column + 1, row + 1, text, ha="center", va="center", color="#222222", weight=weight, size=9)
    axes.set(aspect="equal", frame_on=False, ylim=(world.height + 0.5, 0.5))
    axes.set_xticks(range(1, world.width + 1, 1 + world.width // 20))
    axes.set_yticks(range(1, world.height + 1, 1 + world.height // 20))
    axes.tick_params(length=0)
    axes.grid(False)
