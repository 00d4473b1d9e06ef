"""An encoder turns data into the numbers that a model takes, in the same way in training and in prediction."""

from pathlib import Path
from typing import Generic

from hornbook.tasks.common.setup import S, Setup


class Encoder(Generic[S]):
    """The preprocessing of one kind of data: a tokenizer, a table's features, or the resizing of pictures.

    A subclass adds a `fit`, which learns from the training set alone, and its own ways to encode. It keeps what it
    learns in the schema, or if that is large, in `files`.
    """

    def __init__(self, setup: Setup[S]) -> None:
        self.setup = setup
        self.settings = setup.settings
        self.schema = setup.schema

    def files(self) -> dict[str, str | bytes]:
        """What to save in the run folder, by file name."""
        return {}

    def restore(self, folder: Path) -> None:
        """Become again what was saved: the schema, and the `files` in this run folder."""
