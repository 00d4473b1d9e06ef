"""What every forecaster shares: the split by time, its windows, its errors beside the naive ones, and dated forecasts.

An origin is the first step that a forecast covers. The forecast sees only what comes before it.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from hornbook.data.notes import Notes
from hornbook.data.series.seasons import calendar, cycles_of, find_season
from hornbook.data.series.series import Clock, Floats, Indices, Series, sample_series
from hornbook.data.tables import is_table
from hornbook.engine.learner import Metrics
from hornbook.errors import HornbookError
from hornbook.models.autoregression import ahead, lagged
from hornbook.settings import Settings
from hornbook.tasks.outputs import Predictions
from hornbook.tasks.regression import regression_metrics
from hornbook.tasks.task import Setup, Task

if TYPE_CHECKING:
    from hornbook.data.series.reading import Reading
    from hornbook.report.page import Section

_MOST_SCORED = 4_000_000  # forecast values in one evaluation
_AT_ONCE = 1024  # origins
_DRIFT = 0.7  # standard deviations between the means of the first and last thirds, for the level to count as moving


@dataclass(frozen=True)
class Inputs:
    """A series as a model takes it."""

    values: Floats
    """Standardised, with the gaps filled."""
    calendar: Floats
    """(steps, features)."""


class Forecasting(Task[Series]):
    """Metrics cover every step of the horizon from every origin, but only where there is a real reading."""

    headline = "rmse"
    baseline_name = "seasonal naive"
    _evaluated: Floats
    _naive_rmse: float

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._inputs: WeakKeyDictionary[Series, Inputs] = WeakKeyDictionary()
        self._first: Reading | None = None

    @abstractmethod
    def standard_forecast(self, past: Floats, inputs: Inputs, origins: Indices) -> Floats:
        """(origins, horizon) from the windows `past`, in their units."""

    # Data

    @classmethod
    def accepts(cls, source: object, settings: Settings) -> bool:
        return is_table(source) or "target" in settings or "horizon" in settings

    def sample(self) -> Series:
        return sample_series()

    def read(self, source: object, encoding: str | None) -> Series:
        from hornbook.data.series.reading import Reading, read_series  # a language model need not load polars

        if isinstance(source, Series):
            return source
        if schema := self.schema:
            fixed = Reading(schema["target"], schema["time_columns"], schema["date_order"], Clock(**schema["clock"]))
            return read_series(source, encoding, fixed)
        named = self.settings.get("date_column")
        asked = Reading(self.settings.get("target"), named and named.split("+"), self.settings.get("dates"))
        series = read_series(source, encoding, self._first or asked)  # validation data is read as the training data was
        self._first = self._first or Reading(series.target, series.time_columns, series.date_order, series.clock)
        return series

    def hold_out(self, data: Series) -> tuple[Series, Series]:
        return data.split()

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[Series, Series | None]:
        train, given = super().read_parts(source, val, encoding)
        if given is not None and given.clock != train.clock:
            raise HornbookError(f"The data has steps of {train.clock}, and the validation data of {given.clock}.")
        return train, given

    def prepare(self, train: Series) -> dict[str, Any]:
        settings, seen = self.settings, train.values[~np.isnan(train.values)]
        if "season" not in settings:
            settings["season"] = find_season(train)
            found = f"The season is {settings['season']:,} steps" if settings["season"] > 1 else "No season was found"
            train.notes.say(f"{found}. Choose one with --set season=N.")
        cycles, thirds = cycles_of(train) if settings["calendar"] else [], np.array_split(seen, 3)
        settings.setdefault(
            "horizon", max(1, min(settings["season"] if settings["season"] > 1 else 10, 24, len(seen) // 10))
        )
        for name in ("horizon", "tau", "season"):
            if settings.get(name, 1) > len(train) - 3:
                raise HornbookError(
                    f"{name} is {settings[name]:,}, but training has only {len(train):,} steps. Lower it."
                )
        self.schema = {
            "target": train.target,
            "time_columns": train.time_columns,
            "date_order": train.date_order,
            "clock": asdict(train.clock),
            "cycles": cycles,
            "mean": float(seen.mean()),
            "spread": float(seen.std()) or 1.0,
            "drifts": bool(abs(thirds[0].mean() - thirds[-1].mean()) > _DRIFT * seen.std()),
        }
        self.schema["calendar_features"] = self.inputs(train).calendar.shape[1]
        return {"readings": len(seen), "dated": bool(cycles)}

    # Windows

    def inputs(self, series: Series) -> Inputs:
        if series not in self._inputs:
            values = self.standardised(series.filled(self.settings["season"]))
            self._inputs[series] = Inputs(values, calendar(series, self.schema["cycles"]))
        return self._inputs[series]

    def standardised(self, values: Floats) -> Floats:
        return (values - self.schema["mean"]) / self.schema["spread"]

    def window(self, series: Series, origins: Indices) -> tuple[Floats, Floats]:
        """The last tau values, and the level taken off them: that of the window, where the series drifts."""
        past = lagged(self.inputs(series).values, origins, self.settings["tau"])
        level = past.mean(1, keepdims=True) * self.schema["drifts"]
        return past - level, level

    def origins(self, series: Series, first: int) -> Indices:
        """The steps from `first` on that have a reading, and follow one; or any that have one, if no two adjoin."""
        seen = first + np.flatnonzero(~np.isnan(series.values[first:]))
        following = seen[~np.isnan(series.values[seen - 1])]
        return following if len(following) else seen

    def training_origins(self, train: Series) -> Indices:
        origins = self.origins(train, max(1, min(self.settings["tau"], len(train) // 2)))
        whole = origins[origins + self.settings["horizon"] <= len(train)]
        return whole if len(whole) > 1 else self.origins(train, 1)

    def scored_origins(self, series: Series) -> Indices:
        """A series of its own gives its start as the past to forecast from, the same for every model."""
        if len(series) < 2:
            raise HornbookError("One reading cannot be scored, since a forecast needs a past. Give more.")
        first = series.held_from or min(len(series) // 2, max(self.settings["season"], 24))
        origins = self.origins(series, first)
        return origins[:: -(-len(origins) * self.settings["horizon"] // _MOST_SCORED)]

    # Scores

    def forecast(self, series: Series, origins: Indices) -> Floats:
        parts = []
        for start in range(0, len(origins), _AT_ONCE):
            past, level = self.window(series, some := origins[start : start + _AT_ONCE])
            parts.append(self.standard_forecast(past, self.inputs(series), some) + level)
        return self.schema["mean"] + self.schema["spread"] * np.concatenate(parts)

    def naive(self, series: Series, origins: Indices, season: int) -> Floats:
        """Each step repeats the latest value at the same point of the season. With a season of 1, the last value."""
        back = origins[:, None] + np.arange(self.settings["horizon"]) % season - season
        return series.filled(self.settings["season"])[np.maximum(back, 0)]

    def score(self, series: Series, origins: Indices, forecasts: Floats) -> Metrics:
        true = ahead(series.values, origins, self.settings["horizon"])
        seen = ~np.isnan(true)
        one_step = regression_metrics(true[:, 0], forecasts[:, 0])["rmse"]
        return regression_metrics(true[seen], forecasts[seen]) | {"one_step_error": one_step}

    def evaluate(self, data: Series) -> Metrics:
        self._evaluated = self.forecast(data, origins := self.scored_origins(data))
        return self.score(data, origins, self._evaluated)

    def baseline(self, train: Series, val: Series) -> Metrics:
        origins = self.scored_origins(val)
        naive, seasonal = (self.score(val, origins, self.naive(val, origins, n)) for n in (1, self.settings["season"]))
        self._naive_rmse = naive["rmse"]
        return seasonal | {"naive_rmse": naive["rmse"], "naive_one_step_error": naive["one_step_error"]}

    def findings(self) -> list[str]:
        return [f"The naive forecast, which repeats the last value, has an rmse of {self._naive_rmse:.4g}."]

    def sections(self, train: Series, val: Series) -> "list[Section]":
        from hornbook.tasks.forecast.pictures import errors_by_step, forecasts, future

        origins, season = self.scored_origins(val), self.settings["season"]
        rivals = {self.setup.model: self._evaluated, "naive": self.naive(val, origins, 1)}
        rivals |= {f"seasonal naive ({season:,} steps)": self.naive(val, origins, season)} if season > 1 else {}
        true = ahead(val.values, origins, self.settings["horizon"])
        next_values = self.forecast(val, np.array([len(val)]))[0]
        return [*errors_by_step(true, rivals), forecasts(val, origins, self._evaluated), future(val, next_values)]

    # Use

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        """The horizon after the end of each series, with its times."""
        sources = [list(inputs)] if inputs and all(map(_is_reading, inputs)) else inputs
        when = "time" if self.schema["clock"]["unit"] == "number" else "date"
        columns: dict[str, list[Any]] = {"input": [], when: [], "prediction": []}
        notes, horizon = Notes(), self.settings["horizon"]
        for number, source in enumerate(sources, start=1):
            series = self.read(source, encoding)
            if len(series) < self.settings["tau"]:
                series.notes.say(f"The model looks back {self.settings['tau']:,} steps, and has only {len(series):,}.")
            columns["input"] += [number] * horizon
            columns[when] += series.labels(len(series) + np.arange(horizon))
            columns["prediction"] += self.forecast(series, np.array([len(series)]))[0].tolist()
            notes += series.notes
        if len(sources) < 2:
            del columns["input"]
        return Predictions(columns, one_each=False, notes=notes)


def _is_reading(item: object) -> bool:
    """A number, a missing one or a row, as against a whole series."""
    if isinstance(item, Mapping):
        return not any(map(np.ndim, item.values()))
    return item is None or isinstance(item, int | float | np.number)
