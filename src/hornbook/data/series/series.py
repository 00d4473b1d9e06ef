"""A series on an even grid of times, and the clock that says what those times are."""

import hashlib
import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from hornbook.data.notes import Notes
from hornbook.errors import HornbookError

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

DAY = 86_400
CYCLES = {"hour": DAY, "weekday": 7 * DAY, "season": 365.2425 * DAY}
"""The calendar's cycles in seconds, by what varies over each."""

_SECONDS = {"second": 1, "working day": 7 * DAY / 5, "month": CYCLES["season"] / 12}
_SPANS = {"week": 7 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class Clock:
    """A step of so many seconds, working days or months; or with the unit "number", of whatever the user counts."""

    unit: str
    step: float

    @classmethod
    def of(cls, times: Floats, dated: bool) -> "Clock":
        """By the commonest gap between these sorted, different times; or the middle one, if none is common."""
        middle = float(np.median(np.diff(times)))
        gaps, counts = np.unique(np.diff(times).round(6 if dated else _places(middle, 6)), return_counts=True)
        step = float(gaps[counts.argmax()]) if counts.max() > len(times) / 4 else float(f"{middle:.2g}")
        if not dated:
            return cls("number", step)
        months = round(middle / _SECONDS["month"])
        if months and abs(middle - months * _SECONDS["month"]) < 2.6 * DAY and not (np.diff(times) == 28 * DAY).all():
            return cls("month", round(step / _SECONDS["month"]) or 1)
        if step == DAY and times[-1] - times[0] > 14 * DAY and np.is_busday(_days(times)).all():
            return cls("working day", 1)
        if counts.max() <= len(times) / 4:  # readings that come at about a round interval
            span = next((span for span in list(_SPANS.values())[1:] if middle > 0.9 * span), step)
            step = round(middle / span) * span
        return cls("second", step)

    @property
    def seconds(self) -> float | None:
        """Of a step, on average."""
        return None if self.unit == "number" else self.step * _SECONDS[self.unit]

    def steps(self, times: Floats, start: float) -> Indices:
        """The nearest step after `start` to each time."""
        if self.unit == "month":
            passed = (_months(times) - _months(np.array(start))).astype(np.float64)
        elif self.unit == "working day":
            passed = np.busday_count(_days(np.array(start)), _days(times)).astype(np.float64)
        else:
            passed = times - start
        return np.floor(np.minimum(passed / self.step + 0.5, 2**60)).astype(np.int64)

    def times(self, steps: Indices, start: float) -> Floats:
        """The inverse of `steps`. A series that starts at the end of a month stays at the ends."""
        if self.unit in ("second", "number"):
            return start + steps * self.step
        day = _days(np.array(start))
        if self.unit == "working day":
            days = np.busday_offset(day, steps, roll="forward")
        else:
            month = day.astype("datetime64[M]")
            first, after = ((month + steps * int(self.step) + ahead).astype("datetime64[D]") for ahead in (0, 1))
            at_end = (day + 1).astype("datetime64[M]") != month
            days = after - 1 if at_end else np.minimum(first + (day - month), after - 1)
        return days.astype(np.float64) * DAY + start % DAY

    def __str__(self) -> str:
        count, unit = self.step, "" if self.unit == "number" else self.unit
        if self.unit == "second":
            unit = next((name for name, span in _SPANS.items() if self.step % span == 0), "second")
            count = self.step / _SPANS[unit]
        return f"{count:g} {unit}{'s' * (count != 1 and bool(unit))}".strip()


@dataclass(eq=False)
class Series:
    values: Floats
    """NaN at the steps for which there is no reading."""
    clock: Clock
    start: float
    target: str
    time_columns: list[str]
    notes: Notes = field(default_factory=Notes)
    held_from: int | None = None
    """In a held-out part, the first step to be scored. What comes before is only the past to forecast from."""
    date_order: str | None = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(
            repr((self.clock, self.start, self.held_from)).encode() + self.values.tobytes()
        ).hexdigest()

    def times(self, steps: Indices) -> Floats:
        return self.clock.times(steps, self.start)

    def labels(self, steps: Indices) -> list[str] | list[float]:
        """The steps' times as a user writes them."""
        times = self.times(steps)
        if self.clock.unit == "number":
            return [int(time) if time % 1 == 0 else time for time in times.round(_places(self.clock.step, 9)).tolist()]
        step = self.clock.step if self.clock.unit == "second" else 0
        unit = "ms" if step % 1 else "s" if step % DAY or self.start % DAY else "D"
        moments = np.round(times * 1000).astype("datetime64[ms]")
        return [text.replace("T", " ") for text in np.datetime_as_string(moments, unit).tolist()]  # type: ignore[call-overload]

    def split(self) -> tuple["Series", "Series"]:
        """The series without the last tenth of its readings, and the whole series with that tenth to be scored."""
        seen = np.flatnonzero(~np.isnan(self.values))
        if len(seen) < 8:
            raise HornbookError(f"{len(seen)} readings are too few to learn from and hold some out. Give 8 or more.")
        count = max(2, -(-len(seen) // 10))
        cut = int(seen[-count])
        since = self.labels(np.array([cut]))[0]
        held_out = Notes([f"Held out the last {count:,} of {len(seen):,} readings, from {since}, for validation."])
        return replace(self, values=self.values[:cut]), replace(self, held_from=cut, notes=held_out)

    def filled(self, season: int) -> Floats:
        """Each gap filled from the past alone: the last reading, moved as the series moved one season earlier."""
        last = _latest(~np.isnan(self.values))
        cycles = np.pad(self.values, (0, -len(self) % season), constant_values=np.nan).reshape(-1, season)
        usual = np.take_along_axis(cycles, _latest(~np.isnan(cycles)), 0).ravel()[: len(self)]
        earlier = np.where(last >= season, usual[np.maximum(last - season, 0)], np.nan)
        moved = np.where(np.isnan(self.values), np.nan_to_num(usual - earlier), 0) if season > 1 else 0
        return self.values[last] + moved


def _places(step: float, digits: int) -> int:
    """The decimal places that keep this many digits of a step, and are never fewer than that."""
    return digits + max(0, -1 - math.floor(math.log10(step)))


def _latest(seen: NDArray[np.bool_]) -> Indices:
    """Along the first axis, the index of the latest place that was seen; 0 before any."""
    return np.maximum.accumulate((seen.T * np.arange(len(seen))).T)


def _days(times: Floats) -> NDArray[np.datetime64]:
    return (times // DAY).astype(np.int64).astype("datetime64[D]")


def _months(times: Floats) -> Indices:
    return _days(times).astype("datetime64[M]").astype(np.int64)


def sample_series() -> Series:
    """Generated: hourly demand with a daily and a weekly cycle, and noise that lingers."""
    hours, random = np.arange(24 * 7 * 12), np.random.default_rng(0)
    noise = np.convolve(random.normal(size=len(hours)), 0.8 ** np.arange(30))[: len(hours)]
    values = 100 + 30 * np.sin(2 * np.pi * (hours - 8) / 24) - 15 * (hours // 24 % 7 > 4) + 3 * noise
    notes = Notes(["Read the built-in sample: twelve generated weeks of hourly demand."])
    return Series(values, Clock("second", 3600), 1_704_067_200, "demand", ["time"], notes)
