"""A few items of each kind of data, as they were read, for `preview`."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image, ImageDraw

from hornbook.data.images.decode import Unreadable, open_picture
from hornbook.data.images.pictures import Pictures
from hornbook.i18n import tr
from hornbook.report.charts import curves
from hornbook.report.page import Figure, Gallery, Passage, Section, Table
from hornbook.report.text import shortened
from hornbook.tasks.detection.drawing import canvas_of, draw_objects
from hornbook.tasks.images.drawing import as_jpeg, class_colour, evenly_spaced

if TYPE_CHECKING:
    from hornbook.data.annotations.dataset import AnnotatedDataset
    from hornbook.data.faces.landmarks import LandmarkDataset
    from hornbook.data.segmentation.dataset import MaskDataset
    from hornbook.data.series.panel import Panel
    from hornbook.data.tables.schema import Schema
    from hornbook.data.tables.table import Table as Rows

_ROWS = 6
_COLUMNS = 60
_CHARACTERS = 700
_LONGEST_CELL = 160
_POINTS = 600
_SMALL = 104  # pixels
_LARGE = 240


def excerpt(data: Any) -> list[Section]:
    """Some items of any reader's data. Its class goes by name here, so that no other family is imported."""
    match type(data).__name__:
        case "Pictures":
            return [_gallery(data, lambda item: f"{data.labels[item]}".strip())]
        case "PictureTable":
            return excerpt(data.pictures())
        case "Domains":
            return [*excerpt(data.a), *excerpt(data.b)]
        case "Captioned":
            return [_gallery(data.pictures, lambda item: data.captions[item][0], _plain, _LARGE)]
        case "AnnotatedDataset":
            return [_annotated(data)]
        case "MaskDataset":
            return [_masked(data)]
        case "LandmarkDataset":
            return [_with_landmarks(data)]
        case "Panel":
            return [_series(data)]
        case "Corpus":
            return [Passage(tr("How it begins"), next(data.chunks())[:_CHARACTERS])]
        case "GridMap":
            return [Passage(tr("The map"), data.text)]
        case _:
            return _texts(data)


def columns_table(rows: "Rows", schema: "Schema") -> Table:
    """How each column of a table is used, with a few of its values."""
    uses = {column.name: tr(column.role) for column in schema.columns} | {schema.target: tr("the target")}
    lines = []
    for name in rows.columns[:_COLUMNS]:
        cells = rows.text(name)
        values = cells.drop_nulls().head(1000).unique(maintain_order=True).head(3)
        lines.append([name, uses.get(name, tr("left out")), cells.null_count(), " · ".join(map(shortened, values))])
    caption = tr("The first {count} of {total:,}.", count=len(lines), total=len(rows.columns))
    headings = [tr("column"), tr("used as"), tr("empty cells"), tr("some values")]
    return Table(tr("Columns"), headings, lines, caption=caption if len(rows.columns) > _COLUMNS else "")


def _texts(data: Any) -> list[Section]:
    match type(data).__name__:
        case "Texts":
            return [_examples([tr("class"), tr("text")], zip(map(str, data.labels), data.texts, strict=True))]
        case "Tagged":
            tagged = (zip(words, tags, strict=True) for words, tags in zip(data.sentences, data.tags, strict=True))
            return [_examples([tr("words and tags")], ([" ".join(map("/".join, pairs))] for pairs in tagged))]
        case "Pairs":
            return [_examples(data.sides, zip(data.sources, data.targets, strict=True))]
        case "Dialogues":
            return [_examples([tr("prompt"), tr("reply")], (turns[-2:] for turns in data.conversations))]
        case "Preferences":
            rows = ((pair.prompt[-1], pair.chosen, pair.rejected) for pair in data.pairs)
            return [_examples([tr("prompt"), tr("chosen"), tr("rejected")], rows)]
        case _:
            return []


def _examples(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    every = list(rows)
    chosen = [[shortened(cell, _LONGEST_CELL) for cell in every[item]] for item in evenly_spaced(len(every), _ROWS)]
    return Table(tr("Some training examples"), headings, chosen)


def _series(panel: "Panel") -> Figure:
    series = panel.longest
    steps = np.arange(len(series))[-_POINTS:]
    first, last = series.labels(steps[[0, -1]])
    name = str(panel.options.target or "")
    plot = curves({series.name or name: (steps.tolist(), series.values[steps].tolist())}, tr("step"), name)
    return Figure(
        tr("The end of the training set"), plot, caption=tr("From {first} to {last}.", first=first, last=last)
    )


def _plain(item: int, image: Image.Image, side: int) -> Image.Image:
    """A small picture is enlarged without blur."""
    scale = side / max(image.size)
    resampling = Image.Resampling.NEAREST if scale > 1 else Image.Resampling.BILINEAR
    return image.convert("RGB").resize([max(round(length * scale), 1) for length in image.size], resampling)


def _gallery(
    pictures: Pictures,
    label: Callable[[int], str],
    draw: Callable[[int, Image.Image, int], Image.Image] = _plain,
    side: int = _SMALL,
) -> Gallery:
    shown = []
    for item in evenly_spaced(len(pictures), 18 if side == _SMALL else 6):
        try:
            drawn = draw(item, open_picture(pictures.sources[item], least=side), side)
        except Unreadable:  # it is listed among what was skipped
            continue
        shown.append((as_jpeg(drawn), shortened(label(item) or pictures.names[item], side // 2)))
    return Gallery(tr("Some training pictures"), shown)


def _annotated(data: "AnnotatedDataset") -> Gallery:
    def draw(item: int, image: Image.Image, side: int) -> Image.Image:
        objects = data.images[item].annotations
        canvas = draw_objects(image, [one._asdict() for one in objects], sorted(data.counts), side)
        points = [complex(x, y) for one in objects for x, y, flag in one.keypoints or [] if flag]
        return _dotted(canvas, points, side / max(image.info["size"]))

    return _gallery(data.pictures, lambda item: "", draw, _LARGE)


def _with_landmarks(data: "LandmarkDataset") -> Gallery:
    def draw(item: int, image: Image.Image, side: int) -> Image.Image:
        canvas, scale = canvas_of(image, side)
        return _dotted(canvas, data.landmarks[item], scale)

    return _gallery(data.pictures, lambda item: "", draw)


def _dotted(canvas: Image.Image, points: Iterable[complex], scale: float) -> Image.Image:
    pen = ImageDraw.Draw(canvas)
    for point in points:
        pen.circle((point.real * scale, point.imag * scale), 2, class_colour(1), "black")
    return canvas


def _masked(data: "MaskDataset") -> Gallery:
    from hornbook.data.segmentation.values import open_mask

    values = np.array(sorted(data.counts(by_colour=False)))
    colours = np.array([class_colour(index) for index in range(len(values))], np.uint8)

    def draw(item: int, image: Image.Image, side: int) -> Image.Image:
        canvas, _ = canvas_of(image, side)
        mask = Image.fromarray(colours[np.searchsorted(values, open_mask(data.examples[item].mask).values)])
        return Image.blend(canvas, mask.resize(canvas.size, Image.Resampling.NEAREST), 0.4)

    return _gallery(data.pictures, lambda item: "", draw, _LARGE)
