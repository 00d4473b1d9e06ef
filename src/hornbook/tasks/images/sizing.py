"""Fitting a classifier, and its augmentation, to the number of images and the time there is."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hornbook.engine.budget import Budget
from hornbook.tasks.common.cost import FLOPS_A_SECOND, Scale
from hornbook.tasks.images.backbone_sizing import frozen_cost
from hornbook.tasks.images.settings import ClassifierFacts, ClassifierSettings, ResNetSettings, StagedSettings

MOST_VALIDATED = 1000
"""The most validation images that are scored during training."""

_OVERHEAD = 5  # the seconds that a command on images spends on starting and closing
_USUAL_EPOCHS = 40
_MOST_EPOCHS = 150
_SMALL = 40  # pixels on a side, up to which images are not photos
_PHOTO = 64  # the side at which photos are learnt from random weights
_IMAGENET = 224
_MOST_CACHED = 2.1e9  # bytes of the frozen stages' output, at two a number
_MOST_DECODED = 4e9  # bytes of pixels on disk
_SIDE_TO_FINE_TUNE = 192  # with time only for smaller photos, it is better to train the head alone
_FEWEST_TO_FINE_TUNE = 1000  # images. Fewer need as many steps, and so as much time
_MOST_FOR_THE_HEAD = 5000  # images. With time to fine-tune on more, the head is never trained alone
_HEAD_ECHO = 24.0  # the time may end before all the images are seen, and the head must be fitted by then
_ENOUGH_A_CLASS = 200  # images, beyond which a head gains little
_PASSES_TO_FINE_TUNE = 3.5  # fine-tuning needs the time of so many forward passes over the images


def seconds(scale: Scale[Any]) -> float:
    """The time there is to train on images, on the reference machine."""
    return scale.seconds(overhead=_OVERHEAD)


def is_timed(scale: Scale[Any]) -> bool:
    """Whether the run must fit a time: that of --time, or the usual one if there is no budget."""
    return bool(scale.budget.seconds) or not scale.budget.counted


@dataclass(frozen=True)
class Sizes:
    """One architecture at each size.

    Attributes:
        sizes: From the smallest up: its settings, and its microseconds to train on a 28 x 28 image at three stages.
        stages: The most stages that it can have.
        paper: The settings of the published network.
        paper_flops: The FLOPs of that network's forward pass on one image.
        lr: The learning rate from random weights.
        last_map: Stages are added until the feature map is no more cells across than this.
    """

    sizes: Mapping[str, tuple[dict[str, Any], float]]
    stages: int
    paper: dict[str, Any]
    paper_flops: float
    lr: float = 0.01
    last_map: int = 7

    def tune(self, settings: StagedSettings, scale: Scale[ClassifierFacts]) -> Budget:
        """The recipe's `tune`."""
        settings.check_timm(scale.pretrained)
        if scale.pretrained:
            return _fine_tune(settings, scale)
        settings.fill(frozen=0, views=0)
        if settings.size == "paper":
            settings.fill(image_size=_IMAGENET, batch_size=32, **self.paper)
            settings.fill_optimizer("adamw", lr=3e-4, weight_decay=0.05)
            return _finish(settings, scale, cost=3 * self.paper_flops / FLOPS_A_SECOND["classifier"])

        settings.fill(image_size=_usual_side(scale), batch_size=_usual_batch_size(scale), dropout=0.0)
        settings.fill(stride=1 if settings.image_size <= _SMALL else 2)
        cells = settings.image_size / settings.stride
        halvings = math.ceil(math.log2(max(cells / self.last_map, 1)))
        settings.fill(stages=min(max(1 + halvings, 3), self.stages))
        work = 1e-6 * max(cells / 28, 0.5) ** 2 * settings.stages / 3
        costs = {name: microseconds * work for name, (_, microseconds) in self.sizes.items()}
        size = settings.size or _largest_worthwhile(costs, scale)
        settings.fill(**self.sizes[size][0])
        if "grid" in self.paper:
            settings.fill(grid=min(math.ceil(cells / 2**settings.stages), self.paper["grid"]))
        settings.fill_optimizer("muon", lr=self.lr, weight_decay=0.1)
        return _finish(settings, scale, costs[size])


def tune_any(settings: ClassifierSettings, scale: Scale[ClassifierFacts]) -> Budget:
    """The `tune` for a network of which nothing is known."""
    if scale.pretrained:
        settings.fill(image_size=scale.facts.origin["image_size"], crop=scale.facts.origin["crop"])
    settings.fill(image_size=_usual_side(scale), batch_size=_usual_batch_size(scale))
    settings.fill_optimizer("adamw", lr=2e-3, weight_decay=0.05)
    return _finish(settings, scale, cost=4e-4)


def _usual_side(scale: Scale[ClassifierFacts]) -> int:
    """Small images stay as they are. From random weights, more epochs of photos are worth more than more pixels."""
    return min(max(scale.facts.side, 8), _PHOTO)


def _usual_batch_size(scale: Scale[ClassifierFacts]) -> int:
    return 128 if scale.facts.images > 10_000 else 32


def _largest_worthwhile(costs: Mapping[str, float], scale: Scale[ClassifierFacts]) -> str:
    """A size must be shown 100,000 images to beat the one below, and more the larger it is."""
    chosen = next(iter(costs))
    for rank, (name, cost) in enumerate(costs.items()):
        shown = min(seconds(scale) / cost, _MOST_EPOCHS * scale.facts.images)
        if shown >= 100_000 * 4 ** (rank - 1):
            chosen = name
    return chosen


def _finish(
    settings: ClassifierSettings, scale: Scale[ClassifierFacts], cost: float, usual_epochs: float = _USUAL_EPOCHS
) -> Budget:
    """Complete the budget, at `cost` seconds an image. The more epochs it holds, the stronger the augmentation."""
    images = scale.facts.images
    affordable = seconds(scale) / cost / images
    usual = float(f"{min(max(affordable, 1), usual_epochs):.2g}")
    budget = scale.budget.fitted(usual, usual_epochs * _MOST_EPOCHS / _USUAL_EPOCHS)
    epochs = budget.epochs or (budget.steps or 0) * settings.batch_size / images
    if budget.seconds:
        epochs = min(epochs, affordable)
    settings.fill(mirror=scale.facts.colour, degrees=0.0, crop=0.0, checks=10)
    settings.fill(zoom=1.5 if settings.image_size > _SMALL and epochs > 3 else 1.0)
    if epochs < 4:
        settings.fill(shift=0.0)
    else:
        settings.fill(shift=0.04 if epochs < 20 else 0.08)
    settings.fill(erase=0.4 if epochs > 20 else 0.0)
    return budget


def _fine_tune(settings: StagedSettings, scale: Scale[ClassifierFacts]) -> Budget:
    """Train only the last stage unless there is time and data for more, and cache what the frozen stages give."""
    facts = scale.facts
    origin = facts.origin
    is_for_small_images = origin["image_size"] <= _PHOTO and not settings.timm
    if facts.same_classes or is_for_small_images:
        kept = ("image_size", "crop", "hidden", "grid", "skip_to_head")
        settings.fill(**{name: origin[name] for name in kept if name in origin})
    if is_for_small_images:
        settings.fill(frozen=0)
    if "hidden" in origin:  # a new head need not be as large as ImageNet's
        settings.fill(hidden=512, grid=2)
    if facts.side / min(facts.height, facts.width) < 1.6:  # a longer image would lose its ends
        settings.fill(crop=origin["crop"] or 1.0)  # the weights know objects in their true proportions
    if _is_short(settings, scale):
        return _tune_head_alone(settings, scale)
    settings.fill(image_size=_fine_tuning_side(scale))

    costs = _stage_costs(facts, settings.image_size)
    has_plenty = facts.images > 5000 and 3 * sum(costs) * facts.images * 5 < seconds(scale)
    settings.fill(frozen=0 if has_plenty else len(costs) - 1)
    frozen = min(settings.frozen, len(costs))
    fixed_cost = sum(costs[:frozen])
    trained_cost = 4 * sum(costs[frozen:])
    settings.fill(views=_views(scale, settings.image_size, frozen, fixed_cost) if frozen else 0)
    settings.fill(batch_size=32, dropout=0.0, zoom=1.5, shift=0.0, erase=0.0, checks=5)

    lr = 2e-3 if frozen else 5e-4
    has_batch_norm = origin.get("norm", "hidden" not in origin)  # without it, large steps leave dead ReLUs
    takes_large_steps = has_batch_norm and not settings.timm
    settings.fill_optimizer("adamw", lr=lr if takes_large_steps else lr / 10, weight_decay=0.05)
    cost = trained_cost if settings.views else trained_cost + fixed_cost
    return _finish(settings, scale, cost, usual_epochs=max(6, 3000 / facts.images))


def _is_short(settings: StagedSettings, scale: Scale[ClassifierFacts]) -> bool:
    """Whether there is too little time to fine-tune a stage. What the user has set may decide it instead."""
    facts = scale.facts
    if "hidden" in facts.origin:  # such a head is no linear classifier
        return False
    if settings.is_set("frozen"):
        return settings.frozen == len(facts.stages)
    if settings.timm and len(facts.stages) == 1:  # its last stage is the whole network
        return True
    side = settings.image_size if settings.is_set("image_size") else min(_sides(facts)[-1], _SIDE_TO_FINE_TUNE)
    images = min(max(facts.images, _FEWEST_TO_FINE_TUNE), _MOST_FOR_THE_HEAD)
    needed = _PASSES_TO_FINE_TUNE * images * sum(_stage_costs(facts, side))
    return is_timed(scale) and seconds(scale) < needed


def _tune_head_alone(settings: StagedSettings, scale: Scale[ClassifierFacts]) -> Budget:
    """Linear probing: every stage is frozen, so nearly all the time goes to one forward pass for each view."""
    facts = scale.facts
    held_out = min(scale.held_out, MOST_VALIDATED)
    pixels = seconds(scale) / frozen_cost(scale, len(facts.stages))
    fitting = (side for side in _sides(facts) if (_images_wanted(scale, side) + held_out) * side**2 <= pixels)
    settings.fill(image_size=max(fitting, default=_sides(facts)[0]), frozen=len(facts.stages))
    passes = (0.8 * pixels / settings.image_size**2 - held_out) / facts.images
    settings.fill(views=min(max(int(passes), 1), 4), echo=_HEAD_ECHO if scale.budget.seconds else 1.0)
    if isinstance(settings, ResNetSettings) and not facts.same_classes and not settings.timm:
        settings.fill(skip_to_head=True)

    is_augmented = settings.views != 1
    settings.fill(mirror=is_augmented and facts.colour, zoom=1.5 if is_augmented else 1.0)
    settings.fill(shift=0.0, degrees=0.0, erase=0.0, crop=0.0, batch_size=64, dropout=0.0, checks=5)
    settings.fill_optimizer("adamw", lr=0.01, weight_decay=1.0)
    epochs = round(max(settings.views, 1) * (settings.echo or 1) + min(max(30_000 / facts.images, 2), 100))
    return scale.budget.fitted(epochs, epochs)


def _images_wanted(scale: Scale[ClassifierFacts], side: int) -> float:
    """How many training images a head must see at this side, to do better than on more of them at a smaller side."""
    facts = scale.facts
    if not scale.budget.seconds:
        return facts.images
    return min(600 * (side / 160) ** 4, _ENOUGH_A_CLASS * facts.classes, facts.images)


def _stage_costs(facts: ClassifierFacts, side: int) -> list[float]:
    """The seconds that one image takes to pass each stage."""
    return [2 * stage.parameters * (side / stage.stride) ** 2 / FLOPS_A_SECOND["classifier"] for stage in facts.stages]


def _fine_tuning_side(scale: Scale[ClassifierFacts]) -> int:
    """The largest side at which one forward pass over all the images leaves most of the time for training."""
    facts = scale.facts
    one_pass = seconds(scale) / _PASSES_TO_FINE_TUNE
    affordable = [side for side in _sides(facts) if facts.images * sum(_stage_costs(facts, side)) < one_pass]
    return max(affordable, default=_sides(facts)[0])


def _sides(facts: ClassifierFacts) -> range:
    """The sides that suit the weights, the images and the disk."""
    if facts.fixed_side:
        return range(facts.fixed_side, facts.fixed_side + 1)
    largest = min(facts.origin["image_size"], 2 * facts.side, math.sqrt(_MOST_DECODED / 3 / facts.images))
    step = 32
    if facts.patch_size:  # attention costs more than its weights tell, as the patches grow many
        largest = min(largest, _IMAGENET)
        step = facts.patch_size
    smallest = step * math.ceil(_PHOTO / step)
    return range(smallest, max(int(largest), smallest) + 1, step)


def _views(scale: Scale[ClassifierFacts], side: int, frozen: int, fixed_cost: float) -> int:
    """How many augmented views of each image to cache after the frozen stages: what fits, and will be used."""
    images = scale.facts.images
    last = scale.facts.stages[frozen - 1]
    fitting = _MOST_CACHED / (images * last.width * math.ceil(side / last.stride) ** 2 * 2)
    epochs = scale.budget.epochs or (scale.budget.steps or math.inf) * 32 / images
    worthwhile = min(seconds(scale) * 0.45 / (images * fixed_cost), epochs, 8)
    if fitting < 1 or worthwhile < 0.7:
        return 0
    return max(int(min(worthwhile, fitting)), 1)
