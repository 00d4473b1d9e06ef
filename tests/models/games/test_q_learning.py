from collections import Counter
from random import Random

import numpy as np
import pytest

from hornbook.models.games.q_learning import QLearning
from hornbook.models.games.value_iteration import policy_evaluation, random_policy, value_iteration
from hornbook.symbolic.games.grid_world import EXAMPLE, GridWorld


def trained(world, episodes, seed=0, **arguments):
    agent = QLearning(len(world.states), 4, **arguments)
    rng = Random(seed)
    for _ in range(episodes):
        list(agent.episode(world, rng))
    return agent


def test_an_update_by_hand():
    agent = QLearning(2, 2, alpha=0.25, gamma=0.5)
    agent.q[:] = [[2, 0], [-1, 8]]
    assert agent.update(0, 0, 3, 1).new == 2 + 0.25 * (3 + 0.5 * 8 - 2)
    assert agent.q.tolist() == [[3.25, 0], [-1, 8]]


def test_random_actions_still_teach_the_optimal_values():
    moves_to_goal = np.array([3, 2, 1, 0, 4, 0, 2, 0, 5, 4, 3, 4])
    expected = np.where(moves_to_goal, 0.9 ** (moves_to_goal - 1.0), 0)
    agent = trained(GridWorld(EXAMPLE), 200, alpha=1, epsilon=1)
    np.testing.assert_allclose(agent.q.max(axis=1), expected)


def test_only_exploration_finds_the_larger_reward_behind_a_small_one():
    world = GridWorld("1 S . . 10")

    def finds_it(epsilon):
        return sum(trained(world, 400, seed, epsilon=epsilon).q[world.start].max() > 1 for seed in range(8))

    assert finds_it(0) < finds_it(0.6) == 8


def test_value_iteration_gives_russell_and_norvigs_utilities():
    """Their third edition charges the step reward in the state that is left, so an episode pays it once more."""
    values = value_iteration(GridWorld(EXAMPLE, step_reward=-0.04, slip=0.2), gamma=1)
    expected = [0.812, 0.868, 0.918, 0.762, 0.660, 0.705, 0.655, 0.611, 0.388]
    np.testing.assert_allclose(values[[0, 1, 2, 4, 6, 8, 9, 10, 11]] - 0.04, expected, atol=6e-4)


def test_policy_evaluation_gives_sutton_and_bartos_values_of_a_random_walk():
    world = GridWorld("-1 . . .; . S . .; . . . .; . . . -1", step_reward=-1)
    values = policy_evaluation(world, 1, random_policy(world))
    np.testing.assert_allclose(values[:8], [0, -14, -20, -22, -14, -18, -20, -20], atol=1e-3)


def test_a_move_slips_to_each_side_and_never_backwards():
    world = GridWorld(". . .; . S .; . . G", slip=0.4)
    rng = Random(0)
    counts = Counter(world.name(world.step(world.start, 0, rng)[0]) for _ in range(4000))
    shares = {cell: count / 4000 for cell, count in counts.items()}
    assert shares == pytest.approx({"(1,2)": 0.6, "(2,1)": 0.2, "(2,3)": 0.2}, abs=0.03)
