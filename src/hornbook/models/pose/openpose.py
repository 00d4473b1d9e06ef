"""OpenPose: find every joint in the image at once, and then work out which person each one belongs to.

Beside the joints' heat maps, the network predicts a part affinity field (PAF) for each kind of limb. On every such
limb, the field is the unit vector from the limb's start to its end. Two joints belong together if the field on the line
between them points along that line:

    E = the mean, over points p on the line from a to b, of PAF(p) . (b - a) / |b - a|

The method is bottom-up. It needs no person detector, and its work hardly grows with the number of people.

Cao, Simon, Wei and Sheikh, "Realtime Multi-Person 2D Pose Estimation using Part Affinity Fields", 2017.

Departures: the heat maps and the fields share each stage's convolutions, where the paper has two branches. There is
batch normalisation and no background map. Errors on a joint or a limb count more, and the limbs need not form a tree.
"""

import torch
from torch import Tensor

from hornbook.models.images.backbone import Backbone
from hornbook.models.pose.fields import AFFINITY_THRESHOLD, affinity_fields, affinity_scores
from hornbook.models.pose.grouping import group_joints
from hornbook.models.pose.heatmaps import PEAK_THRESHOLD, find_peaks, gaussian_heatmaps
from hornbook.models.pose.network import Limbs, PoseTargets, most_candidates
from hornbook.models.pose.stages import MultiStageNetwork, intermediate_supervision

_CANDIDATES_PER_JOINT = 32


class OpenPose(MultiStageNetwork):
    """It maps images to (batch, joints + 2 * limbs, rows, columns): the heat maps, and then each field's x and y.

    Args:
        backbone: The network that computes the feature maps.
        joints: The number of joints.
        limbs: The pairs of joints that are connected, counted from 0.
        hidden: The channels of the layers after the backbone.
        map_stride: The pixels to one cell of the predicted maps, if the backbone has a stage of that stride.
        refinements: The number of stages after the first.
        kernel: The kernel size of their convolutions. It must be odd.
        convolutions: The number of convolutions in each of those stages.

    Example:
        >>> import torch
        >>> from hornbook.models import OpenPose, ResNet
        >>> model = OpenPose(ResNet(width=4, stages=3), joints=3, limbs=[(0, 1), (1, 2)], hidden=8, refinements=1)
        >>> maps = model(torch.randn(1, 3, 64, 64))
        >>> maps.shape
        torch.Size([1, 7, 8, 8])
        >>> model.decode(maps[0]).shape  # an untrained network finds nobody
        torch.Size([0, 3, 3])
    """

    def __init__(
        self,
        backbone: Backbone,
        joints: int,
        limbs: Limbs,
        hidden: int = 128,
        map_stride: int = 8,
        refinements: int = 5,
        kernel: int = 7,
        convolutions: int = 5,
    ) -> None:
        maps = joints + 2 * len(limbs)
        super().__init__(backbone, joints, limbs, hidden, map_stride, maps, refinements, kernel, convolutions)

    def target_maps(self, targets: PoseTargets, rows: int, columns: int) -> Tensor:
        """Return the heat maps and the fields that `forward` should predict."""
        points = targets.keypoints[..., :2] / self.stride
        starts = points[:, :, self.limb_starts]
        ends = points[:, :, self.limb_ends]
        has_both_joints = targets.is_labelled[..., self.limb_starts] & targets.is_labelled[..., self.limb_ends]
        heatmaps = gaussian_heatmaps(points, targets.is_labelled, rows, columns)
        fields = affinity_fields(starts, ends, has_both_joints, rows, columns)
        return torch.cat([heatmaps, fields], 1)

    def loss(self, images: Tensor, targets: PoseTargets) -> Tensor:
        """Return the loss of all the stages. Inside a crowd, only the labelled joints and limbs have a loss."""
        beliefs = self.beliefs(images)
        rows, columns = beliefs[0].shape[2:]
        target = self.target_maps(targets, rows, columns)
        mask = self.loss_mask(targets, rows, columns) | (target.abs() > 0.1)
        return intermediate_supervision(beliefs, target, mask)

    def decode(self, maps: Tensor) -> Tensor:
        """Turn one image's maps into poses (people, joints, 3): find the peaks, score the limbs, and group them."""
        return group_joints(*self.candidates(maps), self.limbs)

    def candidates(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """Return the peaks (joints, count, 3), and the score E (limbs, count, count) of each limb between two."""
        heatmaps = maps[: self.joints]
        fields = maps[self.joints :].unflatten(0, (len(self.limbs), 2))
        peaks = find_peaks(heatmaps, _CANDIDATES_PER_JOINT)
        is_candidate = peaks[..., 2] > PEAK_THRESHOLD
        candidates = (peaks * is_candidate[..., None])[:, : most_candidates(is_candidate)]

        scores = affinity_scores(fields, candidates[self.limb_starts, :, :2], candidates[self.limb_ends, :, :2])
        scores = scores * (scores > AFFINITY_THRESHOLD)
        x, y, height = candidates.unbind(2)
        return torch.stack([x * self.stride, y * self.stride, height.clamp(max=1)], 2), scores
