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
