"""Plots as SVG. Their text stays text, so that the browser draws Chinese labels with its own fonts."""

import html
import io
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator

from hornbook.report.text import printable, shortened, text_width

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "hornbook",
    "text.parse_math": False,  # a class may be called $x$
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8c959f",
    "xtick.color": "#59636e",
    "ytick.color": "#59636e",
}
_USUAL_WIDTH = 5  # inches: one fits a phone, and two a laptop
_SMALLEST = 65  # pixels to the inch. Any smaller, and text is illegible
_LARGEST = 110
_TICK = 16  # Latin letters in a tick's label
_LETTERS_AN_INCH = 10

Curve = tuple[Sequence[float], Sequence[float]]


def drawn(draw: Callable[[Axes], object], width: float = _USUAL_WIDTH, height: float = 3) -> str:
    """The HTML of whatever `draw` puts on a pair of axes. Labels are cut to fit, and a legend is set below as text."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(width, height), frameon=False)
        axes = figure.add_subplot()
        axes.locator_params("x", nbins=5)  # leaves room for numbers in the millions
        draw(axes)
        _fit_labels(axes.xaxis, width)
        _fit_labels(axes.yaxis, height)
        if legend := axes.get_legend():
            legend.remove()
        figure.tight_layout(pad=0.4)
        svg = io.StringIO()
        FigureCanvasSVG(figure).print_svg(svg, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    size = f"width: clamp({width * _SMALLEST:.0f}px, 100%, {width * _LARGEST:.0f}px)"
    rest = svg.getvalue().partition("<svg")[2]
    broad = " broad" if width > min(_USUAL_WIDTH, 2 * height) else ""
    return f'<div class="scroll{broad}"><svg style="{size}"{rest}</div>{_key(legend) if legend else ""}'


def curves(
    lines: Mapping[str, Curve], x_label: str, y_label: str, levels: Mapping[str, float] | None = None, **limits: Any
) -> str:
    """Named curves, with dashed `levels` to compare them with. `limits` are `xlim` and `ylim`."""

    def draw(axes: Axes) -> None:
        handles = [axes.plot(x, y, marker="." if len(x) < 40 else "")[0] for x, y in lines.values()]
        handles += [axes.axhline(level, color="grey", linestyle="--", linewidth=1) for level in (levels or {}).values()]
        axes.set(xlabel=x_label, ylabel=y_label, **limits)
        axes.legend(handles, [*lines, *(levels or {})])
        axes.locator_params("x", integer=all(x % 1 == 0 for xs, _ in lines.values() for x in xs))

    return drawn(draw)


def margin(ticks: Iterable[str]) -> float:
    """The inches that an axis needs beside it, for these labels of its ticks and its own."""
    return 0.6 + min(max(map(text_width, ticks), default=0), _TICK) / _LETTERS_AN_INCH


def _fit_labels(axis: Axis, inches: float) -> None:
    axis.label.set_text(shortened(axis.label.get_text(), int(_LETTERS_AN_INCH * inches)))
    if isinstance(axis.get_major_locator(), FixedLocator):
        labels = axis.set_ticklabels([shortened(label.get_text(), _TICK) for label in axis.get_ticklabels()])
        short = [label for label in labels if text_width(label.get_text()) <= 2]
        for label in short:  # stands upright, unless a slanting neighbour would cross it
            if label.get_rotation() == 90 or (label.get_rotation() and len(short) == len(labels)):
                label.set(rotation=0, ha="center", rotation_mode="default")


def _key(legend: Legend) -> str:
    """As text, a legend wraps, and covers no data."""
    entries = (
        f"<li>{_swatch(handle)}{html.escape(printable(label.get_text()))}</li>"
        for handle, label in zip(legend.legend_handles, legend.get_texts(), strict=True)
    )
    return f'<ul class="key">{"".join(entries)}</ul>'


def _swatch(handle: Any) -> str:
    if isinstance(handle, Line2D):
        sign = {"-": "━", "--": "╍"}.get(str(handle.get_linestyle()), "●")
        colour = handle.get_color()
    else:
        sign = "●"
        colour = handle.get_facecolor()
        if not len(colour):  # a hollow marker
            sign = "○"
            colour = handle.get_edgecolor()
    return f'<b style="color: {to_hex(colour)}">{sign}</b>'
