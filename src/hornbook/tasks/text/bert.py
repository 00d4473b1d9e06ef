"""Classifying and tagging by a BERT."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from hornbook.data.hub import read_classes
from hornbook.data.text.bert import read_bert, write_bert
from hornbook.data.text.tagged import Tagged
from hornbook.data.text.texts import Texts
from hornbook.data.text.word_splitter import WordSplitter
from hornbook.engine.descent import Items, Objective
from hornbook.engine.learner import Learner
from hornbook.engine.norms import settle_norms
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.text.bert import BERTForClassification, BERTForTagging
from hornbook.models.text.sentence_encoder import LinearProbe
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.language import fine_tuning
from hornbook.tasks.text.bert_encoder import BERTSentenceEncoder, BERTTextEncoder, WordPieceEncoder
from hornbook.tasks.text.classes import Array, read_problem_type, write_problem_type
from hornbook.tasks.text.classification import TextClassification
from hornbook.tasks.text.evaluator import TransformerEvaluator, as_tensors
from hornbook.tasks.text.frozen import CachedFeatures
from hornbook.tasks.text.settings import BERTClassifySettings, BERTFacts, BERTSettings, BERTTagSettings
from hornbook.tasks.text.tagging import Tagging

BERTTask = NetworkTask[Any, BERTSettings, WordPieceEncoder[BERTSettings]]


class BERTClassification(TextClassification[BERTClassifySettings, BERTTextEncoder]):
    """It can be read from and written as transformers' BertForSequenceClassification.

    With every layer frozen, its model is a `LinearProbe` instead.
    """

    evaluator_class = TransformerEvaluator
    _features: CachedFeatures | None = None

    def start_from(self, origin: AnyTask) -> None:
        """A sentence encoder stays frozen, unless the user asks for more."""
        fine_tuning.start_from(self, origin)
        settings = self.settings
        pooling = origin.schema.get("sentence_encoder")
        if (pooling or isinstance(origin.model, LinearProbe)) and not settings.asks_for_fine_tuning:
            settings.fill(frozen=settings.layers)
        if pooling and settings.is_probe:
            self.schema.update(sentence_encoder=pooling, sentence_window=origin.schema["sentence_window"])
            settings.fill(window=self.schema["sentence_window"])

    def prepare(self, train: Texts) -> BERTFacts:
        origin = self.setup.origin
        return BERTFacts(**asdict(super().prepare(train)), has_head=isinstance(origin, BERTClassification))

    def build(self) -> None:
        model: nn.Module
        if self.settings.is_probe:
            body = fine_tuning.construct_body(self, self.encoder.vocab_size)
            model = LinearProbe(body, len(self.classes), **self.schema.get("sentence_encoder", {}))
        else:
            model = BERTForClassification(fine_tuning.build_body(self, self.encoder.vocab_size), len(self.classes))
        self.model = model.to(self.hardware.device)

    def initialise(self, train: Texts, val: Texts) -> None:
        super().initialise(train, val)
        origin = self.setup.origin
        was_probe = origin is not None and isinstance(origin.model, LinearProbe)
        fine_tuning.load_origin(self, train.notes, head_fits=was_probe == self.settings.is_probe)

    def logits(self, ids: Tensor, lengths: Tensor) -> Tensor:
        return self.model(ids, lengths, self._segments(ids))

    def _segments(self, ids: Tensor) -> Tensor:
        """All that follows the first [SEP] is the second segment."""
        is_separator = (ids == self.encoder.tokenizer.sep).long()
        separators_before = is_separator.cumsum(1) - is_separator
        return separators_before.clamp(max=1)

    def learner(self, train: Texts, val: Texts) -> Learner:
        return self._head_learner(train, val) if self.settings.is_probe else super().learner(train, val)

    def _head_learner(self, train: Texts, val: Texts) -> Learner:
        model: LinearProbe = self.model
        trained = nn.ModuleList([model.standardise, model.head])
        targets = self.classes.targets_of(train)

        @torch.no_grad()
        def compute(*rows: Array) -> Tensor:
            ids, lengths = as_tensors(self, *rows)
            model.body.eval()
            with self.hardware.autocast():
                return model.features(ids, lengths, self._segments(ids))

        def load(items: Items, step: int) -> tuple[Tensor, ...]:
            settle_norms(trained, step, nn.BatchNorm1d)
            return *cache[items], *as_tensors(self, targets[items])

        def loss(batch: tuple[Tensor, ...]) -> Tensor:
            features, is_window, target = batch
            return self.loss(model.classify(features.flatten(0, 1)), is_window, target)

        cache = self._features = CachedFeatures(self.encoder.encode(train.texts), compute, self.setup.seed)
        batch_size = max(self.settings.batch_size, 2 * self.settings.accumulate)  # one text cannot be standardised
        batches = cache.batches(batch_size, self.settings.echo or 1, load)
        return self.descent([Objective(trained, loss)], batches, *self.validation(val), cache.chunks, trained)

    def describe(self) -> str:
        if not self.settings.is_probe:
            return super().describe()
        return tr("a linear head on a frozen {network}", network=super().describe())

    def findings(self) -> list[str]:
        if self._features is None or self._features.share_read == 1:
            return super().findings()
        remark = tr(
            "The budget was enough to read only {share:.0%} of the training texts. A longer one would read more.",
            share=self._features.share_read,
        )
        return [remark, *super().findings()]

    def open_published(self, path: Path) -> None:
        _open_with_head(self, path)
        read_problem_type(path, self.schema)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        if self.settings.is_probe:
            from hornbook.tasks.text.probe_export import export_probe

            return {"onnx": partial(export_probe, self, self._segments), "hf": _refuse_probe}

        def export(folder: Path) -> None:
            bert_exporters(self, "BertForSequenceClassification")["hf"](folder)
            write_problem_type(folder, self.classes)

        return {"hf": export}


class BERTTagging(Tagging[BERTTagSettings, BERTSentenceEncoder]):
    """It can be read from and written as transformers' BertForTokenClassification."""

    evaluator_class = TransformerEvaluator

    def start_from(self, origin: AnyTask) -> None:
        fine_tuning.start_from(self, origin)

    def build(self) -> None:
        body = fine_tuning.build_body(self, self.encoder.vocab_size)
        self.model = BERTForTagging(body, len(self.classes)).to(self.hardware.device)

    def initialise(self, train: Tagged, val: Tagged) -> None:
        super().initialise(train, val)
        fine_tuning.load_origin(self, train.notes)

    def open_published(self, path: Path) -> None:
        """A raw sentence is cut as BERT's own tokenizer cuts it: at blanks, punctuation and Chinese characters."""
        _open_with_head(self, path)
        self.schema.update(asdict(WordSplitter(characters=True, kept=["words"])))

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return bert_exporters(self, "BertForTokenClassification")


def _refuse_probe(folder: Path) -> None:
    raise HornbookError(
        tr(
            "This run is a linear head on a frozen BERT, for which transformers has no class. "
            "Use --format onnx, or fine-tune a new run with --set frozen=0."
        )
    )


def _open_with_head(task: BERTTask, path: Path) -> None:
    task.encoder.open_published(path)
    head = read_bert(path, ["head.bias"])
    if not head:
        raise HornbookError(
            tr("{path} is called a classifier in its config.json, but its weights have no head.", path=path)
        )
    task.schema.update(windows=True, classes=read_classes(path, head["head.bias"].size))
    task.build()
    task.load_weights(read_bert(path, task.model.state_dict()))


def bert_exporters(task: BERTTask, architecture: str) -> dict[str, Callable[[Path], None]]:
    """The export of a folder that transformers loads as the class `architecture`."""

    def export(folder: Path) -> None:
        labels = [str(name) for name in task.schema.get("classes", ())]
        write_bert(folder, architecture, task.settings.to_dict(), task.weights(), task.encoder.tokenizer, labels)

    return {"hf": export}
