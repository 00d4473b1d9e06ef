"""Classifying texts by a network, whose model maps padded ids (B, T) and their lengths (B,) to logits (B, classes)."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor

from hornbook.data.buckets import Buckets
from hornbook.data.notes import Notes
from hornbook.data.text.texts import Texts
from hornbook.data.text.windows import MOST_WINDOWS, Windows
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.tasks.common.classification import BASELINE_NAME, Decisions
from hornbook.tasks.common.logits import classification_loss, start_at_shares
from hornbook.tasks.common.multi_label import MultiLabel
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.outcomes import Outcomes
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.language.settings import TextFacts
from hornbook.tasks.language.sizing import LARGE_MODEL
from hornbook.tasks.text.bert_encoder import BERTTextEncoder
from hornbook.tasks.text.classes import Array, TextClasses, classes_of, fit_classes
from hornbook.tasks.text.evaluator import Evaluator, as_tensors, log_softmax, share_of
from hornbook.tasks.text.gpt_encoder import GPTTextEncoder
from hornbook.tasks.text.lexicon_encoder import LexiconTextEncoder
from hornbook.tasks.text.settings import BERTClassifySettings, GPTClassifySettings, RNNClassifySettings

if TYPE_CHECKING:
    from hornbook.report.page import Section

S = TypeVar("S", bound=RNNClassifySettings | BERTClassifySettings | GPTClassifySettings, covariant=True)
E = TypeVar("E", bound=LexiconTextEncoder | BERTTextEncoder | GPTTextEncoder, covariant=True)


class TextClassification(NetworkTask[Texts, S, E]):
    """A long text is read in windows, and its logit for a class is the log-sum-exp of theirs.

    That is a soft maximum, so a window that decides the class is not drowned by those that say nothing. The loss is on
    the whole text, and so the network learns which windows count. For several labels it is the log-mean-exp, or every
    label would grow likelier with the length. A subclass builds the model.
    """

    headline = "accuracy"
    baseline_name = BASELINE_NAME
    evaluator_class: ClassVar[type[Evaluator]] = Evaluator
    _probabilities: Array
    """Those of the last `evaluate`, for the report."""
    _held_out: Texts
    """What the learner validates on."""

    @property
    def classes(self) -> TextClasses:
        """What the model can answer."""
        return classes_of(self.setup)

    @property
    def ranking(self) -> str:
        return self.classes.ranking

    @property
    def chooses_thresholds(self) -> bool:
        return self.classes.chooses_thresholds

    @property
    def monitor(self) -> str | None:
        return self.ranking if self.stops_early and self.classes.is_multi_label else super().monitor

    def logits(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """The model's forward pass."""
        return self.model(ids, lengths)

    @property
    def _evaluator(self) -> Evaluator:
        return self.evaluator_class(self, self.logits)

    def example(self) -> tuple[Tensor, ...]:
        rows = self.encoder.encode(["The plot was not bad."]).rows
        return as_tensors(self, *rows.padded(np.array([0])))

    # Training

    def prepare(self, train: Texts) -> TextFacts:
        self.schema["windows"] = True
        fit_classes(self.setup, train)
        return self.encoder.fit(train)

    def initialise(self, train: Texts, val: Texts) -> None:
        self.classes.targets_of(val)
        start_at_shares(self.model.head, self.classes)
        self.encoder.note_limits(train.texts, train.notes)
        self.encoder.note_limits(val.texts, val.notes)

    def learner(self, train: Texts, val: Texts) -> Learner:
        windows = self.encoder.encode(train.texts)
        targets = self.classes.targets_of(train)

        def load(items: Items, step: int) -> tuple[Tensor, ...]:
            rows, is_window = windows.sample(items, [self.setup.seed, step])  # both (windows, texts)
            ids, lengths = windows.rows.padded(rows.ravel())
            return as_tensors(self, ids, lengths, is_window, targets[items])

        def loss(batch: tuple[Tensor, ...]) -> Tensor:
            ids, lengths, is_window, target = batch
            return self.loss(self.logits(ids, lengths), is_window, target)

        # A large model has no memory for more windows in a batch than it would have texts.
        sizes = windows.counts.clip(max=MOST_WINDOWS) if self.parameter_count() > LARGE_MODEL else 1
        lengths = np.add.reduceat(windows.rows.lengths, windows.starts)
        buckets = Buckets(lengths, self.settings.batch_size, self.setup.seed, sizes)
        batches = Batches(buckets.per_epoch, buckets.items, load)
        return self.descent([Objective(self.model, loss)], batches, *self.validation(val))

    def loss(self, row_logits: Tensor, is_window: Tensor, target: Tensor) -> Tensor:
        """Of a batch whose rows (windows x texts, classes) are windows or padding, as `is_window` says."""
        window_logits = row_logits.float().unflatten(0, is_window.shape)  # (windows, texts, classes)
        text_logits = window_logits.masked_fill(is_window[..., None] == 0, -torch.inf).logsumexp(0)
        if self.classes.is_multi_label:
            text_logits = text_logits - is_window.sum(0).log()[:, None]
        return classification_loss(text_logits, target)

    def validation(self, val: Texts) -> tuple[Callable[[], Metrics], float]:
        """The score of a sample of the validation set, and its cost as a share of the final evaluation."""
        self._held_out = val
        sample = val.take(self._evaluator.sample(val.texts))
        encoded = self.encoder.encode(sample.texts)
        return self._evaluator.validation(
            lambda: self._log_probs(encoded), self.classes.targets_of(sample), share_of(sample.texts, val.texts)
        )

    def calibrate(self, train: Texts, val: Texts) -> None:
        classes = self.classes
        if isinstance(classes, MultiLabel) and classes.chooses_thresholds:
            classes.choose_thresholds(self.probabilities(self._held_out.texts), classes.targets_of(self._held_out))

    def findings(self) -> list[str]:
        return self.classes.findings()

    # Use

    def _log_probs(self, windows: Windows) -> Array:
        window_logits = self._evaluator.row_logits(windows.rows)
        text_logits = np.logaddexp.reduceat(window_logits, windows.starts)
        if self.classes.is_multi_label:
            return -np.logaddexp(0, np.log(windows.counts)[:, None] - text_logits)  # the logarithm of the sigmoid
        return log_softmax(text_logits)

    def probabilities(self, texts: Sequence[str]) -> Array:
        """The probability of each class, (texts, classes)."""
        return np.exp(self._log_probs(self.encoder.encode(texts)))

    def _classify(self, texts: Sequence[str], notes: Notes) -> Array:
        self.encoder.note_limits(texts, notes)
        return self.probabilities(texts)

    def evaluate(self, data: Texts) -> Metrics:
        self._probabilities = self._classify(data.texts, data.notes)
        return self.classes.metrics(self.classes.targets_of(data), Decisions(self._probabilities))

    def baseline(self, train: Texts, val: Texts) -> Metrics:
        self.baseline_name = self.classes.baseline_name
        return self.classes.baseline(self.classes.targets_of(train), self.classes.targets_of(val))

    def outcomes(self, train: Texts, val: Texts) -> Outcomes:
        return self.classes.outcomes(val, self._probabilities)

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        return self.classes.predict(inputs, encoding, self._classify)

    def sections(self, train: Texts, val: Texts) -> "list[Section]":
        from hornbook.tasks.text.report import classifier_sections

        return classifier_sections(self.classes, val, self._probabilities)
