"""Drawing a search tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from hornbook.lessons.steps import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GREY = "#999999"
_DARK = "#222222"


@dataclass(frozen=True)
class Box:
    """A node as it is drawn. The edge from its parent is thick if it `is_marked`, and dashed if it `is_pruned`."""

    text: str
    children: Sequence["Box"] = ()
    colour: str = "#ffffff"
    is_marked: bool = False
    is_pruned: bool = False

    @property
    def width(self) -> int:
        """The number of leaves."""
        return sum(child.width for child in self.children) or 1

    @property
    def height(self) -> int:
        """The number of levels."""
        return 1 + max((child.height for child in self.children), default=0)


def tree_plot(root: Box, levels: Sequence[str], caption: str = "", leaf_inches: float = 0.5) -> Plot:
    """The tree, with the name of each level beside it."""
    width = max(6, 0.6 + leaf_inches * root.width)
    return Plot(partial(_draw_tree, root=root, levels=levels), caption, width, 0.3 + 0.75 * len(levels))


def _draw_tree(axes: "Axes", root: Box, levels: Sequence[str]) -> None:
    _draw_box(axes, root, 0, 0)
    axes.set(xlim=(0, root.width), ylim=(len(levels) - 0.6, -0.5), xticks=[], frame_on=False)
    axes.set_yticks(range(len(levels)), levels)
    axes.tick_params(length=0)
    axes.grid(False)


def _draw_box(axes: "Axes", box: Box, left: int, level: int) -> None:
    """A node stands over the middle of its leaves, of which the first is at `left`."""
    x = left + box.width / 2
    ink = _GREY if box.is_pruned else _DARK
    frame = {
        "boxstyle": "round,pad=0.3",
        "facecolor": "#ffffff" if box.is_pruned else box.colour,
        "edgecolor": "C3" if box.is_marked else ink,
        "linestyle": "--" if box.is_pruned else "-",
    }
    axes.text(x, level, box.text, ha="center", va="center", fontsize=9, color=ink, bbox=frame)
    for child in box.children:
        axes.plot(
            [x, left + child.width / 2],
            [level, level + 1],
            color="C3" if child.is_marked else _GREY,
            linewidth=2.5 if child.is_marked else 1,
            linestyle="--" if child.is_pruned else "-",
        )
        _draw_box(axes, child, left, level + 1)
        left += child.width
