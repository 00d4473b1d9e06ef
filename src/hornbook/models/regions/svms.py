"""The last steps of R-CNN and SPP-net. On fixed features, each class gets an SVM and a box regression."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hornbook.kernels.linear import Linear
from hornbook.models.detection.boxes import encode_boxes
from hornbook.models.detection.detector import Target
from hornbook.models.detection.matching import BACKGROUND, match
from hornbook.models.images.backbone import Backbone
from hornbook.models.regions.detector import RegionDetector
from hornbook.models.regions.pooling import RoIPooling, boxes_to_rois

_NEGATIVE_IOU = 0.3  # A proposal that overlaps every object of a class less than this is a negative of its SVM.
_REGRESSION_IOU = 0.6  # A proposal that overlaps an object at least this well trains the box regression.
_C = 2.0  # Both penalties are given for features whose total variance is 1.
_RIDGE_ALPHA = 1.0
_INITIAL_NEGATIVES = 500
_MAX_MINING_ROUNDS = 4
_SCORE_SLOPE = 3  # The sigmoid of an SVM's output times this is 0.5 on the boundary, and 0.05 and 0.95 at the margins.


class HeadExamples(NamedTuple):
    """The training set of the SVMs and the box regressions.

    Attributes:
        hidden: (regions, hidden), the inputs of the SVMs.
        signs: (regions, classes), their targets: 1 for a ground-truth box, -1 for a negative, and 0 to leave it out.
        pooled: (near regions, features * bins), the inputs of the regressions, for the regions near an object.
        offsets: (near regions, 4), their targets.
        labels: (near regions,), the class of that object.
    """

    hidden: Tensor
    signs: Tensor
    pooled: Tensor
    offsets: Tensor
    labels: Tensor


class SvmDetector(RegionDetector):
    """The softmax only trains the features. Detection uses `svm_head` and `box_head`, which `fit_heads` sets."""

    def __init__(
        self, backbone: Backbone, classes: int, pooling: RoIPooling, features: int, hidden: int, regions: int
    ) -> None:
        super().__init__(backbone, classes, pooling, features, hidden, regions)
        self.svm_head = Linear(hidden, classes).requires_grad_(False)
        self.box_head = Linear(features * pooling.bins, 4 * classes).requires_grad_(False)

    def classify(self, pooled: Tensor) -> tuple[Tensor, Tensor]:
        """Return the SVMs' scores (rois, classes) and the regressions' offsets (rois, classes * 4)."""
        margins = self.svm_head(self.dense(pooled)).float()
        return torch.sigmoid(_SCORE_SLOPE * margins), self.box_head(pooled)

    @torch.no_grad()
    def head_examples(self, image: Tensor, target: Target, proposals: Tensor) -> HeadExamples:
        """Make the examples of one image (1, channels, height, width) from its ground truth and its proposals."""
        boxes = torch.cat([target.boxes, proposals])
        pooled = self.roi_features(self.shared_features(image), boxes_to_rois([boxes]))

        signs = torch.zeros(len(boxes), self.classes, dtype=torch.int8, device=boxes.device)
        for label in range(self.classes):
            has_label = target.labels == label
            of_class = Target(target.boxes[has_label], target.labels[has_label], target.crowds)
            is_negative = match(boxes, of_class, _NEGATIVE_IOU, _NEGATIVE_IOU) == BACKGROUND
            signs[is_negative, label] = -1
        signs[torch.arange(len(target.labels)), target.labels] = 1

        matches = match(boxes, target, _REGRESSION_IOU, _REGRESSION_IOU)
        is_near = matches >= 0
        objects = matches[is_near]
        return HeadExamples(
            hidden=self.dense(pooled).float().cpu(),
            signs=signs.cpu(),
            pooled=pooled[is_near].float().cpu(),
            offsets=encode_boxes(target.boxes[objects], self.pooled_boxes(boxes[is_near])).cpu(),
            labels=target.labels[objects].cpu(),
        )

    def fit_heads(self, examples: Iterable[HeadExamples]) -> None:
        """Fit each class's SVM and box regression to the `head_examples` of some images."""
        from hornbook.models.tables.estimators.ridge import Ridge  # Only training needs scikit-learn, which is slow.

        hidden, signs, pooled, offsets, labels = (torch.cat(field).numpy() for field in zip(*examples, strict=True))
        C = _C / _total_variance(hidden)
        for label in range(self.classes):
            _set_outputs(self.svm_head, label, *fit_svm_with_hard_negatives(hidden, signs[:, label], C))
            outputs = slice(4 * label, 4 * label + 4)
            has_label = labels == label
            if has_label.sum() > 1:
                alpha = _RIDGE_ALPHA * _total_variance(pooled[has_label])
                ridge = Ridge(alpha).fit(pooled[has_label], offsets[has_label])
                _set_outputs(self.box_head, outputs, ridge.coef_, ridge.intercept_)
            else:
                _set_outputs(self.box_head, outputs, 0.0, 0.0)


def fit_svm_with_hard_negatives(
    X: NDArray[np.float32], signs: NDArray[np.int8], C: float
) -> tuple[NDArray[np.float64], float]:
    """Return the weights and the bias of a linear SVM, found by hard-negative mining. A sign of 0 leaves a row out.

    A negative beyond the margin has no effect on the solution, and nearly all negatives are beyond it. So fit on a few,
    add those that the fit finds hard, and repeat (Felzenszwalb et al., 2010).
    """
    from hornbook.models.tables.estimators.svm import LinearSVC

    is_positive = signs > 0
    is_negative = signs < 0
    if not (is_positive.any() and is_negative.any()):
        return np.zeros(X.shape[1]), 2.0 if is_positive.any() else -2.0
    negatives = np.flatnonzero(is_negative)
    is_used = is_positive.copy()
    is_used[negatives[:: math.ceil(len(negatives) / _INITIAL_NEGATIVES)]] = True
    for _ in range(_MAX_MINING_ROUNDS):
        svm = LinearSVC(C=C, class_weight={1: 2, -1: 1}, tol=1e-3).fit(X[is_used], signs[is_used])
        is_hard = is_negative & ~is_used & (svm.decision_function(X) > -1)
        if not is_hard.any():
            break
        is_used |= is_hard
    return svm.coef_[0], float(svm.intercept_[0])


def _total_variance(X: NDArray[np.float32]) -> float:
    """A penalty that is given in this unit means the same whatever the scale of the features."""
    return max(float(X.var(0).sum()), 1e-6)


def _set_outputs(layer: nn.Linear, outputs: int | slice, weight: object, bias: object) -> None:
    layer.weight[outputs] = torch.tensor(weight).to(layer.weight)
    layer.bias[outputs] = torch.tensor(bias).to(layer.weight)
