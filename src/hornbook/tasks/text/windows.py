"""What the encoders of the text networks share: a text that is too long for the model is read in windows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hornbook.data.buckets import Ragged
from hornbook.data.notes import Notes
from hornbook.data.text.limits import note_count, note_unknown
from hornbook.data.text.windows import MOST_WINDOWS, Windows
from hornbook.i18n import tr
from hornbook.tasks.common.setup import Schema, Setup

Sentences = Sequence[Sequence[str]]


class TextWindows:
    """Cuts texts into a Transformer's windows, whose length is the setting `window`.

    The token ids of texts that are counted and then checked are kept, until they are encoded.

    Args:
        setup: That of the encoder.
        tokenize: It gives the token ids of each text.
        cut: It gives the windows of one text's token ids.
    """

    def __init__(
        self,
        setup: Setup[Any],
        tokenize: Callable[[Sequence[str]], list[list[int]]],
        cut: Callable[[list[int]], list[list[int]]],
    ) -> None:
        self._setup = setup
        self._tokenize = tokenize
        self._cut = cut
        self._kept: dict[str, list[int]] = {}

    def count_tokens(self, texts: Sequence[str]) -> int:
        """How many tokens an epoch reads of these texts."""
        most = MOST_WINDOWS * self._setup.settings.window
        return sum(min(len(ids), most) for ids in self._tokenized(texts))

    def note_limits(self, texts: Sequence[str], notes: Notes, unknown: int | None) -> None:
        """Tell the user what the window and the vocabulary, with its `unknown` token, do to these texts."""
        window = self._setup.settings.window
        tokenized = self._tokenized(texts)
        count = sum(len(ids) > window for ids in tokenized)
        note_long_texts(notes, count, len(texts), "window", window, self._setup.schema)
        note_unknown(notes, pack([self._cut(ids) for ids in tokenized]).rows.values, unknown)

    def encode(self, texts: Sequence[str]) -> Windows:
        """The windows of each text. All that was kept is then freed."""
        tokenized = self._tokenized(texts)
        self._kept = {}
        return pack([self._cut(ids) for ids in tokenized])

    def _tokenized(self, texts: Sequence[str]) -> list[list[int]]:
        kept = self._kept
        if new := [text for text in dict.fromkeys(texts) if text not in kept]:
            kept.update(zip(new, self._tokenize(new), strict=True))
        return [kept[text] for text in texts]


def has_windows(schema: Schema) -> bool:
    """Whether a long text is read in overlapping windows. A run that was saved without them truncates it instead."""
    return schema.get("windows", False)


def pack(windows: Sequence[Sequence[Sequence[int]]]) -> Windows:
    """Store the token ids of each window of each text end to end."""
    rows = [row for of_text in windows for row in of_text]
    return Windows(Ragged.of(rows), np.array([len(of_text) for of_text in windows]))


def note_long_texts(notes: Notes, count: int, total: int, setting: str, length: int, schema: Schema) -> None:
    """Say that `count` of the texts have more tokens than `length`, which is the value of the named `setting`."""
    if has_windows(schema):
        what = tr(
            "texts are longer than {setting}, which is {length:,} tokens, so they are read in parts.",
            setting=setting,
            length=length,
        )
    else:
        what = tr(
            "texts are longer than {setting}, which is {length:,} tokens. "
            "This run reads only so many of each. A new run would read all.",
            setting=setting,
            length=length,
        )
    note_count(notes, count, total, what)
