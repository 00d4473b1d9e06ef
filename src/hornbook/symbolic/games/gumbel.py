"""A search that improves on a network's policy with as few as a dozen simulations.

Counts of visits say little until there are hundreds. So at the root a few moves are drawn from the policy without
replacement, by adding Gumbel noise to its logits, and compete in rounds that each drop the worse half. The lesson for
the network is its own policy, with each move's logit raised by that move's value.

Danihelka, Guez, Schrittwieser and Silver, "Policy Improvement by Planning with Gumbel", 2022. Below the root this keeps
to PUCT.
"""

import math
from random import Random
from typing import Any, NamedTuple

from hornbook.symbolic.games.game import AnyGame
from hornbook.symbolic.games.mcts import Node, Search, simulate

_MOST_DRAWN = 16
_VISITS, _SCALE = 50, 0.2  # a value of 1 is worth (_VISITS + the most visits) * _SCALE in logits


class Lesson(NamedTuple):
    move: Any
    policy: dict[Any, float]
    value: float
    """For the side to move, under that policy."""


def search(game: AnyGame, state: Any, simulations: int, rng: Random) -> Search[Lesson]:
    root = Node(state)
    yield from simulate(game, root, rng)
    priors = dict(root.priors(game, rng))
    noisy = {move: math.log(prior / (rng.expovariate(1) + 1e-30)) for move, prior in priors.items()}
    drawn = sorted(noisy, key=noisy.__getitem__)[-min(max(simulations // 2, 2), _MOST_DRAWN) :]
    field = [root.add(game, move, priors[move]) for move in drawn]

    rounds = max(1, math.ceil(math.log2(len(field))))
    for _ in range(rounds):
        for child in field * max(1, simulations // (rounds * len(field))):
            yield from simulate(game, child, rng)
        scale = (_VISITS + max(child.visits for child in field)) * _SCALE
        field = sorted(field, key=lambda child: noisy[child.move] - scale * child.value)[len(field) // 2 :]

    values = _completed(root, priors)
    best = max(values.values())
    weights = {move: prior * math.exp(scale * (values[move] - best)) for move, prior in priors.items()}
    total = sum(weights.values())
    policy = {move: weight / total for move, weight in weights.items()}
    return Lesson(field[0].move, policy, sum(share * values[move] for move, share in policy.items()))


def _completed(root: Node, priors: dict[Any, float]) -> dict[Any, float]:
    """Every move's value. One that was not tried gets the position's, from the network and from those that were."""
    tried = root.children
    visits = sum(child.visits for child in tried)
    mean = -sum(child.prior * child.value for child in tried) / sum(child.prior for child in tried)
    values = dict.fromkeys(priors, (root.value + visits * mean) / (1 + visits))
    return values | {child.move: -child.value for child in tried}
