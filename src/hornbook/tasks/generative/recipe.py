"""The recipes of the GAN, the VAE, and seven of their descendants."""

from typing import TypeVar

from hornbook.tasks.common.recipe import Recipe
from hornbook.tasks.generative import settings
from hornbook.tasks.generative.sizing import GenerativeSizes, tune_simulation

S = TypeVar("S", bound=settings.GenerativeImageSettings)

_HERE = "hornbook.tasks.generative"
_DOMAIN_READER = f"{_HERE}.reader:DomainReader"
_DOMAIN_ENCODER = f"{_HERE}.encoder:DomainEncoder"
_AUTOENCODING = f"{_HERE}.autoencoding:Autoencoding"


def _recipe(
    own: type[S],
    sizes: GenerativeSizes,
    task: str = f"{_HERE}.task:ImageGeneration",
    reader: str = f"{_HERE}.reader:CollectionReader",
    encoder: str = f"{_HERE}.encoder:GenerativeEncoder",
) -> Recipe[S]:
    return Recipe(own, task=task, reader=reader, encoder=encoder, tune=sizes.tune)


GAN_DRAW = _recipe(
    settings.DenseGANSettings,
    GenerativeSizes(
        paper={"code": 100, "width": 1200, "batch_size": 100, "minibatch_std": False},
        usual={"code": 64, "minibatch_std": True},
        widths={"tiny": 128, "small": 256, "base": 512},
        batch_size=64,
        is_fully_connected=True,
    ),
)
DCGAN = _recipe(
    settings.GANSettings,
    GenerativeSizes(paper={"code": 100, "width": 128, "batch_size": 128, "image_size": 64}, usual={"code": 64}),
)
VAE = _recipe(
    settings.VAESettings,
    GenerativeSizes(paper={"code": 20, "width": 64, "batch_size": 100}, cost=0.7),
    task=_AUTOENCODING,
)
VAE_GAN = _recipe(
    settings.VAEGANSettings,
    GenerativeSizes(paper={"code": 128, "width": 64, "batch_size": 64, "image_size": 64}, cost=1.4),
    task=_AUTOENCODING,
)
BIGAN = _recipe(
    settings.BiGANSettings,
    GenerativeSizes(
        paper={"code": 200, "width": 128, "batch_size": 128, "image_size": 64}, usual={"code": 32}, cost=1.4
    ),
    task=_AUTOENCODING,
)
CGAN = _recipe(
    settings.CGANSettings,
    GenerativeSizes(paper={"code": 100, "width": 64, "batch_size": 100}, usual={"code": 64, "matching": 0.3}, cost=1.1),
    task=f"{_HERE}.conditional:ClassToImage",
    reader="hornbook.tasks.images.reader:PictureReader",
    encoder=f"{_HERE}.conditions:ClassConditionEncoder",
)
TEXT_GAN = _recipe(
    settings.TextGANSettings,
    GenerativeSizes(
        paper={"code": 100, "width": 128, "batch_size": 64, "image_size": 64},
        usual={"code": 64, "matching": 3.0},
        cost=1.5,
        may_mirror=False,  # a caption may say "left" or "right"
    ),
    task=f"{_HERE}.conditional:TextToImage",
    reader="hornbook.tasks.images.caption_reader:CaptionReader",
    encoder=f"{_HERE}.conditions:TextConditionEncoder",
)
COGAN = _recipe(
    settings.CoGANSettings,
    GenerativeSizes(paper={"code": 100, "width": 128, "batch_size": 128}, usual={"code": 64}, cost=1.8),
    task=f"{_HERE}.task:PairGeneration",
    reader=_DOMAIN_READER,
    encoder=_DOMAIN_ENCODER,
)
CYCLEGAN = _recipe(
    settings.CycleGANSettings,
    GenerativeSizes(
        paper={"width": 128, "blocks": 6, "batch_size": 1, "image_size": 128, "cycle": 10.0, "identity": 5.0},
        usual={"blocks": 3, "cycle": 4.0, "identity": 1.0},
        with_backbone={"cycle": 2.0, "identity": 0.2},  # the features keep a larger change in its place
        batch_size=4,
        cost=4.2,
    ),
    task=f"{_HERE}.translation:ImageTranslation",
    reader=_DOMAIN_READER,
    encoder=_DOMAIN_ENCODER,
)
GAN_SIMULATE = Recipe(
    settings.SimulationSettings,
    task=f"{_HERE}.simulation:Simulation",
    reader=f"{_HERE}.simulation:SimulationReader",
    encoder="hornbook.tasks.tables.encoder:TableEncoder",
    tune=tune_simulation,
)
