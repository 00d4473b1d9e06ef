"""RLHF: a reward model learns which answers people prefer, and the language model learns to earn that reward.

Ouyang et al., "Training Language Models to Follow Instructions with Human Feedback", 2022; Bradley and Terry, "Rank
Analysis of Incomplete Block Designs", 1952; Rafailov et al., "Direct Preference Optimization", 2023.

The language model is the policy, and its copy from the end of instruction tuning is the reference. A penalty of beta
times their KL divergence keeps the policy near to the answers on which the reward model was trained. The best policy
has a closed form, from which DPO derives a loss that needs no reward model.

Departures: the policy follows the plain policy gradient. InstructGPT uses PPO, which adds a learnt baseline and clips
each update, and it mixes in the gradient of pre-training.
"""

from collections.abc import Callable

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.models.arrays import AnyArray, array_module, log_softmax, sigmoid, softmax

# The losses. An answer's log-probability is the sum of those of its tokens.


def preference_probability(chosen: AnyArray, rejected: AnyArray) -> AnyArray:
    """The Bradley-Terry model: one answer is preferred to another with probability sigmoid(difference of rewards)."""
    return sigmoid(chosen - rejected)


def reward_loss(chosen: AnyArray, rejected: AnyArray) -> AnyArray:
    """The negative log-likelihood of the preferences, from the rewards (pairs,) of their two answers."""
    return -_log_sigmoid(chosen - rejected).mean()


def implicit_rewards(log_probs: AnyArray, reference: AnyArray, beta: float) -> AnyArray:
    """beta ln(policy / reference). Its mean over the policy's answers is the KL penalty."""
    return beta * (log_probs - reference)


def penalised_rewards(rewards: AnyArray, log_probs: AnyArray, reference: AnyArray, beta: float) -> AnyArray:
    """What the policy is paid for each answer. `reference` holds the answers' log-probabilities under the reference."""
    return rewards - implicit_rewards(log_probs, reference, beta)


def policy_loss(log_probs: AnyArray, advantages: AnyArray) -> AnyArray:
    """Its gradient is minus the policy gradient, for answers drawn from the policy. The advantages are constants."""
    return -(advantages * log_probs).mean()


def dpo_loss(
    chosen: AnyArray, rejected: AnyArray, reference_chosen: AnyArray, reference_rejected: AnyArray, beta: float
) -> AnyArray:
    """The reward model's loss on the policy's own implicit rewards. The arguments are log-probabilities (pairs,)."""
    return reward_loss(
        implicit_rewards(chosen, reference_chosen, beta), implicit_rewards(rejected, reference_rejected, beta)
    )


def _log_sigmoid(z: AnyArray) -> AnyArray:
    xp = array_module(z)
    return -xp.logaddexp(xp.zeros_like(z), -z)


# Where a prompt has few answers, each can have a logit and a reward of its own, and every mean is an exact sum.


def imitation_gradient(logits: Array, demonstrated: Array) -> Array:
    """The gradient of the mean log-likelihood of demonstrations, whose answers have the shares `demonstrated`."""
    return demonstrated - softmax(logits)


def reward_gradient(rewards: Array, chosen: Array, rejected: Array) -> Array:
    """Minus the gradient of `reward_loss` by the answers' rewards. `chosen` and `rejected` are indices (pairs,)."""
    errors = 1 - preference_probability(rewards[chosen], rewards[rejected])
    return (np.bincount(chosen, errors, len(rewards)) - np.bincount(rejected, errors, len(rewards))) / len(errors)


def objective(logits: Array, rewards: Array, reference: Array, beta: float) -> float:
    """J = E[reward] - beta KL(policy || reference), which the policy maximises."""
    return float(softmax(logits) @ penalised_rewards(rewards, log_softmax(logits), reference, beta))


def policy_gradient(logits: Array, rewards: Array, reference: Array, beta: float) -> Array:
    """The gradient of J by the logits: each answer's probability times its advantage."""
    paid = penalised_rewards(rewards, log_softmax(logits), reference, beta)
    advantages = paid - objective(logits, rewards, reference, beta)
    return softmax(logits) * advantages


def optimal_log_probs(rewards: Array, reference: Array, beta: float) -> Array:
    """The policy with the highest J is in proportion to the reference times exp(reward / beta)."""
    return log_softmax(reference + rewards / beta)


def gradient_ascent(start: Array, gradient: Callable[[Array], Array], learning_rate: float, steps: int) -> Array:
    """The parameters at the start and after each step, as (steps + 1, parameters)."""
    path = [start]
    for _ in range(steps):
        path.append(path[-1] + learning_rate * gradient(path[-1]))
    return np.array(path)
