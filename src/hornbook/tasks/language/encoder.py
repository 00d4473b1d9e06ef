"""Turning text into token ids, by a tokenizer of characters, of words or of byte pairs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from hornbook.data.language.corpus import Corpus
from hornbook.data.text.limits import note_unknown
from hornbook.data.tokens import Tokenizer, fit_tokenizer, read_tokenizer
from hornbook.data.tokens.base import UNKNOWN, Ids, count_tokens
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.encoder import Encoder
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.language.settings import MOST_WORDS, TokenFacts, Tokens, TokenSettings

S = TypeVar("S", bound=TokenSettings, covariant=True)


class TokenEncoder(Encoder[S]):
    """Holds a tokenizer, which is saved as tokenizer.json."""

    tokenizer: Tokenizer

    def fit_tokenizer(self, corpus: Corpus) -> None:
        """Learn the vocabulary from the training text, or take that of --weights."""
        settings = self.settings
        if self.setup.origin:
            self.tokenizer = self.setup.origin.encoder.tokenizer
        else:
            min_count = settings.min_count or (2 if settings.tokens == "word" else 1)
            self.tokenizer = fit_tokenizer(settings.tokens, corpus, settings.max_vocab, min_count)

    def use(self, tokenizer: Tokenizer) -> None:
        """Take the tokenizer of a model that another tool saved."""
        self.tokenizer = tokenizer
        self.settings.tokens = cast(Tokens, tokenizer.kind)

    def encode_each(self, texts: Sequence[str]) -> list[list[int]]:
        """The token ids of each text, with no line end after them."""
        ids, starts = self.tokenizer.encode_lines(texts)
        return [line[:-1].tolist() for line in np.split(ids, starts[1:])]

    def files(self) -> dict[str, str | bytes]:
        return {"tokenizer.json": self.tokenizer.to_json()}

    def restore(self, folder: Path) -> None:
        self.tokenizer = read_tokenizer(folder / "tokenizer.json")


class CorpusEncoder(TokenEncoder[TokenSettings]):
    """Encodes running text for a language model. The schema holds the `vocab_size`."""

    def __init__(self, setup: Setup[TokenSettings]) -> None:
        super().__init__(setup)
        self._encoded: WeakKeyDictionary[Corpus, Ids] = WeakKeyDictionary()

    def fit(self, train: Corpus) -> TokenFacts:
        """Fix the vocabulary, and tell the user its size."""
        if not self.setup.origin:
            self.settings.fill(min_count=1)
        self.fit_tokenizer(train)
        vocab_size = len(self.tokenizer)
        self.schema["vocab_size"] = vocab_size
        ids = self.encode(train)
        train.notes.say(
            tr(
                "Training on {count:,} {tokens} tokens, with a vocabulary of {vocab_size:,}.",
                count=len(ids),
                tokens=self.settings.tokens,
                vocab_size=vocab_size,
            )
        )
        note_unknown(train.notes, ids, self.tokenizer.unknown)
        return TokenFacts(len(ids), vocab_size)

    def limit_words(self, train: Corpus) -> None:
        """For a network, before `fit`: treat words that occur once as unknown, so that it learns to predict <unk>.

        A text in which rare words are already replaced, as they are in the Penn Treebank, keeps all the others.
        """
        if self.settings.tokens == "word" and not self.setup.origin:
            has_unknown_words = UNKNOWN in next(train.chunks()).split()
            self.settings.fill(min_count=1 if has_unknown_words else 2, max_vocab=MOST_WORDS)

    def use(self, tokenizer: Tokenizer) -> None:
        super().use(tokenizer)
        self.schema["vocab_size"] = len(tokenizer)

    def encode(self, corpus: Corpus) -> Ids:
        """The token ids of a whole corpus. They are cached for as long as the corpus lives."""
        if corpus not in self._encoded:
            self._encoded[corpus] = self.tokenizer.encode_corpus(corpus)
        ids = self._encoded[corpus]
        if len(ids) == 0:
            raise HornbookError(tr("The text is too short: one of its parts has no tokens. Give more text."))
        return ids

    def counts(self, corpus: Corpus) -> Ids:
        """How often each token of the vocabulary occurs."""
        return count_tokens(self.encode(corpus), len(self.tokenizer))

    def is_unknown(self, ids: Ids) -> NDArray[np.bool_]:
        """Whether each token stands for something outside the vocabulary."""
        if self.tokenizer.unknown is None:
            return np.zeros(len(ids), bool)
        return ids == self.tokenizer.unknown
