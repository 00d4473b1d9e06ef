"""Losses by name. Each takes a network's outputs and the targets, and gives one number to minimise."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels import shard


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """The mean of -ln softmax(logits)[target], over logits (B, classes, ...) and class indices (B, ...)."""
    return F.cross_entropy(logits, targets)


def pixel_cross_entropy(logits: Tensor, targets: Tensor, weights: Tensor | None = None) -> Tensor:
    """The cross-entropy's mean under a weight for each target. Targets of no class, such as 255, are ignored."""
    is_labelled = (targets >= 0) & (targets < logits.size(1))
    losses = F.cross_entropy(logits.float(), targets.long().where(is_labelled, 0), reduction="none")
    weights = is_labelled.float() if weights is None else weights.where(is_labelled, 0)
    return shard.mean(losses * weights, weights.sum())


def mse(outputs: Tensor, targets: Tensor) -> Tensor:
    """The mean squared error, which is least at the targets' mean."""
    return _errors(outputs, targets).square().mean()


def mae(outputs: Tensor, targets: Tensor) -> Tensor:
    """The mean absolute error, which is least at the targets' median."""
    return _errors(outputs, targets).abs().mean()


def lp(outputs: Tensor, targets: Tensor, p: float = 2.0) -> Tensor:
    """The mean of |error|^p: MAE at 1 and MSE at 2. Below 1 the gradient at zero is infinite, so that is refused."""
    if not 1 <= p < float("inf"):
        raise HornbookError(tr("The Lp loss needs a finite p of 1 or more, not {p}.", p=p))
    return _errors(outputs, targets).abs().pow(p).mean()


def dice(logits: Tensor, targets: Tensor, smooth: float = 1.0) -> Tensor:
    """One minus the mean over classes of 2 |P and T| / (|P| + |T|), so that a small class counts as much as a large.

    Milletari et al., "V-Net", 2016. Shapes are as for cross-entropy, and P is the softmax. `smooth` is added above and
    below, so a class that is neither present nor predicted scores 1. Targets of no class, such as 255, are ignored.
    """
    classes = logits.size(1)
    targets = targets.reshape(len(logits), 1, -1).long()
    is_labelled = (targets >= 0) & (targets < classes)
    probabilities = logits.float().reshape(len(logits), classes, -1).softmax(1) * is_labelled
    targets = targets.where(is_labelled, 0)

    def sum_by_true_class(values: Tensor) -> Tensor:
        return probabilities.new_zeros(classes).index_add(0, targets.flatten(), values.flatten().float())

    intersection = sum_by_true_class(probabilities.gather(1, targets))
    predicted = probabilities.sum((0, 2))
    true = sum_by_true_class(is_labelled)
    intersection, predicted, true = shard.all_reduce(torch.stack([intersection, predicted, true]))  # over processes
    return 1 - ((2 * intersection + smooth) / (predicted + true + smooth)).mean()


def zero_one(logits: Tensor, targets: Tensor) -> Tensor:
    """The share of wrong answers. It is flat almost everywhere, so it can score a network but not train one."""
    return (_errors(logits.argmax(1), targets) != 0).float().mean()


def _errors(outputs: Tensor, targets: Tensor) -> Tensor:
    """The shapes must be equal, since (B, 1) minus (B,) would silently broadcast to (B, B)."""
    if outputs.shape != targets.shape:
        raise HornbookError(
            tr(
                "The outputs have shape {outputs}, but the targets {targets}.",
                outputs=tuple(outputs.shape),
                targets=tuple(targets.shape),
            )
        )
    return outputs - targets


LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "cross-entropy": cross_entropy,
    "pixel-cross-entropy": pixel_cross_entropy,
    "mse": mse,
    "mae": mae,
    "lp": lp,
    "dice": dice,
    "zero-one": zero_one,
}
