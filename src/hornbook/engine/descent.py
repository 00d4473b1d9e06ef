"""Learning by gradient descent, with mixed precision, gradient accumulation and clipping, and data parallelism."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, SupportsFloat

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from hornbook.engine.group import Group
from hornbook.engine.hardware import Hardware, is_out_of_memory
from hornbook.engine.learner import Arrays, Learner, Losses, Validation
from hornbook.engine.norms import SyncedBatchNorms
from hornbook.engine.optimizers import SCHEDULES, add_l1_gradient, make_optimizers
from hornbook.engine.pooling import PoolingWithChannelsFirst
from hornbook.engine.settings import DescentSettings
from hornbook.kernels.cuda import PinnedCopies, Replayed
from hornbook.kernels.linear import route
from hornbook.kernels.shard import Shard

Items = NDArray[np.int64]
"""Indices of examples."""


@dataclass(frozen=True)
class Batches:
    """The mini-batches of a run. Each is a function of the step alone, so a checkpoint need not say which is next."""

    per_epoch: int
    items: Callable[[int], Items]
    """Gives the examples of a step. They are the same in every process."""
    load: Callable[[Items, int], Any]
    """Makes the batch for the loss, from some of those examples and the step. It draws from `batch_rng`."""

    @classmethod
    def shuffled(cls, count: int, batch_size: int, seed: int, load: Callable[[Items, int], Any]) -> "Batches":
        """Use each example once an epoch, in batches of nearly equal size: 9 at a batch size of 8 go as 5 and 4."""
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
    """A loss, and the part of the model that learns from it. A GAN has two, which take turns on each batch."""

    module: nn.Module
    loss: Callable[[Any], Tensor]
    """Gives a batch's mean loss over its examples. For any other mean, see `kernels/shard.py`."""
    name: str = "loss"
    is_static: bool = False
    """Whether the batch is a tuple of tensors, on which the loss launches the same kernels whatever their values."""


class _Loss(nn.Module):
    """An objective as a module, which is what DistributedDataParallel wraps."""

    def __init__(self, objective: Objective) -> None:
        super().__init__()
        self.module = objective.module
        self.loss = objective.loss

    def forward(self, batch: Any) -> Tensor:
        return self.loss(batch)


class _MicroBatch(NamedTuple):
    """One part of a batch under gradient accumulation."""

    shard: Shard
    load: Callable[[], Any]
    share: float
    """Of the batch's loss."""


class _Updater:
    """The optimizers of one objective."""

    def __init__(self, objective: Objective, settings: DescentSettings, hardware: Hardware, group: Group) -> None:
        self.name = objective.name
        self.settings = settings
        self.hardware = hardware
        self.weights = [weight for weight in objective.module.parameters() if weight.requires_grad]
        self.optimizers = make_optimizers(objective.module, self.settings, hardware)
        self.loss: nn.Module = _Loss(objective)
        if group.size > 1:
            self.loss = DistributedDataParallel(self.loss, find_unused_parameters=True)
        self.is_cuda = hardware.device.type == "cuda"
        is_ours = _is_ours(objective.module)
        self.pooling = nullcontext() if is_ours or hardware.device.type == "cpu" else PoolingWithChannelsFirst()
        can_replay = self.is_cuda and group.size == 1 and objective.is_static and is_ours
        self.replayed = Replayed(self._loss_and_gradients) if can_replay else None

    def backpropagate(self, micro_batches: Sequence[_MicroBatch]) -> SupportsFloat:
        """Accumulate the gradients of the micro-batches, and give the batch's loss."""
        if self.replayed and len(micro_batches) == 1:
            return self._replay(self.replayed, micro_batches[0])
        losses = []
        for micro_batch in micro_batches:
            # The processes exchange their gradients only once, after the last micro-batch.
            defers_sync = isinstance(self.loss, DistributedDataParallel) and micro_batch is not micro_batches[-1]
            with self.loss.no_sync() if defers_sync else nullcontext():  # type: ignore[operator]
                losses.append(self._accumulate(micro_batch))
        if self.hardware.device.type == "cpu":
            return sum(loss.item() for loss in losses)
        return torch.stack(losses).sum()

    def update(self, progress: float) -> None:
        """Clip the gradients, and update the weights once."""
        if self.settings.clip:
            nn.utils.clip_grad_norm_(self.weights, self.settings.clip, foreach=self.hardware.device.type != "mps")
        if self.settings.l1:
            add_l1_gradient(self.weights, self.settings.l1)
        learning_rate = self.settings.lr * SCHEDULES[self.settings.schedule](progress)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate * group.get("lr_factor", 1)
            optimizer.step()
            optimizer.zero_grad()

    def forget(self) -> None:
        """Free the gradients and the graphs of a step that ran out of memory."""
        self.loss.zero_grad()
        self.replayed = None

    def _load(self, micro_batch: _MicroBatch) -> Any:
        with PinnedCopies(self.hardware.device) if self.is_cuda else nullcontext():
            return micro_batch.load()

    def _accumulate(self, micro_batch: _MicroBatch) -> Tensor:
        with micro_batch.shard.active(), route(self.hardware.convolves):
            batch = self._load(micro_batch)
            norms = SyncedBatchNorms() if micro_batch.shard.size > 1 else nullcontext()
            with self.hardware.autocast(), norms, self.pooling:
                loss = self.loss(batch) * micro_batch.share
            loss.backward(inputs=self.weights)
        return loss.detach()

    def _replay(self, replayed: Replayed, micro_batch: _MicroBatch) -> Tensor:
        with micro_batch.shard.active():
            loss, gradients = replayed(*self._load(micro_batch))
        for weight, gradient in zip(self.weights, gradients, strict=True):
            weight.grad = gradient
        return loss.clone()

    def _loss_and_gradients(self, *batch: Tensor) -> tuple[Tensor, list[Tensor | None]]:
        with self.hardware.autocast():
            loss = self.loss(batch)
        loss.backward(inputs=self.weights)
        return loss.detach(), [weight.grad for weight in self.weights]


def _is_ours(module: nn.Module) -> bool:
    """A user's own layer might choose its kernels by the data, which a replay would get wrong in silence."""
    return all(type(layer).__module__.startswith(("hornbook.", "torch.")) for layer in module.modules())


class Descent(Learner):
    """Mini-batch gradient descent. Each batch is cut into micro-batches, which are sharded among the processes.

    Under the optimizer "gd", a step spans all the batches of an epoch: full-batch descent in one batch's memory.

    `memory` holds the tensors that the losses carry from step to step, such as a recurrent network's hidden state.
    Each process has its own, and it is saved with the checkpoint.
    """

    def __init__(
        self,
        model: nn.Module,
        objectives: Sequence[Objective],
        batches: Batches,
        validation: Validation | None,
        *,
        settings: DescentSettings,
        hardware: Hardware,
        group: Group,
        seed: int,
        memory: dict[str, Tensor] | None = None,
    ) -> None:
        self.model = model
        self.batches = batches
        self.validation = validation
        self.hardware = hardware
        self.group = group
        self.seed = seed
        self.batches_per_step = batches.per_epoch if settings.optimizer == "gd" else 1
        self.steps_per_epoch = batches.per_epoch // self.batches_per_step
        self.settings = settings
        self.memory = {} if memory is None else memory
        self.updaters = [_Updater(objective, settings, hardware, group) for objective in objectives]
        self.optimizers = [optimizer for updater in self.updaters for optimizer in updater.optimizers]

    def step(self, number: int, progress: float) -> Losses:
        seed = np.random.SeedSequence([self.seed, number, self.group.rank]).generate_state(1)[0]
        self.hardware.seed(int(seed))
        if not self.model.training:
            self.model.train()
        micro_batches = self._micro_batches(number)
        losses = {}
        for updater in self.updaters:
            while updater.name not in losses:
                try:
                    losses[updater.name] = updater.backpropagate(micro_batches)
                except RuntimeError as error:
                    if not is_out_of_memory(error):
                        raise
                    updater.forget()
                    micro_batches = self._smaller_micro_batches(number)
            updater.update(progress)
        return losses

    def _smaller_micro_batches(self, step: int) -> list[_MicroBatch]:
        """After the device has run out of memory: micro-batches of half the size, from now on."""
        if self.group.size > 1 or self.settings.accumulate >= len(self.batches.items(step * self.batches_per_step)):
            raise MemoryError
        self.settings.accumulate *= 2
        return self._micro_batches(step)

    def _micro_batches(self, step: int) -> list[_MicroBatch]:
        parts = []
        for batch in range(step * self.batches_per_step, (step + 1) * self.batches_per_step):
            items = self.batches.items(batch)
            parts += [(part, batch) for part in np.array_split(items, min(self.settings.accumulate, len(items)))]
        count = sum(len(part) for part, _ in parts)

        micro_batches = []
        for index, (part, batch) in enumerate(parts):
            shard = Shard(np.random.default_rng([self.seed, step, index, 1]), len(part))
            if len(part) >= self.group.size:  # or else each process takes them all
                shard = replace(shard, rank=self.group.rank, size=self.group.size)
            own = part[shard.rank :: shard.size]
            load: Callable[[], Any] = partial(self.batches.load, own, batch)
            if len(self.updaters) > 1:  # each objective gets the very same batch
                load = cache(load)
            micro_batches.append(_MicroBatch(shard, load, len(own) * shard.size / count))
        return micro_batches

    def state(self) -> Arrays:
        state = to_arrays(self.model.state_dict(), "model/")
        for number, optimizer in enumerate(self.optimizers):
            state |= to_arrays(optimizer.state_dict(), f"optimizer/{number}/")
        for memory in self.group.gather(to_arrays(self.memory, f"memory/{self.group.rank}/")):
            state |= memory
        return state

    def restore(self, state: Arrays) -> None:
        self.model.load_state_dict(to_tensors(state, "model/"))
        for number, optimizer in enumerate(self.optimizers):
            optimizer.load_state_dict(to_tensors(state, f"optimizer/{number}/"))
        memory = to_tensors(state, f"memory/{self.group.rank}/")
        self.memory.update({name: tensor.to(self.hardware.device) for name, tensor in memory.items()})


def to_arrays(tensors: dict[str, Tensor], prefix: str = "") -> Arrays:
    """The tensors as arrays, with a prefix on their names. Tensors on the CPU are not copied."""
    return {prefix + name: tensor.numpy(force=True) for name, tensor in tensors.items() if tensor is not None}


def to_tensors(arrays: Arrays, prefix: str = "") -> dict[str, Tensor]:
    """The inverse of `to_arrays`, for the arrays that have the prefix."""
    return {name.removeprefix(prefix): torch.tensor(array) for name, array in arrays.items() if name.startswith(prefix)}
