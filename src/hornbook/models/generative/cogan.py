"""Coupled GAN: one GAN for each of two domains, which share all their layers but those next to the pixels.

The shared layers decide what a picture shows, and a domain's own layer only how it looks. So one code gives the same
thing in both domains, though no pair was ever seen: the joint distribution is learnt from its two marginals.

Liu and Tuzel, "Coupled Generative Adversarial Networks", 2016.

Departures: each domain has just one layer of its own in G and one in D, and they meet the shared layers in a few
channels, which leaves no room for two unrelated pictures. The networks and their training are those of `dcgan`.
"""

import torch
from torch import Tensor, nn

from hornbook.models.generative.game import Batch
from hornbook.models.generative.gan import Adversarial
from hornbook.models.generative.networks import Generator, Reader

_SPARE = 3  # channels that the domains share, beyond a picture's own


def _own_layers(inputs: int, outputs: int) -> nn.ModuleList:
    return nn.ModuleList(nn.Conv2d(inputs, outputs, 3, padding=1) for _ in "AB")


class CoupledGenerator(nn.Module):
    def __init__(self, code: int, channels: int, side: int, width: int) -> None:
        super().__init__()
        self.shared = Generator(code, channels + _SPARE, side, width)
        self.own = _own_layers(channels + _SPARE, channels)

    def forward(self, codes: Tensor) -> Tensor:
        """To (2 * batch, channels, side, side): all of A, then their partners in B."""
        content = self.shared(codes)
        return torch.cat([layer(content) for layer in self.own]).tanh()


class CoupledDiscriminator(nn.Module):
    def __init__(self, channels: int, side: int, width: int) -> None:
        super().__init__()
        self.own = _own_layers(channels, channels + _SPARE)
        self.shared = Reader(channels + _SPARE, side, width, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        """The first half of the pictures are of A, and the second of B."""
        return self.shared(torch.cat([layer(half) for layer, half in zip(self.own, pictures.chunk(2), strict=True)]))


class CoGAN(Adversarial):
    def __init__(
        self, channels: int = 1, side: int = 28, code: int = 100, width: int = 64, loss: str = "non-saturating"
    ) -> None:
        generator = CoupledGenerator(code, channels, side, width)
        super().__init__(generator, CoupledDiscriminator(channels, side, width), code, loss)

    def discriminator_loss(self, batch: Batch) -> Tensor:
        return super().discriminator_loss(Batch(torch.cat([batch.real, *batch.given]), (), batch.view, batch.made))
