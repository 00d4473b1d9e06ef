"""A forecaster's report: its error at each step ahead, its forecasts beside the observations, and what comes next."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hornbook.data.series.clock import Floats, Indices
from hornbook.data.series.series import Series
from hornbook.i18n import tr
from hornbook.report.charts import curves, time_plot
from hornbook.report.page import Figure, Section, Table
from hornbook.tasks.series.backtest import Backtest
from hornbook.tasks.series.prediction import Future, first_unknown, futures
from hornbook.tasks.series.windows import spaced

_MOST_PLOTTED = 3  # series
_MOST_LISTED = 30  # series
_MOST_PERIODS = 5  # of origins
_PLOTTED_STEPS = 168  # or a few horizons, if that is more
_LETTERS_ALONG_THE_AXIS = 50


def sections(model_name: str, backtest: Backtest) -> list[Section]:
    """The tables and figures of a model's backtest on the validation set."""
    panel = backtest.panel
    origins = backtest.origins
    forecasts = {model_name: backtest.forecasts, tr("naive"): backtest.naive_forecasts(1)}
    if backtest.season > 1:
        seasonal = tr("seasonal naive ({season:,} steps)", season=backtest.season)
        forecasts[seasonal] = backtest.naive_forecasts(backtest.season)
    actual = backtest.actual
    errors = {name: forecast - actual for name, forecast in forecasts.items()}
    series_of_origins = panel.series_of[origins]

    result = list(_errors_by_step(errors, counts=np.count_nonzero(~np.isnan(actual), axis=0)))
    result += _errors_by_period(errors, backtest)
    if backtest.interval:
        result.append(_coverage_by_step(backtest, backtest.interval.level))
    if len(backtest.data.series) > 1:
        result.append(_errors_by_series(errors, backtest))
    target = backtest.encoder.schema["target"]
    for index in np.unique(series_of_origins)[:_MOST_PLOTTED]:
        series = backtest.data.series[index]
        is_own = series_of_origins == index
        own_origins = origins[is_own] - panel.starts[index]
        margins = backtest.margins[is_own][0] if backtest.interval else None
        result.append(_forecasts_figure(series, target, own_origins, backtest.forecasts[is_own], margins))
        (future,) = futures(backtest.model, backtest.encoder, [series])
        if not first_unknown(backtest.data, backtest.encoder, series, future):
            result.append(_future_figure(series, target, future))
    return result


def _errors_by_step(errors: Mapping[str, Floats], counts: Indices) -> Iterator[Section]:
    """`counts` has the number of observations at each step of the horizon."""
    steps = np.flatnonzero(counts)
    rows = []
    lines = {}
    for name, error in errors.items():
        squares = np.nansum(error**2, axis=0)[steps]
        rmse = np.sqrt(squares / counts[steps]).tolist()
        rows.append([name, rmse[0], rmse[-1], float(np.sqrt(squares.sum() / counts.sum()))])
        lines[name] = ((steps + 1).tolist(), rmse)
    caption = tr(
        "Root mean squared errors. The naive forecast repeats the last value; the seasonal one, the last season."
    )
    yield Table(
        tr("Errors"),
        [tr("forecast"), tr("1 step ahead"), tr("{steps:,} ahead", steps=steps[-1] + 1), tr("all steps")],
        rows,
        caption=caption,
    )
    if len(steps) > 1:
        yield Figure(tr("Error by step of the horizon"), curves(lines, tr("steps ahead"), "rmse"))


def _score_names(errors: Mapping[str, Floats], backtest: Backtest) -> list[str]:
    return [*errors, tr("interval coverage")] if backtest.interval else list(errors)


def _scores(errors: Mapping[str, Floats], backtest: Backtest, is_chosen: NDArray[np.bool_]) -> list[float]:
    """From some of the origins: the rmse of each forecast, and the coverage of the model's interval."""
    rmse = [float(np.sqrt(np.nanmean(error[is_chosen] ** 2))) for error in errors.values()]
    return [*rmse, float(np.nanmean(backtest.covered[is_chosen]))] if backtest.interval else rmse


def _errors_by_period(errors: Mapping[str, Floats], backtest: Backtest) -> Iterator[Table]:
    """The backtest in several periods of origins, which shows whether the model holds up as time passes."""
    series = backtest.data.series
    times = np.concatenate([each.times(np.arange(len(each) + 1)) for each in series])[backtest.origins]
    distinct = np.unique(times)
    if len(distinct) < 2:
        return
    rows = []
    for period in np.array_split(distinct, min(len(distinct), _MOST_PERIODS)):
        is_within = (times >= period[0]) & (times <= period[-1])
        since = replace(series[0], start=float(period[0])).labels(np.array([0]))[0]
        rows.append([str(since), int(is_within.sum()), *_scores(errors, backtest, is_within)])
    header = [tr("first origin"), tr("forecasts"), *_score_names(errors, backtest)]
    caption = tr("Root mean squared errors over the whole horizon, of the forecasts that start in each period.")
    yield Table(tr("Backtests"), header, rows, caption=caption)


def _coverage_by_step(backtest: Backtest, level: float) -> Table:
    steps = np.flatnonzero(~np.isnan(backtest.actual).all(axis=0))
    rows = [
        [int(step) + 1, float(np.nanmean(backtest.covered[:, step])), 2 * float(backtest.margins[:, step].mean())]
        for step in spaced(steps, _MOST_PERIODS)
    ]
    caption = tr("The share of the validation set that lies in the {level:g}% interval.", level=100 * level)
    header = [tr("steps ahead"), tr("interval coverage"), tr("mean width")]
    return Table(tr("Prediction interval"), header, rows, caption=caption)


def _errors_by_series(errors: Mapping[str, Floats], backtest: Backtest) -> Table:
    series_of_origins = backtest.panel.series_of[backtest.origins]
    scored = np.unique(series_of_origins)
    rows = [
        [backtest.data.series[index].name, *_scores(errors, backtest, series_of_origins == index)]
        for index in scored[:_MOST_LISTED]
    ]
    caption = tr("Root mean squared errors over the whole horizon.")
    if len(scored) > _MOST_LISTED:
        caption += tr(
            " These are the first {most_listed} of {count:,} series.", most_listed=_MOST_LISTED, count=len(scored)
        )
    return Table(tr("Errors by series"), [tr("series"), *_score_names(errors, backtest)], rows, caption=caption)


def _forecasts_figure(
    series: Series, target: str, origins: Indices, forecasts: Floats, margins: Floats | None
) -> Figure:
    """The end of the series, with one forecast after another and none overlapping."""
    horizon = forecasts.shape[1]
    start = max(len(series) - max(_PLOTTED_STEPS, 3 * horizon), 0)
    line = np.full(len(series) + horizon, np.nan)
    reach = line.copy()
    first_free = start
    for origin, forecast in zip(origins, forecasts, strict=True):
        if origin >= first_free:
            first_free = origin + horizon
            line[origin:first_free] = forecast
            reach[origin:first_free] = np.nan if margins is None else margins
    lines = {tr("observations"): series.values[start:], tr("forecasts"): line[start : len(series)]}
    caption = tr("The end of the validation set, with a new forecast every {horizon:,} steps.", horizon=horizon)
    plot = _plot(series, target, start, lines, reach[start : len(series)])
    return Figure(_title(tr("Forecasts"), series), plot, caption=caption)


def _future_figure(series: Series, target: str, future: Future) -> Figure:
    start = max(len(series) - max(_PLOTTED_STEPS // 2, 4 * len(future.values)), 0)
    line = np.full(future.steps[-1] + 1 - start, np.nan)
    reach = line.copy()
    line[future.steps - start] = future.values
    reach[future.steps - start] = np.nan if future.margins is None else future.margins
    plot = _plot(series, target, start, {tr("observations"): series.values[start:], tr("forecast"): line}, reach)
    return Figure(_title(tr("What comes next"), series), plot, caption=tr("The forecast after the last observation."))


def _title(title: str, series: Series) -> str:
    return f"{title}: {series.name}" if series.key else title


def _plot(series: Series, target: str, start: int, lines: Mapping[str, Floats], margins: Floats) -> str:
    """Plot each line against the steps of the series from `start` on, with `margins` around the last."""
    padded = {name: [*values, *[np.nan] * (len(margins) - len(values))] for name, values in lines.items()}
    ticks = _ticks(series, start + np.arange(len(margins)))
    return time_plot(padded, margins.tolist(), ticks, target, tr("prediction interval"))


def _ticks(series: Series, steps: Indices) -> dict[int, str]:
    """By their places among the `steps`: the beginnings of the longest unit of time that begins several times."""
    places = np.arange(len(steps))
    labels = [str(label) for label in series.labels(steps)]
    if series.clock.seconds is not None:
        for unit in ("Y", "M", "D", "m", "s"):
            periods = np.floor(series.times(steps)).astype("datetime64[s]").astype(f"datetime64[{unit}]")
            beginnings = np.flatnonzero(periods[1:] != periods[:-1]) + 1
            if len(beginnings) > 1:
                places = beginnings
                labels = [str(period)[11:] if unit == "s" else str(period).replace("T", " ") for period in periods]
                break
    most = max(_LETTERS_ALONG_THE_AXIS // (max(map(len, labels)) + 3), 2)
    return {int(place): labels[place] for place in places[:: math.ceil(len(places) / most)]}
