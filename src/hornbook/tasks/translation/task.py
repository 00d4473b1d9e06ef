"""What translation, chat and captioning share: training by teacher forcing, beam search, and the metrics."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hornbook.data.buckets import Buckets, Items, Ragged, by_length
from hornbook.data.notes import Notes
from hornbook.data.text.limits import note_stopped
from hornbook.engine.descent import Batches, Objective
from hornbook.engine.learner import Learner, Metrics
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.cross_entropy import cross_entropy
from hornbook.models.translation.encoder_decoder import DecoderState, EncoderDecoder
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.reader import Data
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.common.transfer import fix_text_model
from hornbook.tasks.translation.encoder import ExampleEncoder, Examples, S, Sources
from hornbook.tasks.translation.metrics import text_scores

E = TypeVar("E", bound=ExampleEncoder[Any, Any], covariant=True)

_SCORED_AT_ONCE = 2048  # tokens
_SEARCHED_AT_ONCE = 16_384  # tokens, over all the hypotheses of a batch
_MOST_VALIDATED = 256  # targets, during training
_EXTRA_TOKENS = 10  # that any text may have beyond what the length of its source suggests


class ConditionalGeneration(NetworkTask[Data, S, E]):
    """An `EncoderDecoder` writes a text from a source. The source is a text, unless a subclass overrides `run_encoder`.

    The schema holds `stretch`, a high ratio of a target's length to its source's. It limits how much is written.
    Scoring and writing are in float32, so that batching changes no result.
    """

    headline = "bleu"
    model: EncoderDecoder
    hypotheses: Sequence[str] = ()
    """The texts that the last `evaluate` wrote."""
    _remarks: Sequence[str] = ()
    """What the last `evaluate` had to say of them."""

    # The model

    def start_from(self, origin: AnyTask) -> None:
        if not isinstance(origin, ConditionalGeneration) or origin.setup.model != self.setup.model:
            raise HornbookError(
                tr(
                    "--weights must be a run of {model}, not of {given}.",
                    model=self.setup.model,
                    given=origin.setup.model,
                )
            )
        fix_text_model(self.settings, origin.settings.to_dict())

    def prepare(self, train: Data) -> object:
        return self.encoder.fit(train)

    def build(self) -> None:
        self.model = self.construct(vocab_size=len(self.encoder.tokenizer))

    def example(self) -> tuple[Tensor, ...]:
        ids = torch.zeros(1, 20, dtype=torch.long)
        return ids, ids

    def run_encoder(self, sources: Any, items: Items) -> DecoderState:
        """Run the model's encoder on some of the sources."""
        return self.model.encode(*self._pad(sources, items))

    def _pad(self, rows: Ragged, items: Items) -> tuple[Tensor, Tensor]:
        """The ids of some rows as (rows, longest), and a mask that is False at the padding."""
        ids, lengths = (torch.from_numpy(array).to(self.hardware.device) for array in rows.padded(items))
        return ids, torch.arange(ids.size(1), device=ids.device) < lengths[:, None]

    def _teacher_forcing(self, examples: Examples, items: Items) -> tuple[Tensor, Tensor]:
        """Predict each token of some targets from the true tokens before it. Return the logits and those tokens."""
        targets, mask = self._pad(examples.targets, items)
        state = self.run_encoder(examples.sources, examples.source_indices[items])
        shifted_right = F.pad(targets[:, :-1], (1, 0), value=self.encoder.tokenizer.end)
        features = self.model.decode(shifted_right, state)
        return self.model.logits(features[mask]), targets[mask]

    # Training

    def initialise(self, train: Data, val: Data) -> None:
        examples = self.encoder.examples(train)
        self.encoder.examples(val)  # so that its notes are shown before training starts
        ratios = examples.targets.lengths / examples.source_lengths
        self.schema["stretch"] = round(float(np.quantile(ratios, 0.99)), 2)
        ids = examples.targets.values
        vocab_size = len(self.encoder.tokenizer)
        train.notes.say(
            tr(
                "Learning to write {count:,} {tokens} tokens, with a vocabulary of {vocab_size:,}.",
                count=len(ids),
                tokens=self.settings.tokens,
                vocab_size=vocab_size,
            )
        )
        if isinstance(self.setup.origin, ConditionalGeneration):
            self.load_weights(self.setup.origin.weights())
        else:
            self.model.start_as_unigram(torch.from_numpy(np.bincount(ids, minlength=vocab_size)))

    @property
    def monitor(self) -> str | None:
        """BLEU needs a search, and is noisy on a few texts. The loss starts to rise long before the texts get worse."""
        return "token_accuracy"

    def learner(self, train: Data, val: Data) -> Learner:
        examples = self.encoder.examples(train)
        mean_length = float(examples.targets.lengths.mean())

        def loss(items: Items) -> Tensor:
            """The mean over tokens is rescaled, so that a token weighs the same in a batch of long or short texts."""
            logits, targets = self._teacher_forcing(examples, items)
            return cross_entropy(logits, targets) * (len(targets) / len(items) / mean_length)

        buckets = Buckets(examples.lengths, self.settings.batch_size, self.setup.seed)
        batches = Batches(buckets.per_epoch, buckets.items, lambda items, step: items)
        validate, share = self._validation(self.encoder.examples(val))
        return self.descent([Objective(self.model, loss)], batches, validate, share)

    def _validation(self, val: Examples) -> tuple[Callable[[], Metrics], float]:
        """A score on evenly spaced targets, and its cost as a share of the whole evaluation's."""
        count = len(val.targets)
        items = np.arange(0, count, math.ceil(count / _MOST_VALIDATED))
        search_cost = 2 * self.settings.beam * len(val.references)  # in units of one scored target
        return lambda: self._token_metrics(val, items), len(items) / (count + search_cost)

    # Scoring

    def evaluate(self, data: Data) -> Metrics:
        examples = self.encoder.examples(data)
        notes = Notes()
        self.hypotheses = self.write_all(data, notes)
        self._remarks = notes.remarks
        data.notes.say_once(*notes.remarks)
        token_metrics = self._token_metrics(examples, np.arange(len(examples.targets)))
        return text_scores(self.hypotheses, examples.references) | token_metrics

    def findings(self) -> list[str]:
        return list(self._remarks)

    @torch.inference_mode()
    def _token_metrics(self, examples: Examples, items: Items) -> Metrics:
        def sums(batch: Items) -> list[float]:
            logits, targets = self._teacher_forcing(examples, items[batch])
            loss = F.cross_entropy(logits, targets, reduction="sum")
            correct = (logits.argmax(1) == targets).sum()
            return [loss.item(), correct.item(), len(targets)]

        self.model.eval()
        batches = list(by_length(examples.lengths[items], _SCORED_AT_ONCE))
        loss, correct, count = np.sum(self.setup.group.map(sums, batches), axis=0).tolist()
        return {"loss": loss / count, "token_accuracy": correct / count}

    # Writing

    @abstractmethod
    def write_all(self, data: Data, notes: Notes) -> list[str]:
        """Write a text for each source of the data, just as `predict` would."""

    def write(self, sources: Sources, notes: Notes) -> list[str]:
        """Write a text for each source, and note how many of them reached their limit of length."""
        texts, stopped = self.search(sources)
        note_stopped(notes, stopped, len(texts))
        return texts

    @torch.inference_mode()
    def search(self, sources: Sources, most_tokens: int | None = None) -> tuple[list[str], int]:
        """Run beam search. Return the text for each source, and the number that were stopped at their limit."""
        settings = self.settings
        tokenizer = self.encoder.tokenizer
        limits = np.ceil(sources.lengths * self.schema["stretch"]).astype(np.int64) + _EXTRA_TOKENS
        limits = limits.clip(max=min(settings.max_length, most_tokens or settings.max_length))

        def search_batch(items: Items) -> list[list[int]]:
            state = self.run_encoder(sources, items)
            max_lengths = torch.from_numpy(limits[items]).to(self.hardware.device)
            return self.model.generate(
                state, max_lengths, tokenizer.end, settings.beam, settings.length_penalty, banned=tokenizer.unknown
            )

        self.model.eval()
        batches = list(by_length(np.maximum(limits, sources.lengths), _SEARCHED_AT_ONCE // settings.beam))
        texts = [""] * len(limits)
        stopped = 0
        for items, results in zip(batches, self.setup.group.map(search_batch, batches), strict=True):
            for item, ids in zip(items, results, strict=True):
                texts[item] = tokenizer.decode(ids).replace("\ufffd", "").strip()  # without broken characters
                if len(ids) >= limits[item]:
                    stopped += 1
        return texts, stopped
