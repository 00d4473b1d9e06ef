"""Fitting a generative model, and its augmentation, to the number of images and the time there is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hornbook.engine.budget import Budget
from hornbook.tasks.common.cost import FLOPS_A_SECOND, Scale
from hornbook.tasks.generative.settings import (
    AdversarialSettings,
    GenerativeFacts,
    GenerativeImageSettings,
    GenerativeSettings,
    PlayerOptimizer,
    SimulationSettings,
    VAESettings,
)
from hornbook.tasks.images.sizing import seconds
from hornbook.tasks.tables.settings import TableFacts

_USUAL_STEPS = 5000
_MOST_STEPS = 100_000
_WORTHWHILE_STEPS = 2500  # a width beats the one below only if the budget holds this many steps
_EPOCHS_TO_OVERFIT = 30  # after these, a discriminator begins to memorise its images
_FEW_IMAGES = 5000
_LEARNING_RATES = {"muon": 3e-3, "sgd": 0.02, "adagrad": 0.01}
_SIMULATION_WIDTHS = {"tiny": 32, "small": 64, "base": 256, "paper": 1200}

# These two were fitted to the times of DCGAN's steps on the reference machine.
_SECONDS_A_STEP = 5e-3
_SECONDS_AN_ACTIVATION = 1e-8


@dataclass(frozen=True)
class GenerativeSizes:
    """One generative model of images at each size.

    Attributes:
        paper: The published settings.
        usual: The settings at every other size.
        with_backbone: Those that take the place of `usual` ones where the discriminators have a backbone.
        widths: The `width` of each size.
        batch_size: The usual batch size.
        cost: The cost of a step, with DCGAN's at the same width as 1.
        is_fully_connected: Whether the networks are multilayer perceptrons.
        may_mirror: Whether a horizontal flip can be a default.
    """

    paper: Mapping[str, Any]
    usual: Mapping[str, Any] = field(default_factory=dict)
    with_backbone: Mapping[str, Any] = field(default_factory=dict)
    widths: Mapping[str, int] = field(default_factory=lambda: {"tiny": 16, "small": 32, "base": 64})
    batch_size: int = 32
    cost: float = 1.0
    is_fully_connected: bool = False
    may_mirror: bool = True

    def tune(self, settings: GenerativeImageSettings, scale: Scale[GenerativeFacts]) -> Budget:
        """The recipe's `tune`."""
        if settings.size == "paper":
            settings.fill(**self.paper, optimizer="adam", lr=2e-4, average=0.0, schedule="constant", mirror=False)
        if scale.facts.has_backbone:
            settings.fill(**self.with_backbone)
        settings.fill(**self.usual, image_size=scale.facts.image_size, batch_size=self.batch_size)
        settings.fill(average=0.05, schedule="trapezoid")
        settings.fill(mirror=self.may_mirror and settings.channels == 3 and scale.facts.images < _FEW_IMAGES)
        if isinstance(settings, VAESettings):
            _fill_vae(settings)
        settings.fill(width=self._width(settings, scale))

        affordable = self._affordable_steps(settings, scale, settings.width)
        budget = _in_steps(scale.budget, min(affordable, _USUAL_STEPS))
        if isinstance(settings, AdversarialSettings):
            _fill_gan_optimizer(settings, "muon", lr=3e-3)
            _fill_augmentation(settings, scale.facts, budget, affordable)
        else:
            settings.fill_optimizer("muon", lr=0.01, weight_decay=0.0)
        return budget

    def _width(self, settings: GenerativeImageSettings, scale: Scale[GenerativeFacts]) -> int:
        """The width of the size that was asked for, or else the largest that is worthwhile."""
        if settings.size is not None and settings.size != "paper":
            return self.widths[settings.size]
        widths = self.widths.values()
        worthwhile = [width for width in widths if self._affordable_steps(settings, scale, width) >= _WORTHWHILE_STEPS]
        return max(worthwhile, default=self.widths["tiny"])

    def _affordable_steps(self, settings: GenerativeImageSettings, scale: Scale[GenerativeFacts], width: int) -> float:
        """How many steps fit in the time."""
        pixels = settings.image_size**2
        flops_a_second = FLOPS_A_SECOND["generator"]
        if self.is_fully_connected:
            weights = width * (pixels * settings.channels + width)
            muon_flops = 40 * width / settings.batch_size  # for each weight and each image
            seconds_an_image = (24 + muon_flops) * weights / flops_a_second
        else:
            layers = max(round(math.log2(settings.image_size)) - 3, 1)
            flops = 44 * (layers * width + 2 * settings.channels)  # for each activation
            seconds_an_image = pixels * width * (_SECONDS_AN_ACTIVATION + flops / flops_a_second)
        overhead = _SECONDS_A_STEP * min(scale.speed, 1)
        return seconds(scale) / self.cost / (overhead + settings.batch_size * seconds_an_image)


def _fill_vae(settings: VAESettings) -> None:
    """The more pixels there are, the less each may count, or the codes would stray far from the prior."""
    values = settings.channels * settings.image_size**2
    settings.fill(sigma=round(0.075 * values ** (1 / 3), 2), code=16 if values < 2000 else 64)


def _fill_gan_optimizer(settings: GenerativeSettings, optimizer: PlayerOptimizer, lr: float) -> None:
    """With any optimizer a player needs little momentum, because its opponent keeps changing its loss."""
    settings.fill(optimizer=optimizer, momentum=0.5, weight_decay=0.0)
    settings.fill(lr=lr if settings.optimizer == optimizer else _LEARNING_RATES.get(settings.optimizer, 1e-3))


def _fill_augmentation(
    settings: AdversarialSettings, facts: GenerativeFacts, budget: Budget, affordable_steps: float
) -> None:
    """Augment what the discriminator sees if the run is long enough for it to overfit."""
    steps_per_epoch = math.ceil(facts.images / settings.batch_size)
    steps: float = budget.total_steps(steps_per_epoch) or 0
    if budget.seconds:
        steps = min(steps, affordable_steps)
    if settings.size != "paper" and steps > _EPOCHS_TO_OVERFIT * steps_per_epoch:
        settings.fill(shift=0.125, erase=0.4)
    else:
        settings.fill(shift=0.0, erase=0.0)


def _in_steps(budget: Budget, usual_steps: float) -> Budget:
    """Complete a budget in steps and not in epochs, since a GAN needs as many steps on little data as on much."""
    if budget.counted:
        return budget
    if budget.seconds:
        return Budget(budget.seconds, steps=_MOST_STEPS)
    rounded = int(float(f"{usual_steps:.2g}"))
    return Budget(steps=max(rounded, 1))


def tune_simulation(settings: SimulationSettings, scale: Scale[TableFacts]) -> Budget:
    """The `tune` of the GAN on a table."""
    settings.fill(code=scale.facts.features + 1, width=_SIMULATION_WIDTHS[settings.size or "small"])
    settings.fill(batch_size=128, average=0.05, schedule="trapezoid")
    _fill_gan_optimizer(settings, "adam", lr=4e-3)
    return _in_steps(scale.budget, _USUAL_STEPS)
