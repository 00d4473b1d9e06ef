"""The settings of the generative models, and the facts by which their recipes size them."""

from dataclasses import dataclass
from typing import Any, Literal

from hornbook.engine.settings import DescentSettings
from hornbook.settings import same_as, setting
from hornbook.tasks.common import settings as common
from hornbook.tasks.common.settings import ItemSplitSettings, Size
from hornbook.tasks.images.settings import ClassifierSettings, ImageSettings
from hornbook.tasks.tables.settings import TableSettings

PlayerOptimizer = Literal["muon", "adamw", "adam", "amsgrad", "adabound", "rmsprop", "adagrad", "sgd"]
Loss = Literal["non-saturating", "minimax", "least-squares"]


def adversarial_loss(default: Loss) -> Any:
    """Declare the setting `loss: Loss`."""
    return setting("the adversarial loss", default=default, architecture=True)


@dataclass(frozen=True)
class GenerativeFacts:
    """What a recipe knows of the training images.

    Attributes:
        images: Their number. Where there are two domains, it is that of the larger.
        image_size: The shorter side of a typical image, kept between 8 and 64 pixels.
        has_backbone: Whether --weights has given the discriminators a trained network's features.
    """

    images: int
    image_size: int
    has_backbone: bool = False


class GenerativeSettings(DescentSettings):
    """For every generative model, whether of images or of rows."""

    size: Size | None = common.size()
    width: int = setting("channels next to the image, or units in a fully connected layer", least=2, architecture=True)
    optimizer: PlayerOptimizer = setting("the optimizer of each player")
    schedule: Literal["trapezoid", "constant"] = same_as(DescentSettings, "schedule", default=None)
    clip: float = same_as(DescentSettings, "clip", default=0.0)
    checks: int = same_as(DescentSettings, "checks", help="validations in a run; `patience` keeps the best weights")
    accumulate: int = same_as(
        DescentSettings, "accumulate", help="gradient accumulation: micro-batches in each step, each normalised alone"
    )
    average: float = setting("the saved weights are a moving average over about this share of the steps", most=1)


class GenerativeImageSettings(ItemSplitSettings, GenerativeSettings, ImageSettings):
    """For every generative model of images."""

    image_size: int = setting("pixels on each side; by default the images' own, up to 64", least=8, most=128)
    crop: float = same_as(ClassifierSettings, "crop")
    mirror: bool = setting("a random horizontal flip; by default on for a few colour images, unless they face one way")
    judge: str | None = setting("a resnet run or hub id whose features score the samples; by default one is trained")
    shift: float = 0.0
    erase: float = 0.0


class AdversarialSettings(GenerativeImageSettings):
    """For a model with a discriminator, whose input is augmented against overfitting."""

    shift: float = setting("augmentation: move what a discriminator sees by up to this share of a side", most=0.5)
    erase: float = setting("augmentation: blank a square of this share of a side in half of those images", most=1)


class LatentSettings(GenerativeImageSettings):
    """For a model that generates images from latent codes."""

    target: str | None = same_as(ClassifierSettings, "target")
    code: int = setting("the length of the latent code z", least=1, most=4096, architecture=True)


class VAESettings(LatentSettings):
    """A VAE's decoder gives the mean of a normal distribution."""

    sigma: float = setting(
        "the standard deviation of a pixel from -1 to 1; less gives truer reconstructions and worse samples",
        least=0.001,
        architecture=True,
    )


class GANSettings(LatentSettings, AdversarialSettings):
    """For the GAN and DCGAN."""

    loss: Loss = adversarial_loss("non-saturating")


class DenseGANSettings(GANSettings):
    """For the GAN of two multilayer perceptrons, which is prone to mode collapse."""

    minibatch_std: bool = setting("whether the discriminator sees how much a batch varies", architecture=True)


class VAEGANSettings(VAESettings, GANSettings):
    """A VAE-GAN is both a VAE and a GAN."""

    fidelity: float = setting("the weight of the reconstruction losses", default=4.0, architecture=True)


class BiGANSettings(LatentSettings, AdversarialSettings):
    """A BiGAN's encoder can learn in two ways."""

    encoder: Literal["adversarial", "regressor"] = setting(
        "`regressor` fits the encoder to the frozen generator of --weights", default="adversarial", architecture=True
    )


class CGANSettings(GANSettings):
    """A conditional GAN has a matching loss."""

    matching: float = setting("the weight of picking each image's own condition from the batch", architecture=True)


class TextGANSettings(CGANSettings):
    """The conditions are captions, and so there is no column of labels."""

    target: str | None = None
    tokens: Literal["word", "char"] = setting("the tokens of a caption: words or characters", default="word")


class CoGANSettings(GANSettings):
    """The data is two domains, and so there is no column of labels."""

    target: str | None = None


class CycleGANSettings(AdversarialSettings):
    """CycleGAN has no latent code."""

    blocks: int = setting("residual blocks in each generator", most=100, architecture=True)
    cycle: float = setting("the weight of the cycle consistency loss", architecture=True)
    identity: float = setting("the weight of the identity loss", architecture=True)
    loss: Loss = adversarial_loss("least-squares")


class SimulationSettings(GenerativeSettings, TableSettings):
    """For a GAN on the numbers of a table."""

    target: str | None = setting("a column to set aside")
    categorical: str | None = None
    image_size: int | None = None
    code: int = same_as(LatentSettings, "code")
    loss: Loss = adversarial_loss("minimax")
    blur: float = setting("instance noise on what the discriminator sees at first, in standard deviations", default=1.0)
