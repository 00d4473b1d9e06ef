"""Q-learning: learn what each action is worth in each state, by trial and error, with no model of the world.

Q(s, a) estimates the discounted return of taking action a in state s, and of acting as well as possible after that.
After each move, the agent shifts that one estimate towards the reward plus the discounted value of the next state:

    Q(s, a) ← Q(s, a) + α [r + γ max Q(s', a') - Q(s, a)]

So a reward spreads back, one move at a time, to the states that lead to it. The agent explores by taking a random
action with probability ε. The target takes the best next action, whichever is really taken, so the method is
off-policy: it learns the values of the optimal policy while it follows another.

Watkins, "Learning from Delayed Rewards", 1989. Watkins and Dayan, "Q-learning", 1992.

Departures: the proof of convergence needs every action to be tried without end, with a learning rate that falls with
its visits. Here a run has a budget, over which one learning rate falls to zero. A very long episode is cut short.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.symbolic.games.grid_world import GridWorld


class Update(NamedTuple):
    """One move, and what it did to Q(state, action). `next_value` is the largest Q of the next state."""

    state: int
    action: int
    reward: float
    next_state: int
    next_value: float
    old: float
    new: float


class QLearning:
    """An agent with a table `q` (states, actions), which begins as zeros. A terminal state's row stays zero.

    Args:
        states: The number of states.
        actions: The number of actions.
        alpha: The learning rate.
        gamma: The discount factor.
        epsilon: The probability of a random action.
    """

    def __init__(self, states: int, actions: int, alpha: float = 0.5, gamma: float = 0.9, epsilon: float = 0.2) -> None:
        self.q = np.zeros((states, actions))
        self.alpha = alpha
        self.gamma = gamma
        self.epsilon = epsilon

    def update(self, state: int, action: int, reward: float, next_state: int) -> Update:
        """Learn from one move."""
        old = self.q.item(state, action)
        next_value = max(self.q[next_state].tolist())
        new = old + self.alpha * (reward + self.gamma * next_value - old)
        self.q[state, action] = new
        return Update(state, action, reward, next_state, next_value, old, new)

    def act(self, state: int, rng: Random) -> int:
        """The ε-greedy policy. Among equally good actions it chooses at random."""
        values = self.q[state].tolist()
        if rng.random() < self.epsilon:
            return rng.randrange(len(values))
        best = max(values)
        return rng.choice([action for action, value in enumerate(values) if value == best])

    def episode(self, world: GridWorld, rng: Random) -> Iterator[Update]:
        """Walk from the start to a terminal state, and learn from each move."""
        state = world.start
        for _ in range(world.horizon):
            action = self.act(state, rng)
            next_state, reward = world.step(state, action, rng)
            yield self.update(state, action, reward, next_state)
            if not world.is_open(next_state):
                return
            state = next_state

    def greedy_policy(self) -> Array:
        """The probability of each action in each state, with no exploration. Equally good actions share it."""
        is_best = self.q == self.q.max(axis=1, keepdims=True)
        return is_best / is_best.sum(axis=1, keepdims=True)
