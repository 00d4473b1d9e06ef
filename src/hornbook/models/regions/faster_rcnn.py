"""Faster R-CNN: the network proposes its own regions, from the feature map that it has computed anyway.

At every cell, a small region proposal network (RPN) scores some anchor boxes as object or background, and corrects
them. The best that survive non-maximum suppression go to Fast R-CNN's heads. Selective search is gone, and the whole
detector is trained end to end.

Ren, He, Girshick and Sun, "Faster R-CNN: Towards Real-Time Object Detection with Region Proposal Networks", 2015.

Departures: those of `fast-rcnn`. The two parts learn together, which the paper calls approximate joint training, and
not in four alternating steps. The anchors come from k-means on the training boxes, as in YOLOv2. An anchor is positive
from an IoU of 0.6 and not 0.7, and anchors that cross the edge of the image are kept.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import clip_boxes_to_image, nms

from hornbook.kernels import batch_rng, shard
from hornbook.models.detection.anchors import grid_anchors, kmeans_anchors, per_anchor
from hornbook.models.detection.boxes import decode_boxes, encode_boxes, is_at_least_a_pixel
from hornbook.models.detection.detector import Target
from hornbook.models.detection.matching import match
from hornbook.models.images.backbone import Backbone
from hornbook.models.layers.convolution import ConvUnit
from hornbook.models.regions.detector import Candidates, Proposals, box_loss, start_near_zero
from hornbook.models.regions.fast_rcnn import FastRCNN
from hornbook.models.regions.sampling import SampledRoIs, sample_balanced

_NEGATIVE_IOU = 0.3
_POSITIVE_IOU = 0.6
_NMS_IOU = 0.7
_ANCHORS_PER_IMAGE = 256  # The loss is computed on a sample of this size.
_CANDIDATES_PER_PROPOSAL = 8  # Only the best-scoring anchors enter NMS, whose time grows as the square of their number.
_MAX_TRAINING_CANDIDATES = 1000  # Fewer are enough in training, since a step samples only a few proposals.


class FasterRCNN(FastRCNN):
    """Fast R-CNN with a region proposal network.

    Args:
        backbone: The network that computes the feature maps.
        classes: The number of classes, without the background.
        map_stride: The pixels to one cell of the shared feature map. It must be the stride of a backbone stage.
        features: The channels of the feature map from which regions are pooled.
        grid: The bins on each side of a pooled region.
        hidden: The units of each of the two fully connected layers.
        regions: The number of regions that a training step samples from each image.
        anchors: The number of anchor boxes at each cell. `fit_priors` chooses their sizes.
        proposals: The largest number of proposals in one image.

    Example:
        >>> import torch
        >>> from hornbook.models import Darknet, FasterRCNN
        >>> model = FasterRCNN(Darknet(width=4, stages=4), classes=3, proposals=10)
        >>> (boxes,), (scores,) = model(torch.randn(1, 3, 128, 128))
        >>> boxes.shape, scores.shape  # each proposal has a box and a score for each class
        (torch.Size([10, 3, 4]), torch.Size([10, 3]))
    """

    def __init__(
        self,
        backbone: Backbone,
        classes: int,
        map_stride: int = 8,
        features: int = 48,
        grid: int = 5,
        hidden: int = 128,
        regions: int = 64,
        anchors: int = 5,
        proposals: int = 100,
    ) -> None:
        super().__init__(backbone, classes, map_stride, features, grid, hidden, regions)
        self.rpn = RegionProposalNetwork(features, anchors, proposals, map_stride)

    def forward(self, images: Tensor) -> Candidates:  # type: ignore[override]
        """For each image, return the corrected boxes (proposals, classes, 4) and their scores (proposals, classes)."""
        feature_maps = self.shared_features(images)
        return self.second_stage(feature_maps, self.propose(feature_maps, images))

    def propose(self, feature_maps: Tensor, images: Tensor) -> Proposals:
        """The first stage: return each image's proposals (proposals, 4)."""
        anchors, outputs = self.rpn(feature_maps, images)
        return self.rpn.propose(anchors, outputs, images)

    def losses(self, images: Tensor, targets: list[Target]) -> dict[str, Tensor]:  # type: ignore[override]
        """Return the losses of both stages, which train the same feature maps."""
        feature_maps = self.shared_features(images)
        anchors, outputs = self.rpn(feature_maps, images)
        proposals = self.rpn.propose(anchors, outputs, images)
        sample = SampledRoIs.draw(proposals, targets, self.rois_per_image)
        return self.rpn.losses(anchors, outputs, targets) | self.roi_losses(feature_maps, sample, targets)

    def fit_priors(self, sizes: Tensor) -> None:
        """Choose the anchors by k-means on the widths and heights (objects, 2) of the training boxes."""
        self.rpn.sizes.copy_(kmeans_anchors(sizes, len(self.rpn.sizes)))


class RegionProposalNetwork(nn.Module):
    """A 3 x 3 window slides over the feature map, and predicts an objectness logit and four offsets for each anchor."""

    sizes: Tensor
    """The widths and heights (anchors of a cell, 2) of the anchors."""

    def __init__(self, features: int, anchors: int, proposals: int, stride: int) -> None:
        super().__init__()
        self.proposals = proposals
        sides = stride * torch.logspace(1, 4, anchors, base=2)
        self.register_buffer("sizes", torch.stack([sides, sides], 1))
        self.window = ConvUnit(features, features, 3)
        self.head = start_near_zero(nn.Conv2d(features, 5 * anchors, 1))

    def forward(self, feature_maps: Tensor, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return the anchors (anchors, 4), and the outputs (batch, anchors, 5): a logit, and then the offsets."""
        anchors = grid_anchors(self.sizes, feature_maps, images)
        return anchors, per_anchor(self.head(self.window(feature_maps)), 5)

    @torch.no_grad()
    def propose(self, anchors: Tensor, outputs: Tensor, images: Tensor) -> Proposals:
        """Correct the anchors that score highest, and keep those that survive non-maximum suppression."""
        proposals = []
        for output in outputs:
            boxes, logits = self.candidates(anchors, output, images)
            boxes = boxes[nms(boxes, logits, _NMS_IOU)]
            proposals.append(boxes[is_at_least_a_pixel(boxes)][: self.proposals])
        return proposals

    def candidates(self, anchors: Tensor, output: Tensor, images: Tensor) -> tuple[Tensor, Tensor]:
        """The corrected boxes and the logits of one image's best anchors, which enter non-maximum suppression."""
        count = min(_CANDIDATES_PER_PROPOSAL * self.proposals, len(anchors))
        if self.training:
            count = min(count, _MAX_TRAINING_CANDIDATES)
        logits, best = output[:, 0].topk(count)
        return clip_boxes_to_image(decode_boxes(output[best, 1:], anchors[best]), images.shape[2:]), logits

    def losses(self, anchors: Tensor, outputs: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        """Return the objectness loss on a sample of the anchors, and the box loss on the positives among them."""
        positives = []
        negatives = []
        true_offsets = []
        for index, (target, rng) in enumerate(zip(targets, batch_rng.generators(len(targets)), strict=True)):
            matches = match(anchors, target, _NEGATIVE_IOU, _POSITIVE_IOU, match_every_object=True)
            positive, negative = sample_balanced(matches, _ANCHORS_PER_IMAGE, rng)
            positives.append(index * len(anchors) + positive)
            negatives.append(index * len(anchors) + negative)
            true_offsets.append(encode_boxes(target.boxes[matches[positive]], anchors[positive]))
        sampled = outputs.flatten(0, 1)[torch.cat(positives + negatives)]
        positive_count = sum(map(len, positives))
        is_object = (torch.arange(len(sampled), device=sampled.device) < positive_count).float()
        return {
            "anchor_class": shard.mean(F.binary_cross_entropy_with_logits(sampled[:, 0], is_object, reduction="none")),
            "anchor_box": box_loss(sampled[:positive_count, 1:], torch.cat(true_offsets)),
        }
