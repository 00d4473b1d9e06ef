"""Turning text into the input of a BERT: word pieces, between the special tokens [CLS] and [SEP]."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from hornbook.data.buckets import Ragged
from hornbook.data.language.corpus import Corpus
from hornbook.data.notes import Notes
from hornbook.data.text import sentence_pairs
from hornbook.data.text.bert import read_bert_sizes
from hornbook.data.text.limits import note_unknown
from hornbook.data.text.sentence_encoder import read_pooling, read_window
from hornbook.data.text.tagged import Tagged
from hornbook.data.text.texts import Texts
from hornbook.data.text.windows import Windows, overlapping, tagging_windows
from hornbook.data.tokens.published import read_bert_tokenizer
from hornbook.data.tokens.wordpiece import WordPieceTokenizer
from hornbook.i18n import tr
from hornbook.tasks.common.encoder import Encoder
from hornbook.tasks.common.setup import Setup
from hornbook.tasks.language.settings import TextFacts, TokenFacts
from hornbook.tasks.text.reader import layout_of
from hornbook.tasks.text.settings import BERTClassifySettings, BERTSettings
from hornbook.tasks.text.windows import Sentences, TextWindows, has_windows

S = TypeVar("S", bound=BERTSettings, covariant=True)

_USUAL_VOCABULARY = 4096


class WordPieceEncoder(Encoder[S]):
    """Holds a WordPiece tokenizer. The schema has the model's `vocab_size`, which may be more than the tokenizer's.

    That of a sentence encoder also has its pooling, as `sentence_encoder`, and its `sentence_window`.
    """

    tokenizer: WordPieceTokenizer

    @property
    def vocab_size(self) -> int:
        """The number of the model's token embeddings."""
        return self.schema["vocab_size"]

    def fit_tokenizer(self, corpus: Corpus) -> None:
        """Learn the vocabulary from the training text, or take that of --weights."""
        origin = self.setup.origin
        if origin:
            self.tokenizer = origin.encoder.tokenizer
            self.schema["vocab_size"] = origin.encoder.vocab_size
        else:
            self.settings.fill(max_vocab=_USUAL_VOCABULARY)
            self.tokenizer = WordPieceTokenizer.fit(corpus, self.settings.max_vocab, self.settings.min_count or 2)
            self.schema["vocab_size"] = len(self.tokenizer)

    def open_published(self, path: Path) -> None:
        """Take the tokenizer and the architecture of a published model."""
        shape = read_bert_sizes(path)
        self.schema.update(vocab_size=shape.pop("vocab_size"), pretrained=True)
        self.tokenizer = read_bert_tokenizer(path, self.vocab_size)
        self.settings.fill(**shape, window=shape["context"])
        if pooling := read_pooling(path):
            self.schema.update(sentence_encoder=pooling, sentence_window=read_window(path, shape["context"]))

    def with_special_tokens(self, *segments: Sequence[int]) -> list[int]:
        """[CLS] A [SEP] for one segment, and [CLS] A [SEP] B [SEP] for two."""
        ids = [self.tokenizer.cls]
        for segment in segments:
            ids += [*segment, self.tokenizer.sep]
        return ids

    def files(self) -> dict[str, str | bytes]:
        return {"tokenizer.json": self.tokenizer.to_json()}

    def restore(self, folder: Path) -> None:
        self.tokenizer = WordPieceTokenizer.read(folder / "tokenizer.json", self.vocab_size)


class BERTCorpusEncoder(WordPieceEncoder[BERTSettings]):
    """Encodes running text for pre-training."""

    def __init__(self, setup: Setup[BERTSettings]) -> None:
        super().__init__(setup)
        self._encoded: WeakKeyDictionary[Corpus, sentence_pairs.Sentences] = WeakKeyDictionary()

    def fit(self, train: Corpus) -> TokenFacts:
        """Fix the vocabulary, and tell the user its size."""
        self.fit_tokenizer(train)
        ids = self.encode(train).ids
        train.notes.say(
            tr(
                "Training on {count:,} word pieces, with a vocabulary of {vocab_size:,}.",
                count=len(ids),
                vocab_size=len(self.tokenizer),
            )
        )
        note_unknown(train.notes, ids, self.tokenizer.unknown)
        return TokenFacts(len(ids), len(self.tokenizer))

    def encode(self, corpus: Corpus) -> sentence_pairs.Sentences:
        """The token ids of a corpus, and where its sentences start. They are cached for as long as the corpus lives."""
        if corpus not in self._encoded:
            self._encoded[corpus] = sentence_pairs.Sentences.of(corpus, self.tokenizer)
        return self._encoded[corpus]


class BERTTextEncoder(WordPieceEncoder[BERTClassifySettings]):
    """Encodes texts to classify. What follows a [SEP] is the second segment, and so is a second column of text."""

    def fit(self, train: Texts) -> TextFacts:
        """Fix the vocabulary and the window."""
        self.fit_tokenizer(Corpus.of(train.texts))
        self.settings.fill_window()
        return TextFacts(self._text_windows.count_tokens(train.texts), len(self.tokenizer), len(train))

    @cached_property
    def _text_windows(self) -> TextWindows:
        return TextWindows(self.setup, self._tokenize, self._windows)

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        if len(layout_of(self.setup).text) == 2:
            texts = [text.replace("\n", "[SEP]", 1) for text in texts]
        texts = [text.replace("[SEP]", self.tokenizer.spelling["sep"]) for text in texts]
        return [self.with_special_tokens(ids) for ids in self.tokenizer.encode_each(texts)]

    def encode(self, texts: Sequence[str]) -> Windows:
        """At least one window for each text. No window is empty."""
        return self._text_windows.encode(texts)

    def _windows(self, ids: list[int]) -> list[list[int]]:
        """Each window has a part of both segments. The shorter one stays whole if it takes at most half the window."""
        if not has_windows(self.schema):
            return [self._truncate(ids)]
        middle = ids.index(self.tokenizer.sep)
        first = ids[1:middle]
        if middle == len(ids) - 1:
            return [self.with_special_tokens(part) for part in overlapping(first, self.settings.window - 2)]
        second = ids[middle + 1 : -1]
        room = self.settings.window - 3
        firsts = overlapping(first, max(room - len(second), room // 2))
        seconds = overlapping(second, room - len(firsts[0]))
        count = max(len(firsts), len(seconds))
        return [self.with_special_tokens(firsts[n % len(firsts)], seconds[n % len(seconds)]) for n in range(count)]

    def _truncate(self, ids: list[int]) -> list[int]:
        """Of two segments the longer is cut first, so that neither is lost."""
        room = self.settings.window - 1
        middle = ids.index(self.tokenizer.sep)
        second = ids[middle:-1]  # [SEP] B, if there is one
        first = ids[:middle][: max(room - len(second), room // 2)]  # [CLS] A
        return [*first, *second[: room - len(first)], self.tokenizer.sep]

    def note_limits(self, texts: Sequence[str], notes: Notes) -> None:
        """Tell the user what the window and the vocabulary do to these texts."""
        self._text_windows.note_limits(texts, notes, self.tokenizer.unknown)


class BERTSentenceEncoder(WordPieceEncoder[BERTSettings]):
    """Encodes sentences to tag. The first word piece of each word carries its tag."""

    def fit(self, train: Tagged) -> TextFacts:
        """Fix the vocabulary and the window."""
        self.fit_tokenizer(Corpus.of([" ".join(sentence) for sentence in train.sentences]))
        self.settings.fill_window()
        rows, _ = self.encode(train.sentences)
        return TextFacts(len(rows.values), len(self.tokenizer), len(train))

    def encode(self, sentences: Sentences) -> tuple[Ragged, NDArray[np.bool_]]:
        """Rows of ids, and the one position of each word that carries its tag. A long sentence takes several rows."""
        room = self.settings.window - 2
        words = list(dict.fromkeys(word for sentence in sentences for word in sentence))
        ids_of = {
            word: ids[:room] or [self.tokenizer.unknown]
            for word, ids in zip(words, self.tokenizer.encode_each(words), strict=True)
        }
        rows = []
        has_tag = []
        for sentence in sentences:
            sizes = [len(ids_of[word]) for word in sentence]
            for read, tagged in tagging_windows(sizes, room, has_windows(self.schema)):
                rows.append(self.with_special_tokens([token for index in read for token in ids_of[sentence[index]]]))
                has_tag.append(False)  # [CLS]
                for index in read:
                    has_tag += [index in tagged] + [False] * (sizes[index] - 1)
                has_tag.append(False)  # [SEP]
        return Ragged.of(rows), np.array(has_tag, bool)

    def note_limits(self, sentences: Sentences, notes: Notes) -> None:
        """Tell the user how many tokens are outside the vocabulary. A word that is only a blank does not count."""
        rows, _ = self.encode([[word for word in sentence if word.strip()] for sentence in sentences])
        note_unknown(notes, rows.values, self.tokenizer.unknown)
