"""The verb `latent`: the latent space of a generative model, whose codes are plain arrays."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from hornbook.data.images.decode import Pixels
from hornbook.errors import HornbookError
from hornbook.files import StrPath
from hornbook.i18n import tr
from hornbook.settings import Setting
from hornbook.tasks.common.outputs import Request
from hornbook.tasks.generative.autoencoding import Autoencoding
from hornbook.tasks.generative.common import random_codes
from hornbook.tasks.generative.task import ImageGeneration
from hornbook.verbs.run import Run, load

Codes = NDArray[np.float32]

_COUNT = Setting(int, least=1)


class LatentSpace:
    """One latent code is an array (size,), and several are (count, size). You can add, subtract and average them.

    Args:
        run: A run of a model that generates images from latent codes.
    """

    def __init__(self, run: Run) -> None:
        if not isinstance(run.task, ImageGeneration):
            raise HornbookError(tr("This run of {model} does not draw pictures from codes.", model=run.record.model))
        self.run = run
        self.task = run.task
        self.size = run.model.code

    def random(self, count: int, seed: int | None = None) -> Codes:
        """Draw codes (count, size) from the standard normal distribution. The same `seed` gives the same codes."""
        return random_codes(self.task.model, _COUNT.parse("count", count), seed).numpy()

    def encode(self, pictures: Any) -> Codes:
        """The code (size,) of one image, or the codes (count, size) of several. This takes whatever `predict` does."""
        if not isinstance(self.task, Autoencoding):
            raise HornbookError(tr("{model} has no encoder. Train vae, vae-gan or bigan.", model=self.run.record.model))
        return np.array(self.run.predict(pictures), np.float32)

    def decode(self, codes: ArrayLike, *, label: str | None = None, prompt: str | None = None) -> Pixels:
        """Generate an image for each code.

        Args:
            codes: One code (size,), or several (..., size).
            label: For `cgan`, the class to generate.
            prompt: For `text-gan`, the sentence to illustrate.

        Returns:
            Bytes (..., height, width, channels). The two images of a `cogan` come side by side.
        """
        rows = self._checked(codes).reshape(-1, self.size)
        conditions = self.task.encoder.conditions_for(Request(prompt, label), len(rows))
        images = np.concatenate(self.task.decode(torch.tensor(rows), *conditions), axis=2)
        return images.reshape(*np.shape(codes)[:-1], *images.shape[1:])

    def interpolate(self, start: ArrayLike, end: ArrayLike, steps: int = 8) -> Codes:
        """The codes (steps, size) along the straight line from `start` to `end`, with both ends included."""
        return np.linspace(self._checked(start), self._checked(end), _COUNT.parse("steps", steps), dtype=np.float32)

    def direction(self, having: Any, lacking: Any) -> Codes:
        """The vector (size,) that gives an image some attribute, such as a smile, when it is added to its code.

        Args:
            having: Images that have the attribute.
            lacking: Images that lack it.
        """
        return self._mean_code(having) - self._mean_code(lacking)

    def _mean_code(self, pictures: Any) -> Codes:
        return self.encode(pictures).reshape(-1, self.size).mean(0)

    def _checked(self, codes: ArrayLike) -> Codes:
        array = np.asarray(codes, np.float32)
        if array.shape[-1:] != (self.size,) or not array.size:
            raise HornbookError(
                tr(
                    "A code of this model has {size} numbers, but the shape given is {shape}.",
                    size=self.size,
                    shape=array.shape,
                )
            )
        if not np.isfinite(array).all():
            raise HornbookError(tr("A code must hold only finite numbers."))
        return array


def latent(run: Run | StrPath) -> LatentSpace:
    """Open the latent space of a generative model, to encode, decode, interpolate and do arithmetic with its codes.

    Args:
        run: A run of a GAN or a VAE that generates images from latent codes, or the run's folder.

    Returns:
        The latent space, with the methods `random`, `encode`, `decode`, `interpolate` and `direction`.
    """
    return LatentSpace(load(run))
