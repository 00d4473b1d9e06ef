"""Classifying and tagging by a BERT."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from hornbook.data.buckets import Ragged
from hornbook.data.texts.labelled import Texts
from hornbook.data.texts.tagged import Tagged
from hornbook.models.text.bert import Classifier, Tagger
from hornbook.tasks.bert.base import BERTTask
from hornbook.tasks.labelling import TunedClassification, TunedText
from hornbook.tasks.text.network import NeuralTagging
from hornbook.tasks.text.tagging import Sentences


class BERTClassification(TunedClassification, BERTTask[Texts]):
    """What follows a [SEP] is the second segment. Two columns of text are read so."""

    def rows(self, texts: Sequence[str]) -> list[list[int]]:
        if len(self.layout.text) == 2:
            texts = [text.replace("\n", "[SEP]", 1) for text in texts]
        return [[self.tokenizer.first, *ids, self.tokenizer.separator] for ids in self.tokenizer.encode_each(texts)]

    def shortened(self, row: list[int]) -> list[int]:
        """Of two segments the longer is cut first, so that neither is lost."""
        room, middle = self.settings["window"] - 1, row.index(self.tokenizer.separator)
        first, second = row[:middle], row[middle:-1]  # [CLS] A, and [SEP] B if there is one
        first = first[: max(room - len(second), room // 2)]
        return [*first, *second[: room - len(first)], row[-1]]

    def build(self) -> None:
        body = self.build_body(self.schema["vocab_size"])
        self.model = Classifier(body, len(self.schema["classes"])).to(self.hardware.device)

    def logits(self, ids: Tensor, lengths: Tensor) -> Tensor:
        ends = (ids == self.tokenizer.separator).long()
        return self.model(ids, lengths, (ends.cumsum(1) - ends).clamp(max=1))

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return self.exporting("BertForSequenceClassification")


class BERTTagging(TunedText[Tagged], NeuralTagging, BERTTask[Tagged]):
    """A word's first piece carries its tag."""

    def prepare(self, train: Tagged) -> dict[str, Any]:
        facts = super().prepare(train)
        self.fit_tokenizer([" ".join(sentence) for sentence in train.sentences])
        self.settle_window()
        return facts | {"tokens": len(self.encode(train.sentences)[0].values), "vocab_size": len(self.tokenizer)}

    def encode(self, sentences: Sentences) -> tuple[Ragged, NDArray[np.bool_]]:
        tokenizer, room = self.tokenizer, self.settings["window"] - 2
        words = list(dict.fromkeys(word for sentence in sentences for word in sentence))
        pieces = dict(
            zip(words, (ids[:room] or [tokenizer.unknown] for ids in tokenizer.encode_each(words)), strict=True)
        )
        rows: list[list[int]] = []
        firsts: list[list[int]] = []
        for sentence in sentences:
            for place, word in enumerate(sentence):
                if not place or len(rows[-1]) + len(pieces[word]) > room:
                    rows.append([])
                    firsts.append([])
                rows[-1] += pieces[word]
                firsts[-1] += [1] + [0] * (len(pieces[word]) - 1)
        marked = Ragged.of([[tokenizer.first, *row, tokenizer.separator] for row in rows])
        return marked, Ragged.of([[0, *row, 0] for row in firsts]).values.astype(bool)

    def build(self) -> None:
        body = self.build_body(self.schema["vocab_size"])
        self.model = Tagger(body, len(self.schema["classes"])).to(self.hardware.device)

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        return self.exporting("BertForTokenClassification")
