"""Running a network for a search, which gives it positions and takes back plain numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor, nn

from hornbook.engine.group import Group
from hornbook.engine.hardware import Hardware
from hornbook.symbolic.games import mcts
from hornbook.tasks.games.encoder import BoardEncoder
from hornbook.tasks.images.inference import InferenceCopy

_BATCH_MULTIPLE = 8  # oneDNN builds its kernels again for each batch size, so sizes are rounded up to a multiple


class FrozenNetwork:
    """A fast copy of a network as it now is, which takes the states of a game."""

    def __init__(self, network: nn.Module, encoder: BoardEncoder, hardware: Hardware) -> None:
        self.network = InferenceCopy(network, hardware)
        self.encoder = encoder

    def evaluate(self, states: Sequence[Any]) -> list[mcts.Evaluation]:
        """The value and the policy of each state, from a network that gives logits and values."""
        logits, values = self._forward(states)
        count = len(states)
        return list(zip(values[:count].nan_to_num().tolist(), _probabilities(logits[:count]), strict=True))

    def logits(self, states: Sequence[Any]) -> Tensor:
        """The logits (states, points + 1) of a policy network."""
        return self._forward(states)[: len(states)]

    def policies(self, states: Sequence[Any]) -> list[list[float]]:
        """A policy network's probability for each move in each state."""
        return _probabilities(self.logits(states))

    def _forward(self, states: Sequence[Any]) -> Any:
        packed = self.encoder.pack(states)
        padding = -len(states) % _BATCH_MULTIPLE if len(states) > _BATCH_MULTIPLE else 0
        return self.network(self.encoder.unpack(np.concatenate([packed, packed[:padding]])))


def _probabilities(logits: Tensor) -> list[list[float]]:
    """None is zero or NaN, so that a network that has diverged gets as far as the check of its loss."""
    return logits.float().softmax(1).nan_to_num().clamp(min=1e-20).tolist()


def run_sharded(
    searches: Sequence[mcts.Search[mcts.Result]], evaluate: mcts.Evaluator, group: Group
) -> list[mcts.Result]:
    """As `mcts.run_batched`, with each process running one shard of the searches."""
    count = len(searches)
    shards = [searches[rank * count // group.size : (rank + 1) * count // group.size] for rank in range(group.size)]
    results = group.map(lambda shard: mcts.run_batched(shard, evaluate), shards)
    return [result for shard in results for result in shard]
