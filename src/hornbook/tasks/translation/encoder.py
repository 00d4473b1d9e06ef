"""Turning sources and their reference texts into training examples. Sources and targets share one vocabulary."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from hornbook.data.buckets import Items, Ragged
from hornbook.data.language.corpus import Corpus
from hornbook.data.notes import Notes
from hornbook.data.text.limits import note_count, note_unknown
from hornbook.data.tokens import fit_tokenizer
from hornbook.i18n import tr, tr_noop
from hornbook.tasks.common.reader import Data
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.language.encoder import TokenEncoder
from hornbook.tasks.language.settings import TextFacts
from hornbook.tasks.translation.settings import GenerationSettings

S = TypeVar("S", bound=GenerationSettings, covariant=True)

# The bounds of a vocabulary that the user did not size. A token for each character is added to them.
_SMALLEST_VOCABULARY = 1000
_LARGEST_VOCABULARY = 16_384

_READ = tr_noop("are read")  # what happens, in a prediction, to the tokens of a source that are kept


class Sources(Protocol):
    """What a model writes from: the token ids of texts, or images."""

    @property
    def lengths(self) -> Items:
        """The number of positions in each source. An image has one."""


@dataclass
class Examples:
    """One training example for each reference text.

    Attributes:
        sources: Each source once.
        references: The correct texts of each source.
        targets: The token ids of all those texts in turn. Each ends with a line end.
        source_indices: For each target, the index of its source.
    """

    sources: Sources
    references: list[list[str]]
    targets: Ragged
    source_indices: Items

    @property
    def source_lengths(self) -> Items:
        """For each target, the length of its source."""
        return self.sources.lengths[self.source_indices]

    @property
    def lengths(self) -> Items:
        """For each target, the greater of its own length and its source's. Batches are formed by this."""
        return np.maximum(self.targets.lengths, self.source_lengths)


class ExampleEncoder(TokenEncoder[S], ABC, Generic[Data, S]):
    """It tokenizes the targets. A subclass says what the sources and the references of its data are."""

    def __init__(self, setup: Setup[S]) -> None:
        super().__init__(setup)
        self._examples: WeakKeyDictionary[Any, Examples] = WeakKeyDictionary()

    @abstractmethod
    def fit(self, train: Data) -> object:
        """Learn the vocabulary, and give the facts from which the recipe sizes the run."""

    @abstractmethod
    def sources(self, data: Data) -> Sources:
        """The encoded sources."""

    @abstractmethod
    def references(self, data: Data) -> list[list[str]]:
        """The correct texts of each source."""

    def examples(self, data: Data) -> Examples:
        """The encoded data. It is cached for as long as the data lives."""
        if data not in self._examples:
            references = self.references(data)
            texts = [text for group in references for text in group]
            targets = self.encode(texts, data.notes, noun=tr_noop("targets"), use=tr_noop("count in the loss"))
            source_indices = np.repeat(np.arange(len(references)), [len(group) for group in references])
            self._examples[data] = Examples(self.sources(data), references, targets, source_indices)
        return self._examples[data]

    def fit_vocabulary(self, texts: Sequence[str]) -> None:
        """Take the vocabulary of --weights, or learn one that grows as the square root of the text's length."""
        origin = self.setup.origin
        if origin is not None and isinstance(origin.encoder, ExampleEncoder):
            self.tokenizer = origin.encoder.tokenizer
            return
        settings = self.settings
        text = "\n".join(texts)
        corpus = Corpus.of([text])
        size = 2 * math.isqrt(len(corpus.utf8)) if settings.tokens == "bpe" else _LARGEST_VOCABULARY
        size = min(max(size, _SMALLEST_VOCABULARY), _LARGEST_VOCABULARY)
        settings.fill(max_vocab=size + len(set(text)), min_count=2)
        self.tokenizer = fit_tokenizer(settings.tokens, corpus, settings.max_vocab, settings.min_count or 1)

    def encode(self, texts: Sequence[str], notes: Notes, noun: str, use: str, keep_end: bool = False) -> Ragged:
        """The token ids of each text and a line end, truncated to `max_length`.

        Args:
            texts: The texts.
            notes: Receives the number of texts that were truncated, and of unknown tokens.
            noun: What that note calls the texts.
            use: What that note says happens to the tokens that are kept.
            keep_end: Whether to keep the end of a long text, and not its beginning.
        """
        ids, starts = self.tokenizer.encode_lines(texts)
        note_unknown(notes, ids, self.tokenizer.unknown)
        rows = Ragged(ids.astype(np.int64), np.append(starts, len(ids)))
        most = self.settings.max_length
        too_long = int(np.count_nonzero(rows.lengths > most))
        if not too_long:
            return rows
        kept = (
            tr("only the last {most:,} tokens", most=most)
            if keep_end
            else tr("only the first {most:,} tokens", most=most)
        )
        what = tr("{noun} are longer than max_length, so {kept} of each {use}.", noun=tr(noun), kept=kept, use=tr(use))
        note_count(notes, too_long, len(texts), what)
        part = slice(-most, None) if keep_end else slice(most)
        return Ragged.of([row[part].tolist() for row in np.split(ids, starts[1:])])


class TextPairEncoder(ExampleEncoder[Data, S]):
    """For data whose sources are texts too."""

    keeps_end: ClassVar[bool] = False
    """Whether the end of a source that is too long is read, and not its beginning."""

    @abstractmethod
    def source_texts(self, data: Data) -> list[str]:
        """The text of each source."""

    def fit(self, train: Data) -> TextFacts:
        references = [text for group in self.references(train) for text in group]
        self.fit_vocabulary(self.source_texts(train) + references)
        examples = self.examples(train)
        tokens = int(examples.targets.lengths.sum() + examples.sources.lengths.sum())
        # Each token passes through only half of the model, so it counts as half a token.
        return TextFacts(tokens // 2, vocab_size=len(self.tokenizer), texts=len(examples.targets))

    def sources(self, data: Data) -> Ragged:
        return self.encode_sources(self.source_texts(data), data.notes, use=tr_noop("count in the loss"))

    def encode_sources(self, texts: Sequence[str], notes: Notes, use: str = _READ) -> Ragged:
        """`encode` for sources."""
        return self.encode(texts, notes, tr_noop("sources"), use, self.keeps_end)
