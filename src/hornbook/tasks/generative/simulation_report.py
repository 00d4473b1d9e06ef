"""The plots of a GAN on a table. With one column they show the whole game, as figure 1 of the GAN paper does."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from hornbook.i18n import tr
from hornbook.models.generative.game import optimal_discriminator
from hornbook.report.page import Figure, Section
from hornbook.report.plots import drawn
from hornbook.tasks.generative.best_response import best_response
from hornbook.tasks.tables.encoder import Array, TableEncoder

_SCATTERED_ROWS = 500
_BINS = 40
_FEWEST_IN_A_BIN = 0.005  # as a share of the rows; the ratio of two smaller shares is mostly noise


def sections(encoder: TableEncoder, real: Array, fake: Array, discriminate: Callable[[Array], Array]) -> list[Section]:
    """Compare real and generated rows, which are standardised and of the shape (rows, features)."""
    if real.shape[1] > 1:
        return [_scatter_plot(encoder, real, fake)]

    name = encoder.feature_names[0]
    edges = np.histogram_bin_edges(np.append(real, np.quantile(fake, [0.001, 0.999])), _BINS)
    p_data = np.histogram(real, edges)[0] / len(real)
    p_g = np.histogram(fake, edges)[0] / len(fake)
    edges_in_units = encoder.in_own_units(edges)

    def plot_densities(axes: Axes) -> None:
        for label, shares in (("p_data", p_data), ("p_g", p_g)):
            axes.stairs(shares / np.diff(edges_in_units), edges_in_units, label=label, linewidth=1.5)
        axes.set(xlabel=name, ylabel=tr("density"))
        axes.legend()

    centres = (edges[1:] + edges[:-1]) / 2
    has_enough = p_data + p_g >= _FEWEST_IN_A_BIN
    optimum = optimal_discriminator(p_data, p_g)
    x = np.linspace(edges[0], edges[-1], 200)
    saved = discriminate(x[:, None])
    retrained = best_response(real, fake, x[:, None])

    def plot_discriminator(axes: Axes) -> None:
        axes.plot(encoder.in_own_units(x), saved, label=tr("the saved D"))
        axes.plot(encoder.in_own_units(x), retrained, "--", label=tr("a new D, against the fixed generator"))
        label = tr("p_data / (p_data + p_g), by histogram")
        axes.plot(encoder.in_own_units(centres[has_enough]), optimum[has_enough], ".", label=label)
        axes.set(xlabel=name, ylim=(-0.02, 1.02))
        axes.legend()

    def gap(curve: Array) -> float:
        return np.average(np.abs(np.interp(centres, x, curve) - optimum), weights=p_data + p_g)

    caption = tr(
        "Against a fixed generator, the best discriminator is p_data / (p_data + p_g). "
        "A new one, trained so, is on average {retrained:.2f} from the histograms' ratio. "
        "The saved one, whose generator moved at every step, is {saved:.2f} from it.",
        retrained=gap(retrained),
        saved=gap(saved),
    )
    return [
        Figure(tr("The data and the generator"), drawn(plot_densities)),
        Figure(tr("The discriminator"), drawn(plot_discriminator), caption=caption),
    ]


def _scatter_plot(encoder: TableEncoder, real: Array, fake: Array) -> Section:
    """Plot the first two features."""
    count = min(len(real), _SCATTERED_ROWS)

    def plot(axes: Axes) -> None:
        for label, rows in ((tr("real"), real), (tr("generated"), fake)):
            points = encoder.in_own_units(rows[:count])
            axes.scatter(points[:, 0], points[:, 1], s=8, alpha=0.6, label=label)
        axes.set(xlabel=encoder.feature_names[0], ylabel=encoder.feature_names[1])
        axes.legend()

    return Figure(tr("Real and generated rows"), drawn(plot))
