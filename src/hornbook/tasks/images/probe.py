"""A classifier that is fitted in a moment, to test on the training data whether an augmentation would change a label.

It is kernel ridge regression on hand-made features: histograms of oriented gradients, pairs of such gradients (which
show a corner wherever it lies), and colour, position and size. Its scores come from cross-validation.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

SIDE = 48  # pixels

_ORIENTATIONS = 8
_LARGEST_OFFSET = 4
_OFFSETS = [(dy * length, dx * length) for length in (1, 2, 4) for dy, dx in ((0, 1), (1, 1), (1, 0), (1, -1))]
_FOLDS = 4
_RIDGE_PENALTY = 0.1


@dataclass(frozen=True)
class ProbeSample:
    """A sample of whole images, or of the objects in them, in the order of their files.

    Attributes:
        images: (count, channels, SIDE, SIDE), from 0 to 1.
        boxes: (count, 4): the x and y of each one's centre as shares of its image, and the logarithms of its two sides.
        labels: The class of each.
        are_whole_images: False if they are objects that were cropped from images.
    """

    images: Tensor
    boxes: Tensor
    labels: list[str]
    are_whole_images: bool

    def mirrored(self) -> "ProbeSample":
        """The same sample, flipped horizontally."""
        boxes = torch.cat([1 - self.boxes[:, :1], self.boxes[:, 1:]], 1)
        return replace(self, images=self.images.flip(3), boxes=boxes)


Features = list[Tensor]
"""Five groups that count equally, each (count, features): corners, edges, colour, position and size."""


class Probe:
    """The classifier, for one sample.

    Attributes:
        classes: The names of the sample's classes.
        targets: The class index of each item.
        original: The features of the sample as it is.
        mirrored: The features of its mirror image.
    """

    def __init__(self, sample: ProbeSample) -> None:
        self.classes = sorted(set(sample.labels))
        self.targets = torch.tensor([self.classes.index(label) for label in sample.labels])
        self._folds = _assign_folds(self.targets)
        original = _extract_features(sample)
        mirrored = _extract_features(sample.mirrored())
        both = _concatenate([original, mirrored])  # so that the standardisation favours neither side
        self._means = [group.mean(0) for group in both]
        self._stds = [group.std(0) + 0.1 * group.std(0).mean() + 1e-3 for group in both]
        self.original = self._standardise(original)
        self.mirrored = self._standardise(mirrored)

    def features(self, view: ProbeSample) -> Features:
        """The features of an augmented view of the sample."""
        return self._standardise(_extract_features(view))

    def scores(self, train_views: list[Features], test_view: Features) -> Tensor:
        """The scores (count, classes) of one view. Each fold is scored by a fit to the `train_views` of the others."""
        train = _concatenate(train_views)
        train_kernel = _kernel(train, train)
        test_kernel = _kernel(test_view, train)
        one_hot = F.one_hot(self.targets.repeat(len(train_views)), len(self.classes)).float()
        scores = torch.zeros(len(self.targets), len(self.classes))
        for fold in range(_FOLDS):
            is_train = self._folds.repeat(len(train_views)) != fold
            is_test = self._folds == fold
            centred = one_hot[is_train] - one_hot[is_train].mean(0)
            coefficients = _fit_ridge(train_kernel[is_train][:, is_train], centred, _RIDGE_PENALTY)
            scores[is_test] = test_kernel[is_test][:, is_train] @ coefficients
        return scores

    def handedness(self) -> Tensor:
        """For each item, a score that is above 0 if it is more like the rest of its class than its mirror image is."""
        kernel = _kernel(self.original, self.original) - _kernel(self.original, self.mirrored)
        kernel = kernel / kernel.diagonal().mean().clamp(min=1e-3)
        scores = torch.zeros(len(self.targets))
        for class_index in range(len(self.classes)):
            in_class = self.targets == class_index
            for fold in range(_FOLDS):
                is_train = in_class & (self._folds != fold)
                is_test = in_class & (self._folds == fold)
                coefficients = _fit_ridge(kernel[is_train][:, is_train], torch.ones(int(is_train.sum())), penalty=1.0)
                scores[is_test] = kernel[is_test][:, is_train] @ coefficients
        return scores.round(decimals=2)  # so that a symmetric item scores exactly 0

    def _standardise(self, features: Features) -> Features:
        return [
            (group - mean) / std / math.sqrt(group.size(1))
            for group, mean, std in zip(features, self._means, self._stds, strict=True)
        ]


def _concatenate(views: list[Features]) -> Features:
    return [torch.cat(groups) for groups in zip(*views, strict=True)]


def _extract_features(sample: ProbeSample) -> Features:
    edges = torch.cat([_oriented_edges(images) for images in sample.images.split(32)])
    histograms = F.adaptive_avg_pool2d(edges, 4).flatten(1).sqrt()
    colours = F.adaptive_avg_pool2d(sample.images, 4).flatten(1)
    return [_edge_pairs(edges), histograms, colours, sample.boxes[:, :2], sample.boxes[:, 2:]]


def _oriented_edges(images: Tensor) -> Tensor:
    """The strength of the edges at each orientation, (count, orientations, SIDE / 2, SIDE / 2).

    It makes no difference which side of an edge is the brighter.
    """
    dy, dx = torch.gradient(F.avg_pool2d(images, 2, stride=1), dim=(2, 3))
    # The structure tensor, summed over the colours. Its angle is twice that of the edge.
    cosine = (dx**2 - dy**2).sum(1, keepdim=True)
    sine = (2 * dx * dy).sum(1, keepdim=True)
    strength = torch.hypot(cosine, sine) + 1e-9
    angles = torch.arange(_ORIENTATIONS)[:, None, None] * 2 * math.pi / _ORIENTATIONS
    agreement = ((cosine * angles.cos() + sine * angles.sin()) / strength).relu_().square_().square_()
    edges = F.adaptive_avg_pool2d(strength.sqrt() * agreement, SIDE // 2)
    return edges / (edges.square().mean((1, 2, 3), keepdim=True).sqrt() + 1e-6)


def _edge_pairs(edges: Tensor) -> Tensor:
    """How often an edge of each orientation has one of each other orientation at each offset, anywhere in the image."""
    energy = edges.square()
    padded = F.pad(energy, [_LARGEST_OFFSET] * 4)
    side = edges.size(2)
    co_occurrences = []
    for dy, dx in _OFFSETS:
        top = _LARGEST_OFFSET + dy
        left = _LARGEST_OFFSET + dx
        shifted = padded[:, :, top : top + side, left : left + side]
        co_occurrences.append(energy.flatten(2) @ shifted.flatten(2).mT / side**2)
    logarithms = (torch.stack(co_occurrences, 1) + 0.05).log()
    return (logarithms - logarithms.mean(1, keepdim=True)).flatten(1)


def _assign_folds(targets: Tensor) -> Tensor:
    """Each class is cut into unbroken runs, since neighbouring files are often near copies, as a video's frames are."""
    folds = torch.zeros_like(targets)
    for class_index in targets.unique():
        in_class = targets == class_index
        count = int(in_class.sum())
        folds[in_class] = torch.arange(count) * _FOLDS // count
    return folds


def _kernel(first: Features, second: Features) -> Tensor:
    """The mean of a Gaussian kernel on each group of features."""
    squared_distances = [torch.cdist(a, b).square() for a, b in zip(first, second, strict=True)]
    return torch.exp(-torch.stack(squared_distances) / 2).mean(0)


def _fit_ridge(kernel: Tensor, targets: Tensor, penalty: float) -> Tensor:
    return torch.linalg.solve(kernel + penalty * torch.eye(len(kernel)), targets)
