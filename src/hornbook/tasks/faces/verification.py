"""Open-set face verification: telling apart people who were never trained on."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from hornbook.data.images.pictures import Decoded, Pictures
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.engine.descent import Items
from hornbook.engine.learner import Metrics
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.faces.embedding import FaceEmbedding
from hornbook.tasks.faces.pairs import (
    FALSE_ACCEPT_RATES,
    Floats,
    fit_thresholds,
    pair_metrics,
    pair_scores,
    threshold_at,
)
from hornbook.tasks.faces.settings import VerificationSettings

if TYPE_CHECKING:
    from hornbook.report.page import Section

_MOST_PAIRED = 2000  # faces, which make two million pairs
_FEW_PEOPLE = 50


class FaceVerification(FaceEmbedding):
    """The model carries its `thresholds`. Each validation sets them anew, from people who are not trained on."""

    scores_each_item = False
    headline = "auc"
    baseline_name = "raw pixels"
    settings: VerificationSettings
    _last_embeddings: Floats
    """Those of the last `evaluate`, for the report."""

    def build(self) -> None:
        super().build()
        self.model.register_buffer("thresholds", torch.ones(len(FALSE_ACCEPT_RATES), device=self.hardware.device))

    def threshold(self, false_accept: float | None = None, comparisons: int = 1) -> float:
        """The cosine similarity above which two faces are one person, for a face that is compared with so many."""
        thresholds = self.model.get_buffer("thresholds").numpy(force=True)
        return threshold_at(false_accept or self.settings.false_accept, thresholds, comparisons)

    def _faces_to_pair(self, data: Pictures) -> tuple[Decoded, Items]:
        """As many faces as can be paired, shared evenly among the people, and the index of each one's person."""
        faces = self.encoder.crops(data)
        names, people = np.unique(list(map(str, faces.labels)), return_inverse=True)
        items = np.argsort(people, kind="stable")
        if len(items) > _MOST_PAIRED:
            rank_within_person = np.arange(len(items)) - np.searchsorted(people[items], people[items])
            most_each = max(_MOST_PAIRED // len(names), 4)
            items = items[rank_within_person < most_each][:_MOST_PAIRED]
            data.notes.say_once(
                tr("Pairs are made of {count:,} of the {total:,} faces.", count=len(items), total=len(people))
            )
        if not 1 < len(set(people[items])) < len(items):
            raise HornbookError(
                tr("{origin}: pairs need two people or more, and two photos of at least one.", origin=data.origin)
            )
        chosen = Decoded(faces.pixels[items], [faces.labels[i] for i in items], [faces.names[i] for i in items])
        return chosen, people[items]

    def _strangers(self, faces: Decoded) -> Items:
        """The indices of the faces of people who are not trained on."""
        return np.flatnonzero(~np.isin(list(map(str, faces.labels)), self.classes.names))

    def initialise(self, train: Pictures, val: Pictures) -> None:
        super().initialise(train, val)
        faces, people = self._faces_to_pair(val)
        count = len(set(people[self._strangers(faces)]))
        if count < 2:
            raise HornbookError(
                tr(
                    "The threshold is set on people who are not trained on, and the validation set has fewer than two. "
                    "Name the training folder alone, or use --task classify."
                )
            )
        remark = tr("The false-accept rate is measured on {count:,} people who are not trained on.", count=count)
        if count < _FEW_PEOPLE:
            remark += tr(" With so few, the true rate may be many times as high.")
        val.notes.say(remark)

    def validate(self, val: Pictures) -> Metrics:
        """Score the model, and set its thresholds."""
        faces, people = self._faces_to_pair(val)
        embeddings = self.embed(faces.pixels)
        strangers = self._strangers(faces)
        scores = pair_scores(embeddings[strangers], people[strangers])
        thresholds = fit_thresholds(scores.impostor, len(set(people[strangers])))
        self.model.get_buffer("thresholds").copy_(torch.from_numpy(thresholds).float())
        return pair_metrics(embeddings, people)

    def evaluate(self, data: Pictures) -> Metrics:
        faces, people = self._faces_to_pair(data)
        if known := set(map(str, faces.labels)) & set(self.classes.names):
            data.notes.say_once(
                tr(
                    "By their names, {count:,} of these people were trained on: that flatters the score.",
                    count=len(known),
                ),
            )
        self._last_embeddings = self.embed(faces.pixels)
        return pair_metrics(self._last_embeddings, people, self.threshold())

    def baseline(self, train: Pictures, val: Pictures) -> Metrics:
        """Take each face's pixels, less the mean face, as its embedding."""
        faces, people = self._faces_to_pair(val)
        pixels = faces.pixels[:].reshape(len(people), -1).astype(np.float32)
        pixels -= pixels.mean(0)
        return pair_metrics(pixels / (np.linalg.norm(pixels, axis=1, keepdims=True) + 1e-6), people)

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        found = self.embed_photos(Unlabelled.find(inputs, encoding))
        embeddings = found.columns.pop("embedding")
        found.columns["prediction"] = [embedding.astype(float).round(5).tolist() for embedding in embeddings]
        return found

    def exporters(self) -> dict[str, Callable[[Path], None]]:
        from hornbook.tasks.faces.export import export_embedder

        return {"onnx": partial(export_embedder, self.model, self.encoder, self.embed, {"threshold": self.threshold()})}

    def sections(self, train: Pictures, val: Pictures) -> "list[Section]":
        from hornbook.tasks.faces.report import hardest_pairs, score_histogram

        faces, people = self._faces_to_pair(val)
        scores = pair_scores(self._last_embeddings, people)
        return [
            score_histogram(scores, self.threshold(), self.settings.false_accept),
            hardest_pairs(faces, people, self._last_embeddings),
        ]
