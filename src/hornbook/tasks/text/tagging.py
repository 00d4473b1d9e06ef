"""Sequence labelling: giving each word of a sentence its tag, such as its part of speech or its kind of entity."""

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from hornbook.data.buckets import Buckets, Ragged
from hornbook.data.notes import Notes
from hornbook.data.text.entity_tags import is_entity_scheme
from hornbook.data.text.tagged import Tagged
from hornbook.data.text.untagged import is_one_sentence, read_untagged
from hornbook.data.text.word_splitter import WordSplitter
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.errors import HornbookError
from hornbook.files import write
from hornbook.i18n import tr
from hornbook.tasks.common.classification import Classes, classification_metrics, classification_sections
from hornbook.tasks.common.network import NetworkTask, S
from hornbook.tasks.common.outcomes import Outcomes, Score, weakest_class
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.language.settings import TextFacts
from hornbook.tasks.text.bert_encoder import BERTSentenceEncoder
from hornbook.tasks.text.classes import Array
from hornbook.tasks.text.entities import entities, entity_metrics
from hornbook.tasks.text.evaluator import Evaluator, as_tensors, log_softmax, share_of
from hornbook.tasks.text.lexicon_encoder import LexiconSentenceEncoder
from hornbook.tasks.text.reader import fit_word_splitter, word_splitter_of
from hornbook.tasks.text.windows import Sentences

if TYPE_CHECKING:
    from hornbook.report.page import Section

E = TypeVar("E", bound=LexiconSentenceEncoder | BERTSentenceEncoder, covariant=True)

_MOST_TAGS = 2000
_IGNORED = -100  # the target of padding, and of any other position that carries no tag


class Tagging(NetworkTask[Tagged, S, E]):
    """The model maps padded ids (B, T) and their lengths (B,) to logits (B, T, classes). A subclass builds it."""

    headline = "accuracy"
    baseline_name = "each word's commonest tag"
    evaluator_class: ClassVar[type[Evaluator]] = Evaluator
    _predicted: Array
    """The tags of the last `evaluate`, for the report."""

    @property
    def classes(self) -> Classes:
        """The tags that the model can give."""
        return Classes(self.schema)

    @property
    def _evaluator(self) -> Evaluator:
        return self.evaluator_class(self, self.model)

    def example(self) -> tuple[Tensor, ...]:
        rows, _ = self.encoder.encode([["We", "can", "fish", "today", "."]])
        return as_tensors(self, *rows.padded(np.array([0])))

    # Training

    def prepare(self, train: Tagged) -> TextFacts:
        tags = sorted(set(_flatten(train.tags)))
        if not 1 < len(tags) <= _MOST_TAGS:
            raise HornbookError(
                tr(
                    "{name} has {count:,} different tags, such as {tags!r}, and a tagger takes from 2 to "
                    "{most_tags:,}. Choose another column with --target.",
                    name=train.name,
                    count=len(tags),
                    tags=tags[0][:40],
                    most_tags=_MOST_TAGS,
                )
            )
        self.schema.update(windows=True, classes=tags)
        fit_word_splitter(self.schema, train)
        return self.encoder.fit(train)

    def _targets(self, data: Tagged) -> Array:
        """The index of each word's tag. The data's notes tell of any tag that training never saw."""
        targets, names = self.classes.targets(_flatten(data.tags))
        if unseen := names[len(self.classes) :]:
            data.notes.say_once(
                tr("Training saw no word with these tags, so theirs count as mistakes: {unseen}.", unseen=unseen[:10]),
            )
        return targets

    def initialise(self, train: Tagged, val: Tagged) -> None:
        self._targets(val)
        self.encoder.note_limits(train.sentences, train.notes)
        self.encoder.note_limits(val.sentences, val.notes)

    def learner(self, train: Tagged, val: Tagged) -> Learner:
        rows, has_tag = self.encoder.encode(train.sentences)
        targets = Ragged(np.full(len(has_tag), _IGNORED), rows.bounds)
        targets.values[has_tag] = self._targets(train)
        words_per_row = has_tag.sum() / len(rows)

        def load(items: Items, step: int) -> tuple[Tensor, ...]:
            ids, lengths = rows.padded(items)
            target, _ = targets.padded(items, _IGNORED)
            return as_tensors(self, ids, lengths, target)

        def loss(batch: tuple[Tensor, ...]) -> Tensor:
            """Each word has the same weight, whether its batch is of short sentences or of long ones."""
            ids, lengths, target = batch
            logits = self.model(ids, lengths).flatten(0, -2).float()  # (tokens, classes)
            total = F.cross_entropy(logits, target.flatten(), ignore_index=_IGNORED, reduction="sum")
            return total / len(ids) / words_per_row

        sample = val.take(self._evaluator.sample([" ".join(words) for words in val.sentences]))
        encoded = self.encoder.encode(sample.sentences)
        validate, share = self._evaluator.validation(
            lambda: self._log_probs(*encoded), self._targets(sample), share_of(sample.sentences, val.sentences)
        )
        buckets = Buckets(rows.lengths, self.settings.batch_size, self.setup.seed)
        batches = Batches(buckets.per_epoch, buckets.items, load)
        return self.descent([Objective(self.model, loss)], batches, validate, share)

    # Use

    def _log_probs(self, rows: Ragged, has_tag: NDArray[np.bool_]) -> Array:
        return log_softmax(self._evaluator.token_logits(rows)[has_tag])

    def probabilities(self, sentences: Sentences) -> Array:
        """The probability of each tag, (words, classes), for the words of all the sentences. None of those is empty."""
        return np.exp(self._log_probs(*self.encoder.encode(sentences)))

    def evaluate(self, data: Tagged) -> Metrics:
        self.encoder.note_limits(data.sentences, data.notes)
        self._predicted = self.probabilities(data.sentences).argmax(1)
        return self._metrics(data, self._predicted)

    def _metrics(self, data: Tagged, predicted: Array) -> Metrics:
        """Accuracy is by the word. Precision, recall and F1 are of whole entities, where the tags mark them."""
        metrics = classification_metrics(self._targets(data), predicted)
        if is_entity_scheme(self.classes.values):
            metrics |= entity_metrics(entities(data.tags), entities(self._tags(predicted, data.sentences)))
        return metrics

    def _tags(self, predicted: Array, sentences: Sentences) -> "list[SpacedList]":
        """The names of the predicted tags, in one list for each sentence."""
        names = self.classes.values
        tags = (names[index] for index in predicted.tolist())
        return [SpacedList(itertools.islice(tags, len(sentence))) for sentence in sentences]

    def baseline(self, train: Tagged, val: Tagged) -> Metrics:
        return self._metrics(val, self._commonest_tags(train, val))

    def _commonest_tags(self, train: Tagged, val: Tagged) -> Array:
        targets = self._targets(train)
        counts = Counter(zip(_flatten(train.sentences), targets.tolist(), strict=True))
        commonest_of: dict[str, int] = {}
        for (word, tag), _ in counts.most_common():
            commonest_of.setdefault(word, tag)
        commonest = np.bincount(targets).argmax()
        return np.array([commonest_of.get(word, commonest) for word in _flatten(val.sentences)])

    def outcomes(self, train: Tagged, val: Tagged) -> Outcomes:
        """An item is a whole sentence."""
        true, names = self.classes.targets(_flatten(val.tags))
        lengths = np.array(list(map(len, val.sentences)))

        def accuracy_of(predicted: Array) -> Score:
            right = np.bincount(np.repeat(np.arange(len(val)), lengths), predicted == true)
            return lambda items: float(right[items].sum() / lengths[items].sum())

        scores = accuracy_of(self._predicted), accuracy_of(self._commonest_tags(train, val))
        return Outcomes("accuracy", len(val), *scores, lambda: weakest_class(true, self._predicted, names))

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        """A list of tags for each sentence, which is a string, a list of words, or a row of a file or a table."""
        tags = set(self.classes.values)
        splitter = word_splitter_of(self.schema) or WordSplitter()
        sentences = [SpacedList(words) for item in inputs for words in read_untagged(item, encoding, tags, splitter)]
        not_empty = [sentence for sentence in sentences if sentence]
        notes = Notes()
        self.encoder.note_limits(not_empty, notes)
        predicted = self.probabilities(not_empty).argmax(1) if not_empty else np.empty(0, int)
        columns: dict[str, list[Any]] = {"input": sentences, "prediction": self._tags(predicted, sentences)}
        return TaggedPredictions(columns, all(map(is_one_sentence, inputs)), notes)

    def sections(self, train: Tagged, val: Tagged) -> "list[Section]":
        from hornbook.tasks.text.report import tagged_sentences

        targets, names = self.classes.targets(_flatten(val.tags))
        return [
            tagged_sentences(val, self._tags(self._predicted, val.sentences)),
            *classification_sections(targets, self._predicted, names),
        ]


class SpacedList(list[str]):
    """A list that is printed with blanks between its items."""

    def __str__(self) -> str:
        return " ".join(self)


class TaggedPredictions(Predictions):
    """Sentences and their tags. They can also be saved in CoNLL's form, with a word and its tag on each line."""

    def save(self, out: Path) -> None:
        if out.suffix.lower() in (".conll", ".tsv", ".txt"):
            lines = []
            for words, tags in zip(self.columns["input"], self.columns["prediction"], strict=True):
                lines += [f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True)]
                lines.append("\n")
            write(out, "".join(lines))
        elif out.suffix.lower() == ".csv":
            Predictions({name: list(map(str, cells)) for name, cells in self.columns.items()}).save(out)
        else:
            super().save(out)


def _flatten(sentences: Sentences) -> list[str]:
    return list(itertools.chain.from_iterable(sentences))
