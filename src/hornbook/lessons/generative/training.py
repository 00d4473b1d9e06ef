"""A short training of any generative model, one step at a time, so that a lesson can watch it."""

from collections.abc import Callable, Iterator, Mapping

import torch
from torch import Tensor

from hornbook.engine.optimizers import SCHEDULES
from hornbook.engine.updates import Adam
from hornbook.models.generative.base import GenerativeBatch, GenerativeModel


def take_turns(
    model: GenerativeModel,
    draw_batch: Callable[[], Tensor],
    steps: int,
    learning_rates: Mapping[str, float],
    intervals: Mapping[str, int] | None = None,
) -> Iterator[int]:
    """Let the model's players learn in turn, and yield the number of steps so far, from 0.

    Args:
        model: Its players give their own weights and losses.
        draw_batch: Gives real data.
        steps: The number of batches.
        learning_rates: The peak learning rate of each player, by name.
        intervals: A player who is named here learns only once in so many steps.
    """
    players = model.players()
    optimizers = {name: Adam(module.parameters(), betas=(0.5, 0.999)) for name, (module, _) in players.items()}
    yield 0
    for step in range(steps):
        batch = GenerativeBatch(draw_batch())
        for name, (_, loss) in players.items():
            if step % (intervals or {}).get(name, 1) == 0:
                optimizer = optimizers[name]
                optimizer.param_groups[0]["lr"] = learning_rates[name] * SCHEDULES["trapezoid"](step / steps)
                optimizer.zero_grad()
                with torch.enable_grad():
                    loss(batch).backward()
                optimizer.step()
        yield step + 1
