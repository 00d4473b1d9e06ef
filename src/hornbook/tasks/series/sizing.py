"""Choosing a forecaster's window, width and number of epochs from the length of the series."""

import math

from hornbook.engine.budget import Budget
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.cost import Scale
from hornbook.tasks.series.settings import ARSettings, RecurrentSettings, SeriesFacts

_LONGEST_SEASON_IN_A_WINDOW = 200
_FEWEST_STEPS = 250  # of gradient descent
_MOST_STEPS = 4000
_USUAL_EPOCHS = 8


def tune_ar(settings: ARSettings, scale: Scale[SeriesFacts]) -> Budget:
    """The window covers two seasons, unless the season is very long."""
    for name in ("max_iter", "width"):
        if settings.is_set(name) and not settings.layers:
            raise HornbookError(tr("{name} belongs to the multilayer perceptron: add --set layers=1.", name=name))
    tau = 30
    if settings.season <= _LONGEST_SEASON_IN_A_WINDOW:
        tau = max(tau, 2 * settings.season + 1)
    settings.fill(tau=_within_the_series(tau, scale.facts))
    if settings.layers:
        settings.fill(width=128 if scale.facts.observations > 5000 else 32)
    return scale.budget


def tune_recurrent(settings: RecurrentSettings, scale: Scale[SeriesFacts]) -> Budget:
    """The window is short, since each of its steps costs one pass through the network."""
    tau = max(24, min(settings.season, 48), min(settings.horizon, 96))
    settings.fill(tau=_within_the_series(tau, scale.facts), dropout=0.0)
    if scale.facts.observations > 10_000:
        settings.fill(width=64, batch_size=128)
    else:
        settings.fill(width=24, batch_size=64)
    settings.fill_optimizer("adamw", lr=5e-3, weight_decay=0.1)
    steps_per_epoch = math.ceil(scale.facts.observations / settings.batch_size)
    epochs = min(_USUAL_EPOCHS, round(_MOST_STEPS / steps_per_epoch, 2))
    epochs = max(epochs, _FEWEST_STEPS // steps_per_epoch)
    return scale.budget.fitted(epochs, most_epochs=2 * epochs)


def _within_the_series(tau: int, facts: SeriesFacts) -> int:
    """A window takes at most a fifth of the longest series, so that enough windows are left to learn from."""
    return max(1, min(tau, facts.longest // 5))
