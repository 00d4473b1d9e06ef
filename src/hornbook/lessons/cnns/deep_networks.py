"""Training plain and residual networks of any depth on the digits, for the lesson on residual connections."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.data.images.published import read_digits
from hornbook.engine.optimizers import SCHEDULES
from hornbook.engine.seeding import seeded
from hornbook.engine.updates import SGD
from hornbook.kernels.blocks import Array
from hornbook.models.images.backbone import pooled_head
from hornbook.models.images.resnet import Residual
from hornbook.models.layers.convolution import ConvUnit

TRAINING_IMAGES = 1400
_WIDTH = 16
_BATCH_SIZE = 32
_LEARNING_RATE = 0.05


@dataclass(frozen=True)
class Outcome:
    """How one network learnt.

    Attributes:
        depth: Its layers with weights.
        shortcuts: Whether it is residual.
        gradients: At the first step, the norm of the gradient of each block's first kernel.
        losses: The training loss at each step.
        training_error: The share of the training images that it gets wrong in the end.
        validation_error: The same share of the other images.
    """

    depth: int
    shortcuts: bool
    gradients: Array
    losses: Array
    training_error: float
    validation_error: float


def twins(depth: int) -> tuple[nn.Sequential, nn.Sequential]:
    """A plain network, and a residual one with the very same weights. Only the shortcuts differ."""
    plain, residual = (_network(depth, shortcuts) for shortcuts in (False, True))
    residual.load_state_dict(plain.state_dict())
    return plain, residual


def train_side_by_side(depths: list[int], steps: int, seed: int) -> list[Outcome]:
    """At each depth, train the plain network and then the residual one. All of them see the same batches."""
    pixels, classes = read_digits()
    with seeded(seed), torch.enable_grad():
        order = torch.randperm(len(pixels))
        images = torch.tensor(pixels)[order, None] / 127.5 - 1
        labels = torch.tensor(classes)[order]
        batches = torch.randint(TRAINING_IMAGES, (steps, _BATCH_SIZE))
        return [_train(network, images, labels, batches) for depth in depths for network in twins(depth)]


def _network(depth: int, shortcuts: bool) -> nn.Sequential:
    """A first convolution, blocks of two convolutions each, and one fully connected layer."""
    blocks = [Residual(_WIDTH, _WIDTH, 1, bottleneck=False, shortcut=shortcuts) for _ in range(depth // 2 - 1)]
    return nn.Sequential(ConvUnit(1, _WIDTH, 3, stride=2), *blocks, pooled_head(_WIDTH, classes=10, dropout=0))


def _train(network: nn.Sequential, images: Tensor, labels: Tensor, batches: Tensor) -> Outcome:
    blocks = [module for module in network if isinstance(module, Residual)]
    kernels = [block.get_parameter("correction.0.conv.weight") for block in blocks]
    gradients = torch.autograd.grad(F.cross_entropy(network(images[batches[0]]), labels[batches[0]]), kernels)

    optimizer = SGD(network.parameters(), momentum=0.9)
    losses = []
    for step, batch in enumerate(batches):
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * SCHEDULES["trapezoid"](step / len(batches))
        loss = F.cross_entropy(network(images[batch]), labels[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())

    with torch.no_grad():
        torch.optim.swa_utils.update_bn([images[:TRAINING_IMAGES]], network)  # the running statistics lag behind
        is_wrong = (network.eval()(images).argmax(1) != labels).numpy()
    return Outcome(
        depth=2 * len(blocks) + 2,
        shortcuts=blocks[0].shortcut is not None,
        gradients=np.array([gradient.norm().item() for gradient in gradients]),
        losses=np.array(losses),
        training_error=float(is_wrong[:TRAINING_IMAGES].mean()),
        validation_error=float(is_wrong[TRAINING_IMAGES:].mean()),
    )
