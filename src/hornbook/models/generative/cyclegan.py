"""CycleGAN: image-to-image translation between two domains, A and B, which is learnt with no paired examples.

G translates A into B and F translates B into A, each against a discriminator that judges small patches. That alone
would let G draw any image of B at all. So a translation must also lead back to its original (the cycle consistency
loss), and an image that is already in the target domain must stay as it is (the identity loss):

    adversarial(G) + adversarial(F)  +  cycle (|F(G(a)) - a| + |G(F(b)) - b|)  +  identity (|G(b) - b| + |F(a) - a|)

Zhu, Park, Isola and Efros, "Unpaired Image-to-Image Translation using Cycle-Consistent Adversarial Networks", 2017.

Departures: a generator gives only the change to its input, so that a short run need not first learn to copy. It has no
layers at full resolution, and it normalises all of an image's channels together, since torch's instance normalisation
is slow. The discriminators are smaller, as the images are. They have no normalisation, and they learn from the latest
fakes and not from a pool of old ones. The training is that of `dcgan`. Except at --size paper, `cycle` and `identity`
weigh less, so that a short run changes more. With --weights of a ResNet, the discriminators also judge its frozen
features (Kumari et al., "Ensembling Off-the-shelf Models for GAN Training", 2022), and one residual block of each
generator works on a coarser feature map.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.models.generative.base import GenerativeBatch, GenerativeModel, Players
from hornbook.models.generative.gan import GAN_LOSSES
from hornbook.models.generative.layers import downsampling, last_upsampling, leaky_relu, upsampling
from hornbook.models.images.backbone import Backbone

_STAGES_JUDGED = 2


class CycleGAN(GenerativeModel):
    """Two generators, `to_b` and `to_a`, that map images (batch, channels, height, width) to images of that shape.

    Args:
        channels: 1 for grey images, or 3 for colour.
        width: The channels of the feature map next to the image, in all four networks.
        blocks: The residual blocks in each generator.
        cycle: The weight of the cycle consistency loss.
        identity: The weight of the identity loss.
        loss: The adversarial loss: "least-squares", "non-saturating" or "minimax".
        backbone: A trained network for colour images. The discriminators then also judge its last two feature maps,
            and each generator's first residual block works on a coarser feature map, to see whole objects as it does.

    Example:
        >>> import torch
        >>> from hornbook.models import CycleGAN
        >>> model = CycleGAN(channels=3, width=8, blocks=1)
        >>> zebras = model.to_b(torch.zeros(2, 3, 32, 48))
        >>> model.to_a(zebras).shape
        torch.Size([2, 3, 32, 48])
    """

    def __init__(
        self,
        channels: int = 3,
        width: int = 128,
        blocks: int = 6,
        cycle: float = 10.0,
        identity: float = 5.0,
        loss: str = "least-squares",
        backbone: Backbone | None = None,
    ) -> None:
        super().__init__()
        self.to_b = ResidualGenerator(channels, width, blocks, context=backbone is not None)
        self.to_a = ResidualGenerator(channels, width, blocks, context=backbone is not None)
        self.backbone = backbone and backbone.freeze(len(backbone.stages))
        self.discriminator_b = _discriminator(channels, width, backbone)
        self.discriminator_a = _discriminator(channels, width, backbone)
        self.cycle = cycle
        self.identity = identity
        self.criterion = GAN_LOSSES[loss]

    def forward(self, images: Tensor) -> Tensor:
        """Translate images, with values from -1 to 1, from A to B. `to_a` goes the other way."""
        return self.to_b(images)

    def generator_loss(self, batch: GenerativeBatch) -> Tensor:
        """The scalar loss of both generators."""
        a = batch.real
        b = batch.real_b
        both = torch.cat([a, b])  # one forward pass of each generator serves two of the losses
        fake_b, same_b = self.to_b(both).chunk(2)
        same_a, fake_a = self.to_a(both).chunk(2)
        batch.save_generated(fake_a, fake_b)

        adversarial_a = self.criterion.generator(self._logits(self.discriminator_a, batch.augment(fake_a)))
        adversarial_b = self.criterion.generator(self._logits(self.discriminator_b, batch.augment(fake_b)))
        cycle_loss = F.l1_loss(self.to_a(fake_b), a) + F.l1_loss(self.to_b(fake_a), b)
        identity_loss = F.l1_loss(same_a, a) + F.l1_loss(same_b, b)
        return adversarial_a + adversarial_b + self.cycle * cycle_loss + self.identity * identity_loss

    def discriminator_loss(self, batch: GenerativeBatch) -> Tensor:
        """The scalar loss of both discriminators. It is halved, as in the paper, so that they learn more slowly."""

        def loss_of(discriminator: nn.Module, real: Tensor, fake: Tensor) -> Tensor:
            real_logits, fake_logits = self._logits(discriminator, batch.augment(torch.cat([real, fake]))).chunk(2)
            return self.criterion.discriminator(real_logits, fake_logits)

        fake_a, fake_b = batch.generated
        loss_a = loss_of(self.discriminator_a, batch.real, fake_a)
        loss_b = loss_of(self.discriminator_b, batch.real_b, fake_b)
        return (loss_a + loss_b) / 2

    def _logits(self, discriminator: nn.Module, images: Tensor) -> Tensor:
        if self.backbone is None:
            return discriminator(images)
        standardised = 2 * images.expand(-1, 3, -1, -1)  # a variance near 1, as a classifier's input has
        return discriminator(images, *self.backbone.features(standardised)[-_STAGES_JUDGED:])

    def players(self) -> Players:
        return {
            "generator": (nn.ModuleList([self.to_b, self.to_a]), self.generator_loss),
            "discriminator": (nn.ModuleList([self.discriminator_b, self.discriminator_a]), self.discriminator_loss),
        }


class ResidualGenerator(nn.Module):
    """Maps images of any size from 8 pixels to images of that size, by adding a change to them."""

    def __init__(self, channels: int, width: int, blocks: int, context: bool = False) -> None:
        super().__init__()
        self.stride = 16 if context else 4
        self.layers = nn.Sequential(
            downsampling(channels, width, norm=None),
            downsampling(width, 2 * width, _layer_norm),
            *((_ContextBlock if context and not index else _ResidualBlock)(2 * width) for index in range(blocks)),
            upsampling(2 * width, width, _layer_norm),
            last_upsampling(width, channels),
        )
        nn.init.normal_(self.layers[-1].get_parameter("weight"), std=0.005)  # so that it starts as a copy

    def forward(self, images: Tensor) -> Tensor:
        height, width = images.shape[2:]
        padded = F.pad(images, (0, -width % self.stride, 0, -height % self.stride))  # so that it halves evenly
        change = self.layers(padded)[:, :, :height, :width]
        return (images + change).clamp(-1, 1)


class _ResidualBlock(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(
            nn.Conv2d(width, width, kernel_size=3, padding=1, bias=False),
            _layer_norm(width),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, width, kernel_size=3, padding=1, bias=False),
            _layer_norm(width),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class _ContextBlock(nn.Sequential):
    """A residual block that halves the feature map twice and restores it, for a far larger receptive field."""

    def __init__(self, width: int) -> None:
        super().__init__(
            downsampling(width, width, _layer_norm),
            downsampling(width, 2 * width, _layer_norm),
            _ResidualBlock(2 * width),
            upsampling(2 * width, width, _layer_norm),
            upsampling(width, width, _layer_norm),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


def patch_discriminator(channels: int, width: int) -> nn.Module:
    """A PatchGAN discriminator. It gives a map of logits, each with a receptive field of 38 x 38 pixels."""
    return nn.Sequential(
        downsampling(channels, width, norm=None),
        downsampling(width, 2 * width, norm=None),
        downsampling(2 * width, 4 * width, norm=None),
        nn.Conv2d(4 * width, 1, kernel_size=3, padding=1),
    )


class VisionAidedDiscriminator(nn.Module):
    """Gives one map of logits for an image's pixels, and one for each of a trained network's feature maps of it.

    Those features already tell an animal from the sky. So the generator soon learns where a change belongs.
    """

    def __init__(self, channels: int, width: int, feature_widths: Sequence[int]) -> None:
        super().__init__()
        self.of_pixels = patch_discriminator(channels, width)
        self.of_features = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(features, 2 * width, 3, padding=1), leaky_relu(), nn.Conv2d(2 * width, 1, 3, padding=1)
            )
            for features in feature_widths
        )

    def forward(self, images: Tensor, *feature_maps: Tensor) -> Tensor:
        logits = [self.of_pixels(images)]
        for head, features in zip(self.of_features, feature_maps, strict=True):
            normalised = features * torch.rsqrt(features.square().mean(1, keepdim=True) + 1e-3)
            logits.append(F.interpolate(head(normalised), logits[0].shape[2:]))
        return torch.cat(logits, 1)


def _discriminator(channels: int, width: int, backbone: Backbone | None) -> nn.Module:
    if backbone is None:
        return patch_discriminator(channels, width)
    return VisionAidedDiscriminator(channels, width, backbone.widths[-_STAGES_JUDGED:])


def _layer_norm(channels: int) -> nn.Module:
    return nn.GroupNorm(1, channels)
