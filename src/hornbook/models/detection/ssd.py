"""SSD: default boxes on feature maps of several scales, each scored and corrected by one small convolution.

Fine feature maps look for small objects and coarse ones for large objects, so one pass covers every size. Nearly all of
the thousands of default boxes are background. Hard-negative mining trains only on the background boxes with the highest
loss, three for each box that matches an object. With N matched boxes:

    L = (L_conf + L_loc) / N        L_conf is cross-entropy, and L_loc is smooth L1 on the offsets

Liu et al., "SSD: Single Shot MultiBox Detector", 2016.

Departures: the scales span the training boxes in equal ratios, and not 0.2 to 0.9 of the image in equal steps. Every
feature map has the same aspect ratios. A normalised convolution on each of the backbone's last two feature maps
replaces the paper's L2 normalisation, fc6 and fc7. Each extra layer halves the feature map.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.models.detection.anchors import anchor_sizes, grid_anchors, per_anchor
from hornbook.models.detection.boxes import decode_boxes, encode_boxes
from hornbook.models.detection.detector import Detector, Target
from hornbook.models.detection.matching import BACKGROUND, match
from hornbook.models.images.backbone import Backbone
from hornbook.models.layers.convolution import ConvUnit

_MATCH_IOU = 0.5
_NEGATIVES_PER_POSITIVE = 3
_INITIAL_BACKGROUND_LOGIT = 4.0
_OUTLIERS = 0.02  # This share of the training boxes is smaller than the first scale, and as many exceed the last.


class SSD(Detector):
    """The Single Shot MultiBox Detector.

    Args:
        backbone: The network that computes the feature maps. Its last two are used.
        classes: The number of classes, without the background.
        neck: The channels of the convolutions after the backbone.
        extras: The number of extra feature maps. Each is half the size of the one before.
        ratios: The largest aspect ratio of a default box: 3 gives 1, 2, 1/2, 3 and 1/3.

    Example:
        >>> import torch
        >>> from hornbook.models import SSD, Darknet
        >>> model = SSD(Darknet(width=4, stages=5), classes=3, neck=16, extras=1, ratios=2)
        >>> boxes, scores = model(torch.randn(2, 3, 64, 64))
        >>> scores.shape  # four default boxes at each cell of an 8 x 8, a 4 x 4 and a 2 x 2 feature map
        torch.Size([2, 336, 3])
    """

    sizes: Tensor
    """The widths and heights of the default boxes: (feature maps, boxes of a cell, 2)."""

    def __init__(
        self, backbone: Backbone, classes: int = 20, neck: int = 512, extras: int = 4, ratios: int = 3
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.classes = classes
        self.aspect_ratios = [1.0]
        for ratio in range(2, ratios + 1):
            self.aspect_ratios += [ratio, 1 / ratio]
        inputs = backbone.widths[-2:]
        widths = [min(width, neck) for width in inputs[:-1]] + [neck] * (1 + extras)
        self.laterals = nn.ModuleList(ConvUnit(*pair, 3) for pair in zip(inputs, widths, strict=False))
        self.extras = nn.ModuleList(
            nn.Sequential(ConvUnit(neck, neck // 2, 1), ConvUnit(neck // 2, neck, 3, 2)) for _ in range(extras)
        )
        self.head = nn.ModuleList(self._make_head(width) for width in widths)
        self.register_buffer("sizes", self._default_sizes(60, 300))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return the boxes (batch, default boxes, 4) and their probabilities (batch, default boxes, classes)."""
        default_boxes, offsets, logits = self._predict(images)
        return decode_boxes(offsets, default_boxes), logits.softmax(2)[..., 1:]

    def _predict(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the default boxes (boxes, 4), their offsets (batch, boxes, 4) and logits (batch, boxes, 1 + classes).

        The first logit is the background's.
        """
        stages = self.backbone.features(images)[-2:]
        feature_maps = [lateral(x) for lateral, x in zip(self.laterals, stages, strict=True)]
        for extra in self.extras:
            feature_maps.append(extra(feature_maps[-1]))
        default_boxes = []
        predictions = []
        for feature_map, sizes, head in zip(feature_maps, self.sizes, self.head, strict=True):
            default_boxes.append(grid_anchors(sizes, feature_map, images))
            predictions.append(per_anchor(head(feature_map), 5 + self.classes))
        outputs = torch.cat(predictions, 1)
        return torch.cat(default_boxes), outputs[..., :4], outputs[..., 4:]

    def losses(self, images: Tensor, targets: list[Target]) -> dict[str, Tensor]:
        """Return L_loc as `box`, and L_conf as `class` for the positives and `background` for the hard negatives."""
        default_boxes, offsets, logits = self._predict(images)
        matches = [match(default_boxes, target, _MATCH_IOU, _MATCH_IOU, match_every_object=True) for target in targets]
        matched = [(target, objects[objects >= 0]) for target, objects in zip(targets, matches, strict=True)]
        true_boxes = torch.cat([target.boxes[objects] for target, objects in matched])
        true_labels = torch.cat([target.labels[objects] for target, objects in matched])

        is_positive = torch.stack(matches) >= 0  # (batch, boxes)
        is_negative = torch.stack(matches) == BACKGROUND
        counts = is_positive.sum(1).clamp(min=1)  # This is N. An image with no objects still teaches its background.
        positives = is_positive.nonzero(as_tuple=True)
        negatives = hard_negatives(logits.detach(), is_negative, _NEGATIVES_PER_POSITIVE * counts)

        positive_images, positive_boxes = positives
        negative_images, _ = negatives
        true_offsets = encode_boxes(true_boxes, default_boxes[positive_boxes])
        box_loss = F.smooth_l1_loss(offsets[positives], true_offsets, reduction="none").sum(1)
        class_loss = F.cross_entropy(logits[positives], true_labels + 1, reduction="none")
        background_loss = -logits[negatives].log_softmax(1)[:, 0]
        terms = {
            "box": box_loss / counts[positive_images],
            "class": class_loss / counts[positive_images],
            "background": background_loss / counts[negative_images],
        }
        return {name: term.sum() / len(images) for name, term in terms.items()}

    def fit_priors(self, sizes: Tensor) -> None:
        """Make the scales span the widths and heights (objects, 2) of the training boxes."""
        sides = sizes.prod(1).sqrt()
        smallest, largest = sides.quantile(torch.tensor([_OUTLIERS, 1 - _OUTLIERS])).tolist()
        self.sizes.copy_(self._default_sizes(smallest, largest))

    def _default_sizes(self, smallest: float, largest: float) -> Tensor:
        """Each feature map has its own scale at every aspect ratio, and one square halfway to the next scale."""
        scales = smallest * (largest / smallest) ** torch.linspace(0, 1, 2 * len(self.head))
        sizes = [
            anchor_sizes(scale, self.aspect_ratios) + anchor_sizes(halfway, [1])
            for scale, halfway in scales.view(-1, 2).tolist()
        ]
        return torch.tensor(sizes)

    def _make_head(self, width: int) -> nn.Module:
        """For each default box of a cell, it predicts four offsets, the background's logit and each class's logit."""
        values = 5 + self.classes
        head = nn.Conv2d(width, (len(self.aspect_ratios) + 1) * values, 3, padding=1)
        assert head.bias is not None
        nn.init.normal_(head.weight, std=0.001)
        nn.init.zeros_(head.bias)
        head.bias.data[4::values] = _INITIAL_BACKGROUND_LOGIT
        return head


def hard_negatives(logits: Tensor, is_negative: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Hard-negative mining: in each image, choose the background boxes that look least like background.

    Args:
        logits: (batch, boxes, 1 + classes).
        is_negative: (batch, boxes), true for the background boxes.
        counts: (batch,), how many to choose in each image.

    Returns:
        The index of each chosen box's image, and its index in that image.
    """
    losses = logits.logsumexp(2) - logits[..., 0]
    losses = losses.masked_fill(~is_negative, -1)
    most = min(int(counts.max()), losses.size(1))
    highest, boxes = losses.topk(most)
    is_within_count = torch.arange(most, device=losses.device) < counts[:, None]
    images, ranks = (is_within_count & (highest >= 0)).nonzero(as_tuple=True)
    return images, boxes[images, ranks]
