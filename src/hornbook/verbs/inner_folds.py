"""The folds on which `auto` tries its entrants. They lie within the training set, and are small enough for the time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbook.data.notes import Notes
from hornbook.data.series.panel import Panel
from hornbook.errors import HornbookError
from hornbook.tasks.common.splitting import ItemSplitter
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.language.splitting import TextItemSplitter
from hornbook.tasks.tables.encoder import TableEncoder
from hornbook.verbs.entrants import Entrant
from hornbook.verbs.time_limit import learnt_sample
from hornbook.verbs.trials import FOLDS, Split

TIME_EXPONENT = 0.7
"""The time of a fit grows about as this power of the rows, since each tree and each step also has a fixed cost."""

_SHARE_FOR_A_TRIAL = 0.04  # of the time, for a quick member whose cost is 1
_SECONDS_A_CELL = 7e-6  # of boosting, for each tree of a round
_SECONDS_A_CHARACTER = 1e-6  # of a bag of words
_SECONDS_AN_OBSERVATION = 6e-6  # of linear autoregression
_OVERHEAD = 3.0  # seconds, for starting and closing
_FITS_IN_A_SEARCH = 15  # of a member whose cost is 1
_SECONDS_FOR_SAMPLES = 8.0  # from here on, a search on samples chooses better than the default does
_MOST_COUNTED = 300  # columns. A wider table is taken to have one feature for each
_FEWEST_TRIED = 1000  # items
_MOST_SCORED = 500  # items, in the one fold that a network has
_FEWEST_SCORED = 50
_CHARACTERS_A_SECOND = 250  # of the time limit: what a pretrained model of text may score
_BACKTESTS = 3


@dataclass(frozen=True)
class InnerFolds:
    """What the entrants are tried on.

    Attributes:
        splits: The folds, the most telling first. There are none if the data or the time is too little for trials.
        sizes: The number of items that each scores, or 0 where the data is not a list of items.
        growth: How many times as much the final training has to learn from as a trial has.
        unit: The seconds that a trial is expected to take, for a member whose cost is 1. It is 0 if not known.
    """

    splits: Sequence[Split] = ()
    sizes: Sequence[int] = ()
    growth: float = 1.0
    unit: float = 0.0

    @property
    def slowdown(self) -> float:
        """How many times as long as its trial a quick member's final training takes."""
        return self.growth**TIME_EXPONENT


def inner_folds(task: AnyTask, train: Any, entrants: Sequence[Entrant], limit: float) -> InnerFolds:
    """They depend only on the arguments and not on the clock, so a resumed search has the same."""
    splitter = task.reader.splitter
    with _unnoted(train):
        seconds = _seconds_to_fit(task, train)
        if limit - _OVERHEAD < min(_FITS_IN_A_SEARCH * seconds, _SECONDS_FOR_SAMPLES):
            growth = max(len(train) / _FEWEST_TRIED, 1) if isinstance(splitter, ItemSplitter) else 1
            return InnerFolds(growth=growth, unit=seconds / growth)
        if not isinstance(splitter, ItemSplitter):
            splits = list(_backtests(task, train))
            return InnerFolds(splits, [0] * len(splits), growth=1.2)
        share = min(max(_SHARE_FOR_A_TRIAL * limit / max(seconds, 1e-9), _FEWEST_TRIED / len(train)), 1.0)
        has_networks = any(entrant.member.is_network for entrant in entrants)
        tried = train if has_networks else learnt_sample(task, train, share)
        if len(tried) < 2 * FOLDS:
            return InnerFolds()
        splits = task.folds(tried, FOLDS)[::-1]  # of folds in time, the last has most to learn from
    if has_networks:
        splits[0] = splits[0][0], _for_networks(task, splits[0][1], entrants, limit)
    growth = len(train) / len(splits[0][0])
    return InnerFolds(splits, [len(val) for _, val in splits], growth, seconds / growth)


@contextmanager
def _unnoted(train: Any) -> Iterator[None]:
    """What is said of the inner folds is kept out of the run's notes."""
    notes = train.notes
    train.notes = Notes()
    try:
        yield
    finally:
        train.notes = notes


def _backtests(task: AnyTask, train: Any) -> Iterator[Split]:
    """The end of the training set is held out, then the end of what is left, and so on."""
    with suppress(HornbookError):  # what is left is too short
        for _ in range(_BACKTESTS):
            train, val = task.reader.splitter.hold_out(train)
            yield train, val


def _seconds_to_fit(task: AnyTask, train: Any) -> float:
    """An estimate for a quick member whose cost is 1, on the whole training set."""
    splitter = task.reader.splitter
    if isinstance(train, Panel):
        return _SECONDS_AN_OBSERVATION * sum(series.count() for series in train.series)
    if isinstance(splitter, TextItemSplitter):
        return _SECONDS_A_CHARACTER * sum(map(len, splitter.texts(train)))
    if not (isinstance(task.encoder, TableEncoder) and isinstance(splitter, ItemSplitter)):
        return 0.0
    features = train.columns
    if len(features) <= _MOST_COUNTED:
        features = task.encoder.choose_columns(learnt_sample(task, train, 2 * _FEWEST_TRIED / len(train))).features
    classes = len(np.unique(splitter.labels(train)))
    return _SECONDS_A_CELL * len(train) * len(features) * (classes if classes > 2 else 1)


def _for_networks(task: AnyTask, val: Any, entrants: Sequence[Entrant], limit: float) -> Any:
    """As much of a fold's held-out part as a network has the time to score."""
    splitter = task.reader.splitter
    share = _MOST_SCORED / len(val)
    if isinstance(splitter, TextItemSplitter) and any(entrant.member.is_pretrained for entrant in entrants):
        share = min(share, _CHARACTERS_A_SECOND * limit / sum(map(len, splitter.texts(val))))
    sample = splitter.sample(val, max(share, _FEWEST_SCORED / len(val)), Notes())
    return val if sample is None else sample.data
