"""Diagrams of recurrent networks, unrolled in time from left to right."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text


def draw_unrolled(
    axes: "Axes", inputs: Sequence[str], states: Sequence[str], outputs: Sequence[str] = (), current: int | None = None
) -> None:
    """A row of states, with inputs below and outputs above. An empty label is left out, and `current` stands out."""
    boxes = [_box(axes, t, 1, label, "#ffd8a8" if t == current else "#d0e4f7") for t, label in enumerate(states)]
    for earlier, later in pairwise(boxes):
        _arrow(axes, earlier, later)
    for t, label in enumerate(inputs):
        if label:
            _arrow(axes, _box(axes, t, 0, label, "#eeeeee"), boxes[t])
    for t, label in enumerate(outputs):
        if label:
            _arrow(axes, boxes[t], _box(axes, t, 2, label, "#d3f0d3"))
    axes.set(xlim=(-0.5, len(states) - 0.5), ylim=(-0.4, 2.4 if outputs else 1.5))
    axes.set_axis_off()


def _box(axes: "Axes", x: float, y: float, label: str, colour: str) -> "Text":
    style = {"boxstyle": "round", "facecolor": colour, "edgecolor": "grey"}
    return axes.text(x, y, label, ha="center", va="center", bbox=style, in_layout=False)


def _arrow(axes: "Axes", start: "Text", end: "Text") -> None:
    style = {"arrowstyle": "->", "patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    axes.annotate("", end.get_position(), start.get_position(), arrowprops=style, zorder=4)
