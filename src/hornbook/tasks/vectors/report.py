"""What the report shows of word vectors: the nearest neighbours of some words, and a map."""

import numpy as np
from matplotlib.axes import Axes

from hornbook.i18n import tr
from hornbook.models.vectors.word_vectors import Matrix, WordVectors
from hornbook.report.page import Figure, Table
from hornbook.report.plots import drawn
from hornbook.report.text import shortened, text_width

_WORDS_IN_TABLE = 12
_WORDS_ON_MAP = 600
_MOST_LABELS = 150
_MAP_COLUMNS = 105  # so many letters would fill the map's width
_MAP_LINES = 42  # and so many lines its height


def nearest_words(vectors: WordVectors) -> Table:
    """A table of some frequent words, each with its nearest neighbours."""
    frequent = _frequent_words(vectors)
    stride = max(1, len(frequent) // _WORDS_IN_TABLE)
    rows = []
    for word in frequent[::stride][:_WORDS_IN_TABLE]:
        neighbours = [neighbour for neighbour, _ in vectors.nearest([word], count=8)]
        rows.append([word, " · ".join(neighbours)])
    return Table(tr("Nearest words"), [tr("word"), tr("nearest by cosine")], rows)


def word_map(vectors: WordVectors) -> Figure:
    """A scatter plot of frequent words, by PCA."""
    words = _frequent_words(vectors)
    points = _project(vectors.unit_vectors(words))

    def draw(axes: Axes) -> None:
        axes.scatter(points[:, 0], points[:, 1], s=5, color="lightsteelblue", linewidths=0)
        for index in _labels_that_fit(words, points)[:_MOST_LABELS]:
            x, y = points[index]
            axes.text(x, y, shortened(words[index]), size=9, ha="center", va="center", in_layout=False)
        axes.set(xlim=(-0.07, 1.07), ylim=(-0.02, 1.02))
        axes.set_axis_off()

    caption = tr(
        "{count:,} common words on their first two principal components, named where there is room.", count=len(words)
    )
    return Figure(tr("A map of words"), drawn(draw, 8.5, 7), caption=caption)


def _frequent_words(vectors: WordVectors) -> list[str]:
    """The most frequent of all are passed over, since they are mostly stop words."""
    stop_words = min(100, len(vectors.words) // 20)
    return list(vectors.words[stop_words : stop_words + _WORDS_ON_MAP])


def _project(vectors: Matrix) -> Matrix:
    """The vectors on their first two principal components, scaled to the unit square."""
    centred = vectors - vectors.mean(0)
    components = np.linalg.svd(centred, full_matrices=False).Vh[:2]
    points = np.zeros((len(vectors), 2), np.float32)  # with a dim of 1 there is only one component
    points[:, : len(components)] = centred @ components.T
    return (points - points.min(0)) / np.maximum(np.ptp(points, axis=0), 1e-9)


def _labels_that_fit(words: list[str], points: Matrix) -> list[int]:
    """The indices of the words that can be written, in order, without touching an earlier one."""
    sizes = np.array([((text_width(shortened(word)) + 1) / _MAP_COLUMNS, 1 / _MAP_LINES) for word in words])
    chosen: list[int] = []
    for index, (point, size) in enumerate(zip(points, sizes, strict=True)):
        is_clear = np.abs(points[chosen] - point) > (sizes[chosen] + size) / 2  # of each earlier label, in x and in y
        if is_clear.any(axis=1).all():
            chosen.append(index)
    return chosen
