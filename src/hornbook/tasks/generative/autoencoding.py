"""Image generation by a model that also has an encoder, which maps an image to its latent code."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from hornbook.data.images.decode import Pixels
from hornbook.data.images.pictures import Pictures
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.engine.learner import Metrics
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.generative.encoder import GenerativeEncoder, fixed_subset
from hornbook.tasks.generative.image_files import ImageCell, ImagePredictions
from hornbook.tasks.generative.metrics import nearest_neighbours, rmse
from hornbook.tasks.generative.settings import BiGANSettings
from hornbook.tasks.generative.task import SHOWN, ImageGeneration

if TYPE_CHECKING:
    from hornbook.report.page import Section

_INTERPOLATIONS = 3


class Autoencoding(ImageGeneration[Pictures, GenerativeEncoder]):
    """The model's `encode` maps images (batch, channels, height, width) to latent codes (batch, code)."""

    def initialise(self, train: Pictures, val: Pictures) -> None:
        is_regressor = isinstance(self.settings, BiGANSettings) and self.settings.encoder == "regressor"
        if is_regressor and self.setup.origin is None:
            raise HornbookError(
                tr("encoder=regressor is fitted to a finished GAN: name a run of dcgan with --weights.")
            )
        super().initialise(train, val)

    @torch.no_grad()
    def encode(self, pixels: Pixels) -> Tensor:
        """The latent code of each image."""
        size = self.encoder.inference_batch_size
        batches = (self.encoder.to_tensor(pixels[start : start + size]) for start in range(0, len(pixels), size))
        return torch.cat([self.model.encode(batch).cpu() for batch in batches])

    def extra_metrics(self, data: Pictures) -> Metrics:
        """`code_accuracy` is the share of the images whose nearest neighbour in the latent space has the same class."""
        pixels, labels = fixed_subset(data, self.encoder.frame)
        codes = self.encode(pixels)
        (reconstructions,) = self.decode(codes)
        metrics = super().extra_metrics(data) | {"rmse": rmse(pixels, reconstructions)}
        if len(set(labels)) > 1:
            classes = np.array(labels)
            neighbours = nearest_neighbours(codes).numpy()
            metrics["code_accuracy"] = float(np.mean(classes[neighbours] == classes))
        return metrics

    def predict(self, inputs: Sequence[Any], encoding: str | None) -> Predictions:
        """Each image's code, its reconstruction, and the reconstruction error, which is high for an unusual image."""
        found = Unlabelled.find(inputs, encoding)
        columns: dict[str, list[Any]] = {"input": [], "prediction": [], "rmse": [], "reconstruction": []}
        for names, pixels in found.batches(self.encoder.frame, self.encoder.inference_batch_size):
            codes = self.encode(pixels)
            (reconstructions,) = self.decode(codes)
            columns["input"] += names
            columns["prediction"] += codes.double().round(decimals=5).tolist()
            columns["rmse"] += [round(error, 4) for error in map(rmse, pixels, reconstructions)]
            columns["reconstruction"] += list(reconstructions.view(ImageCell))
        return ImagePredictions(columns, found.one_each, found.notes, suffixes={"reconstruction": "reconstruction"})

    def galleries(self, train: Pictures, val: Pictures) -> "list[Section]":
        from hornbook.tasks.generative import report

        pixels, _ = fixed_subset(val, self.encoder.frame, SHOWN)
        codes = self.encode(pixels)
        pairs = {"original": pixels, "reconstruction": self.decode(codes)[0]}
        fractions = torch.linspace(0, 1, SHOWN)[:, None]
        ends = zip(codes[:_INTERPOLATIONS], codes.flip(0), strict=False)
        lines = [self.decode(start.lerp(end, fractions))[0] for start, end in ends]
        return [
            *super().galleries(train, val),
            report.labelled_rows(
                tr("Reconstructions"), pairs, tr("Validation pictures, and what their codes decode to.")
            ),
            report.rows(
                tr("Interpolation"), lines, tr("Each row follows the line from one picture's code to another's.")
            ),
        ]
