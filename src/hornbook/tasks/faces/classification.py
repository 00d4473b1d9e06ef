"""Closed-set identification: naming each face as one of the people who were trained on."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from hornbook.data.images.pictures import Pictures
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.engine.descent import Items
from hornbook.engine.learner import Metrics
from hornbook.tasks.common.classification import BASELINE_NAME, Decisions, classification_sections
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.faces.embedding import FaceEmbedding
from hornbook.tasks.faces.pairs import Floats
from hornbook.tasks.faces.settings import FaceFacts
from hornbook.tasks.images.reader import require_a_known_class

if TYPE_CHECKING:
    from hornbook.report.page import Section


class FaceClassification(FaceEmbedding):
    """A face is named after the person whose centre has the greatest cosine similarity with its embedding."""

    headline = "accuracy"
    baseline_name = BASELINE_NAME
    _last_predicted: Items
    """The classes that the last `evaluate` chose, for the report."""

    @property
    def ranking(self) -> str:
        return self.classes.ranking

    def prepare(self, train: Pictures) -> FaceFacts:
        facts = super().prepare(train)
        targets, _ = self.classes.targets(train.labels)
        self.classes.count(targets)
        return facts

    def _targets(self, data: Pictures) -> Items:
        return self.classes.targets(self.encoder.crops(data).labels)[0]

    def _cosines(self, embeddings: Floats) -> Floats:
        return self.model.cosines(torch.from_numpy(embeddings).to(self.hardware.device)).numpy(force=True)

    def evaluate(self, data: Pictures) -> Metrics:
        require_a_known_class(data, self.classes)
        embeddings = self.embed(self.encoder.crops(data).pixels)
        decisions = Decisions(self._cosines(embeddings), are_probabilities=False)
        self._last_predicted = decisions.predicted
        return self.classes.metrics(self._targets(data), decisions)

    def baseline(self, train: Pictures, val: Pictures) -> Metrics:
        return self.classes.baseline(self._targets(train), self._targets(val))

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        found = self.embed_photos(Unlabelled.find(inputs, encoding))
        embeddings = np.array(found.columns.pop("embedding"), np.float32).reshape(-1, self.model.embedding_size)
        cosines = self._cosines(embeddings)
        found.columns["prediction"] = [self.classes.values[best] for best in cosines.argmax(1)]
        found.columns["similarity"] = cosines.max(1).astype(float).round(4).tolist()
        return found

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.faces.export import export_embedder

        return {
            "onnx": partial(export_embedder, self.model, self.encoder, self.embed, {"classes": self.classes.values})
        }

    def sections(self, train: Pictures, val: Pictures) -> "list[Section]":
        targets, names = self.classes.targets(self.encoder.crops(val).labels)
        return classification_sections(targets, self._last_predicted, names)
