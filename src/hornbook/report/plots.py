"""Plots as SVG. Their text stays text, so that the browser draws Chinese labels with its own fonts."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "hornbook",
    "text.parse_math": False,  # a class may be called $x$
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}

Curve = tuple[Sequence[float], Sequence[float]]


def drawn(draw: Callable[[Axes], object], width: float = 7.5, height: float = 3.4) -> str:
    """The SVG element of whatever `draw` puts on a pair of axes."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(width, height))
        draw(figure.add_subplot())
        figure.tight_layout()
        svg = io.StringIO()
        FigureCanvasSVG(figure).print_svg(svg, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return svg.getvalue()[svg.getvalue().index("<svg") :]


def curves(lines: Mapping[str, Curve], x_label: str, y_label: str, levels: Mapping[str, float] | None = None) -> str:
    """Named curves, with dashed `levels` to compare them with."""

    def draw(axes: Axes) -> None:
        handles = [axes.plot(x, y, marker="." if len(x) < 40 else "")[0] for x, y in lines.values()]
        handles += [axes.axhline(level, color="grey", linestyle="--", linewidth=1) for level in (levels or {}).values()]
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.legend(handles, [*lines, *(levels or {})])

    return drawn(draw)
