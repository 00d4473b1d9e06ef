"""Conditional image generation: making an image of a class, or of whatever a sentence describes."""

from typing import TYPE_CHECKING

import numpy as np
import torch

from hornbook.data.images.captions import Captioned
from hornbook.data.images.pictures import Pictures
from hornbook.engine.learner import Metrics
from hornbook.i18n import tr
from hornbook.tasks.generative.common import random_codes
from hornbook.tasks.generative.conditions import ClassConditionEncoder, TextConditionEncoder
from hornbook.tasks.generative.task import SHOWN, ImageGeneration

if TYPE_CHECKING:
    from hornbook.report.page import Section


class ClassToImage(ImageGeneration[Pictures, ClassConditionEncoder]):
    """The model is given a class beside each latent code."""

    def extra_metrics(self, data: Pictures) -> Metrics:
        """`accuracy` is the share of the samples in which the judge sees the class that was asked for."""
        metrics = super().extra_metrics(data)
        judge = self.encoder.judge
        if set(self.encoder.classes.names) <= set(judge.classes):
            predicted = judge.classify(self.scorer.sample_features[0])
            requested = self.encoder.labels_like(data, len(predicted))
            metrics["accuracy"] = float(np.mean(np.equal(predicted, requested)))
        return metrics

    def sample_gallery(self, val: Pictures) -> "Section":
        from hornbook.tasks.generative import report

        codes = random_codes(self.model, SHOWN)
        labels = self.encoder.classes.names[:SHOWN]
        rows = {label: self.decode(codes, self.encoder.encode([label] * SHOWN))[0] for label in labels}
        return report.labelled_rows(
            tr("Samples"), rows, tr("Each row has one class, and each column has one random code.")
        )


class TextToImage(ImageGeneration[Captioned, TextConditionEncoder]):
    """The model is given a caption beside each latent code."""

    def extra_metrics(self, data: Captioned) -> Metrics:
        """`match` is how often a sample lies nearer to its caption's own image than to another. Chance is a half."""
        (fake,) = self.scorer.sample_features
        _, own_images = self.encoder.captions_like(data, len(fake))
        distances = torch.cdist(fake, self.scorer.real_features(data.pictures))
        own_distances = distances[torch.arange(len(fake)), own_images]
        comparisons = distances.numel() - len(fake)
        return {"match": (own_distances[:, None] < distances).sum().item() / max(comparisons, 1)}

    def sample_gallery(self, val: Captioned) -> "Section":
        from hornbook.tasks.generative import report

        codes = random_codes(self.model, SHOWN)
        texts, _ = self.encoder.captions_like(val, SHOWN)
        rows = {text: self.decode(codes, self.encoder.encode([text] * SHOWN))[0] for text in dict.fromkeys(texts)}
        caption = tr("Each row has one validation caption, and each column has one random code.")
        return report.labelled_rows(tr("Samples"), rows, caption)
