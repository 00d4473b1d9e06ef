"""Contours of a loss, and the decision regions of a classifier."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from hornbook.i18n import tr
from hornbook.kernels.blocks import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID = 45  # points along each axis
_CONTOURS = 9


def frame(axes: "Axes", points: Array, margin: float = 0.15) -> None:
    """Fix the limits of both axes so that they hold the points (count, 2)."""
    spans = np.ptp(points, axis=0)
    room = margin * np.maximum(spans, spans.max() / 10 or 1)
    low = points.min(axis=0) - room
    high = points.max(axis=0) + room
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))


def on_grid(axes: "Axes", function: Callable[[Array], float]) -> tuple[Array, Array, Array]:
    """The two coordinates of a grid over the axes' frame, and the function's value at each of its points."""
    xs = np.linspace(*axes.get_xlim(), _GRID)
    ys = np.linspace(*axes.get_ylim(), _GRID)
    return xs, ys, np.array([[function(np.array([x, y])) for x in xs] for y in ys], float)


def draw_contours(axes: "Axes", loss: Callable[[Array], float]) -> None:
    """The levels grow as squares, so the contours of a quadratic loss are evenly spaced."""
    xs, ys, values = on_grid(axes, loss)
    levels = values.min() + np.ptp(values) * np.linspace(0.04, 0.9, _CONTOURS) ** 2
    axes.contour(xs, ys, values, np.unique(levels), colors="#b6bec7", linewidths=0.7)


def draw_path(axes: "Axes", path: Array, colour: str, label: str | None = None) -> None:
    """A path (steps, 2). It may leave the frame, and one that goes very far is cut short."""
    reach = 1000 * np.abs([axes.get_xlim(), axes.get_ylim()]).max()
    is_near = np.logical_and.accumulate(np.abs(path).max(axis=1) < reach)
    axes.plot(*path[: is_near.sum() + 1].T, ".-", color=colour, linewidth=1, markersize=4, label=label)


def draw_regions(axes: "Axes", classify: Callable[[Array], float], points: Array, labels: Array) -> None:
    """The points of classes 0 and 1, on the colour of the class that is predicted at each place."""
    frame(axes, points, margin=0.08)
    axes.contourf(*on_grid(axes, classify), [-0.5, 0.5, 1.5], colors=["C0", "C1"], alpha=0.2)
    for label in (0, 1):
        axes.plot(*points[labels == label].T, "o", color=f"C{label}", markersize=4, label=tr("class {n}", n=label))
    axes.set(xlabel="x₁", ylabel="x₂")
    axes.legend()
