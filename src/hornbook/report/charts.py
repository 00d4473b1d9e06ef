"""Curves, scatter plots, bars and heat maps, written straight as SVG.

These are in nearly every report, and importing matplotlib would take a tenth of a short run. `plots.py` draws the rest.
Lengths are in points, 72 to the inch.
"""

import html
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from hornbook.report.text import printable, shortened, text_width

Curve = tuple[Sequence[float], Sequence[float]]

USUAL_WIDTH = 5
"""Inches: one plot fits a phone, and two a laptop."""
LONGEST_TICK = 16
"""Latin letters in a tick's label."""

_COLOURS = "#1f77b4 #ff7f0e #2ca02c #d62728 #9467bd #8c564b #e377c2 #7f7f7f #bcbd22 #17becf".split()  # noqa: SIM905
_GREY = "#8c959f"
_MUTED = "#59636e"
_LIGHTEST = (247, 251, 255)
_DARKEST = (8, 69, 148)
_SMALLEST = 65  # pixels to the inch. Any smaller, and text is illegible
_LARGEST = 110
_INCH = 72
_LETTER = 6.5  # the width of a Latin letter, at most
_LINE = 18  # the room for a line of text
_CELL = 24
_MOST_MARKED = 40  # points of a curve


def curves(
    lines: Mapping[str, Curve],
    x_label: str,
    y_label: str,
    levels: Mapping[str, float] | None = None,
    ylim: tuple[float, float] | None = None,
) -> str:
    """The HTML of named curves, with dashed `levels` to compare them with. Points that are not finite are left out."""
    points = [[(x, y) for x, y in zip(*line, strict=True) if math.isfinite(x + y)] for line in lines.values()]
    levels = {name: level for name, level in (levels or {}).items() if math.isfinite(level)}
    xs = [x for line in points for x, _ in line]
    x_limits = _limits(xs)
    y_limits = ylim or _limits([*(y for line in points for _, y in line), *levels.values()])
    x_ticks = _ticks(*x_limits, most=5, whole=all(x % 1 == 0 for x in xs))
    axes = _Axes(x_limits, y_limits, x_ticks, _ticks(*y_limits, most=7), USUAL_WIDTH * _INCH, 3 * _INCH)
    axes.draw_labels(x_label, y_label)
    entries = []
    for name, line, colour in zip(lines, points, itertools.cycle(_COLOURS), strict=False):
        axes.draw_line(line, f"stroke: {colour}; stroke-width: 1.5")
        for x, y in line if len(line) < _MOST_MARKED else []:
            _add(axes.svg, "circle", cx=axes.x(x), cy=axes.y(y), r=2, fill=colour)
        entries.append(("━", colour, name))
    for name, level in levels.items():
        axes.draw_line([(x, level) for x in x_limits], f"stroke: {_GREY}; stroke-dasharray: 4 2")
        entries.append(("╍", _GREY, name))
    return axes.html() + key(entries)


def time_plot(
    lines: Mapping[str, Sequence[float]], margins: Sequence[float], ticks: Mapping[int, str], y_label: str, band: str
) -> str:
    """The HTML of values at the steps 0, 1, 2, with a gap for NaN. The `band` reaches `margins` round the last line."""
    *_, last = lines.values()
    lower = [value - margin for value, margin in zip(last, margins, strict=True)]
    upper = [value + margin for value, margin in zip(last, margins, strict=True)]
    y_limits = _limits([y for line in (*lines.values(), lower, upper) for y in line if math.isfinite(y)])
    axes = _Axes(_limits([0, len(last) - 1]), y_limits, ticks, _ticks(*y_limits, most=6), USUAL_WIDTH * _INCH, 170)
    axes.draw_labels("", y_label)
    entries = []
    for (name, line), colour in zip(lines.items(), _COLOURS, strict=False):
        stretches = _stretches(line)
        for stretch in stretches:
            axes.draw_line(stretch, f"stroke: {colour}; stroke-width: 1.2")
        is_short = sum(map(len, stretches)) < _MOST_MARKED
        axes.draw_dots([point for each in stretches if is_short or len(each) == 1 for point in each], colour)
        entries.append(("━", colour, name))
    for bottom, top in zip(_stretches(lower), _stretches(upper), strict=True):
        axes.draw_line(bottom + top[::-1], f"fill: {colour}; stroke: {colour}; opacity: 0.2")
    if _stretches(lower):
        entries.append(("■", f"{colour}55", band))
    return axes.html() + key(entries)


def _stretches(values: Sequence[float]) -> list[list[tuple[float, float]]]:
    """The runs of finite values, each with its step."""
    runs = itertools.groupby(enumerate(values), key=lambda point: math.isfinite(point[1]))
    return [list(points) for is_finite, points in runs if is_finite]


def scatter(xs: Sequence[float], ys: Sequence[float], x_label: str, y_label: str, level: float) -> str:
    """The HTML of points, with a horizontal line at the `level`."""
    points = [(x, y) for x, y in zip(xs, ys, strict=True) if math.isfinite(x + y)]
    x_limits = _limits([x for x, _ in points])
    y_limits = _limits([level, *(y for _, y in points)])
    ticks = _ticks(*x_limits, most=5), _ticks(*y_limits, most=7)
    axes = _Axes(x_limits, y_limits, *ticks, USUAL_WIDTH * _INCH, 3 * _INCH)
    axes.draw_labels(x_label, y_label)
    axes.draw_line([(x, level) for x in x_limits], f"stroke: {_GREY}")
    axes.draw_dots(points, _COLOURS[0])
    return axes.html()


def bars(labels: Sequence[str], shares: Sequence[float], colours: Sequence[str], x_label: str) -> str:
    """The HTML of horizontal bars, each of a length from 0 to 1."""
    rows = dict(enumerate(labels))
    height = _LINE * (len(rows) + 3)
    axes = _Axes((0, 1), (len(rows) - 0.5, -0.5), _ticks(0, 1, most=5), rows, USUAL_WIDTH * _INCH, height)
    for row, (share, colour) in enumerate(zip(shares, colours, strict=True)):
        axes.draw_box(0, row - 0.4, share, row + 0.4, colour)
    axes.draw_labels(x_label, "")
    return axes.html()


def heat_map(
    labels: Sequence[str],
    shares: Sequence[Sequence[float]],
    counts: Sequence[Sequence[int]],
    x_label: str,
    y_label: str,
) -> str:
    """The HTML of a square matrix. A cell is shaded by its share, from 0 to 1, and shows its count unless that is 0."""
    ticks = dict(enumerate(labels))
    widest = max(len(str(count)) for row in counts for count in row)
    side = len(labels) * max(_CELL, widest * _LETTER, 2 * _INCH / len(labels)) + _room(ticks) + 2 * _LINE
    limits = (-0.5, len(labels) - 0.5)
    axes = _Axes(limits, (limits[1], limits[0]), ticks, ticks, side, side, turned=_room(ticks) > 2 * _LETTER)
    for row, column in itertools.product(ticks, repeat=2):
        share = shares[row][column]
        shade = (round(light + share * (dark - light)) for light, dark in zip(_LIGHTEST, _DARKEST, strict=True))
        axes.draw_box(column - 0.5, row - 0.5, column + 0.5, row + 0.5, f"#{bytes(shade).hex()}")
        if count := counts[row][column]:
            axes.write(str(count), axes.x(column), axes.y(row), colour="white" if share > 0.55 else "black")
    axes.draw_labels(x_label, y_label)
    return axes.html()


def scrolled(svg: str, width: float, height: float) -> str:
    """The HTML of an SVG of so many inches. It shrinks with the window while it is legible, and then it scrolls."""
    size = f"width: clamp({width * _SMALLEST:.0f}px, 100%, {width * _LARGEST:.0f}px)"
    broad = " broad" if width > min(USUAL_WIDTH, 2 * height) else ""
    return f'<div class="scroll{broad}"><svg style="{size}"{svg.partition("<svg")[2]}</div>'


def key(entries: Iterable[tuple[str, str, str]]) -> str:
    """The HTML of a legend, from each entry's sign, colour and label. As text it wraps, and covers no data."""
    items = (
        f'<li><b style="color: {colour}">{sign}</b>{html.escape(printable(label))}</li>'
        for sign, colour, label in entries
    )
    return f'<ul class="key">{"".join(items)}</ul>'


@dataclass
class _Axes:
    """A pair of axes. Limits run from left to right, and from bottom to top. The labels of `turned` x ticks run up."""

    x_limits: tuple[float, float]
    y_limits: tuple[float, float]
    x_ticks: Mapping[float, str] | Mapping[int, str]
    y_ticks: Mapping[float, str] | Mapping[int, str]
    width: float
    height: float
    turned: bool = False

    def __post_init__(self) -> None:
        self.left = _room(self.y_ticks) + 1.5 * _LINE
        self.right = self.width - max(_LINE / 2, 0 if self.turned else _room(self.x_ticks) / 2)
        self.top = _LINE / 2
        self.bottom = self.height - 1.5 * _LINE - (_room(self.x_ticks) if self.turned else _LINE / 2)
        self.svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {self.width:g} {self.height:g}")

    def x(self, value: float) -> float:
        low, high = self.x_limits
        return self.left + (value - low) / (high - low) * (self.right - self.left)

    def y(self, value: float) -> float:
        low, high = self.y_limits
        return self.bottom + (value - low) / (high - low) * (self.top - self.bottom)

    def draw_line(self, points: Iterable[tuple[float, float]], style: str) -> None:
        places = " ".join(f"{self.x(x):.1f},{self.y(y):.1f}" for x, y in points)
        _add(self.svg, "polyline", points=places, style=f"fill: none; stroke-linejoin: round; {style}")

    def draw_dots(self, points: Sequence[tuple[float, float]], colour: str) -> None:
        if points:
            path = "".join(f"M{self.x(x):.1f} {self.y(y):.1f}h0" for x, y in points)
            _add(self.svg, "path", d=path, style=f"stroke: {colour}; stroke-width: 3; stroke-linecap: round")

    def draw_box(self, x0: float, y0: float, x1: float, y1: float, colour: str) -> None:
        left = self.x(x0)
        top = self.y(y0)
        _add(self.svg, "rect", x=left, y=top, width=self.x(x1) - left, height=self.y(y1) - top, fill=colour)

    def draw_labels(self, x_label: str, y_label: str) -> None:
        """Draw the two axes, with their ticks and their names."""
        path = f"M{self.left:.1f} {self.top:.1f}V{self.bottom:.1f}H{self.right:.1f}"
        for value, label in self.x_ticks.items():
            path += f"M{self.x(value):.1f} {self.bottom:.1f}v3"
            anchor, gap = ("end", 6) if self.turned else ("middle", 12)
            self.write(shortened(label, LONGEST_TICK), self.x(value), self.bottom + gap, anchor, _MUTED, self.turned)
        for value, label in self.y_ticks.items():
            path += f"M{self.left:.1f} {self.y(value):.1f}h-3"
            self.write(shortened(label, LONGEST_TICK), self.left - 6, self.y(value), "end", _MUTED)
        _add(self.svg, "path", d=path, style=f"fill: none; stroke: {_GREY}; stroke-width: 0.8")
        x_label = shortened(x_label, int((self.right - self.left) / _LETTER))
        y_label = shortened(y_label, int((self.bottom - self.top) / _LETTER))
        self.write(x_label, (self.left + self.right) / 2, self.height - _LINE / 2)
        self.write(y_label, _LINE / 2, (self.top + self.bottom) / 2, turned=True)

    def write(
        self, text: str, x: float, y: float, anchor: str = "middle", colour: str = "black", turned: bool = False
    ) -> None:
        if text:
            style = f"font-size: 10px; text-anchor: {anchor}; dominant-baseline: central; fill: {colour}"
            turn = {"transform": f"rotate(-90 {x:.1f} {y:.1f})"} if turned else {}
            _add(self.svg, "text", x=x, y=y, style=style, **turn).text = text

    def html(self) -> str:
        return scrolled(tostring(self.svg, "unicode"), self.width / _INCH, self.height / _INCH)


def _add(parent: Element, tag: str, **attributes: str | float) -> Element:
    written = {name: value if isinstance(value, str) else f"{value:.1f}" for name, value in attributes.items()}
    return SubElement(parent, tag, written)


def _room(ticks: Mapping[float, str] | Mapping[int, str]) -> float:
    """The length of the longest label."""
    return _LETTER * min(max(map(text_width, ticks.values()), default=0), LONGEST_TICK)


def _limits(values: Sequence[float]) -> tuple[float, float]:
    """The range of the values, with a margin. Values that differ only by rounding count as equal."""
    low = float(min(values, default=0))
    high = float(max(values, default=1))
    margin = (abs(high) if math.isclose(low, high, rel_tol=1e-6) else high - low) / 20
    margin = margin if margin > 1e-300 else 0.05
    return low - margin, high + margin


def _ticks(low: float, high: float, most: int, whole: bool = False) -> dict[float, str]:
    """Labelled multiples of 1, 2 or 5 times a power of ten, with at most so many intervals between the limits."""
    least_step = max((high - low) / most, 1 if whole else 0)
    exponent = math.floor(math.log10(least_step))
    step = next(digit * 10.0**exponent for digit in (1, 2, 5, 10) if digit * 10.0**exponent >= least_step)
    values = [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
    decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
    is_short = decimals <= 6 and max(-low, high) < 1e8
    return {value: f"{value:z,.{decimals}f}" if is_short else f"{value:z.8g}" for value in values}
