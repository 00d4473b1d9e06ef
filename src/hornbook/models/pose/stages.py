"""Multi-stage prediction, which CPM introduced and OpenPose also uses (Wei et al., 2016).

    b_1 = g_1(features)        b_t = g_t(features, b_(t-1))        L = mean over t of |b_t - b*|^2

Each stage predicts the maps again, and sees the last stage's maps. Every stage has its own loss against the same target
b*. This is called intermediate supervision, and it keeps the gradient from vanishing in so deep a network.
"""

import torch
from torch import Tensor, nn

from hornbook.i18n import tr
from hornbook.models.images.backbone import Backbone
from hornbook.models.pose.network import Limbs, MapPredictor, PoseNetwork

_PEAK_WEIGHT = 20  # An error counts this many times more at a joint than far from it.


class MultiStageNetwork(PoseNetwork):
    """A first stage of 1 x 1 convolutions, and then `refinements` stages with a wider view. Each predicts `maps`."""

    def __init__(
        self,
        backbone: Backbone,
        joints: int,
        limbs: Limbs,
        hidden: int,
        map_stride: int,
        maps: int,
        refinements: int,
        kernel: int,
        convolutions: int,
    ) -> None:
        super().__init__(backbone, joints, limbs, hidden, map_stride)
        if not kernel % 2:
            raise ValueError(tr("kernel must be odd, not {kernel}", kernel=kernel))
        later = [MapPredictor(hidden + maps, hidden, maps, kernel, convolutions) for _ in range(refinements)]
        first = MapPredictor(hidden, hidden, maps, kernel=1, convolutions=1)
        self.stages = nn.ModuleList([first, *later])

    def beliefs(self, images: Tensor) -> list[Tensor]:
        """Return each stage's belief maps (batch, maps, rows, columns)."""
        features = self.features(images)
        beliefs = [self.stages[0](features)]
        for stage in self.stages[1:]:
            beliefs.append(stage(torch.cat([features, beliefs[-1]], 1)))
        return beliefs

    def forward(self, images: Tensor) -> Tensor:
        """Return the last stage's belief maps (batch, maps, rows, columns)."""
        return self.beliefs(images)[-1]


def intermediate_supervision(beliefs: list[Tensor], target: Tensor, mask: Tensor) -> Tensor:
    """The squared error of every stage, where `mask` is true. It is summed over a map, and averaged over the maps.

    Nearly all of a target map is zero. The rest is weighted more, or a map of zeros would be a good answer.
    """
    target = target.contiguous(memory_format=torch.channels_last)
    weights = (1 / _PEAK_WEIGHT + (1 - 1 / _PEAK_WEIGHT) * target.abs()) * mask
    stage_losses = [((belief.float() - target).square() * weights).sum() for belief in beliefs]
    return torch.stack(stage_losses).mean() / (target.size(0) * target.size(1))
