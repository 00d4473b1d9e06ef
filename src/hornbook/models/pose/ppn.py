"""Pose Proposal Network: joints are detected as YOLO detects objects, so no heat map is needed.

The parts are the joints and the person as a whole. Each cell of a coarse grid predicts, for each part, whether its
centre lies in that cell, and a small box around it. For each limb, the cell also predicts in which nearby cell the
other end lies. Non-maximum suppression and a bipartite matching for each kind of limb then give the people.

Sekii, "Pose Proposal Networks", 2018.

Departures: probabilities are learnt by cross-entropy and boxes by absolute error, where the paper squares every error.
There is no second confidence for a box's IoU. A joint's box is a fixed share of its person's, since few data sets give
the size of the head. The limbs need not form a tree, and the person is linked to the joint that has the most limbs.
"""

from collections import Counter

import torch
from torch import Tensor
from torch.nn import functional as F
from torchvision.ops import nms

from hornbook.kernels import shard
from hornbook.models.detection.boxes import box_centres, box_sizes, boxes_from, scale_sizes
from hornbook.models.images.backbone import Backbone
from hornbook.models.pose.grouping import group_joints
from hornbook.models.pose.network import Limbs, MapPredictor, PoseNetwork, PoseTargets, most_candidates

_JOINT_BOX = 0.25  # The side of a joint's box, as a share of the geometric mean of the sides of its person's box.
_BOX_WEIGHTS = (0, 2, 2, 0.5, 0.5)  # The weight of each of a part's five values in the box loss.
_NMS_IOU = 0.3
_PART_THRESHOLD = 0.1
_LIMB_THRESHOLD = 0.02
_CANDIDATES_PER_PART = 32
_LOGIT_BIAS = -4.0  # It is added to every logit, so that all probabilities start low.


class PPN(PoseNetwork):
    """It maps images to a grid of predictions (batch, values, rows, columns).

    Each part has five values: its probability, its x and y in the cell, and the logarithms of its box's width and
    height in cells. The last part is the person. Each limb then has a probability for every cell within `reach`.

    Args:
        backbone: The network that computes the feature maps.
        joints: The number of joints.
        limbs: The pairs of joints that are connected, counted from 0. A limb from the person to one joint is added.
        hidden: The channels of the layers after the backbone.
        map_stride: The pixels to one cell of the predicted maps, if the backbone has a stage of that stride.
        reach: The largest number of cells that a limb may span, across or down.

    Example:
        >>> import torch
        >>> from hornbook.models import PPN, ResNet
        >>> model = PPN(ResNet(width=4), joints=3, limbs=[(0, 1), (1, 2)], hidden=8, reach=1)
        >>> model(torch.randn(1, 3, 128, 128)).shape  # 4 parts of 5 values, and 3 limbs of 3 x 3 cells
        torch.Size([1, 47, 4, 4])
    """

    def __init__(
        self, backbone: Backbone, joints: int, limbs: Limbs, hidden: int = 512, map_stride: int = 32, reach: int = 4
    ) -> None:
        limb_counts = Counter(joint for limb in limbs for joint in limb)
        root = max(range(joints), key=lambda joint: limb_counts[joint])
        person = joints
        super().__init__(backbone, joints, [*limbs, (person, root)], hidden, map_stride)
        self.parts = joints + 1
        self.reach = reach
        self.span = 2 * reach + 1
        """A limb ends somewhere in the `span` x `span` cells around its start."""
        values = 5 * self.parts + len(self.limbs) * self.span**2
        self.grid = MapPredictor(hidden, hidden, values, kernel=3, convolutions=2)

    def forward(self, images: Tensor) -> Tensor:
        """Return the grid of predictions (batch, values, rows, columns)."""
        parts, limbs = self._split(self.grid(self.features(images)))
        part_probabilities = (parts[..., :1] + _LOGIT_BIAS).sigmoid()
        limb_probabilities = (limbs + _LOGIT_BIAS).sigmoid()
        return _join(torch.cat([part_probabilities, parts[..., 1:]], 4), limb_probabilities)

    def loss(self, images: Tensor, targets: PoseTargets) -> Tensor:
        """Return the loss per labelled part. Only the cell that is responsible for a part learns its box and limbs."""
        parts, limbs = self._split(self.grid(self.features(images)))
        parts = parts.float()
        rows, columns = parts.shape[1:3]
        true_parts, true_limbs = self._targets(targets, rows, columns)
        is_responsible = true_parts[..., 0] > 0
        starts_limb = is_responsible[..., self.limb_starts]
        mask = self.loss_mask(targets, rows, columns).movedim(1, 3) | is_responsible

        part_logits = parts[..., 0] + _LOGIT_BIAS
        part_loss = F.binary_cross_entropy_with_logits(part_logits, true_parts[..., 0], mask, reduction="sum")
        box_errors = (parts[is_responsible] - true_parts[is_responsible]).abs()
        box_loss = (box_errors * parts.new_tensor(_BOX_WEIGHTS)).sum()
        limb_logits = limbs[starts_limb].float() + _LOGIT_BIAS
        limb_loss = F.binary_cross_entropy_with_logits(limb_logits, true_limbs[starts_limb].float(), reduction="sum")
        return shard.mean(part_loss + box_loss + limb_loss / 2, is_responsible.sum())

    def decode(self, maps: Tensor) -> Tensor:
        """Turn one image's grid into poses (people, joints, 3): propose the parts, score the limbs, and group them."""
        people = group_joints(*self.candidates(maps), self.limbs)[:, : self.joints]
        return people[people[..., 2].any(1)]

    def candidates(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """Return the proposals (parts, count, 3), and the score (limbs, count, count) of each limb between two."""
        parts, limbs = self._split(maps)
        candidates = self._propose(parts)
        cells = candidates[..., :2].long()
        probabilities = candidates[..., 4]

        # Each tensor below has an entry for every limb, every candidate of its start, and every candidate of its end.
        start_cells = cells[self.limb_starts, :, None]
        offsets, is_in_reach = self._limb_offsets(start_cells, cells[self.limb_ends, None])
        column, row = start_cells.unbind(3)
        limb = torch.arange(len(self.limbs))[:, None, None]
        linked = limbs[row, column, limb, offsets.clamp(0, self.span**2 - 1)]
        linked = linked * is_in_reach * (linked > _LIMB_THRESHOLD)
        scores = probabilities[self.limb_starts, :, None] * linked * probabilities[self.limb_ends, None]
        return candidates[..., 2:], scores

    def target_maps(self, targets: PoseTargets, rows: int, columns: int) -> Tensor:
        """Return the grid (batch, values, rows, columns) that `forward` should predict."""
        return _join(*self._targets(targets, rows, columns))

    def _targets(self, targets: PoseTargets, rows: int, columns: int) -> tuple[Tensor, Tensor]:
        """The targets, shaped as `_split` shapes them. If two people have a part in one cell, the later one gets it."""
        person_boxes = targets.boxes[:, :, None] / self.stride
        person_sizes = box_sizes(person_boxes)
        joint_sides = _JOINT_BOX * person_sizes.prod(3, keepdim=True).sqrt()
        # Each of these is (batch, people, parts, ...).
        centres = torch.cat([targets.keypoints[..., :2] / self.stride, box_centres(person_boxes)], 2)
        sizes = torch.cat([joint_sides.expand(-1, -1, self.joints, 2), person_sizes], 2).clamp(min=0.1)
        is_labelled = torch.cat([targets.is_labelled, targets.is_labelled.any(2, keepdim=True)], 2)
        last_cell = torch.tensor([columns - 1, rows - 1], device=centres.device)
        cells = centres.long().clamp(min=0).minimum(last_cell)
        values = torch.cat([is_labelled[..., None], centres - cells - 0.5, sizes.log()], 3)

        batch_size, people = centres.shape[:2]
        parts = centres.new_zeros(batch_size, rows, columns, self.parts, 5)
        for person in range(people):
            image, part = is_labelled[:, person].nonzero(as_tuple=True)
            column, row = cells[image, person, part].T
            parts[image, row, column, part] = values[image, person, part]

        start_cells = cells[:, :, self.limb_starts]
        offsets, is_in_reach = self._limb_offsets(start_cells, cells[:, :, self.limb_ends])
        is_limb = is_labelled[..., self.limb_starts] & is_labelled[..., self.limb_ends] & is_in_reach
        image, _, limb = is_limb.nonzero(as_tuple=True)
        column, row = start_cells[is_limb].T
        limbs = is_limb.new_zeros(batch_size, rows, columns, len(self.limbs), self.span**2)
        limbs[image, row, column, limb, offsets[is_limb]] = True
        return parts, limbs

    def _limb_offsets(self, start_cells: Tensor, end_cells: Tensor) -> tuple[Tensor, Tensor]:
        """Return the index of each end among the cells around its start, and whether it is one of those cells."""
        steps = end_cells - start_cells + self.reach
        is_in_reach = ((steps >= 0) & (steps < self.span)).all(-1)
        return steps[..., 1] * self.span + steps[..., 0], is_in_reach

    def _propose(self, parts: Tensor) -> Tensor:
        """Return the proposals (parts, count, 5) that survive NMS: column, row, x, y and probability."""
        columns = parts.size(1)
        by_part = parts.flatten(0, 1).transpose(0, 1)  # (parts, cells, 5)
        probabilities, indices = by_part[..., 0].topk(min(4 * _CANDIDATES_PER_PART, by_part.size(1)))
        values = by_part.take_along_dim(indices[..., None], 1)
        cells = torch.stack([indices % columns, indices // columns], 2)
        centres = (cells + 0.5 + values[..., 1:3]) * self.stride
        boxes = boxes_from(centres, scale_sizes(centres.new_tensor(self.stride), values[..., 3:]))

        part, rank = (probabilities > _PART_THRESHOLD).nonzero(as_tuple=True)
        apart = part[:, None] * (boxes.max() - boxes.min() + 1)  # The boxes of different parts then never overlap.
        kept = nms(boxes[part, rank] + apart, probabilities[part, rank], _NMS_IOU)
        is_kept = torch.zeros_like(probabilities, dtype=torch.bool)
        is_kept[part[kept], rank[kept]] = True

        count = min(most_candidates(is_kept), _CANDIDATES_PER_PART)
        probabilities, ranks = (probabilities * is_kept).topk(count)
        positions = torch.cat([cells, centres], 2).take_along_dim(ranks[..., None], 1)
        return torch.cat([positions, probabilities[..., None]], 2)

    def _split(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """Split a grid into parts (..., rows, columns, parts, 5) and limbs (..., rows, columns, limbs, span^2)."""
        parts, limbs = maps.movedim(-3, -1).tensor_split([5 * self.parts], -1)
        return parts.unflatten(-1, (-1, 5)), limbs.unflatten(-1, (-1, self.span**2))


def _join(parts: Tensor, limbs: Tensor) -> Tensor:
    """The inverse of `PPN._split`, for a batch."""
    return torch.cat([parts.flatten(3), limbs.flatten(3)], 3).movedim(3, 1)
