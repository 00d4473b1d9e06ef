"""What the pose networks share. Coordinates are x and y, in pixels of the network's input."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hornbook.models.images.backbone import Backbone
from hornbook.models.layers.convolution import ConvUnit
from hornbook.models.layers.skips import Skips

Limbs = Sequence[Sequence[int]]
"""Each limb is the pair of joints that it connects."""


class PoseTargets(NamedTuple):
    """The ground truth of a batch. It is padded with zeros to the largest number of people in an image.

    Attributes:
        keypoints: (batch, people, joints, 3): x, y, and a flag that is 0 if the joint is not labelled.
        boxes: (batch, people, 4). A box with no labelled joint, such as a crowd's, is ignored by the loss.
    """

    keypoints: Tensor
    boxes: Tensor

    @property
    def is_labelled(self) -> Tensor:
        """(batch, people, joints)."""
        return self.keypoints[..., 2] > 0


class PoseNetwork(nn.Module):
    """The base class. It joins a backbone's feature maps into one, from which a subclass predicts its own maps."""

    def __init__(self, backbone: Backbone, joints: int, limbs: Limbs, hidden: int, map_stride: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.joints = joints
        self.limbs = [tuple(limb) for limb in limbs]
        self.limb_starts = [start for start, _ in limbs]
        self.limb_ends = [end for _, end in limbs]
        self.first_stage = sum(stride < map_stride for stride in backbone.strides[:-1])
        self.stride = backbone.strides[self.first_stage]
        self.skips = Skips(backbone.widths[self.first_stage :], hidden, refine=True)

    def features(self, images: Tensor) -> Tensor:
        """Return the feature map (batch, hidden, rows, columns), which has a cell for every `stride` pixels."""
        return self.skips(self.backbone.features(images)[self.first_stage :])

    def loss(self, images: Tensor, targets: PoseTargets) -> Tensor:
        """Return the loss of a batch."""
        raise NotImplementedError

    def target_maps(self, targets: PoseTargets, rows: int, columns: int) -> Tensor:
        """Return the maps (batch, maps, rows, columns) that `forward` should predict."""
        raise NotImplementedError

    def decode(self, maps: Tensor) -> Tensor:
        """Turn one image's maps into poses (people, joints, 3): x, y, and a confidence, or 0 for a missing joint."""
        raise NotImplementedError

    def candidates(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """The first step of a bottom-up `decode`: the candidates and the scores that `group_joints` takes."""
        raise NotImplementedError

    def loss_mask(self, targets: PoseTargets, rows: int, columns: int) -> Tensor:
        """Return (batch, 1, rows, columns), which is false inside the boxes of people who have no labelled joint."""
        is_ignored = ~targets.is_labelled.any(2, keepdim=True)
        left, top, right, bottom = (targets.boxes * is_ignored)[..., None].unbind(2)
        xs = (torch.arange(columns, device=left.device) + 0.5) * self.stride
        ys = (torch.arange(rows, device=left.device) + 0.5) * self.stride
        in_rows = (top < ys) & (ys < bottom)  # (batch, people, rows)
        in_columns = (left < xs) & (xs < right)
        is_inside = in_rows[:, :, :, None] & in_columns[:, :, None, :]
        return ~is_inside.any(1, keepdim=True)


def most_candidates(is_candidate: Tensor) -> int:
    """The most candidates that any row of (joints, count) has, or 1. An exported graph keeps all the places."""
    if torch.compiler.is_exporting():
        return is_candidate.size(1)
    return max(int(is_candidate.sum(1).max()), 1)


class MapPredictor(nn.Module):
    """A few convolutions, and then a 1 x 1 convolution that predicts `outputs` maps. It starts by predicting zeros."""

    def __init__(self, inputs: int, hidden: int, outputs: int, kernel: int, convolutions: int) -> None:
        super().__init__()
        widths = [inputs] + [hidden] * (convolutions - 1)
        self.body = nn.Sequential(*(ConvUnit(width, hidden, kernel) for width in widths))
        self.head = nn.Conv2d(hidden, outputs, 1)
        for weight in self.head.parameters():
            nn.init.zeros_(weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.body(x))
