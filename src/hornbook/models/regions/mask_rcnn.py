"""Mask R-CNN: Faster R-CNN with a third head, which predicts each object's mask inside its box.

RoI pooling rounds a region to whole cells. That does no harm to a class, but it spoils a mask. RoIAlign interpolates,
and rounds nothing. A small convolutional network then predicts one mask for each class. Only the mask of the true class
has a loss, so the classes do not compete for pixels:

    L = L_class + L_box + L_mask        L_mask is the binary cross-entropy of each pixel

He, Gkioxari, Dollár and Girshick, "Mask R-CNN", 2017.

Departures: those of `faster-rcnn`. Regions of every size are pooled from one level of the feature pyramid. Each bin
has one sample point, which the paper finds as good as four. Below the size `paper`, the mask head is shallower.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.i18n import tr
from hornbook.kernels import batch_rng, shard
from hornbook.models.detection.detector import Target
from hornbook.models.detection.nms import NMS, Detections
from hornbook.models.images.backbone import Backbone
from hornbook.models.layers.convolution import ConvUnit
from hornbook.models.regions.detector import Proposals, start_near_zero
from hornbook.models.regions.faster_rcnn import FasterRCNN
from hornbook.models.regions.pooling import RoIAlign, RoIPooling, boxes_to_rois
from hornbook.models.regions.sampling import SampledRoIs

_ANY_SCORE = NMS(score_threshold=0)
_MASKS_PER_BATCH = 128  # Many small images may hold thousands of objects, whose feature maps would take gigabytes.


class MaskRCNN(FasterRCNN):
    """Instance segmentation: Faster R-CNN with RoIAlign and a mask head.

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
        mask_size: The cells on each side of an object's mask. It must be even.
        mask_layers: The number of 3 x 3 convolutions in the mask head.

    Example:
        >>> import torch
        >>> from hornbook.models import Darknet, MaskRCNN
        >>> from hornbook.models.detection.nms import NMS
        >>> model = MaskRCNN(Darknet(width=4, stages=4), classes=3).eval()
        >>> (detections,) = model.detect(torch.randn(1, 3, 64, 64), NMS(score_threshold=0, max_detections=2))
        >>> detections.boxes.shape, detections.masks.shape
        (torch.Size([2, 4]), torch.Size([2, 28, 28]))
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
        mask_size: int = 28,
        mask_layers: int = 2,
    ) -> None:
        if mask_size % 2:
            raise ValueError(tr("mask_size must be even, not {mask_size}", mask_size=mask_size))
        super().__init__(backbone, classes, map_stride, features, grid, hidden, regions, anchors, proposals)
        self.mask_pooling = RoIAlign(mask_size // 2, map_stride)
        self.target_pooling = RoIAlign(mask_size, samples=2)
        self.mask_layers = nn.Sequential(
            *(ConvUnit(features, features, 3) for _ in range(mask_layers)),
            nn.ConvTranspose2d(features, features, 2, stride=2),
            nn.ReLU(),
        )
        self.mask_head = start_near_zero(nn.Conv2d(features, classes, 1))

    @staticmethod
    def make_pooling(grid: int, stride: int) -> RoIPooling:
        """The class and box heads use RoIAlign too."""
        return RoIAlign(grid, stride)

    def forward(self, images: Tensor, nms: NMS = _ANY_SCORE) -> list[Detections]:  # type: ignore[override]
        """Return each image's detections. Masks are predicted last, only for the boxes that `nms` keeps."""
        height, width = images.shape[2:]
        feature_maps = self.shared_features(images)
        candidates = self.second_stage(feature_maps, self.propose(feature_maps, images))
        detections = [nms(boxes, scores, height, width) for boxes, scores in zip(*candidates, strict=True)]

        rois = boxes_to_rois([own.boxes for own in detections])
        labels = torch.cat([own.labels for own in detections])
        logits = torch.cat([self.mask_logits(feature_maps, *batch) for batch in _in_batches(rois, labels)])
        masks = logits.sigmoid().split([own.labels.size(0) for own in detections])
        return [replace(own, masks=own_masks) for own, own_masks in zip(detections, masks, strict=True)]

    @torch.no_grad()
    def detect(self, images: Tensor, nms: NMS, *_: Proposals) -> list[Detections]:
        """Return each image's detections, with their masks."""
        return self(images, nms)

    def mask_logits(self, feature_maps: Tensor, rois: Tensor, labels: Tensor) -> Tensor:
        """Return the logits (rois, mask_size, mask_size) of each RoI's mask, for the class that `labels` gives it."""
        pooled = self.mask_pooling(feature_maps, rois).contiguous(memory_format=torch.channels_last)
        logits = self.mask_head(self.mask_layers(pooled))  # (rois, classes, mask_size, mask_size)
        return logits[torch.arange(labels.size(0)), labels].float()

    def roi_losses(self, shared: Tensor, sample: SampledRoIs, targets: list[Target]) -> dict[str, Tensor]:
        """Return the losses of Fast R-CNN, and the mask loss on some of the positive RoIs."""
        true_masks = self.mask_targets(sample, targets)
        chosen = self._sample_masks(sample, true_masks, len(targets))
        logits = self.mask_logits(shared, sample.positives[chosen], sample.labels[chosen])
        pixel_losses = F.binary_cross_entropy_with_logits(logits, true_masks[chosen].float(), reduction="none")
        mask_loss = shard.mean(pixel_losses)
        return super().roi_losses(shared, sample, targets) | {"mask": mask_loss}

    def mask_targets(self, sample: SampledRoIs, targets: list[Target]) -> Tensor:
        """Crop each positive RoI from its object's ground-truth mask, to (positives, mask_size, mask_size)."""
        image_indices = sample.positives[:, 0]
        rois = torch.cat([sample.object_indices[:, None], sample.positives[:, 1:]], 1)  # Each mask acts as an image.
        crops = []
        for index, target in enumerate(targets):
            assert target.masks is not None
            crops.append(self.target_pooling(target.masks[:, None], rois[image_indices == index]))
        return torch.cat(crops)[:, 0] >= 0.5

    def _sample_masks(self, sample: SampledRoIs, true_masks: Tensor, image_count: int) -> Tensor:
        """Return the indices of the positive RoIs that train the mask head.

        Each image gives the same number, and repeats some if it must, because the convolutions are compiled again for
        each new batch size.
        """
        has_mask = true_masks.flatten(1).any(1)  # An object may have been labelled with only a box.
        per_image = math.ceil(self.rois_per_image / 4)
        chosen = []
        for index, rng in enumerate(batch_rng.generators(image_count)):
            eligible = (has_mask & (sample.positives[:, 0] == index)).nonzero()[:, 0]
            count = per_image if len(eligible) else 0
            chosen.append(eligible[np.resize(rng.permutation(len(eligible)), count)])
        return torch.cat(chosen)


def _in_batches(rois: Tensor, labels: Tensor) -> list[tuple[Tensor, Tensor]]:
    """An exported graph has one image, and cannot loop over a number of batches that it does not know."""
    if torch.compiler.is_exporting():
        return [(rois, labels)]
    return list(zip(rois.split(_MASKS_PER_BATCH), labels.split(_MASKS_PER_BATCH), strict=True))
