"""Training a network's logits (items, classes). The target is a class's index, or for several labels is multi-hot."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.engine.learner import Metrics
from hornbook.tasks.common.classification import Classes
from hornbook.tasks.common.multi_label import validation_metrics

_RAREST = 1e-3  # the share of the items with a label, or without it


def classification_loss(logits: Tensor, target: Tensor, smoothing: float = 0.0) -> Tensor:
    """The cross-entropy of the softmax, or the sum of the binary cross-entropies of the labels' sigmoids."""
    if target.ndim == 1:
        return F.cross_entropy(logits, target, label_smoothing=smoothing)
    smoothed = target.to(logits.dtype) * (1 - smoothing) + smoothing / logits.size(1)
    return F.binary_cross_entropy_with_logits(logits, smoothed, reduction="none").sum(1).mean()


def loss_and_score(logits: Tensor, targets: Tensor) -> Metrics:
    """For the checks during training. A class that training lacks counts as a mistake, but has no loss."""
    if targets.ndim == 2:
        return validation_metrics(targets.numpy(), logits.double().sigmoid().numpy())
    is_known = targets < logits.size(1)
    loss = F.cross_entropy(logits[is_known], targets[is_known], reduction="sum") / is_known.sum().clamp(min=1)
    accuracy = (logits.argmax(1) == targets).float().mean()
    return {"loss": loss.item(), "accuracy": accuracy.item()}


@torch.no_grad()
def start_at_shares(head: nn.Module, classes: Classes) -> None:
    """Start each label's probability at its share of the training set, by the last bias of the head if it has one.

    Most labels are absent from most items, and from a probability of a half the first steps would learn only that
    (Lin et al., "Focal Loss for Dense Object Detection", 2017).
    """
    *_, (name, bias) = head.named_parameters()
    if classes.is_multi_label and name.endswith("bias"):
        bias.copy_(torch.tensor(classes.schema["label_shares"]).logit(_RAREST))
