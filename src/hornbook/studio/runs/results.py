"""Showing the rows of `predict`: one answer in large type, many in a table, and pictures and forecasts as such."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from nicegui import ui

from hornbook.data.images import Unreadable, is_picture
from hornbook.i18n import tr
from hornbook.report.embedding import data_uri
from hornbook.report.keys import with_term
from hornbook.report.text import shown
from hornbook.studio.runs.pieces import table

Row = dict[str, Any]

_MOST_ROWS = 100
_MOST_BARS = 5
_MOST_CLASSES = 3  # that have a column each
_MOST_NUMBERS = 8  # of a vector
_LONGEST_CELL = 600  # characters
_LONGEST_SIDE = 900  # pixels
_OF_A_CLASS = "probability_"


def pictures(paths: Iterable[Path]) -> list[tuple[str, str]]:
    """The name and the data URL of each picture among these files."""
    from hornbook.data.images.decode import open_picture
    from hornbook.tasks.images.drawing import as_jpeg

    found = []
    for path in filter(is_picture, paths):
        with suppress(Unreadable):
            image = open_picture(path, _LONGEST_SIDE)
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            found.append((path.name, data_uri(as_jpeg(image))))
    return found


def show_pictures(found: Sequence[tuple[str, str]]) -> None:
    """One picture is large, and several form a grid."""
    if found:
        with ui.element().classes("run-picture" if len(found) == 1 else "run-pictures"):
            for name, url in found:
                ui.element("img").props.update(src=url, alt=name, title=name)


def show_rows(rows: Sequence[Row], target: str | None) -> None:
    """`target` names what is predicted, if that is a column. Columns that hold pictures are left out."""
    if not rows:
        ui.label(tr("The model found nothing in this input.")).classes("run-answer")
        return
    names = [name for name, cell in rows[0].items() if not isinstance(cell, np.ndarray) or cell.ndim < 2]
    classes = [name for name in names if name.startswith(_OF_A_CLASS)]
    if len(rows) == 1:
        _show_one({name: rows[0][name] for name in names}, classes, target)
        return
    names = [name for name in names if name not in classes or len(classes) <= _MOST_CLASSES]
    if len(rows) > _MOST_ROWS:
        ui.label(tr("The first {count:,} of {total:,} rows.", count=_MOST_ROWS, total=len(rows))).classes("muted")
    table([*map(with_term, names)], ([_text(row[name]) for name in names] for row in rows[:_MOST_ROWS]))


def _show_one(row: Row, classes: Sequence[str], target: str | None) -> None:
    words = row.get("input")
    answer = row.get("prediction")
    if isinstance(words, list) and isinstance(answer, list):  # a tag for each word
        with ui.element().classes("run-tags"):
            for word, tag in zip(words, answer, strict=True):
                with ui.element():
                    ui.label(word)
                    ui.label(str(tag)).classes("muted")
        return
    if "prediction" in row:
        ui.label(target or with_term("prediction")).classes("muted")
        ui.label(_text(answer)).classes("run-answer")
    with ui.element().classes("run-bars"):
        for name in sorted(classes, key=row.__getitem__, reverse=True)[:_MOST_BARS]:
            ui.label(name.removeprefix(_OF_A_CLASS))
            with ui.element().classes("run-bar"):
                ui.element().style(f"width: {row[name]:.1%}")
            ui.label(f"{row[name]:.1%}")
    told = {"input", "prediction", *classes, *(["probability"] if classes else [])}
    for name in (name for name in row if name not in told):
        ui.label(f"{with_term(name)}: {_text(row[name])}")


def show_forecast(rows: Sequence[Row]) -> None:
    """A curve of one series, with its interval if it has one. Several series have only their table."""
    time = "date" if "date" in rows[0] else "time"
    times = [str(row[time]) for row in rows]
    if len(times) < 2 or len(set(times)) < len(times):
        return
    line = {"type": "line", "color": "#0b5cad", "showSymbol": False}
    bounds = [name for name in ("lower", "upper") if name in rows[0]]
    series = [
        line | {"name": with_term(name), "data": [row[name] for row in rows], "lineStyle": {"type": style}}
        for name, style in [("prediction", "solid"), *((bound, "dotted") for bound in bounds)]
    ]
    axes = {"xAxis": {"type": "category", "data": times}, "yAxis": {"scale": True}}
    margins = {"left": 40, "right": 40, "top": 40, "bottom": 10, "containLabel": True}
    legend = {"top": 0, "itemStyle": {"opacity": 0}, "selectedMode": False}
    ui.echart(axes | {"series": series, "legend": legend, "grid": margins, "animation": False})


def _text(cell: object) -> str:
    if type(cell) is list:
        items = [*map(_text, cell[:_MOST_NUMBERS]), *(["…"] if len(cell) > _MOST_NUMBERS else [])]
        return ", ".join(items)
    text = "" if cell is None else shown(cell) if isinstance(cell, float) else str(cell)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
