"""A small VAE of the handwritten digits. Its pictures are (count, 8, 8), from 0 for the ground to 1 for full ink."""

import numpy as np
import torch
from torch import Tensor

from hornbook.data.images.published import read_digits
from hornbook.engine.seeding import seeded
from hornbook.kernels.blocks import Array
from hornbook.lessons.generative.training import take_turns
from hornbook.models.generative.vae import VAE, kl_from_prior

_BATCH_SIZE = 64
_LEARNING_RATE = 0.01


class DigitVAE:
    """It trains when it is made, and then takes and gives NumPy's arrays."""

    def __init__(self, code: int, steps: int, seed: int) -> None:
        pixels, labels = read_digits()
        self.pictures = pixels / 255
        self.labels = np.array(labels)
        images = _as_images(self.pictures)
        with seeded(seed):
            self.model = VAE(channels=1, image_size=8, code=code, width=16, sigma=0.5)
            turns = take_turns(
                self.model,
                lambda: images[torch.randint(len(images), (_BATCH_SIZE,))],
                steps,
                {"autoencoder": _LEARNING_RATE},
            )
            self.losses = [self._negative_elbo(images) for step in turns if step in (0, steps)]
            """The mean loss of all the pictures, before training and after it."""
        self.model.eval()
        self.codes = self.encode(self.pictures)

    @torch.no_grad()
    def encode(self, pictures: Array) -> Array:
        """The mean of q(z|x) for each picture."""
        return self.model.encode(_as_images(pictures)).double().numpy()

    @torch.no_grad()
    def decode(self, codes: Array) -> Array:
        """The picture of each code."""
        return (self.model(torch.tensor(codes, dtype=torch.float32))[:, 0].double().numpy() + 1) / 2

    @torch.no_grad()
    def divergence(self) -> float:
        """The mean KL divergence of q(z|x) from the prior, which is the second term of the loss."""
        mean, log_variance = self.model.encoder(_as_images(self.pictures)).chunk(2, dim=1)
        return kl_from_prior(mean, log_variance).mean().item()

    def typical(self, digit: int) -> int:
        """The index of the picture that is nearest to the mean picture of this digit."""
        own = np.flatnonzero(self.labels == digit)
        return int(own[_nearest(self.pictures[own].mean(0), self.pictures[own])])

    def read(self, picture: Array) -> int:
        """The digit of the real picture that is nearest to this one."""
        return int(self.labels[_nearest(picture, self.pictures)])

    @torch.no_grad()
    def _negative_elbo(self, images: Tensor) -> float:
        loss, _ = self.model.negative_elbo(images)
        return loss.item()


def _as_images(pictures: Array) -> Tensor:
    return torch.tensor(2 * pictures[:, None] - 1, dtype=torch.float32)


def _nearest(picture: Array, among: Array) -> int:
    return int(np.square(among - picture).sum((1, 2)).argmin())
