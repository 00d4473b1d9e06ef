"""A reader turns what the user names into a task's data, and divides it into training and validation sets."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from hornbook.data.folders import entries, existing, find_parts, unwrapped
from hornbook.data.notes import Notes
from hornbook.i18n import tr
from hornbook.tasks.common.setup import S, Setup
from hornbook.tasks.common.splitting import Splitter


class Dataset(Protocol):
    """What a reader returns."""

    @property
    def notes(self) -> Notes:
        """What was decided and what was left out in reading it."""

    @property
    def fingerprint(self) -> str:
        """A hash of the content, which tells whether a resumed run still has its data."""


Data = TypeVar("Data", bound=Dataset)


class Reader(ABC, Generic[Data, S]):
    """The one way in which a task reads, for training and for evaluation."""

    is_specific: ClassVar[bool] = False
    """Whether `accepts` knows one special kind of data. Such a reader goes before one that takes any text or table."""

    def __init__(self, setup: Setup[S]) -> None:
        self.setup = setup
        self.settings = setup.settings
        self.schema = setup.schema

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        """Sniff whether this could be the kind of data in `source`. It is asked only where a model has several tasks.

        Args:
            source: A path, or data in memory.
            given: The user's settings as they were typed, and `encoding`.
        """
        return True

    @abstractmethod
    def sample(self) -> Data:
        """The built-in data, which needs no network."""

    def sample_text(self) -> str:
        """All the text of the built-in data, where the model's inputs are texts."""
        return ""

    @abstractmethod
    def read(self, source: object, encoding: str | None) -> Data:
        """Read a path or data in memory. Data that has already been read comes back as it is."""

    @property
    @abstractmethod
    def splitter(self) -> Splitter[Data]:
        """How this kind of data is divided."""

    def read_parts(self, source: object, val: object, encoding: str | None) -> tuple[Data, Data | None]:
        """Read the data, and validation data only if `val` gives it or the folder has it."""
        if source is None:
            return self.sample(), None if val is None else self.read(val, encoding)
        source = unwrapped(source)
        parts = find_parts(existing(Path(source))) if isinstance(source, str | os.PathLike) else {}
        train = self.read(parts.get("train", source), encoding)
        if parts:
            used = [parts["train"], parts.get("val") if val is None else None]
            for entry in entries(parts["train"].parent):
                if entry not in used:
                    train.notes.skip(entry.name, tr("not the training or the validation set"))
        if val is None:
            val = parts.get("val")
        return train, None if val is None else self.read(val, encoding)

    def read_split(self, source: object, val: object, encoding: str | None) -> tuple[Data, Data]:
        """Read the training and validation sets: as they are given, or else by holding some data out."""
        return self.splitter.split(*self.read_parts(source, val, encoding))
