"""Reading time series, and splitting them by time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hornbook.data.notes import Notes
from hornbook.data.series.panel import Covariate, Panel, SeriesOptions, sample_panel
from hornbook.data.series.series import Indices, Series
from hornbook.data.tables import is_table
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.splitting import Overlap, Sample, Splitter
from hornbook.tasks.series.settings import SeriesSettings


class PanelSplitter(Splitter[Panel]):
    """The validation set always comes after the training set in time."""

    def hold_out(self, data: Panel) -> tuple[Panel, Panel]:
        return data.split()

    def for_early_stopping(self, train: Panel) -> tuple[Panel, Panel]:
        return train.split()

    def sample(self, data: Panel, share: float, notes: Notes, per_class: int = 0) -> Sample[Panel] | None:
        """The latest part of each series, from an observation on."""
        if share >= 1:
            return None
        latest = [_latest(series, share) for series in data.series]
        count, total = (sum(len(_observed(series)) for series in each) for each in (latest, data.series))
        amount = tr("{shared:,} of the {total:,} observations", shared=count, total=total)
        return Sample(amount, replace(data, series=latest, notes=notes))

    def overlap(self, train: Panel, val: Panel) -> Overlap[Panel] | None:
        rest, shared = val.after(train)
        if not shared:
            return None
        total = sum(series.count() for series in val.series)
        return Overlap(
            tr("{shared:,} of the {total:,} observations", shared=shared, total=total),
            replace(val, series=rest) if rest else None,
        )


def _observed(series: Series) -> Indices:
    """The steps that have an observation, without those that a validation series has only as its history."""
    first = series.scored_from or 0
    return first + np.flatnonzero(~np.isnan(series.values[first:]))


def _latest(series: Series, share: float) -> Series:
    """That share of the observations. A validation series keeps the earlier ones as its history."""
    observed = _observed(series)
    if not len(observed):
        return series
    first = int(observed[int((1 - share) * len(observed))])
    return series.since(first) if series.scored_from is None else replace(series, scored_from=first)


class SeriesReader(Reader[Panel, SeriesSettings]):
    """All later data is read in the same way as the training set, such as with the same order of day and month."""

    _first_options: SeriesOptions | None = None
    """How the first table was read. They apply until training has put them in the schema."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return is_table(source) or "target" in given or "horizon" in given

    def sample(self) -> Panel:
        if self._options_of_the_user().covariates:
            raise HornbookError(tr("The built-in sample has no covariates. Give a table of your own."))
        return sample_panel()

    def read(self, source: object, encoding: str | None) -> Panel:
        from hornbook.data.series.reading import read_series  # a language model need not load polars

        if isinstance(source, Panel):
            return source
        if self.schema:
            return read_series(source, encoding, SeriesOptions.from_json(self.schema))
        if self._first_options:
            return read_series(source, encoding, self._first_options)
        panel = read_series(source, encoding, self._options_of_the_user())
        self._first_options = panel.options
        return panel

    @property
    def splitter(self) -> PanelSplitter:
        return PanelSplitter(self.settings, self.setup.seed)

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[Panel, Panel | None]:
        train, given = super().read_parts(source, val, encoding)
        if given is not None and given.options.clock != train.options.clock:
            raise HornbookError(
                tr(
                    "The data has steps of {clock}, and the validation data of {val_clock}.",
                    clock=train.options.clock,
                    val_clock=given.options.clock,
                )
            )
        return train, given

    def _options_of_the_user(self) -> SeriesOptions:
        settings = self.settings
        past = [Covariate(name, is_known_in_advance=False) for name in _column_names(settings.past_covariates) or ()]
        future = [Covariate(name, is_known_in_advance=True) for name in _column_names(settings.future_covariates) or ()]
        return SeriesOptions(
            target=settings.target,
            time_columns=_column_names(settings.date_column),
            date_order=settings.dates,
            series_columns=_column_names(settings.series),
            missing=settings.missing,
            header=settings.header,
            covariates=past + future,
        )


def _column_names(setting: str | None) -> list[str] | None:
    if setting is None:
        return None
    return [] if setting.lower() == "none" else setting.split("+")
