"""Word embedding: learning word vectors from running text, and using them."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbook.cores import usable_cores
from hornbook.data.language.corpus import Corpus
from hornbook.data.notes import Notes
from hornbook.data.text.limits import note_unknown
from hornbook.data.text.lines import all_strings, gather
from hornbook.data.text.unlabelled import read_inputs
from hornbook.data.tokens.base import UNKNOWN
from hornbook.data.vectors.benchmarks import WordBenchmark
from hornbook.data.vectors.word2vec import MOST_WORDS, read_word2vec, write_word2vec
from hornbook.engine.learner import Arrays, Learner, Metrics, Validation
from hornbook.errors import HornbookError
from hornbook.files import normalised
from hornbook.i18n import tr, tr_noop
from hornbook.models.vectors.word2vec import Word2Vec
from hornbook.models.vectors.word_vectors import WordVectors
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.task import AnyTask, Task
from hornbook.tasks.common.transfer import fix_settings
from hornbook.tasks.vectors.encoder import Word2VecEncoder
from hornbook.tasks.vectors.learner import Word2VecLearner
from hornbook.tasks.vectors.metrics import SCORED_NEGATIVES, benchmark_metrics, text_metrics
from hornbook.tasks.vectors.settings import Word2VecFacts, Word2VecSettings

if TYPE_CHECKING:
    from hornbook.report.page import Section

_SIGNED_WORD = re.compile(r"([-+−]?)\s*([^-+−\s]+)")
_MOST_VALIDATED = 1 << 15  # words, during training


class WordEmbedding(Task[Corpus, Word2VecSettings, Word2VecEncoder]):
    """The model is a `Word2Vec`, or plain `WordVectors` if it was opened from another tool's file."""

    scores_each_item = False
    baseline_name = "a blind guess"
    _file_remarks: tuple[str, ...] = ()
    """What the user should know of the file that the vectors came from."""

    @property
    def ranking(self) -> str:
        return "accuracy"  # the losses cannot be compared: CBOW's is for a window, and skip-gram's for a pair

    # Training

    def start_from(self, origin: AnyTask) -> None:
        if not isinstance(origin, WordEmbedding):
            raise HornbookError(tr("--weights must be word vectors, not {model}.", model=origin.setup.model))
        fix_settings(self.settings, origin.settings.to_dict(), ("size", "dim", "tokens", "min_count", "max_vocab"))
        self.encoder.tokenizer = origin.encoder.tokenizer
        self._file_remarks = origin._file_remarks

    def prepare(self, train: Corpus) -> Word2VecFacts:
        if self.setup.origin is None:
            self.encoder.fit(train)
        vocab_size = len(self.encoder.words)
        if vocab_size < 2:
            raise HornbookError(tr("Fewer than two words occur often enough. Give more text, or a lower min_count."))
        ids = self.encoder.encode(train)
        train.notes.say(
            tr(
                "Training on {count:,} words and line ends, with a vocabulary of {vocab_size:,}.",
                count=len(ids),
                vocab_size=vocab_size,
            )
        )
        note_unknown(train.notes, ids, self.encoder.tokenizer.unknown)
        return Word2VecFacts(len(ids), vocab_size, usable_cores())

    def build(self) -> None:
        self.model = self.construct(words=self.encoder.words)

    def initialise(self, train: Corpus, val: Corpus) -> None:
        counts = np.maximum(self.encoder.word_counts(train), 1)  # a word of --weights may not occur in this text
        self.model.initialise(counts, np.random.default_rng(self.setup.seed))
        origin = self.setup.origin
        if origin is not None:
            self.model.vectors[:] = origin.model.vectors
            if isinstance(origin.model, Word2Vec):
                self.model.contexts[:] = origin.model.contexts

    def learner(self, train: Corpus, val: Corpus) -> Learner:
        val_ids = self.encoder.encode(val)
        sample = val_ids[:_MOST_VALIDATED]
        validation = Validation(partial(text_metrics, self.model, sample), len(sample) / len(val_ids), monitor=None)
        return Word2VecLearner(self.model, self.encoder.encode(train), validation, self.settings, self.setup.seed)

    # Scoring and reporting

    def evaluate(self, data: Corpus | WordBenchmark) -> Metrics:
        if isinstance(data, WordBenchmark):
            data.notes.say_once(*self._file_remarks)
            return benchmark_metrics(self.model, data)
        if not isinstance(self.model, Word2Vec):
            raise HornbookError(tr("A file of word vectors cannot score running text. Give analogies or rated pairs."))
        ids = self.encoder.encode(data)
        unknown_rate = float((ids == self.encoder.tokenizer.unknown).mean())
        return text_metrics(self.model, ids) | {"unknown_rate": unknown_rate}

    def baseline(self, train: Corpus, val: Corpus) -> Metrics:
        """The best model that ignores the text gives each of the 1 + k candidates the probability 1 / (1 + k)."""
        k = self.settings.negatives
        return {"loss": math.log(1 + k) + k * math.log(1 + 1 / k), "accuracy": 1 / (1 + SCORED_NEGATIVES)}

    def describe(self) -> str:
        words, dim = self.model.vectors.shape
        return tr("{model} with {words:,} words of {dim} numbers", model=self.setup.model, words=words, dim=dim)

    def findings(self) -> list[str]:
        return list(self._file_remarks)

    def sections(self, train: Corpus, val: Corpus) -> "list[Section]":
        from hornbook.tasks.vectors.report import nearest_words, word_map

        return [nearest_words(self.model), word_map(self.model)]

    # Saving and loading

    def weights(self) -> Arrays:
        return self.model.state()

    def load_weights(self, weights: Arrays) -> None:
        if weights["vectors"].shape != self.model.vectors.shape:
            raise HornbookError(tr("The saved weights do not fit this run's vocabulary."))
        self.model.load_state(weights)

    def open_published(self, path: Path) -> None:
        published = read_word2vec(path)
        if len(published.words) == MOST_WORDS:
            self._file_remarks = (
                tr("Only the first {most_words:,} words of {path} are read.", most_words=MOST_WORDS, path=path),
            )
        rows = {word: row for row, word in enumerate(published.words) if _can_be_a_token(word)}
        self.model = WordVectors(list(rows), published.vectors[list(rows.values())])
        self.encoder.use_words(rows)
        self.settings.dim = published.vectors.shape[1]

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return {"word2vec": partial(write_word2vec, self.model)}

    # Use

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        """The nearest words to a word, or to a sum such as `king - man + woman`. A Path holds one on each line."""
        # A word may happen to name a folder, as `data` does.
        items = [str(item) if isinstance(item, Path) and item.is_dir() else item for item in inputs]
        queries = gather(items, encoding, read_inputs)
        notes = Notes(self.findings())
        columns: dict[str, list[Any]] = {"input": queries, "prediction": [], "similarity": [], "next nearest": []}
        for query in queries:
            neighbours = self._nearest(normalised(query).strip(), notes)
            best, similarity = neighbours[0] if neighbours else (None, None)
            columns["prediction"].append(best)
            columns["similarity"].append(similarity)
            columns["next nearest"].append(" ".join(word for word, _ in neighbours[1:]))
        return Predictions(columns, all_strings(inputs), notes)

    def _nearest(self, query: str, notes: Notes) -> list[tuple[str, float]]:
        terms = [("", query)] if query in self.model else _SIGNED_WORD.findall(query)
        unknown = [word for _, word in terms if word not in self.model]
        if unknown:
            notes.skip(unknown[0][:40], tr_noop("not in the vocabulary"))
        if unknown or not terms:
            return []
        plus = [word for sign, word in terms if sign in ("", "+")]
        minus = [word for sign, word in terms if sign not in ("", "+")]
        return self.model.nearest(plus, minus)


def _can_be_a_token(word: str) -> bool:
    """The tokenizer takes no word that is empty or holds white space or a control character."""
    return word.split() == [word] and min(word) > " " and word != UNKNOWN
