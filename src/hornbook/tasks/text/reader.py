"""Reading texts with their labels, and sentences with a tag for each word."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from hornbook.data.language.dialogues import holds_dialogues
from hornbook.data.text.labelled import read_texts
from hornbook.data.text.samples import sample_tagged, sample_texts
from hornbook.data.text.sniff import holds_tagged, holds_texts
from hornbook.data.text.tagged import Tagged, read_tagged
from hornbook.data.text.texts import Layout, Texts
from hornbook.data.text.word_splitter import WordSplitter
from hornbook.tasks.common.reader import Reader
from hornbook.tasks.common.setup import Schema, Setup
from hornbook.tasks.text.settings import LabelledTextSettings, TaggedTextSettings
from hornbook.tasks.text.splitting import SentenceSplitter, TextSplitter

_BAG_SETTINGS = {"ngrams", "tokens", "weighting", "min_count", "max_vocab"}


class LabelledTextReader(Reader[Texts, LabelledTextSettings]):
    """The first data that is read fixes the columns of all. The schema holds them as `layout`."""

    is_specific = True

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return holds_texts(source, Layout.given(given), given.get("encoding"))

    def sample(self) -> Texts:
        return sample_texts()

    def sample_text(self) -> str:
        return " ".join(self.sample().texts)

    def read(self, source: object, encoding: str | None) -> Texts:
        texts = read_texts(source, encoding, layout_of(self.setup))
        self.schema.setdefault("layout", asdict(texts.layout))
        return texts

    @property
    def splitter(self) -> TextSplitter:
        return TextSplitter(self.settings, self.setup.seed)


class NaiveBayesTextReader(LabelledTextReader):
    """Leaves a table with other useful columns to the naive Bayes of tables, unless a setting of the bag is given."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        layout = Layout.given(given)
        text_must_be_alone = _BAG_SETTINGS.isdisjoint(given)
        return holds_texts(source, layout, given.get("encoding"), text_must_be_alone)


class TransformerTextReader(LabelledTextReader):
    """Leaves conversations to the task `chat`, though a prompt and its reply look like a text and its label."""

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return super().accepts(source, given) and not holds_dialogues(source, given.get("encoding"))


def layout_of(setup: Setup[LabelledTextSettings]) -> Layout:
    """Where the texts and the labels stand: as in the training data, or before that is read, as the user says."""
    if "layout" in setup.schema:
        return Layout(**setup.schema["layout"])
    return Layout.given(setup.settings.to_dict())


class TaggedTextReader(Reader[Tagged, TaggedTextSettings]):
    """The first data that is read fixes how a raw sentence is cut into words. The schema holds that `WordSplitter`."""

    is_specific = True

    @classmethod
    def accepts(cls, source: object, given: Mapping[str, Any]) -> bool:
        return holds_tagged(source, given.get("encoding"), given.get("target"))

    def sample(self) -> Tagged:
        return sample_tagged()

    def sample_text(self) -> str:
        return " ".join(map(" ".join, self.sample().sentences))

    def read(self, source: object, encoding: str | None) -> Tagged:
        tagged = read_tagged(source, encoding, self.settings.target, word_splitter_of(self.schema))
        fit_word_splitter(self.schema, tagged)
        return tagged

    @property
    def splitter(self) -> SentenceSplitter:
        return SentenceSplitter(self.settings, self.setup.seed)


def word_splitter_of(schema: Schema) -> WordSplitter | None:
    """The word splitter that the schema holds, if it has one yet."""
    if "characters" not in schema:
        return None
    return WordSplitter(schema["characters"], schema.get("kept", ()))


def fit_word_splitter(schema: Schema, data: Tagged) -> None:
    """Record how these sentences were cut into words, unless the schema already has a word splitter."""
    if word_splitter_of(schema) is None:
        schema.update(asdict(WordSplitter.fit(data.sentences)))
