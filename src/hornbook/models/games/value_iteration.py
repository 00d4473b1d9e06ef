"""Exact values in a grid world, by dynamic programming. Unlike Q-learning, this needs the transition probabilities.

Both functions repeat the Bellman equation, Q(s, a) = Σ P(s' | s, a) [r + γ V(s')], until the values stop changing.
They count no reward beyond the world's horizon, so even a policy that never ends has a finite value.
"""

from collections.abc import Callable

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.symbolic.games.grid_world import ACTIONS, GridWorld

_TOLERANCE = 1e-10


def value_iteration(world: GridWorld, gamma: float) -> Array:
    """The optimal value of each state: V(s) = max Q(s, a)."""
    return _iterate(world, gamma, lambda q: q.max(axis=1))


def policy_evaluation(world: GridWorld, gamma: float, policy: Array) -> Array:
    """Each state's expected return under a policy (states, actions): V(s) = Σ π(a | s) Q(s, a)."""
    return _iterate(world, gamma, lambda q: (policy * q).sum(axis=1))


def random_policy(world: GridWorld) -> Array:
    """The policy that takes every action with the same probability."""
    return np.full((len(world.states), len(ACTIONS)), 1 / len(ACTIONS))


def _iterate(world: GridWorld, gamma: float, value_of: Callable[[Array], Array]) -> Array:
    neighbours = np.array(world.neighbours)
    rewards = np.array([world.reward(state) for state in world.states])
    is_open = np.array([world.is_open(state) for state in world.states])
    ahead = np.eye(len(ACTIONS))
    sideways = np.roll(ahead, 1, axis=0) + np.roll(ahead, -1, axis=0)
    probabilities = (1 - world.slip) * ahead + world.slip / 2 * sideways  # (direction, action)
    values = np.zeros(len(world.states))
    for _ in range(world.horizon):
        q = (rewards + gamma * values)[neighbours] @ probabilities
        previous = values
        values = np.where(is_open, value_of(q), 0.0)
        if np.abs(values - previous).max() < _TOLERANCE:
            break
    return values
