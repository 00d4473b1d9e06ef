"""Series as a model takes them: standardised, with their gaps filled, and cut into windows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbook.data.series.clock import ClosedTimes, Floats, Indices
from hornbook.data.series.seasons import calendar_features
from hornbook.data.series.series import Series
from hornbook.data.spacing import spaced_indices
from hornbook.models.series.autoregression import ahead, lagged
from hornbook.tasks.series.covariates import EncodedCovariates

FEWEST_FOR_A_STD = 6  # observations
LEAST_STD = 1e-15  # of the mean; less is only rounding


@dataclass(frozen=True)
class SeriesStatistics:
    """What training learns of one series, apart from the model that all the series share."""

    mean: float
    std: float
    closed: ClosedTimes = field(default_factory=ClosedTimes)

    @classmethod
    def of(cls, values: Floats, closed: ClosedTimes | None = None) -> "SeriesStatistics":
        """A very short or constant series has no useful standard deviation, so a tenth of its mean is used."""
        observed = values[~np.isnan(values)]
        mean = float(observed.mean())
        std = float(observed.std())
        if len(observed) < FEWEST_FOR_A_STD or std <= LEAST_STD * abs(mean):
            std = max(std, abs(mean) / 10)
        return cls(mean, std or 1.0, closed or ClosedTimes())

    def to_json(self) -> dict[str, Any]:
        saved: dict[str, Any] = {"mean": self.mean, "std": self.std}
        if self.closed:
            saved["closed"] = self.closed.to_json()
        return saved

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "SeriesStatistics":
        return cls(saved["mean"], saved["std"], ClosedTimes.from_json(saved.get("closed", {})))


class EncodedPanel:
    """Several series laid end to end in the same arrays, so that an origin is one index.

    One empty step follows each series. It is the origin of the forecast of that series' future.

    Attributes:
        starts: The first step of each series.
        ends: The empty step after each series.
        series_of: For each step, the number of its series.
        observed: The values in the user's units, with NaN in the gaps.
        filled: The same with the gaps filled.
        standardised: The filled values, less the mean of their series and divided by its standard deviation.
        calendar: The calendar features, of shape (steps, features).
        covariates: The features of the other columns.
    """

    def __init__(
        self,
        series: Sequence[Series],
        statistics: Sequence[SeriesStatistics],
        season: int,
        cycles: list[str],
        covariates: EncodedCovariates,
    ) -> None:
        lengths = np.array([len(each) + 1 for each in series])
        self.ends = np.cumsum(lengths) - 1
        self.starts = self.ends - lengths + 1
        self.series_of = np.repeat(np.arange(len(series)), lengths)
        self.means = np.array([each.mean for each in statistics])
        self.stds = np.array([each.std for each in statistics])
        self.observed = _end_to_end([each.values for each in series])
        self.filled = _end_to_end([each.filled(season) for each in series])
        self.standardised = self.standardise(self.filled)
        self.calendar = _end_to_end([calendar_features(each, cycles) for each in series])
        self.covariates = covariates

    def standardise(self, values: Floats) -> Floats:
        """Standardise an array that has one value for each step."""
        return (values - self.means[self.series_of]) / self.stds[self.series_of]

    def unstandardise(self, forecasts: Floats, origins: Indices) -> Floats:
        """Bring forecasts of shape (origins, horizon) back to the user's units."""
        series = self.series_of[origins, None]
        return self.means[series] + self.stds[series] * forecasts

    def before(self, values: Floats, origins: Indices, tau: int, lag: int = 0) -> Floats:
        """The `tau` values that end `lag` steps before each origin. A window never reaches into another series."""
        return lagged(values, origins - lag, tau, first=self.starts[self.series_of[origins], None])

    def after(self, values: Floats, origins: Indices, horizon: int) -> Floats:
        """The `horizon` values from each origin on, with NaN beyond the end of its series."""
        return ahead(values, origins, horizon, end=self.ends[self.series_of[origins], None])


@dataclass(frozen=True)
class Windows:
    """The last `tau` standardised values before each of some origins.

    Attributes:
        values: Of shape (origins, tau), with `level` subtracted.
        level: Of shape (origins, 1). It is each window's mean if the series has a trend, and otherwise zero.
    """

    panel: EncodedPanel
    origins: Indices
    values: Floats
    level: Floats

    def covariate_steps(self) -> Floats:
        """The covariates at each step of the windows, as (origins, tau, features)."""
        return self.panel.covariates.before(*self._places(), tau=self.values.shape[1])

    def covariate_rows(self) -> Floats:
        """The covariates at the last steps, and those known in advance over the horizon, as (origins, features)."""
        return self.panel.covariates.rows(*self._places(), tau=self.values.shape[1])

    def _places(self) -> tuple[Indices, Indices]:
        series = self.panel.series_of[self.origins]
        return series, self.origins - self.panel.starts[series]


Forecast = Callable[[Windows], Floats]
"""A trained model. It gives an array of shape (origins, horizon), in the units of the windows' values."""


def spaced(origins: Indices, most: int) -> Indices:
    """At most so many of the origins, evenly spaced."""
    return origins[spaced_indices(len(origins), most)]


def _end_to_end(arrays: Sequence[Floats]) -> Floats:
    empty_step = np.full((1, *arrays[0].shape[1:]), np.nan)
    return np.concatenate([part for array in arrays for part in (array, empty_step)])
