"""A GAN that learns a mixture of Gaussians on a line, and what can be measured of it along the way."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from hornbook.engine.seeding import seeded
from hornbook.kernels.blocks import Array
from hornbook.lessons.generative.training import take_turns
from hornbook.models.generative.game import optimal_discriminator
from hornbook.models.generative.gan import PointGAN
from hornbook.tasks.generative.best_response import best_response, spread_kinks

_BINS = 60
_SAMPLES = 20_000
_BATCH_SIZE = 128
_LEARNING_RATES = {"generator": 2e-3, "discriminator": 1e-2}
_MOMENTS = (0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1)  # as shares of the steps
_REACH = 3  # the standard deviations within which a sample belongs to a mode


@dataclass(frozen=True)
class Mixture:
    """Equally likely Gaussians, with these means and one standard deviation."""

    means: Array
    std: float

    @property
    def edges(self) -> Array:
        """The edges of the histograms' bins."""
        return np.linspace(self.means.min() - 6 * self.std, self.means.max() + 6 * self.std, _BINS + 1)

    @property
    def centres(self) -> Array:
        """The centres of those bins."""
        return (self.edges[1:] + self.edges[:-1]) / 2

    @property
    def scale(self) -> float:
        """The standard deviation of the whole mixture."""
        return float(np.hypot(self.means.std(), self.std))

    def sample(self, count: int) -> Array:
        """Draw so many numbers."""
        return self.means[torch.randint(len(self.means), (count,)).numpy()] + self.std * torch.randn(count).numpy()

    def standardised(self, x: Array) -> Tensor:
        """The rows (count, 1) that the networks read."""
        return torch.tensor((x[:, None] - self.means.mean()) / self.scale, dtype=torch.float32)

    def histogram(self, x: Array) -> Array:
        """The share of the numbers in each bin."""
        return np.histogram(x, self.edges)[0] / len(x)

    def shares(self, x: Array) -> Array:
        """The share of the numbers that belongs to each mode. One that is far from them all belongs to none."""
        distances = np.abs(x[:, None] - self.means)
        nearest = distances.argmin(1)[distances.min(1) < _REACH * self.std]
        return np.bincount(nearest, minlength=len(self.means)) / len(x)


@dataclass(frozen=True)
class Moment:
    """The game after some steps. The distributions and the discriminator have one value for each bin."""

    step: int
    real: Array
    fake: Array
    p_data: Array
    p_g: Array
    d: Array

    @property
    def optimum(self) -> Array:
        """The best discriminator against this generator."""
        return optimal_discriminator(self.p_data, self.p_g)

    def gap(self, d: Array) -> float:
        """How far a discriminator is from the optimum, on average over the real and the generated numbers."""
        return float(np.average(np.abs(d - self.optimum), weights=self.p_data + self.p_g))


def play(data: Mixture, steps: int, seed: int, loss: str, interval: int = 1) -> list[Moment]:
    """Train a GAN whose discriminator learns once in `interval` steps."""
    watched = {round(share * steps) for share in _MOMENTS}
    with seeded(seed):
        model = PointGAN(features=1, code=4, width=32, loss=loss)
        real = data.sample(_SAMPLES)
        spread_kinks(model, data.standardised(real))
        codes = torch.randn(_SAMPLES, model.code)
        turns = take_turns(
            model,
            lambda: data.standardised(data.sample(_BATCH_SIZE)),
            steps,
            _LEARNING_RATES,
            intervals={"discriminator": interval},
        )
        return [_measure(model, data, step, real, codes) for step in turns if step in watched]


def respond(data: Mixture, moment: Moment) -> Array:
    """For each bin, the D of a new discriminator that is trained against the generator of this moment."""
    real, fake, centres = (data.standardised(x).numpy() for x in (moment.real, moment.fake, data.centres))
    return best_response(real, fake, centres)


@torch.no_grad()
def _measure(model: PointGAN, data: Mixture, step: int, real: Array, codes: Tensor) -> Moment:
    fake = model(codes)[:, 0].double().numpy() * data.scale + data.means.mean()
    d = model.discriminator(data.standardised(data.centres))[:, 0].sigmoid().numpy()
    return Moment(step, real, fake, data.histogram(real), data.histogram(fake), d)
