"""Settings that many recipes share."""

from typing import Any, Literal

from hornbook.i18n import tr_noop
from hornbook.settings import Settings, setting

Size = Literal["tiny", "small", "base", "paper"]

_HOW = tr_noop("how data is held out: `group` keeps copies, and the items of one entity, on one side")


def size() -> Any:
    """Declare the setting `size: Size | None`."""
    return setting("a ready-made architecture; `paper` is the published one")


def dropout() -> Any:
    """Declare the setting `dropout: float` of an architecture."""
    return setting("the share of activations dropped in training", most=0.95, architecture=True)


class SplitSettings(Settings):
    """What a `Splitter` goes by. Each subclass lets the user set those that its kind of data has."""

    split: str | None = None
    group: str | None = None
    date_column: str | None = None
    dates: str | None = None


class ItemSplitSettings(SplitSettings):
    """For items that come from no table, such as annotated pictures."""

    split: Literal["random", "group"] | None = setting(_HOW)


class ColumnSplitSettings(SplitSettings):
    """For items that may be the rows of a table."""

    split: Literal["random", "group", "time"] | None = setting(_HOW)
    group: str | None = setting("the column that names each row's entity, such as a patient")
    date_column: str | None = setting("the column to split by time, or several, written year+month")


class CorpusSplitSettings(SplitSettings):
    """For running text."""

    split: Literal["end", "group"] | None = setting(
        "the last tenth validates; `group` takes its copies out of the rest"
    )


class MultiLabelSettings(Settings):
    """For a classifier whose items may each have several labels."""

    label_separator: str | None = setting(
        "what stands between several labels in a cell, such as `;` or `space`; with `none` each cell is one class"
    )
    threshold: float | None = setting(
        "the probability from which each of several labels is given; left out, it is chosen for the best F1",
        most=1,
        adjustable=True,
    )


class DecisionSettings(Settings):
    """What a classifier's `Decider` goes by."""

    calibrate: bool = setting("calibrate the probabilities on held-out parts of the training set", default=True)
    recall: float | None = setting(
        "choose the threshold that finds this share of the positive class", least=0.01, most=1
    )
    miss_cost: float | None = setting(
        "choose the threshold of least cost, where a missed positive costs so many false alarms", least=1e-6, most=1e6
    )
    positive: str | None = setting("the class that the threshold is for; of two, by default the rare one")

    @property
    def wants_threshold(self) -> bool:
        """Whether the most probable class is not to be the answer."""
        return self.recall is not None or self.miss_cost is not None
