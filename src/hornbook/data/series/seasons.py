"""What repeats in a series: its season, and the calendar's cycles as features."""

import numpy as np

from hornbook.data.series.series import CYCLES, Floats, Series

_HARMONICS = {"hour": 3, "weekday": 3, "season": 2}
_LEAST_PEAK = 0.3  # of the autocorrelation, for a lag to count as a season


def cycles_of(series: Series) -> list[str]:
    """Those that take over two steps, and that the series goes round twice."""
    if (step := series.clock.seconds) is None:
        return []
    return [name for name, length in CYCLES.items() if 2 * step < length <= len(series) * step / 2]


def find_season(series: Series) -> int:
    """The lag that best predicts the series, among the calendar's and the autocorrelation's peak; 1 if there is none.

    The series must be nearer to itself after a season than after half of one, which a merely smooth series is not.
    A lag from the calendar is preferred to one within 3% of it.
    """
    lags = [round(CYCLES[name] / (series.clock.seconds or 1)) for name in cycles_of(series)]
    peak = _peak(series.values)
    lags += [peak] if peak and not any(abs(peak - lag) <= 0.03 * lag for lag in lags) else []

    def error(lag: int) -> float:
        squares = (series.values[lag:] - series.values[:-lag]) ** 2
        return float(np.nanmean(squares)) if not np.isnan(squares).all() else np.inf

    return min((lag for lag in lags if error(lag) < 0.98 * error(lag // 2)), key=error, default=1)


def _peak(values: Floats) -> int | None:
    """The lag of the highest autocorrelation after it has first turned negative, once a straight trend is removed."""
    seen = np.flatnonzero(~np.isnan(values))
    centred = np.nan_to_num(values - np.polynomial.Polynomial.fit(seen, values[seen], 1)(np.arange(len(values))))
    correlation = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * len(values))) ** 2)[: len(values) // 3]
    if not (correlation < 0).any():
        return None
    first = int(np.argmax(correlation < 0))
    lag = first + int(correlation[first:].argmax())
    return lag if correlation[lag] > _LEAST_PEAK * correlation[0] else None


def calendar(series: Series, cycles: list[str]) -> Floats:
    """(steps, features): sines and cosines of where each step falls in each cycle."""
    times, step = series.times(np.arange(len(series))), series.clock.seconds or 1
    waves = [
        wave(2 * np.pi * harmonic * times / CYCLES[name])
        for name in cycles
        for harmonic in range(1, _HARMONICS[name] + 1)
        if harmonic == 1 or 2 * harmonic * step < CYCLES[name]
        for wave in (np.sin, np.cos)
    ]
    return np.array(waves).reshape(len(waves), len(series)).T
