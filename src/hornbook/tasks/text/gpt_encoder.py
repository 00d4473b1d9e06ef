"""Turning texts into the input of a GPT that classifies them."""

from collections.abc import Sequence
from functools import cached_property

from hornbook.data.language.corpus import Corpus
from hornbook.data.notes import Notes
from hornbook.data.text.texts import Texts
from hornbook.data.text.windows import Windows, overlapping
from hornbook.tasks.language.encoder import TokenEncoder
from hornbook.tasks.language.settings import TextFacts
from hornbook.tasks.text.settings import GPTClassifySettings
from hornbook.tasks.text.windows import TextWindows, has_windows


class GPTTextEncoder(TokenEncoder[GPTClassifySettings]):
    """A text is its tokens, after the start token of a model that has one. An empty one is read as a line end."""

    def fit(self, train: Texts) -> TextFacts:
        """Fix the vocabulary and the window."""
        self.fit_tokenizer(Corpus.of(train.texts))
        self.settings.fill_window()
        return TextFacts(self._text_windows.count_tokens(train.texts), len(self.tokenizer), len(train))

    @cached_property
    def _text_windows(self) -> TextWindows:
        return TextWindows(self.setup, self._tokenize, self._windows)

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        start = [] if self.tokenizer.start is None else [self.tokenizer.start]
        return [start + ids or [self.tokenizer.end] for ids in self.encode_each(texts)]

    def encode(self, texts: Sequence[str]) -> Windows:
        """At least one window for each text. No window is empty."""
        return self._text_windows.encode(texts)

    def _windows(self, ids: list[int]) -> list[list[int]]:
        window = self.settings.window
        return overlapping(ids, window) if has_windows(self.schema) else [ids[:window]]

    def note_limits(self, texts: Sequence[str], notes: Notes) -> None:
        """Tell the user what the window and the vocabulary do to these texts."""
        self._text_windows.note_limits(texts, notes, self.tokenizer.unknown)
