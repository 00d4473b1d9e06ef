"""The types of column. Each learns from the training rows how to encode its cells as features."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from hornbook.data.tables.categories import distinct_values, indices_among
from hornbook.data.tables.centuries import last_year_for
from hornbook.data.tables.dates import day_order, parse_dates
from hornbook.data.tables.number_format import NumberFormat
from hornbook.data.tables.numerals import Floats
from hornbook.data.tables.table import Table
from hornbook.data.tables.time_units import CYCLES, DAY, HOUR
from hornbook.data.tables.times_of_day import looks_like_durations, parse_durations
from hornbook.data.tables.values import dates_of, durations_of, numbers_of, refuse_too_large
from hornbook.data.tables.workbook import DAY_ZERO
from hornbook.i18n import tr

FEW_LEVELS = 100
"""This many values of a column have a feature each, even those that come only once."""

WAVE_DECIMALS = 10

_FEW_WORDS = 500
_ROWS_FOR_A_RARE_WORD = 3

HAN = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"(?=([{HAN}]{{2}}))|([^\W{HAN}]+|(?<![{HAN}])[{HAN}](?![{HAN}]))")


@dataclass
class Column(ABC):
    """One column of a table, with what was learnt of it. Its fields are saved in the run."""

    name: str

    role: ClassVar[str]
    """What the user is told that the column is used as."""

    @property
    @abstractmethod
    def features(self) -> list[str]:
        """The names of its features."""

    @abstractmethod
    def encode(self, table: Table) -> Floats:
        """The features of each row of a table, of shape (rows, features)."""

    def unit(self, feature: int) -> tuple[float, float]:
        """A feature's origin and unit: origin + unit * feature is the number as the user wrote it."""
        return 0.0, 1.0

    def note_unknown(self, table: Table, values: pl.Series) -> None:
        """Tell the user of the values that have no feature, if there are any."""
        if len(values):
            examples = ", ".join(repr(value[:40]) for value in values.unique(maintain_order=True)[:5])
            table.say(
                tr(
                    "{name} has values that training did not see, or saw too seldom to learn: {examples}.",
                    name=self.name,
                    examples=examples,
                )
            )


@dataclass
class Number(Column):
    """Standardised numbers. A missing value is imputed by the median, and a second feature may indicate it."""

    median: float
    mean: float
    std: float
    has_indicator: bool
    format: NumberFormat

    role = "numbers"

    @classmethod
    def fit(cls, name: str, values: Floats, number_format: NumberFormat) -> "Number":
        return cls.fit_all({name: number_format}, values[None])[0]

    @classmethod
    def fit_all(cls, formats: Mapping[str, NumberFormat], values: Floats) -> list["Number"]:
        """The columns that have these names and `formats`, from their values (columns, rows)."""
        rows = values.shape[1]
        is_missing = np.isnan(values)
        known = rows - is_missing.sum(1, keepdims=True)
        medians = np.take_along_axis(np.sort(values), np.hstack([(known - 1) // 2, known // 2]), 1) @ [0.5, 0.5]
        filled = np.where(is_missing, medians[:, None], values)
        sizes = np.abs(filled).max(1)  # squares of the values themselves might overflow
        filled /= np.where(sizes > 0, sizes, 1.0)[:, None]
        statistics = np.column_stack([medians, filled.mean(1) * sizes, filled.std(1) * sizes]).tolist()
        indicators = (rows - known[:, 0] >= max(5, 0.02 * rows)).tolist()
        return [
            cls(name, median, mean, std or 1.0, has_indicator, formats[name])
            for name, (median, mean, std), has_indicator in zip(formats, statistics, indicators, strict=True)
        ]

    @property
    def features(self) -> list[str]:
        return [self.name, f"{self.name} is missing"] if self.has_indicator else [self.name]

    def unit(self, feature: int) -> tuple[float, float]:
        return (0.0, 1.0) if feature else (self.mean, self.std)

    def encode(self, table: Table) -> Floats:
        values = self.format.without_codes(table, self.name, numbers_of(table, self.name, self.format))
        missing = np.isnan(values)
        centred = np.where(missing, self.median, values) - self.mean
        refuse_too_large(table, self.name, values, np.abs(centred), max(self.std, abs(self.median - self.mean)))
        scaled = centred / self.std
        return np.column_stack([scaled, missing]) if self.has_indicator else scaled[:, None]


@dataclass
class Date(Column):
    """The standardised time, and a sine and a cosine for each calendar cycle, so that December is near January."""

    mean: float
    std: float
    cycles: list[str]
    order: str | None
    last_year: int
    """The latest year for which two digits can stand."""

    role = "dates"

    @classmethod
    def fit(cls, table: Table, name: str, order: str | None) -> "Date":
        order = day_order(
            table.frame[name], tr("{name}, column {other_name!r}", name=table.name, other_name=name), order
        )
        seconds = parse_dates(table.frame[name], order).values
        distinct = np.unique(seconds[~np.isnan(seconds)])
        step = np.diff(distinct).min(initial=np.inf)
        cycles = [cycle for cycle, length in CYCLES.items() if 2 * step < length <= np.ptp(distinct) + step]
        last_year = last_year_for(seconds, name)
        return cls(name, float(np.nanmean(seconds)), float(np.nanstd(seconds)) or 1.0, cycles, order, last_year)

    @property
    def features(self) -> list[str]:
        return [self.name, *(f"{self.name}: {cycle} ({wave})" for cycle in self.cycles for wave in ("sin", "cos"))]

    def encode(self, table: Table) -> Floats:
        day_zero = float(np.datetime64(DAY_ZERO, "s").astype(np.int64))
        if 0 <= self.mean - day_zero < 60 * DAY and looks_like_durations(table.text(self.name)):
            seconds = day_zero + durations_of(table, self.name)  # a run of format 1 took a workbook's times for dates
        else:
            seconds = dates_of(table, self.name, self.order, self.last_year)
        cyclical = waves(seconds, [CYCLES[cycle] for cycle in self.cycles])
        return np.nan_to_num(np.column_stack([(seconds - self.mean) / self.std, *cyclical]))


@dataclass
class Time(Column):
    """A duration or a time of day. A time of day also has a sine and a cosine, so that 23:50 is near 00:10."""

    mean: float
    std: float
    of_day: bool

    role = "times"

    @classmethod
    def fit(cls, table: Table, name: str) -> "Time":
        seconds = parse_durations(table.frame[name]).values
        return cls(name, float(np.nanmean(seconds)), float(np.nanstd(seconds)) or 1.0, bool(np.nanmax(seconds) <= DAY))

    @property
    def features(self) -> list[str]:
        waves = [f"{self.name}: hour (sin)", f"{self.name}: hour (cos)"] if self.of_day else []
        return [f"{self.name} in hours", *waves]

    def unit(self, feature: int) -> tuple[float, float]:
        return (0.0, 1.0) if feature else (self.mean / HOUR, self.std / HOUR)

    def encode(self, table: Table) -> Floats:
        seconds = durations_of(table, self.name)
        cyclical = waves(seconds, [DAY] if self.of_day else [])
        return np.nan_to_num(np.column_stack([(seconds - self.mean) / self.std, *cyclical]))


@dataclass
class Category(Column):
    """One-hot encoding. An empty cell is one of the values. A value that training did not see is all zeros."""

    levels: list[str]
    left_out: int = 0
    """The number of values for which there was no room."""

    role = "categories"

    @classmethod
    def fit(cls, name: str, cells: pl.Series, most: int, keeps_singletons: bool = True) -> "Category":
        cells = cells.fill_null("")
        names = distinct_values(cells)
        counts = dict(zip(names, np.bincount(indices_among(cells, names)).tolist(), strict=True))
        levels, left_out = commonest(counts, most, few=FEW_LEVELS if keeps_singletons else 0)
        return cls(name, levels, left_out)

    @property
    def features(self) -> list[str]:
        return [f"{self.name} = {level or '(empty)'}" for level in self.levels]

    def encode(self, table: Table) -> Floats:
        cells = table.text(self.name).fill_null("")
        indices = indices_among(cells, self.levels, missing_is_empty=True)
        self.note_unknown(table, cells.filter(indices < 0))
        return (indices[:, None] == np.arange(len(self.levels))).astype(np.float64)


@dataclass
class Words(Column):
    """Free text as a bag of words: each feature tells whether the cell holds one word."""

    words: list[str]
    left_out: int = 0

    role = "free text"

    @classmethod
    def fit(cls, name: str, cells: pl.Series, most: int) -> "Words":
        counts = Counter(word for cell in cells.drop_nulls() for word in words_of(cell))
        repeated = {word: count for word, count in counts.items() if count > 1}
        words, left_out = commonest(repeated, most, few=_FEW_WORDS, least=_ROWS_FOR_A_RARE_WORD)
        return cls(name, words, left_out)

    @property
    def features(self) -> list[str]:
        return [f"{self.name} has {word}" for word in self.words]

    def encode(self, table: Table) -> Floats:
        indices = {word: index for index, word in enumerate(self.words)}
        features = np.zeros((len(table), len(self.words)))
        for row, cell in enumerate(table.text(self.name).fill_null("")):
            features[row, [indices[word] for word in words_of(cell) if word in indices]] = 1
        return features


def waves(seconds: Floats, periods: list[float]) -> list[Floats]:
    """A sine and a cosine for each period. They are rounded, or a tree could tell equal hours apart by their errors."""
    angles = [np.fmod(seconds, period) * (2 * np.pi) / period for period in periods]
    return [wave(angle).round(WAVE_DECIMALS) for angle in angles for wave in (np.sin, np.cos)]


def commonest(counts: Mapping[str, int], most: int, few: int = FEW_LEVELS, least: int = 2) -> tuple[list[str], int]:
    """The values that get a feature, and how many more would get one if there were room for more than `most`.

    The `few` commonest always do. Any other must be in at least `least` rows, or nothing could be learnt of it.
    """
    ranked = sorted(counts, key=lambda value: -counts[value])
    wanted = ranked[:few] + [value for value in ranked[few:] if counts[value] >= least]
    kept = wanted[: max(most, few)]
    return sorted(kept), len(wanted) - len(kept)


def words_of(text: str) -> list[str]:
    """The different words of a text. In Chinese and Japanese they are pairs of characters, or lone characters."""
    return list(dict.fromkeys(pair or word for pair, word in _WORD.findall(text.casefold())))
