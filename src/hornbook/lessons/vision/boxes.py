"""What the lessons on bounding boxes share: checking, naming and drawing boxes, and working an IoU."""

from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.lessons.latex import num, rounded
from hornbook.lessons.steps import Formula
from hornbook.models.detection.boxes import area, box_sizes, intersection, iou

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GREY = "#8c959f"
GREEN = "#1a7f37"
RED = "#cf222e"


def check_boxes(name: str, boxes: Array) -> None:
    """Refuse a box that has no area."""
    for box in boxes.reshape(-1, 4):
        if (box_sizes(box) <= 0).any():
            raise HornbookError(
                tr(
                    "A box is its top left and bottom right corners, x1 y1 x2 y2, so x1 < x2 and y1 < y2."
                    " In {name}, {box} is not such a box.",
                    name=name,
                    box=as_text(box),
                )
            )


def scored_boxes(name: str, rows: Array) -> tuple[Array, Array]:
    """Split rows into boxes and scores. Boxes without scores are taken to be in order, from the best down."""
    if rows.shape[1] not in (4, 5):
        raise HornbookError(
            tr("Each row of {name} is a box x1 y1 x2 y2, which its score may follow. Put ; between rows.", name=name)
        )
    check_boxes(name, rows[:, :4])
    scores = rows[:, 4] if rows.shape[1] == 5 else np.linspace(0.9, 0.5, len(rows)).round(2)
    return rows[:, :4], scores


def letter(index: int) -> str:
    """The name of a box."""
    return ascii_uppercase[index]


def as_text(values: Array) -> str:
    """A box or a point, such as (0, 0, 4, 4)."""
    return f"({', '.join(map(rounded, values))})"


def worked_iou(a: Array, b: Array, names: str = "") -> Formula:
    """The IoU of two boxes, with their areas in the fraction. `names` follows the word IoU."""
    shared = num(intersection(a, b))
    fraction = rf"\frac{{{shared}}}{{{num(area(a))} + {num(area(b))} - {shared}}}"
    return Formula(rf"\operatorname{{IoU}}{names} = {fraction} = {num(iou(a, b))}")


def draw_box(axes: "Axes", box: Array, colour: str, name: str = "", *, corner: int = 0, **style: Any) -> None:
    """Draw an outline. Its `name` is written inside a corner, counted clockwise from the top left."""
    left, top, right, bottom = box
    xs = [left, right, right, left, left]
    ys = [top, top, bottom, bottom, top]
    axes.plot(xs, ys, color=colour, **style)
    if name:
        is_left = corner in (0, 3)
        is_top = corner in (0, 1)
        axes.annotate(
            name,
            (xs[corner], ys[corner]),
            (2 if is_left else -2, -2 if is_top else 2),
            textcoords="offset points",
            ha="left" if is_left else "right",
            va="top" if is_top else "bottom",
            color=colour,
        )


def fill_box(axes: "Axes", box: Array, colour: str, label: str | None = None) -> None:
    """Shade a box."""
    left, top, right, bottom = box
    axes.fill_between([left, right], top, bottom, color=colour, alpha=0.25, linewidth=0, label=label)


def as_image(axes: "Axes") -> None:
    """Call this last. As in an image, y grows downwards, and both axes have one scale."""
    axes.set_aspect("equal")
    axes.yaxis.set_inverted(True)
    if axes.get_legend_handles_labels()[1]:
        axes.legend()
