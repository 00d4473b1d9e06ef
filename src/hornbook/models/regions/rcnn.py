"""R-CNN: crop each proposed region from the image, warp it to a square, and run a classifier's network on it.

Selective search proposes the regions. The network is fine-tuned on them with a softmax, which is then put aside. One
SVM for each class scores the features, a ridge regression corrects the box, and non-maximum suppression removes the
duplicates. This brought convolutional networks to detection, at the price of a whole forward pass for every region.

Girshick, Donahue, Darrell and Malik, "Rich feature hierarchies for accurate object detection and semantic
segmentation", 2014.

Departures: below the size `paper` there are a few hundred proposals and not 2,000, in crops far smaller than 227
pixels. The fully connected layers start from random weights. Up to half of a batch shows objects, and not a quarter.
The SVMs and regressions are fitted again at every validation, on some of the images, so that a run is a whole detector
whenever it stops. Boxes are corrected before non-maximum suppression, and not after.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from hornbook.models.detection.boxes import box_centres, box_sizes, boxes_from
from hornbook.models.images.backbone import Backbone
from hornbook.models.regions.pooling import RoIAlign, SpatialPyramidPooling
from hornbook.models.regions.svms import SvmDetector

_CONTEXT = 1.3  # A crop is larger than its region, since an edge shows only against its surroundings.
_CROPS_PER_BATCH = 64


class RCNN(SvmDetector):
    """Regions with CNN features. Train it with `losses`, and then call `fit_heads`.

    Args:
        backbone: The network that is run on each crop.
        classes: The number of classes, without the background.
        crop_size: The pixels on each side of a warped crop.
        features: The channels of a crop's last feature map.
        grid: The bins on each side into which that feature map is pooled.
        hidden: The units of each of the two fully connected layers.
        regions: The number of regions that a training step samples from each image.

    Example:
        >>> import torch
        >>> from hornbook.models import RCNN, Darknet
        >>> model = RCNN(Darknet(width=4, stages=4), classes=3)
        >>> proposals = [torch.tensor([[0.0, 0, 32, 32], [16, 8, 64, 40]])]
        >>> (boxes,), (scores,) = model(torch.randn(1, 3, 64, 64), proposals)
        >>> boxes.shape, scores.shape  # each proposal has a box and a score for each class
        (torch.Size([2, 3, 4]), torch.Size([2, 3]))
    """

    def __init__(
        self,
        backbone: Backbone,
        classes: int,
        crop_size: int = 32,
        features: int = 48,
        grid: int = 4,
        hidden: int = 128,
        regions: int = 32,
    ) -> None:
        pooling = SpatialPyramidPooling([grid], backbone.strides[-1])
        super().__init__(backbone, classes, pooling, features, hidden, regions)
        self.warp = RoIAlign(crop_size)  # On the image itself, RoIAlign crops and resizes.

    def shared_features(self, images: Tensor) -> Tensor:
        """The regions share nothing but the images themselves, which is why R-CNN is slow."""
        return images

    def roi_features(self, shared: Tensor, rois: Tensor) -> Tensor:
        """Run the network on the warped crop of each RoI, which gives (rois, features * bins)."""
        boxes = rois[:, 1:]
        with_context = boxes_from(box_centres(boxes), box_sizes(boxes) * _CONTEXT)
        rois = torch.cat([rois[:, :1], with_context], 1)
        if self.training or torch.compiler.is_exporting():
            return self._crop_features(shared, rois)
        # The convolutions are compiled again for each new batch size, so the last batch is padded.
        padded = F.pad(rois, (0, 0, 0, -len(rois) % _CROPS_PER_BATCH))
        features = [self._crop_features(shared, batch) for batch in padded.split(_CROPS_PER_BATCH)]
        return torch.cat(features)[: len(rois)]

    def _crop_features(self, images: Tensor, rois: Tensor) -> Tensor:
        crops = self.warp(images, rois).contiguous(memory_format=torch.channels_last)
        return self.pooling(self.neck(self.backbone.features(crops)))

    def pooled_boxes(self, boxes: Tensor) -> Tensor:
        """A crop is not rounded to the cells of a feature map, so the boxes stay as they are."""
        return boxes
