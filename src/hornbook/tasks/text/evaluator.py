"""Running a network on held-out texts, for a classifier or a tagger."""

from collections.abc import Callable, Iterator, Sequence, Sized
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from hornbook.data.buckets import Items, Ragged, by_length
from hornbook.engine.learner import Metrics
from hornbook.tasks.common.multi_label import validation_metrics
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.text.classes import Array

_MOST_VALIDATED = 1000  # texts, in a validation during training
_FEWEST_VALIDATED = 64
_BYTES_VALIDATED = 4000  # by a large model
_FEWEST_LONG = 2  # texts
_SMALL_MODEL = 5_000_000  # parameters
_BF16_SPEEDUP = 2


class Evaluator:
    """Runs the task's model on batches of similar length. It computes in float32, so batching changes no result.

    `forward` maps padded ids (B, T) and their lengths (B,) to logits.
    """

    tokens_per_batch: ClassVar[int] = 4096

    def __init__(self, task: NetworkTask[Any, Any, Any], forward: Callable[[Tensor, Tensor], Tensor]) -> None:
        self.task = task
        self.forward = forward

    def row_logits(self, rows: Ragged) -> Array:
        """The logits of each row, (rows, classes)."""
        logits = np.zeros((len(rows), len(self.task.schema["classes"])), np.float32)
        for items, batch_logits in self._batches(rows):
            logits[items] = batch_logits
        return logits

    def token_logits(self, rows: Ragged) -> Array:
        """The logits of each position of each row in turn, (tokens, classes)."""
        logits = np.zeros((len(rows.values), len(self.task.schema["classes"])), np.float32)
        for items, batch_logits in self._batches(rows):
            positions, is_token = rows.indices(items)
            logits[positions[is_token]] = batch_logits[is_token]
        return logits

    def _batches(self, rows: Ragged) -> Iterator[tuple[Items, Array]]:
        self.task.model.eval()

        @torch.inference_mode()
        def logits_of(items: Items) -> Array:
            return self.forward(*as_tensors(self.task, *rows.padded(items))).float().cpu().numpy()

        batches = list(by_length(rows.lengths, self.tokens_per_batch))
        return zip(batches, self.task.setup.group.map(logits_of, batches), strict=True)

    def sample(self, texts: Sequence[str]) -> range:
        """Evenly spaced texts of a validation set for the checks during training."""
        size = self._sample_size(fmean(len(text.encode(errors="replace")) for text in texts))
        return range(0, len(texts), max(1, round(len(texts) / size)))

    def _sample_size(self, mean_bytes: float) -> float:
        return _MOST_VALIDATED

    def validation(
        self, log_probs: Callable[[], Array], targets: Array, share: float
    ) -> tuple[Callable[[], Metrics], float]:
        """The score of the sample, and its cost as a share of the final evaluation.

        Args:
            log_probs: Computes the sample's log-probabilities (items, classes) with the current weights.
            targets: Each item's class or multi-hot row. The loss leaves out classes that training never saw.
            share: The sample's share of the validation set.
        """

        def validate() -> Metrics:
            scores = log_probs()
            if targets.ndim == 2:
                return validation_metrics(targets, np.exp(scores))
            known = np.flatnonzero(targets < scores.shape[1])
            loss = -float(scores[known, targets[known]].sum(dtype=np.float64)) / max(len(known), 1)
            return {"loss": loss, "accuracy": float((scores.argmax(1) == targets).mean())}

        return validate, share


class TransformerEvaluator(Evaluator):
    """For a GPT or a BERT, which may be so large that validation must be kept cheap."""

    tokens_per_batch = 1024

    def _sample_size(self, mean_bytes: float) -> float:
        """The larger the model, the fewer texts a validation can afford. Of long texts, a large one takes fewer yet."""
        affordable = _MOST_VALIDATED * min(1, _SMALL_MODEL / self.task.parameter_count())
        if affordable >= _FEWEST_VALIDATED or self.task.stops_early:
            return max(affordable, _FEWEST_VALIDATED)
        return min(max(_BYTES_VALIDATED / max(mean_bytes, 1), _FEWEST_LONG), _FEWEST_VALIDATED)

    def validation(
        self, log_probs: Callable[[], Array], targets: Array, share: float
    ) -> tuple[Callable[[], Metrics], float]:
        """A validation that chooses no weights only draws the learning curve, so it can use mixed precision."""
        validate, share = super().validation(log_probs, targets, share)
        if self.task.stops_early:
            return validate, share
        hardware = self.task.hardware
        if hardware.bf16:
            share /= _BF16_SPEEDUP
        return hardware.autocast()(validate), share


def share_of(sample: Sequence[Sized], whole: Sequence[Sized]) -> float:
    """What some texts cost to score, as a share of what all do. That goes by their lengths."""
    return sum(len(text) + 1 for text in sample) / sum(len(text) + 1 for text in whole)


def as_tensors(task: NetworkTask[Any, Any, Any], *arrays: Array) -> tuple[Tensor, ...]:
    """Arrays as tensors of integers on the task's device."""
    return tuple(torch.from_numpy(array).to(task.hardware.device, torch.long) for array in arrays)


def log_softmax(logits: Array) -> Array:
    """The log-probabilities of logits (items, classes)."""
    return torch.from_numpy(logits).log_softmax(1).numpy()
