"""Convolutional Pose Machines: predict a heat map for each joint, look at the heat maps, and predict them again.

Close up, a wrist is hard to tell from an ankle. It is easy once the elbow's heat map is in view. So each stage reads
the image's features together with the heat maps, or belief maps, of the stage before. Every stage has its own loss.
This intermediate supervision keeps the gradient from vanishing. The method is top-down: it sees a crop of one person.

Wei, Ramakrishna, Kanade and Sheikh, "Convolutional Pose Machines", 2016.

Departures: all stages share one backbone's features, as in the authors' later models. There is batch normalisation, and
no map for the background or the person's centre. Errors near a joint count more, and a peak is located to a fraction of
a cell.
"""

import torch
from torch import Tensor

from hornbook.models.images.backbone import Backbone
from hornbook.models.pose.heatmaps import find_peaks, gaussian_heatmaps
from hornbook.models.pose.network import Limbs, PoseTargets
from hornbook.models.pose.stages import MultiStageNetwork, intermediate_supervision


class CPM(MultiStageNetwork):
    """It maps crops of one person (batch, channels, height, width) to heat maps (batch, joints, rows, columns).

    Args:
        backbone: The network that computes the feature maps.
        joints: The number of joints.
        limbs: The pairs of joints that are connected. CPM does not use them.
        hidden: The channels of the layers after the backbone.
        map_stride: The pixels to one cell of the predicted maps, if the backbone has a stage of that stride.
        refinements: The number of stages after the first.
        kernel: The kernel size of their convolutions. It must be odd.
        convolutions: The number of convolutions in each of those stages.
        intermediate_supervision: Whether every stage has a loss. Without it, only the last has one.

    Example:
        >>> import torch
        >>> from hornbook.models import CPM, ResNet
        >>> model = CPM(ResNet(width=4, stages=3), joints=14, hidden=8, refinements=2)
        >>> heatmaps = model(torch.randn(1, 3, 64, 64))
        >>> heatmaps.shape
        torch.Size([1, 14, 8, 8])
        >>> model.decode(heatmaps[0]).shape  # one person, with x, y and a confidence for each joint
        torch.Size([1, 14, 3])
    """

    def __init__(
        self,
        backbone: Backbone,
        joints: int,
        limbs: Limbs = (),
        hidden: int = 128,
        map_stride: int = 8,
        refinements: int = 5,
        kernel: int = 11,
        convolutions: int = 3,
        intermediate_supervision: bool = True,
    ) -> None:
        super().__init__(backbone, joints, limbs, hidden, map_stride, joints, refinements, kernel, convolutions)
        self.intermediate_supervision = intermediate_supervision

    def target_maps(self, targets: PoseTargets, rows: int, columns: int) -> Tensor:
        """Return heat maps (batch, joints, rows, columns) with a Gaussian peak at each labelled joint."""
        return gaussian_heatmaps(targets.keypoints[..., :2] / self.stride, targets.is_labelled, rows, columns)

    def loss(self, images: Tensor, targets: PoseTargets) -> Tensor:
        """Return the loss of all the stages. A joint that is not labelled may be anywhere, so its map has no loss."""
        beliefs = self.beliefs(images)
        target = self.target_maps(targets, *beliefs[0].shape[2:])
        mask = targets.is_labelled.any(1)[:, :, None, None]
        return intermediate_supervision(beliefs if self.intermediate_supervision else beliefs[-1:], target, mask)

    def decode(self, maps: Tensor) -> Tensor:
        """Return one person (1, joints, 3). Each joint is at the highest point of its heat map."""
        x, y, height = find_peaks(maps, 1)[:, 0].unbind(1)
        return torch.stack([x * self.stride, y * self.stride, height.clamp(1e-3, 1.0)], 1)[None]
