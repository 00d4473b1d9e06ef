"""Reading running text and conversations, for any task that learns from them."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from hornbook.data.language.corpus import Corpus, read_corpus, sample_corpus
from hornbook.data.language.dialogues import Dialogues, holds_dialogues, read_dialogues, read_prompts
from hornbook.data.language.preferences import Preferences, read_preferences
from hornbook.data.language.sample_dialogues import sample_dialogues
from hornbook.data.language.sample_preferences import sample_preferences
from hornbook.data.language.turns import Turns
from hornbook.data.notes import Notes
from hornbook.data.tables import is_table
from hornbook.data.text.lines import gather
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.settings import SplitSettings
from hornbook.tasks.language.splitting import CorpusSplitter, DialogueSplitter, PreferenceSplitter


class CorpusReader(Reader[Corpus, SplitSettings]):
    """Reads running text: a file, a folder of files, or a list of strings."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        if isinstance(source, str | os.PathLike):
            return "target" not in given and not is_table(source)
        if isinstance(source, list | tuple):
            return all(isinstance(text, str) for text in source)
        return isinstance(source, Corpus)

    def sample(self) -> Corpus:
        return sample_corpus()

    def sample_text(self) -> str:
        return "".join(self.sample().chunks())

    def read(self, source: object, encoding: str | None) -> Corpus:
        return read_corpus(source, encoding)

    @property
    def splitter(self) -> CorpusSplitter:
        return CorpusSplitter(self.settings, self.setup.seed)


class GPTCorpusReader(CorpusReader):
    """Takes running text even with a --target, so that the user is told that the setting does not apply."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return super().accepts(source, {})


class DialogueReader(Reader[Dialogues, SplitSettings]):
    """Reads conversations. A task on them should rank by `bits_per_byte`, which does not depend on the tokens."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return holds_dialogues(source, given.get("encoding"))

    def sample(self) -> Dialogues:
        return sample_dialogues()

    def sample_text(self) -> str:
        return " ".join(map(" ".join, self.sample().conversations))

    def read(self, source: object, encoding: str | None) -> Dialogues:
        return read_dialogues(source, encoding)

    @property
    def splitter(self) -> DialogueSplitter:
        return DialogueSplitter(self.settings, self.setup.seed)


class GPTDialogueReader(DialogueReader):
    """Goes before a GPT's other readers, which would take the same file as running text."""

    is_specific = True


class PreferenceReader(Reader[Preferences, SplitSettings]):
    """Reads prompts, each with a chosen and a rejected answer."""

    def sample(self) -> Preferences:
        return sample_preferences()

    def read(self, source: object, encoding: str | None) -> Preferences:
        return read_preferences(source, encoding)

    @property
    def splitter(self) -> PreferenceSplitter:
        return PreferenceSplitter(self.settings, self.setup.seed)


def read_unanswered(inputs: Sequence[object], encoding: str | None, notes: Notes) -> list[Turns]:
    """Read the conversations to which `predict` replies. A string is one prompt."""
    conversations = gather(inputs, encoding, partial(read_prompts, notes=notes))
    return [(turns,) if isinstance(turns, str) else turns for turns in conversations]
