"""The settings by which a detector, a segmenter or a pose model gets its backbone, and their values at each size."""

import math
from dataclasses import dataclass

from hornbook.catalogue.entry import Scale, fill
from hornbook.settings import Setting, Settings


@dataclass(frozen=True)
class _Kind:
    widths: tuple[int, int, int]
    """Tiny, small and base."""
    own: Settings
    paper: Settings
    """Its `stages` are the most that it can have."""


_KINDS = {
    "alexnet": _Kind((12, 24, 48), {}, {"width": 96, "stages": 3, "stride": 4}),
    "darknet": _Kind((8, 16, 24), {"depth": 10}, {"width": 32, "stages": 6, "stride": 1, "depth": 19}),
    "mobilenet": _Kind((8, 16, 32), {"blocks": 2}, {"width": 32, "stages": 5, "stride": 2, "blocks": 6}),
    "resnet": _Kind((16, 32, 64), {"depth": 10}, {"width": 64, "stages": 5, "stride": 2, "depth": 18}),
    "shufflenet": _Kind(
        (64, 128, 256), {"groups": 2, "blocks": 2}, {"width": 240, "stages": 5, "stride": 2, "groups": 3, "blocks": 8}
    ),
    "squeezenet": _Kind(
        (24, 48, 96),
        {"squeeze": 0.25, "norm": True},
        {"width": 96, "stages": 4, "stride": 2, "squeeze": 0.125, "norm": False},
    ),
    "vgg": _Kind(
        (8, 16, 32), {"depth": 11, "norm": True}, {"width": 64, "stages": 5, "stride": 1, "depth": 16, "norm": False}
    ),
}

BACKBONE = {
    "backbone": Setting(str, "the network that turns the picture into maps; --weights fixes it", choices=tuple(_KINDS)),
    "channels": Setting(int, "1 for grey or 3 for colour", least=1, most=3),
    "width": Setting(int, "channels of the backbone's first stage, with which the others grow", least=4),
    "stages": Setting(int, "of the backbone; each after the first halves the map", least=1),
    "stride": Setting(int, "of the backbone's first convolution", least=1, most=4),
    "depth": Setting(int, "of a darknet (10, 19, 20), a resnet (10, 18, 34, 50...) or a vgg (11, 13, 16, 19)"),
    "blocks": Setting(int, "the most blocks in one stage of a mobilenet or a shufflenet", least=1),
    "groups": Setting(int, "of a shufflenet's 1 x 1 convolutions", least=1),
    "squeeze": Setting(float, "the narrow part of a squeezenet's fire module, as a share of its output", most=1),
    "norm": Setting(bool, "batch normalisation in a squeezenet or a vgg"),
    "frozen": Setting(int, "leading stages of the backbone that do not learn"),
}
"""They go in a recipe's `training`: the builder is given the backbone itself, as `backbone`."""


def fill_backbone(settings: Settings, scale: Scale, usual: str, size: str, coarsest: int, stride: int = 2) -> None:
    """The `usual` backbone at a `size` unless another was named, with stages up to the `coarsest` stride if it can.

    Trained weights have fixed all but the number of stages. Those up to a stride of 4 are frozen.
    """
    kind = _KINDS[settings.setdefault("backbone", usual)]
    most = len(scale.facts["stages"]) if scale.pretrained else kind.paper["stages"]
    if size == "paper":
        fill(settings, **{name: value for name, value in kind.paper.items() if name != "stages"})
    else:
        fill(settings, width=kind.widths[("tiny", "small", "base").index(size)], stride=stride, **kind.own)
    fill(settings, stages=min(_stages_to(coarsest, settings), most))
    fill(settings, frozen=min(_stages_to(4, settings), settings["stages"] - 1) if scale.pretrained else 0)


def _stages_to(stride: int, settings: Settings) -> int:
    return 1 + max(round(math.log2(stride / settings["stride"])), 0)


def fill_published(settings: Settings, scale: Scale, paper: Settings, coarsest: int) -> None:
    """A paper's settings, which name its `backbone`. If another was chosen, those of that backbone do not apply."""
    same = settings.setdefault("backbone", paper["backbone"]) == paper["backbone"]
    fill(settings, **{name: value for name, value in paper.items() if same or name not in BACKBONE})
    fill_backbone(settings, scale, paper["backbone"], "paper", coarsest)
