"""The vocabulary is so small that every answer can be listed, and each estimate compared with an exact sum."""

import itertools
from collections import Counter

import pytest
import torch

from hornbook.models.language.alignment import Alignment, Answers, draw_answers
from hornbook.models.language.gpt import GPT

CPU = torch.device("cpu")
END = 0
PROMPT = [1, 2]
ALL_ANSWERS = [(END,), *itertools.product((1, 2), (END, 1, 2))]  # of at most two tokens
EVERY = Answers.of([PROMPT] * len(ALL_ANSWERS), ALL_ANSWERS, CPU)


@pytest.fixture
def model():
    torch.manual_seed(0)
    model = Alignment(GPT(vocab_size=3, context=8, layers=1, heads=1, width=8), has_reward_model=True)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    return model.eval()


def test_an_answers_log_probability_is_the_sum_over_its_own_tokens(model):
    prompts = [[1], [2, 1, 1]]
    answers = [[2, 2, 1, 0], [0]]
    expected = [
        sum(model(torch.tensor([prompt + answer[:at]]))[0, -1].log_softmax(0)[token] for at, token in enumerate(answer))
        for prompt, answer in zip(prompts, answers, strict=True)
    ]
    torch.testing.assert_close(Answers.of(prompts, answers, CPU).log_probs(model.policy), torch.stack(expected))


def test_answers_are_drawn_by_their_probabilities_beside_prompts_of_other_lengths(model):
    drawn = draw_answers(model.policy, [PROMPT, [2]] * 2000, torch.rand(4000, 2), END)
    counts = Counter(tuple(ids[mask].tolist()) for ids, mask in zip(drawn.ids[::2], drawn.is_answer[::2], strict=True))
    shares = [counts[answer] / 2000 for answer in ALL_ANSWERS]
    assert shares == pytest.approx(EVERY.log_probs(model.policy).exp().tolist(), abs=0.03)


def test_the_mean_of_the_kl_estimates_is_the_kl_divergence_of_whole_answers(model):
    policy = EVERY.log_probs(model.policy)
    exact = torch.nn.functional.kl_div(EVERY.log_probs(model.reference), policy, reduction="sum", log_target=True)
    torch.testing.assert_close(policy.exp() @ model.kl(EVERY), exact)


def test_the_mean_gradient_is_that_of_the_reward_less_the_kl_penalty(model):
    beta = 0.7
    weight = model.policy.tokens.weight
    log_probs = EVERY.log_probs(model.policy)
    probs = log_probs.exp()
    objective = probs @ (model.rewards(EVERY) - beta * (log_probs - EVERY.log_probs(model.reference)))
    mean_loss = sum(
        (p * q).detach() * model.policy_loss(Answers.of([PROMPT] * 2, [one, other], CPU), 2, beta)
        for (p, one), (q, other) in itertools.product(zip(probs, ALL_ANSWERS, strict=True), repeat=2)
    )
    torch.testing.assert_close(torch.autograd.grad(mean_loss, weight), torch.autograd.grad(-objective, weight))


def test_dpo_starts_from_the_loss_of_chance_whatever_the_reference_prefers(model):
    model.copy_policy()
    pair = Answers.of([PROMPT] * 2, [[1, 2], [END]], CPU)
    assert model.dpo_loss(pair, beta=1.0).item() == pytest.approx(0.693147, abs=1e-5)
