"""What it costs to fine-tune a backbone, and the optimizer of networks that predict a map over the whole image."""

from hornbook.tasks.common.cost import FLOPS_A_SECOND, INFERENCE_FLOPS_A_SECOND, Scale
from hornbook.tasks.images.backbone_settings import BackboneSettings
from hornbook.tasks.images.settings import ImageFacts

_LEARNING_RATE = 0.012
_SHORT_RUN = 150  # steps


def stages_within(scale: Scale[ImageFacts], coarsest: int) -> int:
    """Count the stages of --weights whose stride is at most `coarsest`."""
    return sum(stage.stride <= coarsest for stage in scale.facts.stages)


def training_flops(scale: Scale[ImageFacts], stages: int, frozen: int) -> float:
    """The FLOPs for each input pixel of training the first `stages` of --weights, of which some are `frozen`."""
    total = 0.0
    for index, stage in enumerate(scale.facts.stages[:stages]):
        flops_per_weight = 2 if index < frozen else 6  # the backward pass costs twice as much as the forward pass
        total += flops_per_weight * stage.parameters / stage.stride**2
    return total


def fine_tuning_cost(scale: Scale[ImageFacts]) -> float:
    """The seconds to train on one pixel, with the stages up to stride 4 frozen and those beyond 16 left out."""
    flops = training_flops(scale, stages=stages_within(scale, 16), frozen=stages_within(scale, 4))
    return flops / FLOPS_A_SECOND["dense prediction"]


def frozen_cost(scale: Scale[ImageFacts], stages: int) -> float:
    """The seconds that one pixel takes to pass the first `stages` of --weights, when they are frozen."""
    flops = sum(2 * stage.parameters * (1 - stage.saving) / stage.stride**2 for stage in scale.facts.stages[:stages])
    return flops / INFERENCE_FLOPS_A_SECOND


def fill_muon(settings: BackboneSettings, scale: Scale[ImageFacts], steps: float) -> None:
    """Choose Muon and its learning rate, for a run of so many `steps`."""
    lr = _LEARNING_RATE
    if scale.pretrained:  # over many large steps, pretrained weights would forget what they knew
        lr *= min(max((_SHORT_RUN / steps) ** 0.5, 0.25), 1)
    has_batch_norm = settings.backbone != "alexnet" if settings.norm is None else settings.norm
    if not has_batch_norm:  # large steps would leave dead ReLUs
        lr /= 8
    settings.fill_optimizer("muon", lr=float(f"{lr:.2g}"), weight_decay=0.05)
