from functools import partial

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from scipy.stats import entropy
from sklearn.linear_model import LogisticRegression
from torch.nn import functional as F

from hornbook.models.language import rlhf

LOGITS, REWARDS, REFERENCE_LOGITS = np.random.default_rng(0).normal(size=(3, 4))
REFERENCE = log_softmax(REFERENCE_LOGITS)
CHOSEN = np.array([0, 0, 1, 1, 2, 3, 1, 0])
REJECTED = np.array([1, 2, 2, 3, 3, 0, 0, 1])
BETA = 0.5


def gradient_of(loss, at):
    point = torch.tensor(at, requires_grad=True)
    return torch.autograd.grad(loss(point), point)[0].numpy()


def bradley_terry_rewards():
    """The model is a logistic regression on the difference of two one-hot answers."""
    pairs = np.eye(4)[CHOSEN] - np.eye(4)[REJECTED]
    model = LogisticRegression(C=1e9, fit_intercept=False, tol=1e-10)
    return model.fit(np.vstack([pairs, -pairs]), np.repeat([1, 0], len(pairs))).coef_[0]


@pytest.mark.parametrize("kind", [np.array, torch.tensor])
def test_the_reward_loss_is_a_binary_cross_entropy(kind):
    chosen = [0.3, -2.0, 900.0, -900.0]
    expected = F.binary_cross_entropy_with_logits(torch.tensor(chosen) - 1, torch.ones(4))
    assert float(rlhf.reward_loss(kind(chosen), kind([1.0] * 4))) == pytest.approx(float(expected))


def test_the_learnt_rewards_are_those_of_logistic_regression():
    gradient = partial(rlhf.reward_gradient, chosen=CHOSEN, rejected=REJECTED)
    np.testing.assert_allclose(
        rlhf.gradient_ascent(np.zeros(4), gradient, 2, 300)[-1], bradley_terry_rewards(), atol=1e-4
    )


def test_each_gradient_equals_autograds():
    imitation = gradient_of(lambda z: -F.cross_entropy(z.expand(4, 4), torch.tensor([0, 0, 0, 2])), LOGITS)
    np.testing.assert_allclose(rlhf.imitation_gradient(LOGITS, np.array([0.75, 0, 0.25, 0])), imitation)

    agreement = gradient_of(lambda r: -rlhf.reward_loss(r[CHOSEN], r[REJECTED]), REWARDS)
    np.testing.assert_allclose(rlhf.reward_gradient(REWARDS, CHOSEN, REJECTED), agreement)

    def objective(z):
        policy = torch.distributions.Categorical(logits=z)
        kl = torch.distributions.kl_divergence(policy, torch.distributions.Categorical(logits=torch.tensor(REFERENCE)))
        return policy.probs @ torch.tensor(REWARDS) - BETA * kl

    np.testing.assert_allclose(rlhf.policy_gradient(LOGITS, REWARDS, REFERENCE, BETA), gradient_of(objective, LOGITS))


def test_answers_in_the_policys_own_shares_give_the_exact_policy_gradient():
    answers = [0, 0, 0, 0, 1, 1, 1, 2, 2, 3]
    logits = np.log(np.bincount(answers))

    def loss(z):
        log_probs = z.log_softmax(0)[answers]
        rewards, reference = torch.tensor(np.array([REWARDS, REFERENCE]))[:, answers]
        paid = rlhf.penalised_rewards(rewards, log_probs.detach(), reference, BETA)
        return rlhf.policy_loss(log_probs, paid - paid.mean())

    np.testing.assert_allclose(-gradient_of(loss, logits), rlhf.policy_gradient(logits, REWARDS, REFERENCE, BETA))


def test_the_closed_form_is_the_maximum_that_a_general_optimiser_finds():
    found = minimize(lambda z: BETA * entropy(softmax(z), np.exp(REFERENCE)) - softmax(z) @ REWARDS, np.zeros(4))
    optimum = rlhf.optimal_log_probs(REWARDS, REFERENCE, BETA)
    np.testing.assert_allclose(np.exp(optimum), softmax(found.x), atol=1e-3)
    assert rlhf.objective(optimum, REWARDS, REFERENCE, BETA) == pytest.approx(-found.fun, abs=1e-5)


def test_dpo_reaches_the_best_policy_of_the_reward_model_without_one():
    reference = torch.tensor(REFERENCE)

    def loss(z):
        log_probs = z.log_softmax(0)
        return rlhf.dpo_loss(log_probs[CHOSEN], log_probs[REJECTED], reference[CHOSEN], reference[REJECTED], BETA)

    logits = rlhf.gradient_ascent(REFERENCE, lambda z: -gradient_of(loss, z), 10, 100)[-1]
    np.testing.assert_allclose(softmax(logits), softmax(REFERENCE + bradley_terry_rewards() / BETA), atol=1e-3)
