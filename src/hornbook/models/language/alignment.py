"""The three networks of RLHF, and what they say of whole answers. The losses are in `rlhf.py`.

In the shapes, B is the batch and T the time.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.models.language import rlhf
from hornbook.models.language.gpt import GPT, GPTForClassification

Texts = Sequence[Sequence[int]]
"""The token ids of each text."""


@dataclass(frozen=True)
class Answers:
    """A batch of prompts, each followed by an answer. The padding comes last, where no token can see it."""

    ids: Tensor  # (B, T)
    is_answer: Tensor  # (B, T)
    lengths: Tensor  # (B,)

    @classmethod
    def of(cls, prompts: Texts, answers: Texts, device: torch.device) -> "Answers":
        """Join each prompt to its answer."""
        starts = np.array([len(prompt) for prompt in prompts])
        lengths = starts + [len(answer) for answer in answers]
        ids = np.zeros((len(prompts), lengths.max()), np.int64)
        for row, (prompt, answer) in enumerate(zip(prompts, answers, strict=True)):
            ids[row, : lengths[row]] = [*prompt, *answer]
        positions = np.arange(ids.shape[1])
        is_answer = (starts[:, None] <= positions) & (positions < lengths[:, None])
        return cls(*(torch.from_numpy(array).to(device) for array in (ids, is_answer, lengths)))

    def distributions(self, model: GPT) -> Tensor:
        """The log-probabilities from which each token of the answers is drawn, as (tokens, vocab_size)."""
        features, _ = model.features(self.ids[:, :-1])
        return model.logits(features[self.is_answer[:, 1:]]).float().log_softmax(1)

    def sums(self, values: Tensor) -> Tensor:
        """Add up one value for each token (tokens,) over each answer (B,)."""
        return values.new_zeros(self.ids.shape).masked_scatter(self.is_answer, values).sum(1)

    def log_probs(self, model: GPT) -> Tensor:
        """ln P(answer | prompt), as (B,)."""
        return self.sums(-F.nll_loss(self.distributions(model), self.ids[self.is_answer], reduction="none"))


class Alignment(nn.Module):
    """A `policy`, the frozen `reference` from which it starts, and a `reward_model`, which DPO does without."""

    def __init__(self, policy: GPT, has_reward_model: bool) -> None:
        super().__init__()
        self.policy = policy
        self.reference = deepcopy(policy).requires_grad_(False)
        self.reward_model = GPTForClassification(deepcopy(policy), classes=1) if has_reward_model else None

    def forward(self, ids: Tensor) -> Tensor:
        """The policy's logits of each position's next token (B, T, vocab_size)."""
        return self.policy(ids)

    def copy_policy(self) -> None:
        """Start the reference and the reward model from the policy as it is now."""
        weights = self.policy.state_dict()
        self.reference.load_state_dict(weights)
        if self.reward_model:
            self.reward_model.body.load_state_dict(weights)

    def rewards(self, answers: Answers) -> Tensor:
        """The reward model's score of each answer, as (B,)."""
        assert self.reward_model
        return self.reward_model(answers.ids, answers.lengths)[:, 0].float()

    def kl(self, answers: Answers) -> Tensor:
        """Estimates (B,) of KL(policy || reference), from the policy's own answers. Each token's term is exact."""
        policy = answers.distributions(self.policy)
        return answers.sums((policy.exp() * (policy - answers.distributions(self.reference))).sum(1))

    def reward_loss(self, pairs: Answers) -> Tensor:
        """The first half of the batch is chosen, and the second half rejected."""
        chosen, rejected = self.rewards(pairs).chunk(2)
        return rlhf.reward_loss(chosen, rejected)

    def dpo_loss(self, pairs: Answers, beta: float) -> Tensor:
        """The first half of the batch is chosen, and the second half rejected."""
        chosen, rejected = pairs.log_probs(self.policy).chunk(2)
        reference_chosen, reference_rejected = pairs.log_probs(self.reference).chunk(2)
        return rlhf.dpo_loss(chosen, rejected, reference_chosen, reference_rejected, beta)

    def policy_loss(self, drawn: Answers, samples: int, beta: float) -> Tensor:
        """REINFORCE on so many `samples` in a row for each prompt. An answer's baseline is the mean of the others."""
        log_probs = drawn.log_probs(self.policy)
        with torch.no_grad():
            paid = rlhf.penalised_rewards(self.rewards(drawn), log_probs, drawn.log_probs(self.reference), beta)
            paid = paid.view(-1, samples)
            baselines = (paid.sum(1, keepdim=True) - paid) / (samples - 1)
        return rlhf.policy_loss(log_probs, (paid - baselines).flatten())


@torch.no_grad()
def draw_answers(model: GPT, prompts: Texts, uniforms: Tensor, end: int) -> Answers:
    """Sample an answer to each prompt at temperature 1, up to the token `end`.

    All rows advance together, and a row that is still within its prompt reads the prompt's next token. `uniforms`
    (B, most tokens) holds the random number from 0 to 1 by which each token of each answer is drawn.
    """
    device = model.tokens.weight.device
    numbers = uniforms.numpy()
    longest = numbers.shape[1]
    answers: list[list[int]] = [[] for _ in prompts]
    is_open = [True] * len(prompts)
    position = min(map(len, prompts))
    unread = [list(prompt[:position]) for prompt in prompts]
    state = None
    while any(is_open):
        features, state = model.features(torch.tensor(unread, device=device), state)
        cumulative = model.logits(features[:, -1]).float().softmax(1).cumsum(1).cpu().numpy()
        for row, (prompt, answer) in enumerate(zip(prompts, answers, strict=True)):
            if position < len(prompt):
                unread[row] = [prompt[position]]
                continue
            if is_open[row]:
                answer.append(int(cumulative[row, :-1].searchsorted(numbers[row, len(answer)])))
                is_open[row] = answer[-1] != end and len(answer) < longest
            unread[row] = answer[-1:]
        position += 1
    return Answers.of(prompts, answers, device)
