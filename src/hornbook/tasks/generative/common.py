"""What every generative task does with its model, whether that generates images or rows."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hornbook.engine.descent import Items
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.generative.base import GenerativeBatch, GenerativeModel
from hornbook.tasks.common.task import AnyTask
from hornbook.tasks.common.transfer import copy_weights, fix_shape

_FIXED_BY_WEIGHTS = ("code", "width", "blocks", "image_size", "channels", "crop", "tokens")


class TrainingSet(NamedTuple):
    """The training data as a model takes it: the number of items, and a function that loads some of them."""

    size: int
    load: Callable[[Items], GenerativeBatch]

    def first_batch(self) -> GenerativeBatch:
        """A batch of just the first item."""
        return self.load(np.zeros(1, np.int64))


def random_codes(model: GenerativeModel, count: int, seed: int | None = 0) -> Tensor:
    """Latent codes (count, code) from N(0, I). A seed gives the same first codes for any count, on any device."""
    return torch.from_numpy(np.random.default_rng(seed).standard_normal((count, model.code), np.float32))


def fix_architecture(task: AnyTask, origin: AnyTask) -> None:
    """For `start_from`: take the shape of the networks from the run of --weights, which must be of the same model."""
    theirs = origin.settings.to_dict()
    is_same = type(origin) is type(task) and origin.setup.model == task.setup.model
    has_same_generator = (origin.setup.model, task.setup.model) == ("dcgan", "bigan")
    if not (is_same or has_same_generator):
        given = theirs.get("timm") or origin.setup.model
        raise HornbookError(tr("{model} cannot start from this run of {given}.", model=task.setup.model, given=given))
    fix_shape(task.settings, theirs, [name for name in _FIXED_BY_WEIGHTS if name in theirs])


def copy_origin(task: AnyTask) -> None:
    """Copy the weights of --weights, if it was given. Any that do not fit, as for more classes, stay random."""
    if task.setup.origin is not None:
        copy_weights(task.model, task.setup.origin.model.state_dict())


def summarise_networks(model: GenerativeModel, batch: GenerativeBatch) -> dict[str, Any]:
    """For `summary`: one forward pass through each of the model's networks, on the input that it gets in training."""
    from hornbook.engine.summary import summarise

    inputs = _inputs_of_networks(model, batch)
    layers = []
    for name, network in model.named_children():
        if network in inputs:
            for layer in summarise(network, *inputs[network]):
                layers.append(asdict(layer) | {"name": f"{name}.{layer.name}".removesuffix(".(output)")})
    return {
        "input": list(batch.real.shape),
        "layers": layers,
        "parameters": sum(weight.numel() for weight in model.parameters()),
        "flops": sum(layer["flops"] for layer in layers),
    }


@torch.no_grad()
def _inputs_of_networks(model: GenerativeModel, batch: GenerativeBatch) -> dict[nn.Module, tuple[Tensor, ...]]:
    """Compute every loss once, and record the first arguments with which each network is called."""
    inputs: dict[nn.Module, tuple[Tensor, ...]] = {}

    def record(network: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        inputs.setdefault(network, arguments)

    hooks = [network.register_forward_pre_hook(record) for network in model.children()]
    for _, loss in model.players().values():
        loss(batch)
    for hook in hooks:
        hook.remove()
    return inputs
