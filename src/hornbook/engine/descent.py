"""Learning by gradient descent: precision, accumulation, clipping, schedules, and several processes."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from hornbook.engine.group import Group
from hornbook.engine.hardware import Hardware, keep_freed_memory
from hornbook.engine.learner import Arrays, Learner, Metrics, Validation
from hornbook.engine.optimisers import SCHEDULES, make_optimisers
from hornbook.settings import Settings

Items = NDArray[np.int64]
_RUNNING = ("running_mean", "running_var")


@dataclass(frozen=True)
class Batches:
    """The training data, as a pure function of the step, so that there is no position to save."""

    per_epoch: int
    items: Callable[[int], Items]
    """The items of a step, the same in every process."""
    load: Callable[[Items, int], Any]
    """Some of those items, and the step, to the batch that a loss takes. torch's generator is seeded for it."""

    @classmethod
    def shuffled(cls, count: int, batch_size: int, seed: int, load: Callable[[Items, int], Any]) -> "Batches":
        """Each item once an epoch, in batches as equal as can be: 9 items at a size of 8 go as 5 and 4."""
        per_epoch = math.ceil(count / batch_size)

        @lru_cache(maxsize=1)
        def order(epoch: int) -> Items:
            return np.random.default_rng([seed, epoch]).permutation(count)

        def items(step: int) -> Items:
            epoch, index = divmod(step, per_epoch)
            return order(epoch)[index * count // per_epoch : (index + 1) * count // per_epoch]

        return cls(per_epoch, items, load)


@dataclass(frozen=True)
class Objective:
    """A loss, and the part of the model that descends it. A GAN has two, which take turns on each batch."""

    module: nn.Module
    loss: Callable[[Any], Tensor]
    """A batch to its mean loss."""
    name: str = "loss"
    settings: Settings = field(default_factory=dict)
    """Where its optimiser differs from the run's settings."""


class _Loss(nn.Module):
    """An objective as a module, which is what DistributedDataParallel wraps."""

    def __init__(self, objective: Objective) -> None:
        super().__init__()
        self.module, self.loss = objective.module, objective.loss

    def forward(self, batch: Any) -> Tensor:
        return self.loss(batch)


class _Descender:
    """The optimisers of one objective."""

    def __init__(self, objective: Objective, settings: Settings, hardware: Hardware, group: Group) -> None:
        self.name, self.settings, self.hardware = objective.name, settings | objective.settings, hardware
        self.weights = [weight for weight in objective.module.parameters() if weight.requires_grad]
        self.optimisers = make_optimisers(objective.module, self.settings, hardware)
        self.loss: nn.Module = _Loss(objective)
        if group.size > 1:
            self.loss = DistributedDataParallel(self.loss, find_unused_parameters=True)

    def step(self, pieces: Sequence[tuple[Callable[[], Any], float]], progress: float) -> float:
        """One update from the weighted sum of the pieces' losses. Each piece is loaded when its turn comes."""
        total = 0.0
        for number, (load, weight) in enumerate(pieces, start=1):
            batch = load()
            waits = number < len(pieces) and isinstance(self.loss, DistributedDataParallel)
            with self.loss.no_sync() if waits else nullcontext():  # type: ignore[operator]
                with self.hardware.autocast():
                    loss = self.loss(batch) * weight
                loss.backward(inputs=self.weights)
            total += loss.item()
        if self.settings["clip"]:
            nn.utils.clip_grad_norm_(self.weights, self.settings["clip"], foreach=self.hardware.device.type != "mps")
        rate = self.settings["lr"] * SCHEDULES[self.settings["schedule"]](progress)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        return total


class Descent(Learner):
    """Each batch is cut into one piece for each process and round of accumulation, so neither changes the update.

    Under the optimiser "gd", a step spans all the batches of an epoch: full-batch descent in one batch's memory.

    `memory` holds whatever tensors the losses carry from step to step, such as a recurrent state. Each process has
    its own, and it is saved with the checkpoint.
    """

    def __init__(
        self,
        model: nn.Module,
        objectives: Sequence[Objective],
        batches: Batches,
        validation: Validation | None,
        *,
        settings: Settings,
        hardware: Hardware,
        group: Group,
        seed: int,
        memory: dict[str, Tensor] | None = None,
    ) -> None:
        keep_freed_memory()
        self.model, self.batches, self.validation = model, batches, validation
        self.hardware, self.group, self.seed = hardware, group, seed
        self.span = batches.per_epoch if settings["optimizer"] == "gd" else 1
        self.steps_per_epoch, self.rounds = batches.per_epoch // self.span, settings["accumulate"]
        self.memory = {} if memory is None else memory
        self.descenders = [_Descender(objective, settings, hardware, group) for objective in objectives]
        self.optimisers = [optimiser for descender in self.descenders for optimiser in descender.optimisers]

    def step(self, number: int, progress: float) -> Metrics:
        self.hardware.seed(int(np.random.SeedSequence([self.seed, number, self.group.rank]).generate_state(1)[0]))
        if not self.model.training:
            self.model.train()
        batches = {batch: self.batches.items(batch) for batch in range(number * self.span, (number + 1) * self.span)}
        cuts = [(cut, batch, size) for batch, items in batches.items() for cut, size in self._cut(items)]
        load = lru_cache(maxsize=self.rounds)(lambda index: self.batches.load(*cuts[index][:2]))
        share = self.group.size / sum(map(len, batches.values()))
        pieces = [(partial(load, index), size * share) for index, (_, _, size) in enumerate(cuts)]
        losses = {descender.name: descender.step(pieces, progress) for descender in self.descenders}
        if self.group.size > 1:
            self._pool_statistics()
        return losses

    def _pool_statistics(self) -> None:
        """Each process's batch normalisation has seen only its own pieces. They must all hold one model."""
        learning = [layer for layer in self.model.modules() if layer.training]
        if own := [
            tensor for layer in learning for name, tensor in layer.named_buffers(recurse=False) if name in _RUNNING
        ]:
            torch.distributed.all_reduce(total := torch.cat(own))
            torch._foreach_copy_(own, (total / self.group.size).split([*map(len, own)]))

    def _cut(self, items: Items) -> list[tuple[Items, int]]:
        """This process's pieces of a batch, and for how many items each counts."""
        mine = np.array_split(items, self.group.size)[self.group.rank]
        if not len(mine):  # DDP averages over the processes, and needs a backward pass even from one with no item.
            return [(items[:1], 0)]
        return [(cut, len(cut)) for cut in np.array_split(mine, min(self.rounds, len(mine)))]

    def state(self) -> Arrays:
        state = to_arrays(self.model.state_dict(), "model/")
        for number, optimiser in enumerate(self.optimisers):
            for weight, tensors in optimiser.state_dict()["state"].items():
                state |= to_arrays(tensors, f"optimiser/{number}/{weight}/")
        for memory in self.group.gather(to_arrays(self.memory, f"memory/{self.group.rank}/")):
            state |= memory
        return state

    def restore(self, state: Arrays) -> None:
        self.model.load_state_dict(to_tensors(state, "model/"))
        for number, optimiser in enumerate(self.optimisers):
            by_weight: dict[int, dict[str, Tensor]] = {}
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            for name, tensor in to_tensors(state, f"optimiser/{number}/").items():
                index, key = name.split("/")
                if tensor.shape == (weight := weights[int(index)]).shape:
                    # A fused optimiser assumes that its state lies in memory as the weight does, say channels last.
                    tensor = torch.empty_like(weight, dtype=tensor.dtype).copy_(tensor)
                by_weight.setdefault(int(index), {})[key] = tensor
            optimiser.load_state_dict(optimiser.state_dict() | {"state": by_weight})
        memory = to_tensors(state, f"memory/{self.group.rank}/")
        self.memory.update({name: tensor.to(self.hardware.device) for name, tensor in memory.items()})


def settle_norms(norms: Iterable[nn.BatchNorm1d | nn.BatchNorm2d], step: int) -> None:
    """Before each step: or the statistics of a short run would still lean on their starting values."""
    for norm in norms:
        norm.momentum = max(0.1, 1 / (step + 1))


def to_arrays(tensors: dict[str, Tensor], prefix: str = "") -> Arrays:
    """Views, where the tensors are on the CPU."""
    return {prefix + name: tensor.numpy(force=True) for name, tensor in tensors.items() if tensor is not None}


def to_tensors(arrays: Arrays, prefix: str = "") -> dict[str, Tensor]:
    return {name.removeprefix(prefix): torch.tensor(array) for name, array in arrays.items() if name.startswith(prefix)}
