"""Classifying and tagging by a BERT."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from torch import Tensor

from hornbook.data.hub import read_classes
from hornbook.data.text.bert import read_bert, write_bert
from hornbook.data.text.tagged import Tagged
from hornbook.data.text.texts import Texts
from hornbook.data.text.word_splitter import WordSplitter
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.text.bert import BERTForClassification, BERTForTagging
from hornbook.tasks.common.network import NetworkTask
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.language import fine_tuning
from hornbook.tasks.text.bert_encoder import BERTSentenceEncoder, BERTTextEncoder, WordPieceEncoder
from hornbook.tasks.text.classification import TextClassification
from hornbook.tasks.text.evaluator import TransformerEvaluator
from hornbook.tasks.text.settings import BERTClassifySettings, BERTSettings, BERTTagSettings
from hornbook.tasks.text.tagging import Tagging

BERTTask = NetworkTask[Any, BERTSettings, WordPieceEncoder[BERTSettings]]


class BERTClassification(TextClassification[BERTClassifySettings, BERTTextEncoder]):
    """It can be read from and written as transformers' BertForSequenceClassification."""

    evaluator_class = TransformerEvaluator

    def start_from(self, origin: AnyTask) -> None:
        fine_tuning.start_from(self, origin)

    def build(self) -> None:
        body = fine_tuning.build_body(self, self.encoder.vocab_size)
        self.model = BERTForClassification(body, len(self.classes)).to(self.hardware.device)

    def initialise(self, train: Texts, val: Texts) -> None:
        super().initialise(train, val)
        fine_tuning.load_origin(self, train.notes)

    def logits(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """All that follows the first [SEP] is the second segment."""
        is_separator = (ids == self.encoder.tokenizer.sep).long()
        separators_before = is_separator.cumsum(1) - is_separator
        return self.model(ids, lengths, segments=separators_before.clamp(max=1))

    def open_published(self, path: Path) -> None:
        _open_with_head(self, path)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return bert_exporters(self, "BertForSequenceClassification")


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
