"""The report's plots of rows: decision regions, clusters and densities. Import it late, since matplotlib is slow."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from hornbook.data.spacing import spaced_indices
from hornbook.i18n import tr
from hornbook.report.page import Figure
from hornbook.report.plots import drawn
from hornbook.tasks.common.classification import Decisions
from hornbook.tasks.tables.encoder import Array, RowLabels, TableEncoder

_MOST_POINTS = 1200
_GRID = 160  # points along each axis at which a model is asked
_MOST_ROWS_FOR_PCA = 5000
_DARK = colormaps["tab20"](range(0, 20, 2))
_LIGHT = colormaps["tab20"](range(1, 20, 2))
_COLOURS = np.vstack([_DARK, _LIGHT])


def decision_regions(
    encoder: TableEncoder, rows: Array, labels: RowLabels, decide: Callable[[Array], Decisions]
) -> Figure:
    """The class that the model gives at each point of the plane of two features, behind the `rows`."""
    grid = np.stack(np.meshgrid(_grid_over(rows[:, 0]), _grid_over(rows[:, 1])), -1).reshape(-1, 2)
    regions = decide(grid).predicted.reshape(_GRID, _GRID)
    left, bottom = encoder.in_own_units(grid[0])
    right, top = encoder.in_own_units(grid[-1])

    def draw(axes: Axes) -> None:
        pale = 0.75 + 0.25 * _COLOURS[regions % len(_COLOURS), :3]
        axes.imshow(pale, origin="lower", extent=(left, right, bottom, top), aspect="auto", interpolation="none")
        _scatter(axes, encoder.in_own_units(rows), encoder.feature_names, labels)

    caption = tr(
        "The shade is the class that the model gives there. The points are validation rows, by their true class."
    )
    return Figure(tr("Decision regions"), drawn(draw, height=4), caption=caption)


def fitted_curve(encoder: TableEncoder, rows: Array, true: Array, predict: Callable[[Array], Array]) -> Figure:
    """The prediction as a function of the only feature, over the `rows`."""
    grid = _grid_over(rows[:, 0])[:, None]

    def draw(axes: Axes) -> None:
        points = np.column_stack([encoder.in_own_units(rows), true])
        _scatter(axes, points, [*encoder.feature_names, str(encoder.columns.target)])
        axes.plot(encoder.in_own_units(grid), predict(grid), color="black")

    return Figure(tr("The fit"), drawn(draw), caption=tr("The model's line, and the validation rows."))


def projection(
    title: str,
    encoder: TableEncoder,
    rows: Array,
    labels: RowLabels | None,
    centres: Array | None = None,
    always_pca: bool = False,
) -> Figure:
    """The training rows on a plane: by their first two principal components, or as they are if they fit on it."""
    from hornbook.models.tables.estimators.pca import PCA

    def unchanged(points: Array) -> Array:
        plane = np.zeros((len(points), 2))
        plane[:, : points.shape[1]] = encoder.in_own_units(points)[:, :2]
        return plane

    project: Callable[[Array], Array] = unchanged
    axis_names = [*encoder.feature_names, ""][:2]
    caption = tr("The training rows.")
    if min(rows.shape) > 1 and (always_pca or rows.shape[1] > 2):
        pca = PCA(2).fit(rows[spaced_indices(len(rows), _MOST_ROWS_FOR_PCA)])
        project = pca.transform
        axis_names = [f"pc{number} ({share:.0%})" for number, share in enumerate(pca.explained_variance_ratio_, 1)]
        caption = tr("The training rows, by their first two principal components.")
    if centres is not None:
        caption += tr(" A cross is a centre.")

    def draw(axes: Axes) -> None:
        _scatter(axes, project(rows), axis_names, labels)
        if centres is not None:
            axes.plot(*project(centres).T, "x", color="black", markersize=9, markeredgewidth=2)

    return Figure(title, drawn(draw, height=4), caption=caption)


def gaussian_density(encoder: TableEncoder, rows: Array, mean: Array, covariance: Array) -> Figure:
    """One column's histogram under the fitted curve, or the two most correlated columns inside its contours."""
    names = encoder.feature_names
    rows = encoder.in_own_units(rows)
    mean = encoder.in_own_units(mean)
    covariance = covariance * np.outer(encoder.scales, encoder.scales)
    std = np.sqrt(np.diag(covariance)).clip(1e-150)

    def draw_curve(axes: Axes) -> None:
        z = np.linspace(-4, 4, _GRID)
        axes.hist(rows[:, 0], bins=min(len(rows) // 8 + 3, 50), density=True, alpha=0.5)
        axes.plot(mean + std * z, np.exp(-z * z / 2) / (std * np.sqrt(2 * np.pi)), color="black")
        axes.set(xlabel=names[0], ylabel=tr("density"))

    def draw_contours(axes: Axes) -> None:
        correlations = np.abs(covariance / np.outer(std, std))
        np.fill_diagonal(correlations, -1)
        pair = list(np.unravel_index(correlations.argmax(), correlations.shape))
        variances, directions = np.linalg.eigh(covariance[np.ix_(pair, pair)])
        angles = np.linspace(0, 2 * np.pi, 80)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        ellipse = (circle * np.sqrt(variances.clip(0))) @ directions.T
        _scatter(axes, rows[:, pair], [names[index] for index in pair])
        for deviations in (1, 2, 3):
            axes.plot(*(mean[pair] + deviations * ellipse).T, color="black", linewidth=1)

    if len(mean) == 1:
        return Figure(tr("The density"), drawn(draw_curve), caption=tr("The fitted curve, and the validation rows."))
    caption = tr(
        "The validation rows in the two most correlated columns, and the fit at 1, 2 and 3 standard deviations."
    )
    return Figure(tr("The density"), drawn(draw_contours, height=4), caption=caption)


def _scatter(axes: Axes, points: Array, axis_names: Sequence[str], labels: RowLabels | None = None) -> None:
    """Draw some of the points (rows, 2), with one colour for each label."""
    shown = spaced_indices(len(points), _MOST_POINTS)
    indices = labels.indices[shown] if labels else np.zeros(len(shown), int)
    style: Any = {"linestyle": "", "marker": "o", "markersize": 4.5 if len(shown) < 300 else 3, "markeredgewidth": 0}
    present = np.unique(indices)
    handles = []
    for index in present:
        x, y = points[shown[indices == index]].T
        handles += axes.plot(x, y, color=_COLOURS[index % len(_COLOURS)], **style)
    if labels and present.max() < len(_COLOURS):
        axes.legend(handles, [labels.names[index] for index in present])
    axes.set(xlabel=axis_names[0], ylabel=axis_names[1])


def _grid_over(values: Array) -> Array:
    """Evenly spaced points over the range of the values, and a little beyond."""
    margin = 0.08 * np.ptp(values) or 1.0
    return np.linspace(values.min() - margin, values.max() + margin, _GRID)
