"""Fitting a detector, its input size and its augmentation to the objects and to the time there is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from hornbook.engine.budget import Budget
from hornbook.tasks.common.cost import FLOPS_A_SECOND, Scale
from hornbook.tasks.detection.settings import DetectionFacts, DetectionSettings, OneStageSettings
from hornbook.tasks.images.backbone_sizing import stages_within, training_flops
from hornbook.tasks.images.sizing import seconds

S = TypeVar("S", bound=OneStageSettings)

MIN_IMAGE_SIZE = 128
_MAX_IMAGE_SIZE = 640
_SMALL_OBJECT_PIXELS = 16  # Objects are detected well if the small ones and the median one are this many pixels across.
_MEDIAN_OBJECT_PIXELS = 20
_MOST_EMPTY_SHARE = 0.04  # More than this lowers the average precision.
_MIN_BACKGROUND = 0.01
_LARGE_OBJECT = 0.1  # This is a share of the image's longer side.
# If it has the time, a run with no budget trains for these epochs or on these images, whichever is more.
_USUAL_EPOCHS = 60
_USUAL_IMAGES_SEEN = 3000
_MIN_IMAGES_SEEN = 1500  # The input is made smaller until the budget is enough to train on this many images.


class _Size(NamedTuple):
    backbone_width: int
    neck: int
    seconds_per_pixel: float
    images_needed: int
    """It must train on this many images to beat the size below."""


_SIZES = {
    "tiny": _Size(16, 64, 5e-8, 0),
    "small": _Size(32, 128, 9e-8, 800),
    "base": _Size(48, 192, 1.7e-7, 20_000),
}


@dataclass(frozen=True)
class OneStageSizes(Generic[S]):
    """One one-stage detector at each size.

    Attributes:
        fill_head: Fills in the model's own settings, given the stride of the backbone's last feature map.
        paper: The settings of the published network.
        paper_stride: The stride of its backbone's last feature map.
        paper_flops: The cost of its forward pass on one image.
        lr: The learning rate from random weights.
    """

    fill_head: Callable[[S, DetectionFacts, int], None]
    paper: dict[str, Any]
    paper_stride: int
    paper_flops: float
    lr: float

    def tune(self, settings: S, scale: Scale[DetectionFacts]) -> Budget:
        """The recipe's `tune`."""
        if settings.size == "paper":
            settings.fill_published(scale, self.paper | {"aspect": 1.0}, self.paper_stride)
            settings.fill_optimizer("adamw", lr=3e-4, weight_decay=0.05)
            return complete_budget(settings, scale, cost=3 * self.paper_flops / FLOPS_A_SECOND["detector"])

        stages = stages_within(scale, 16)
        frozen = settings.to_dict().get("frozen", stages) if settings.timm else 0
        pretrained_cost = training_flops(scale, stages, frozen) / FLOPS_A_SECOND["detector"]
        settings.fill(image_size=_affordable_image_size(scale, _SIZES["tiny"].seconds_per_pixel + pretrained_cost))
        pixels = input_pixels(settings.image_size, usual_aspect(scale.facts))
        name = settings.size or _largest_worthwhile(scale, pixels)
        size = _SIZES[name]

        # At this stride, the median object spans a few cells.
        stride = 8 if scale.facts.median_object * settings.image_size < 24 else 16
        settings.fill(neck=size.neck, backbone="darknet")
        self.fill_head(settings, scale.facts, stride)
        if settings.backbone == "darknet":
            settings.fill(width=size.backbone_width, stride=stride // 4)
        settings.fill_backbone(scale, "darknet", name, stride)
        is_fine_tuning = scale.pretrained and not settings.timm  # a backbone of timm's is frozen
        settings.fill_optimizer("muon", lr=self.lr / 4 if is_fine_tuning else self.lr, weight_decay=0.1)
        own_cost = 2 * size.seconds_per_pixel if stride == 8 else size.seconds_per_pixel
        return complete_budget(settings, scale, cost=pixels * (own_cost + pretrained_cost))


def tune_own(settings: DetectionSettings, scale: Scale[DetectionFacts]) -> Budget:
    """The `tune` for a detector of which nothing is known."""
    settings.fill(image_size=usual_image_size(scale.facts))
    settings.fill_optimizer("adamw", lr=2e-3, weight_decay=0.05)
    return complete_budget(settings, scale, cost=settings.image_size**2 * _SIZES["small"].seconds_per_pixel)


def _affordable_image_size(scale: Scale[DetectionFacts], seconds_per_pixel: float) -> int:
    aspect = usual_aspect(scale.facts)
    side = usual_image_size(scale.facts)
    while (
        side > MIN_IMAGE_SIZE and seconds(scale) / (input_pixels(side, aspect) * seconds_per_pixel) < _MIN_IMAGES_SEEN
    ):
        side -= 32
    return side


def _largest_worthwhile(scale: Scale[DetectionFacts], pixels: float) -> str:
    worthwhile = [
        name
        for name, size in _SIZES.items()
        if seconds(scale) / (pixels * size.seconds_per_pixel) >= size.images_needed
    ]
    return worthwhile[-1]


def input_pixels(image_size: int, aspect: float) -> float:
    """The area of an input with this longer side and this aspect ratio."""
    return image_size**2 / max(aspect, 1 / aspect)


def usual_image_size(facts: DetectionFacts) -> int:
    """The smallest size that shows the small objects well. Images are enlarged only if most objects are tiny."""
    original = max(facts.height, facts.width)
    wanted = max(_SMALL_OBJECT_PIXELS / facts.small_object, MIN_IMAGE_SIZE)
    enlarged = min(_MEDIAN_OBJECT_PIXELS / facts.median_object, 2 * original)
    side = min(wanted, max(original, enlarged), _MAX_IMAGE_SIZE)
    return max(round(side / 32), 2) * 32


def usual_aspect(facts: DetectionFacts) -> float:
    """The aspect ratio of a typical training image."""
    return round(min(max(facts.width / facts.height, 1 / 16), 16), 3)


def usual_background(facts: DetectionFacts) -> float:
    """The share of images to paint over, so that one in 25 is empty, or fewer where images hold several objects.

    Small objects and crowded images need none. No model learns from them that there is always an object in the middle.
    """
    if facts.median_object < _LARGE_OBJECT:
        return 0.0
    wanted = _MOST_EMPTY_SHARE * min(facts.images / facts.objects, 1)
    share = round(wanted - facts.empty_images / facts.images, 3)
    return share if share >= _MIN_BACKGROUND else 0.0


def complete_budget(settings: DetectionSettings, scale: Scale[DetectionFacts], cost: float) -> Budget:
    """Complete the budget, at `cost` seconds an image. The more epochs it holds, the stronger the augmentation."""
    facts = scale.facts
    settings.fill(batch_size=8, aspect=usual_aspect(facts), most_boxes=max(100, 3 * facts.max_objects // 2))
    affordable = seconds(scale) / cost / facts.images
    enough = max(_USUAL_EPOCHS, _USUAL_IMAGES_SEEN / facts.images)
    usual = float(f"{min(max(affordable, 1), enough):.2g}")
    budget = scale.budget.fitted(usual, 2 * enough)
    epochs = expected_epochs(budget, facts.images, settings.batch_size, affordable)

    if epochs < 4:
        settings.fill(zoom=1.0, shrink=1.0, shift=0.05)
    elif epochs < 30:
        settings.fill(zoom=1.15, shrink=1.15, shift=0.05)
    else:
        settings.fill(zoom=1.3, shrink=1.3, shift=0.1)
    settings.fill(tint=0.0 if epochs < 10 else 0.2, background=usual_background(facts), mirror=True)
    settings.fill(checks=min(max(round(epochs * facts.images / 1500), 2), 10))
    return budget


def expected_epochs(budget: Budget, items: int, batch_size: int, affordable: float) -> float:
    """The epochs that a complete budget will give, if its time is enough for `affordable` epochs."""
    epochs = budget.epochs or (budget.steps or 0) * batch_size / items
    return min(epochs, affordable) if budget.seconds else epochs
