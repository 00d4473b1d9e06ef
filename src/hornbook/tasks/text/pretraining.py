"""BERT's pre-training on running text, by the masked language model and next-sentence prediction."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hornbook.data.hub import read_config, unusable_head
from hornbook.data.language.corpus import Corpus
from hornbook.data.text.bert import read_bert
from hornbook.data.text.limits import note_unknown
from hornbook.data.text.lines import all_strings, gather
from hornbook.data.text.sentence_pairs import SPECIAL_TOKENS_PER_ROW, Ints
from hornbook.data.text.unlabelled import read_inputs
from hornbook.data.tokens.base import count_tokens
from hornbook.engine.descent import Batches, Items, Objective
from hornbook.engine.learner import Arrays, Learner, Metrics
from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.kernels import shard
from hornbook.kernels.cross_entropy import cross_entropy
from hornbook.models.text.bert import BERTForPretraining
from hornbook.models.text.masking import mask_tokens
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.language import fine_tuning, scoring
from hornbook.tasks.language.settings import TokenFacts
from hornbook.tasks.text.bert import bert_exporters
from hornbook.tasks.text.bert_encoder import BERTCorpusEncoder
from hornbook.tasks.text.fill_mask import fill_masks
from hornbook.tasks.text.settings import BERTPretrainSettings

if TYPE_CHECKING:
    from hornbook.report.page import Section

_TOKENS_PER_BATCH = 2048  # in scoring
_VALIDATED = 16384 * 128  # tokens times the width, in a validation during training
_FEWEST_SCORED = 16  # rows: a short text is scored several times, with different tokens masked
_PUBLISHED_WINDOW = 128
_SHOWN_ROWS = 3


class MaskedPairs(NamedTuple):
    """Rows of [CLS] A [SEP] B [SEP] with some tokens masked. Each field is (B, T), but the last is (B,)."""

    inputs: Tensor
    segments: Tensor
    masked: Tensor
    original: Tensor
    is_random: Tensor
    """1 where B is from a random place, and 0 where it follows A."""

    @property
    def targets(self) -> Tensor:
        """The original tokens at the masked positions."""
        return self.original[self.masked]

    def select(self, rows: Any) -> "MaskedPairs":
        """Some of the rows."""
        return MaskedPairs(*(tensor[rows] for tensor in self))

    def to(self, device: torch.device) -> "MaskedPairs":
        """The same on another device."""
        return MaskedPairs(*(tensor.to(device) for tensor in self))


class BERTPretraining(NetworkTask[Corpus, BERTPretrainSettings, BERTCorpusEncoder]):
    """`predict` uses the pre-trained model as it stands, to fill in each [MASK] of a text."""

    baseline_name = scoring.BASELINE_NAME
    model: BERTForPretraining
    _missing: frozenset[str] = frozenset()
    """The weights that a published model came without."""
    _refusal = tr_noop("This BERT was saved without its layer for masked words. It can serve as --weights.")

    @property
    def monitor(self) -> str:
        """The best weights are always kept, as those of a language model are."""
        return self.headline

    # The model

    def start_from(self, origin: AnyTask) -> None:
        fine_tuning.start_from(self, origin)

    def prepare(self, train: Corpus) -> TokenFacts:
        return self.encoder.fit(train)

    def build(self) -> None:
        body = fine_tuning.build_body(self, self.encoder.vocab_size)
        self.model = BERTForPretraining(body).to(self.hardware.device)

    def initialise(self, train: Corpus, val: Corpus) -> None:
        self.encoder.encode(val)  # a text with no tokens is refused now, before training
        self.model.word_bias.data.copy_(self._unigram_log_probs(train))
        fine_tuning.load_origin(self, train.notes)

    def _unigram_log_probs(self, corpus: Corpus) -> Tensor:
        counts = count_tokens(self.encoder.encode(corpus).ids, self.encoder.vocab_size)
        return torch.from_numpy(scoring.unigram_log_probs(counts)).float()

    def open_published(self, path: Path) -> None:
        self.encoder.open_published(path)
        self.settings.window = min(self.settings.context, _PUBLISHED_WINDOW)
        self._refusal = unusable_head(read_config(path)) or self._refusal
        self.build()
        names = list(self.model.eval().state_dict())
        weights = read_bert(path, names)
        fine_tuning.load_pretrained(self.model, weights)
        self._missing = frozenset(names) - set(weights)

    def weights(self) -> Arrays:
        return {name: array for name, array in super().weights().items() if name not in self._missing}

    def example(self) -> tuple[Tensor, ...]:
        return (torch.zeros(1, self.settings.window, dtype=torch.long),)

    # Training

    @property
    def _text_per_row(self) -> int:
        """The tokens of a row, apart from [CLS] and the two [SEP]."""
        return self.settings.window - SPECIAL_TOKENS_PER_ROW

    def _masked_pairs(self, corpus: Corpus, starts: Ints, rng: np.random.Generator) -> MaskedPairs:
        """One row near each of these positions of the corpus."""
        ids, segments, is_random = self.encoder.encode(corpus).pairs(starts, self.settings.window, rng)
        eligible = np.zeros(ids.shape, bool)
        eligible[:, 1:-1] = segments[:, 1:-1] == segments[:, 2:]  # the first [SEP] is where the segment changes
        tokenizer = self.encoder.tokenizer
        inputs, masked = mask_tokens(ids, eligible, tokenizer.mask, len(tokenizer), rng)
        return MaskedPairs(*map(torch.from_numpy, (inputs, segments, masked, ids, is_random)))

    def learner(self, train: Corpus, val: Corpus) -> Learner:
        length = self._text_per_row
        seed = self.setup.seed

        def load(items: Items, step: int) -> MaskedPairs:
            """The whole batch is drawn and then this shard is cut out, so that sharding changes no draw."""
            all_items = batches.items(step)
            rng = np.random.default_rng([seed, step])
            starts = all_items * length + rng.integers(length, size=len(all_items))
            in_shard = torch.from_numpy(np.isin(all_items, items))
            return self._masked_pairs(train, starts, rng).select(in_shard).to(self.hardware.device)

        def loss(batch: MaskedPairs) -> Tensor:
            token_logits, next_sentence_logits = self.model(batch.inputs, batch.segments, batch.masked)
            count = len(token_logits)
            masked_token_loss = shard.mean(cross_entropy(token_logits, batch.targets) * count, count)
            next_sentence_loss = F.cross_entropy(next_sentence_logits, batch.is_random)
            return masked_token_loss + next_sentence_loss

        row_count = math.ceil(len(self.encoder.encode(train).ids) / length)
        batches = Batches.shuffled(row_count, self.settings.batch_size, seed, load)

        pairs = self._evaluation_pairs(val)
        wanted = max(_VALIDATED // self.model.body.width, 4 * self.settings.batch_size * length)
        every = max(1, pairs.inputs.numel() // wanted)
        sample = pairs.select(slice(None, None, every))
        share = len(sample.inputs) / len(pairs.inputs)
        return self.descent(
            [Objective(self.model, loss)], batches, lambda: self._score(self.model.eval(), sample), share
        )

    # Scoring

    def _evaluation_pairs(self, corpus: Corpus) -> MaskedPairs:
        """Rows that cover a text. They do not depend on the run's seed, so that runs can be compared."""
        length = self._text_per_row
        starts = np.arange(0, max(len(self.encoder.encode(corpus).ids), _FEWEST_SCORED * length), length)
        return self._masked_pairs(corpus, starts, np.random.default_rng(0))

    @torch.inference_mode()
    def _score(self, model: Callable[..., tuple[Tensor, Tensor]], pairs: MaskedPairs) -> Metrics:
        def totals_of(rows: Tensor) -> tuple[float, float, float]:
            batch = pairs.select(rows).to(self.hardware.device)
            token_logits, next_sentence_logits = model(batch.inputs, batch.segments, batch.masked)
            return (
                F.cross_entropy(token_logits, batch.targets, reduction="none").sum().item(),
                (token_logits.argmax(1) == batch.targets).sum().item(),
                (next_sentence_logits.argmax(1) == batch.is_random).sum().item(),
            )

        row_count = len(pairs.inputs)
        batches = torch.arange(row_count).split(max(1, _TOKENS_PER_BATCH // self.settings.window))
        nats, right_tokens, right_pairs = np.sum(self.setup.group.map(totals_of, batches), axis=0).tolist()
        masked_count = int(pairs.masked.sum())
        return {
            "loss": nats / masked_count,
            "accuracy": right_tokens / masked_count,
            "next_sentence_accuracy": right_pairs / row_count,
        }

    def evaluate(self, data: Corpus) -> Metrics:
        self._require_head()
        note_unknown(data.notes, self.encoder.encode(data).ids, self.encoder.tokenizer.unknown)
        metrics = self._score(self.model.eval(), self._evaluation_pairs(data))
        if "next_head.weight" in self._missing:
            del metrics["next_sentence_accuracy"]
        return metrics

    def baseline(self, train: Corpus, val: Corpus) -> Metrics:
        logits = self._unigram_log_probs(train).to(self.hardware.device)

        def unigram_model(inputs: Tensor, segments: Tensor, masked: Tensor) -> tuple[Tensor, Tensor]:
            return logits.expand(int(masked.sum()), -1), logits.new_zeros(len(inputs), 2)

        return self._score(unigram_model, self._evaluation_pairs(val))

    def _require_head(self) -> None:
        if "word_bias" in self._missing:
            raise HornbookError(tr(self._refusal))

    # Use

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        self._require_head()
        texts = gather(inputs, encoding, read_inputs)
        window = self.model.body.context if self.schema.get("pretrained") else self.settings.window
        predictions = fill_masks(self.model, self.encoder.tokenizer, texts, window)
        predictions.one_each = all_strings(inputs)
        return predictions

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return bert_exporters(self, "BertForPreTraining")

    def sections(self, train: Corpus, val: Corpus) -> "list[Section]":
        from hornbook.tasks.text.pretraining_report import attention_map, predicted_tokens

        tokenizer = self.encoder.tokenizer
        batch = self._evaluation_pairs(val).select(slice(_SHOWN_ROWS)).to(self.hardware.device)
        with torch.inference_mode():
            token_logits, _ = self.model.eval()(batch.inputs, batch.segments, batch.masked)
        return [
            predicted_tokens(tokenizer, batch.original, batch.masked, token_logits.argmax(1)),
            attention_map(self.model.body, tokenizer, batch.original[0].tolist()),
        ]
