"""Turning words into the input of a recurrent network: for each word, the ids of its features in a `Lexicon`."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hornbook.data.buckets import Ragged
from hornbook.data.notes import Notes
from hornbook.data.text.lexicon import Lexicon
from hornbook.data.text.limits import note_count
from hornbook.data.text.splitting import split, usual_tokens
from hornbook.data.text.tagged import Tagged
from hornbook.data.text.texts import Texts
from hornbook.data.text.windows import MOST_WINDOWS, Windows, overlapping, tagging_windows
from hornbook.files import reading_saved
from hornbook.i18n import tr
from hornbook.models.vectors.word_vectors import WordVectors
from hornbook.tasks.common.encoder import Encoder
from hornbook.tasks.language.settings import TextFacts
from hornbook.tasks.text.settings import RecurrentSettings, RNNClassifySettings
from hornbook.tasks.text.windows import Sentences, has_windows, note_long_texts

S = TypeVar("S", bound=RecurrentSettings, covariant=True)

_WORDS_FROM_VECTORS = 20_000  # the commonest words of --weights are known even if the training set lacks them
LONGEST_SENTENCE = 500  # words in one row


class LexiconEncoder(Encoder[S]):
    """Holds a lexicon, which is saved as lexicon.json."""

    lexicon: Lexicon

    def fit_lexicon(self, sentences: Sentences, notes: Notes) -> None:
        """Learn the vocabulary, or take that of an earlier run. Word vectors in --weights add their words to it."""
        words = list(itertools.chain.from_iterable(sentences))
        max_vocab = self.settings.max_vocab
        origin = self.setup.origin
        if origin and isinstance(origin.encoder, LexiconEncoder):
            self.lexicon = origin.encoder.lexicon
        else:
            self.lexicon = Lexicon.fit(words, max_vocab, self.settings.min_count)
        if origin and isinstance(origin.model, WordVectors):
            self._add_words_of(origin.model, words)
        if len(self.lexicon) >= max_vocab:
            rare = sum(word.lower() not in self.lexicon.numbers for word in words)
            what = tr("words are known only by their spelling, since max_vocab is {max_vocab:,}.", max_vocab=max_vocab)
            note_count(notes, rare, len(words), what)

    def _add_words_of(self, vectors: WordVectors, training_words: Sequence[str]) -> None:
        in_training = [word.lower() for word in dict.fromkeys(training_words) if word.lower() in vectors]
        commonest = [word.lower() for word in vectors.words[:_WORDS_FROM_VECTORS]]
        features = dict.fromkeys([*self.lexicon.features, *in_training, *commonest])
        self.lexicon = Lexicon(list(features)[: self.settings.max_vocab])

    def rows(self, sentences: Sentences) -> Ragged:
        """One row for each sentence, as (words, features)."""
        words = list(itertools.chain.from_iterable(sentences))
        return Ragged.cut(self.lexicon.encode(words), [len(sentence) for sentence in sentences])

    def files(self) -> dict[str, str | bytes]:
        return {"lexicon.json": json.dumps(self.lexicon.features)}

    def restore(self, folder: Path) -> None:
        with reading_saved(folder / "lexicon.json") as path:
            self.lexicon = Lexicon(json.loads(path.read_bytes()))


class LexiconTextEncoder(LexiconEncoder[RNNClassifySettings]):
    """Encodes texts to classify."""

    def fit(self, train: Texts) -> TextFacts:
        """Choose between words and characters, and fix the vocabulary."""
        self.settings.fill(tokens=usual_tokens(train.texts))
        texts = self._tokenize(train.texts)
        self.fit_lexicon(texts, train.notes)
        tokens = sum(min(len(words), MOST_WINDOWS * self.settings.max_length) for words in texts)
        return TextFacts(tokens, len(self.lexicon), len(texts))

    def _tokenize(self, texts: Sequence[str]) -> list[list[str]]:
        return [split(text, self.settings.tokens) or [""] for text in texts]

    def encode(self, texts: Sequence[str]) -> Windows:
        """At least one window for each text. No window is empty."""
        windows = [self._windows(words) for words in self._tokenize(texts)]
        return Windows(self.rows(list(itertools.chain.from_iterable(windows))), np.array(list(map(len, windows))))

    def _windows(self, words: list[str]) -> list[list[str]]:
        max_length = self.settings.max_length
        if has_windows(self.schema) or len(words) <= max_length:
            return overlapping(words, max_length)
        first = max_length // 2
        last = max_length - first
        return [words[:first] + words[-last:]]

    def note_limits(self, texts: Sequence[str], notes: Notes) -> None:
        """Tell the user how many texts do not fit in one window."""
        max_length = self.settings.max_length
        candidates = [text for text in texts if 2 * len(text) > max_length]  # the others need not be cut into words
        count = sum(len(words) > max_length for words in self._tokenize(candidates))
        note_long_texts(notes, count, len(texts), "max_length", max_length, self.schema)


class LexiconSentenceEncoder(LexiconEncoder[RecurrentSettings]):
    """Encodes sentences to tag."""

    def fit(self, train: Tagged) -> TextFacts:
        """Fix the vocabulary."""
        self.fit_lexicon(train.sentences, train.notes)
        return TextFacts(sum(map(len, train.sentences)), len(self.lexicon), len(train))

    def encode(self, sentences: Sentences) -> tuple[Ragged, NDArray[np.bool_]]:
        """Rows of ids, and the one position of each word that carries its tag. A long sentence takes several rows."""
        rows = []
        has_tag = []
        for words in sentences:
            for read, tagged in tagging_windows([1] * len(words), LONGEST_SENTENCE, has_windows(self.schema)):
                rows.append(words[read.start : read.stop])
                has_tag += [position in tagged for position in read]
        return self.rows(rows), np.array(has_tag)

    def note_limits(self, sentences: Sentences, notes: Notes) -> None:
        """There is nothing to tell, since even an unseen word has features."""
