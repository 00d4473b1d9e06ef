"""A flow of boxes and arrows. It is laid out once, on a grid of characters, and drawn as text or as a picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from typing import TYPE_CHECKING, NamedTuple

from hornbook.lessons.steps import Listing, Plot
from hornbook.report.text import text_width

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GAP = 3  # columns between two boxes, and before the arrow at the side
_COLUMN_INCHES = 0.085
_LINE_INCHES = 0.15
_INK = "#59636e"

Point = tuple[int, int]
"""A column and a line."""


class Arrow(NamedTuple):
    """An arrow at the side, between the last boxes of two rows. It is a loop if it leads up, and else a shortcut."""

    start: int
    end: int
    label: str


class Flow(NamedTuple):
    """Rows of labelled boxes, from the top down.

    Between two rows of equal length, each box leads to the one below it. Otherwise each leads to all of the next row.
    """

    rows: Sequence[Sequence[str]]
    arrow: Arrow | None = None


@dataclass(frozen=True)
class _Box:
    """A box is three lines high. `x` and `y` are its centre, and its sides are `reach` columns from there."""

    label: str
    x: int
    y: int
    reach: int


@dataclass(frozen=True)
class _Layout:
    """Each path runs from the edge of a box to the edge of another. The note starts at `note_at`."""

    boxes: list[_Box]
    paths: list[list[Point]]
    note: str
    note_at: Point

    @property
    def width(self) -> int:
        return self.note_at[0] + text_width(self.note)

    @property
    def height(self) -> int:
        return self.boxes[-1].y + 2


def as_text(flow: Flow) -> Listing:
    """The flow in ASCII, since a Chinese console may give the box-drawing characters two columns."""
    layout = _lay_out(flow)
    grid = [[" "] * layout.width for _ in range(layout.height)]
    _write_paths(grid, layout.paths)
    for box in layout.boxes:
        inside = 2 * box.reach - 1
        spare = inside - text_width(box.label)
        edge = f"+{'-' * inside}+"
        middle = f"|{' ' * (spare // 2)}{box.label}{' ' * (spare - spare // 2)}|"
        for y, text in enumerate([edge, middle, edge], box.y - 1):
            _write(grid, (box.x - box.reach, y), text)
    _write(grid, layout.note_at, layout.note)
    return Listing("\n".join("".join(line).rstrip() for line in grid))


def as_picture(flow: Flow) -> Plot:
    """The flow for a page."""
    layout = _lay_out(flow)
    return Plot(partial(_draw, layout), width=layout.width * _COLUMN_INCHES, height=layout.height * _LINE_INCHES)


def _lay_out(flow: Flow) -> _Layout:
    rows = _place_boxes(flow.rows)
    boxes = [box for row in rows for box in row]
    paths = [path for upper, lower in pairwise(rows) for path in _connect(upper, lower)]
    lane = max(box.x + box.reach for box in boxes) + _GAP + 1
    if flow.arrow is None:
        return _Layout(boxes, paths, "", (lane, 0))
    start = rows[flow.arrow.start][-1]
    end = rows[flow.arrow.end][-1]
    side = [(start.x + start.reach, start.y), (lane, start.y), (lane, end.y), (end.x + end.reach, end.y)]
    return _Layout(boxes, [*paths, side], flow.arrow.label, (lane + 2, (start.y + end.y) // 2))


def _place_boxes(rows: Sequence[Sequence[str]]) -> list[list[_Box]]:
    """The rows are centred. Rows of equal length get boxes of equal width, so that their columns line up."""
    reaches: dict[int, int] = {}
    for row in rows:
        reaches[len(row)] = max(reaches.get(len(row), 0), *(text_width(label) // 2 + 2 for label in row))
    half_pitches = {count: reach + (_GAP + 1) // 2 for count, reach in reaches.items()}
    centre = max((count - 1) * half_pitches[count] + reach for count, reach in reaches.items())
    placed: list[list[_Box]] = []
    y = 1
    for row in rows:
        count = len(row)
        if placed:
            y += 4 if len(placed[-1]) == count else 5  # a fork needs a line of its own
        columns = (centre + (2 * index - count + 1) * half_pitches[count] for index in range(count))
        placed.append([_Box(label, x, y, reaches[count]) for label, x in zip(row, columns, strict=True)])
    return placed


def _connect(upper: list[_Box], lower: list[_Box]) -> Iterator[list[Point]]:
    pairs = zip(upper, lower, strict=True) if len(upper) == len(lower) else product(upper, lower)
    for start, end in pairs:
        corners = [] if start.x == end.x else [(start.x, start.y + 2), (end.x, start.y + 2)]
        yield [(start.x, start.y + 1), *corners, (end.x, end.y - 1)]


def _write_paths(grid: list[list[str]], paths: list[list[Point]]) -> None:
    for path in paths:
        for (x0, y0), (x1, y1) in pairwise(path):
            for x, y in product(range(min(x0, x1), max(x0, x1) + 1), range(min(y0, y1), max(y0, y1) + 1)):
                grid[y][x] = "|" if x0 == x1 else "-"
    for _, *corners, (x, y) in paths:
        for corner in corners:
            _write(grid, corner, "+")
        if corners and corners[-1][1] == y:
            grid[y][x + 1] = "<"
        else:
            grid[y - 1][x] = "v"


def _write(grid: list[list[str]], at: Point, text: str) -> None:
    """The whole text goes into its first cell, and the other cells that it covers are emptied."""
    x, y = at
    if width := text_width(text):
        grid[y][x : x + width] = [text] + [""] * (width - 1)


def _draw(layout: _Layout, axes: "Axes") -> None:
    from matplotlib.patches import Rectangle

    axes.set(xlim=(-1, layout.width), ylim=(layout.height - 0.5, -0.5))
    axes.set_axis_off()
    head = {"arrowstyle": "-|>", "color": _INK, "shrinkA": 0, "shrinkB": 0}
    for *points, end in layout.paths:
        axes.plot(*zip(*points, strict=True), color=_INK, linewidth=1)
        axes.annotate("", end, points[-1], arrowprops=head)
    for box in layout.boxes:
        corner = (box.x - box.reach, box.y - 1)
        axes.add_patch(Rectangle(corner, 2 * box.reach, 2, facecolor="#e8f1fa", edgecolor="#1f77b4"))
        axes.text(box.x, box.y, box.label, ha="center", va="center", fontsize=9, in_layout=False)
    x, y = layout.note_at
    axes.text(x - 1, y, layout.note, va="center", color=_INK, fontsize=9, in_layout=False)
