"""What the R-CNN family shares: a feature map, features pooled from each proposal, and fully connected layers."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.i18n import tr
from hornbook.kernels import shard
from hornbook.kernels.linear import Linear
from hornbook.models.detection.boxes import decode_boxes
from hornbook.models.detection.detector import Detector, Target
from hornbook.models.detection.nms import NMS, Detections
from hornbook.models.images.backbone import Backbone
from hornbook.models.layers.convolution import ConvUnit
from hornbook.models.layers.skips import Skips
from hornbook.models.regions.pooling import RoIPooling, boxes_to_rois
from hornbook.models.regions.sampling import SampledRoIs

Proposals = Sequence[Tensor]
"""For each image, its proposed boxes (proposals, 4)."""
Candidates = tuple[Sequence[Tensor], Sequence[Tensor]]
"""For each image, the corrected boxes (proposals, classes, 4). Then for each image, the scores (proposals, classes)."""


class RegionDetector(Detector):
    """A two-stage detector. A subclass chooses the pooling, adds a `box_head` and defines `classify`.

    Args:
        backbone: The network that computes the feature maps.
        classes: The number of classes. The background comes after them, as one more class.
        pooling: Turns each region of interest (RoI) into a fixed number of features.
        features: The channels of the feature map from which RoIs are pooled.
        hidden: The units of each of the two fully connected layers.
        regions: The number of RoIs that a training step samples from each image.
    """

    def __init__(
        self, backbone: Backbone, classes: int, pooling: RoIPooling, features: int, hidden: int, regions: int
    ) -> None:
        super().__init__()
        self.classes = classes
        self.rois_per_image = regions
        self.backbone = backbone
        self.neck = Neck(backbone, pooling.stride, features)
        self.pooling = pooling
        self.dense = nn.Sequential(
            Linear(features * pooling.bins, hidden), nn.ReLU(), Linear(hidden, hidden), nn.ReLU()
        )
        self.class_head = start_near_zero(Linear(hidden, classes + 1))

    def forward(self, images: Tensor, proposals: Proposals) -> Candidates:  # type: ignore[override]
        """For each image, return the corrected boxes (proposals, classes, 4) and their scores (proposals, classes)."""
        return self.second_stage(self.shared_features(images), proposals)

    def shared_features(self, images: Tensor) -> Tensor:
        """Compute what all the RoIs of an image share: the feature maps (batch, features, rows, columns)."""
        return self.neck(self.backbone.features(images))

    def second_stage(self, shared: Tensor, proposals: Proposals) -> Candidates:
        """Score each proposal and correct its box, given the shared features."""
        rois = boxes_to_rois(proposals)
        scores, offsets = self.classify(self.roi_features(shared, rois))
        boxes = decode_boxes(offsets.unflatten(1, (-1, 4)), self.pooled_boxes(rois[:, 1:])[:, None])
        counts = [own.size(0) for own in proposals]
        return boxes.split(counts), scores.split(counts)

    def roi_features(self, shared: Tensor, rois: Tensor) -> Tensor:
        """Pool the shared features in each RoI, to (rois, features * bins)."""
        return self.pooling(shared, rois).flatten(1)

    def classify(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """From the RoIs' features, return their scores (rois, classes) and box offsets (rois, classes * 4)."""
        raise NotImplementedError

    def pooled_boxes(self, boxes: Tensor) -> Tensor:
        """The boxes as the pooling rounds them. Offsets start from these, since the features show nothing finer."""
        return self.pooling.quantize(boxes)

    @torch.no_grad()
    def detect(self, images: Tensor, nms: NMS, *proposals: Proposals) -> list[Detections]:
        """Return each image's detections. A detector that does not make its own `proposals` must be given them."""
        height, width = images.shape[2:]
        candidates = zip(*self(images, *proposals), strict=True)
        return [nms(boxes, scores, height, width) for boxes, scores in candidates]

    def losses(self, images: Tensor, targets: list[Target], proposals: Proposals) -> dict[str, Tensor]:  # type: ignore[override]
        """Return the terms of the loss on a sample of each image's proposals."""
        shared = self.shared_features(images)
        sample = SampledRoIs.draw(proposals, targets, self.rois_per_image)
        return self.roi_losses(shared, sample, targets)

    def roi_losses(self, shared: Tensor, sample: SampledRoIs, targets: list[Target]) -> dict[str, Tensor]:
        """Return the losses of the second stage. Here that is only the classification loss."""
        hidden = self.dense(self.roi_features(shared, sample.rois))
        return {"class": self.class_loss(hidden, sample)}

    def class_loss(self, hidden: Tensor, sample: SampledRoIs) -> Tensor:
        """The cross-entropy over the classes and the background, from the RoIs' features (rois, hidden)."""
        logits = self.class_head(hidden).float()
        return shard.mean(F.cross_entropy(logits, sample.classes(background=self.classes), reduction="none"))


class Neck(nn.Module):
    """Makes one narrow feature map at a chosen stride, and adds every coarser stage to it, as a feature pyramid does.

    The papers pool from the last stage, at a stride of 16, in images of 600 pixels or more. The images that suit a CPU
    are smaller. Their feature map must be finer for the small objects, and must still see the whole of a large one.
    """

    def __init__(self, backbone: Backbone, stride: int, features: int) -> None:
        super().__init__()
        if stride not in backbone.strides:
            raise ValueError(tr("map_stride must be the stride of a stage, one of {strides}", strides=backbone.strides))
        self.first_stage = backbone.strides.index(stride)
        self.skips = Skips(backbone.widths[self.first_stage :], features, refine=False)
        self.blend = ConvUnit(features, features, 3)

    def forward(self, stages: list[Tensor]) -> Tensor:
        return self.blend(self.skips(stages[self.first_stage :]))


def start_near_zero(head: nn.Linear | nn.Conv2d) -> nn.Module:
    """Initialise a last layer with small weights, since the gradients through a random one would be only noise."""
    assert head.bias is not None
    nn.init.normal_(head.weight, std=0.01)
    nn.init.zeros_(head.bias)
    return head


def box_loss(offsets: Tensor, true_offsets: Tensor) -> Tensor:
    """Smooth L1 is quadratic in a small error and linear in a large one, so that no outlier dominates a step."""
    return shard.mean(F.smooth_l1_loss(offsets.float(), true_offsets, reduction="none", beta=0.5))
