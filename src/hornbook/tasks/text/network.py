"""Classifying and tagging by a network, on batches of like length.

A subclass supplies the tokens (`prepare`, `encode`, `files`, `restore`) and the model (`build`). The model maps padded
ids (B, T) and their lengths (B,) to logits: (B, classes) to classify, and (B, T, classes) to tag.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from hornbook.data.buckets import Buckets, Ragged, by_length
from hornbook.data.texts.labelled import Texts
from hornbook.data.texts.tagged import Tagged
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.tasks.network import NetworkTask
from hornbook.tasks.task import Data
from hornbook.tasks.text.classify import Array, TextClassification
from hornbook.tasks.text.tagging import Sentences, Tagging

_IGNORED = -100  # the target of padding, and of a word's later tokens


class TextNetwork(NetworkTask[Data]):
    checked: ClassVar[int] = 1000
    """About the most texts in a check during training."""
    scored_at_once: ClassVar[int] = 4096
    """Tokens."""

    def logits(self, ids: Tensor, lengths: Tensor) -> Tensor:
        return self.model(ids, lengths)

    def tensors(self, *arrays: Array) -> tuple[Tensor, ...]:
        return tuple(torch.from_numpy(array).to(self.hardware.device, torch.long) for array in arrays)

    def descend(
        self, rows: Ragged, targets: Callable[[Items], Array], a_row: float, score: Callable[[], Metrics], share: float
    ) -> Learner:
        """The loss is divided by a row's usual number of targets, so each counts alike in a batch of any length."""

        def load(items: Items, step: int) -> tuple[Tensor, ...]:
            return self.tensors(*rows.padded(items), targets(items))

        def loss(batch: tuple[Tensor, ...]) -> Tensor:
            ids, lengths, wanted = batch
            logits = self.logits(ids, lengths).flatten(0, -2).float()  # (targets, classes)
            return F.cross_entropy(logits, wanted.flatten(), ignore_index=_IGNORED, reduction="sum") / len(ids) / a_row

        buckets = Buckets(rows.lengths, self.settings["batch_size"], self.setup.seed)
        return self.descent(
            [Objective(self.model, loss)], Batches(buckets.per_epoch, buckets.items, load), score, share
        )

    @torch.inference_mode()
    def score(self, rows: Ragged, each_token: bool) -> Array:
        """Log-probabilities for each row or each token, in float32 throughout, so that batching changes no result."""
        self.model.eval()
        group, count = self.setup.group, len(rows.values if each_token else rows)
        scores = np.zeros((count, len(self.schema["classes"])), np.float32)
        for items in list(by_length(rows.lengths, self.scored_at_once))[group.rank :: group.size]:
            batch = self.logits(*self.tensors(*rows.padded(items))).float().log_softmax(-1).cpu().numpy()
            if each_token:
                places, real = rows.places(items)
                scores[places[real]] = batch[real]
            else:
                scores[items] = batch
        return np.sum(group.gather(scores), axis=0)

    def spread(self, count: int) -> range:
        """The validation items of a check."""
        return range(0, count, max(1, round(count / self.checked)))


class NeuralClassification(TextClassification, TextNetwork[Texts]):
    @abstractmethod
    def encode(self, texts: Sequence[str]) -> Ragged:
        """One row of ids for each text, never empty, and cut to what the model can read."""

    def example(self) -> tuple[Tensor, ...]:
        return self.tensors(*self.encode(["The plot was not bad."]).padded(np.array([0])))

    def probabilities(self, texts: Sequence[str]) -> Array:
        return np.exp(self.score(self.encode(texts), each_token=False))

    def learner(self, train: Texts, val: Texts) -> Learner:
        some = val.take(self.spread(len(val)))
        rows, true = self.encode(some.texts), self.targets(some)

        def check() -> Metrics:
            return _quick_metrics(self.score(rows, each_token=False), true)

        return self.descend(self.encode(train.texts), self.targets(train).__getitem__, 1, check, len(some) / len(val))


class NeuralTagging(Tagging, TextNetwork[Tagged]):
    @abstractmethod
    def encode(self, sentences: Sentences) -> tuple[Ragged, NDArray[np.bool_]]:
        """Rows of ids, and which of their `values` carry a word's tag: exactly one for each word, such as its first.

        A sentence that is too long for the model may take several rows.
        """

    def example(self) -> tuple[Tensor, ...]:
        return self.tensors(*self.encode([["We", "can", "fish", "today", "."]])[0].padded(np.array([0])))

    def probabilities(self, sentences: Sentences) -> Array:
        rows, firsts = self.encode(sentences)
        return np.exp(self.score(rows, each_token=True)[firsts])

    def learner(self, train: Tagged, val: Tagged) -> Learner:
        rows, firsts = self.encode(train.sentences)
        tags = Ragged(np.full(len(firsts), _IGNORED), rows.bounds)
        tags.values[firsts] = self.targets(train)
        some = val.take(self.spread(len(val)))
        (checked_rows, checked_firsts), true = self.encode(some.sentences), self.targets(some)

        def check() -> Metrics:
            return _quick_metrics(self.score(checked_rows, each_token=True)[checked_firsts], true)

        a_row = firsts.sum() / len(rows)
        return self.descend(rows, lambda items: tags.padded(items, _IGNORED)[0], a_row, check, len(some) / len(val))


def _quick_metrics(log_probs: NDArray[Any], true: Array) -> Metrics:
    """The loss leaves out the classes that training never saw."""
    known = np.flatnonzero(true < log_probs.shape[1])
    return {
        "loss": -float(log_probs[known, true[known]].sum(dtype=np.float64)) / max(len(known), 1),
        "accuracy": float((log_probs.argmax(1) == true).mean()),
    }
