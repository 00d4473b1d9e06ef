"""Drawing the four rows of a truth table, and a classifier's regions behind them."""

from typing import TYPE_CHECKING

import numpy as np

from hornbook.i18n import tr
from hornbook.kernels.blocks import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LIMITS = (-0.5, 1.5)
_AXIS = np.linspace(*_LIMITS, 40)

CORNERS = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
GRID = np.column_stack([each.ravel() for each in np.meshgrid(_AXIS, _AXIS)])


def draw_corners(axes: "Axes", labels: Array, points: Array = CORNERS) -> None:
    """The four rows at their `points`, coloured by their labels of 0 and 1."""
    for label, name in enumerate([tr("output 0 (false)"), tr("output 1 (true)")]):
        axes.plot(*points[labels == label].T, "o", markersize=12, color=f"C{label}", label=name)
    axes.set(xlabel="x₁", ylabel="x₂", xticks=[0, 1], yticks=[0, 1], xlim=_LIMITS, ylim=_LIMITS)
    axes.legend()


def draw_regions(axes: "Axes", labels: Array, values: Array, current: int | None = None) -> None:
    """Colour the plane by the sign of the `values` at `GRID`, and put a ring round the `current` row."""
    values = values.reshape(len(_AXIS), len(_AXIS))
    if values.any():
        bound = 2 * np.abs(values).max()
        axes.contourf(_AXIS, _AXIS, values, [-bound, 0, bound], colors=["C0", "C1"], alpha=0.2)
    if values.min() < 0 < values.max():
        axes.contour(_AXIS, _AXIS, values, [0], colors="black", linewidths=1)
    if current is not None:
        axes.plot(*CORNERS[current], "o", markersize=20, color="black", fillstyle="none")
    draw_corners(axes, labels)
