"""How well a policy and a reward model agree with held-out preferences, and how far the policy has moved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from hornbook.data.buckets import Items, by_length
from hornbook.data.language.preferences import Preferences
from hornbook.engine.group import Group
from hornbook.engine.learner import Metrics
from hornbook.i18n import tr_noop
from hornbook.models.language.alignment import Alignment, Answers, draw_answers
from hornbook.tasks.language.chat_encoder import ChatEncoder

_TOKENS_PER_BATCH = 1024


@dataclass(frozen=True)
class EncodedPair:
    """The token ids of a pair. The prompt keeps at most half of the window, and an answer the rest."""

    prompt: list[int]
    chosen: list[int]
    rejected: list[int]
    is_cut: bool

    def __len__(self) -> int:
        return len(self.prompt) + max(len(self.chosen), len(self.rejected))


def encode_pairs(encoder: ChatEncoder, data: Preferences) -> list[EncodedPair]:
    """Write the pairs in the chat template. A long prompt loses its start, and a long answer its end."""
    window = encoder.settings.window
    pairs = []
    for (*turns, chosen), (*_, rejected) in zip(encoder.turns(data.chosen), encoder.turns(data.rejected), strict=True):
        whole = [token for turn in turns for token in turn]
        prompt = whole[-(window // 2) :]
        room = window - len(prompt)
        is_cut = len(prompt) < len(whole) or max(len(chosen), len(rejected)) > room
        pairs.append(EncodedPair(prompt, chosen[:room], rejected[:room], is_cut))
    return pairs


def both_answers(pairs: Sequence[EncodedPair], device: torch.device) -> Answers:
    """A batch of all the chosen answers, and then all the rejected ones."""
    answers = [pair.chosen for pair in pairs] + [pair.rejected for pair in pairs]
    return Answers.of([pair.prompt for pair in pairs] * 2, answers, device)


def accuracy(margins: ArrayLike) -> float:
    """The share of the pairs in which the chosen answer is ahead. A tie counts as half."""
    return float(np.mean(np.sign(margins) + 1) / 2)


def plain_rules(data: Preferences) -> dict[str, float]:
    """The accuracy of each rule that reads no word. Length is counted in characters."""
    longer = accuracy([len(pair.chosen) - len(pair.rejected) for pair in data.pairs])
    return {
        tr_noop("chance"): 0.5,
        tr_noop("prefer the longer answer"): longer,
        tr_noop("prefer the shorter answer"): 1 - longer,
    }


@dataclass(frozen=True)
class PreferenceScorer:
    """Scores in float32 and with no dropout. An answer that it draws stops at `end`, or at `longest` tokens."""

    model: Alignment
    end: int
    longest: int
    device: torch.device
    group: Group

    @torch.inference_mode()
    def accuracies(self, pairs: Sequence[EncodedPair]) -> Metrics:
        """How often the policy's implicit reward, its plain likelihood and the reward model favour the chosen."""
        model = self.model.eval()

        def margins(items: Items) -> dict[str, NDArray[np.float32]]:
            answers = both_answers([pairs[item] for item in items], self.device)
            log_probs = answers.log_probs(model.policy)
            scores = {"accuracy": log_probs - answers.log_probs(model.reference), "likelihood_accuracy": log_probs}
            if model.reward_model:
                scores["reward_accuracy"] = model.rewards(answers)
            return {name: torch.sub(*score.chunk(2)).cpu().numpy() for name, score in scores.items()}

        parts = self.group.map(margins, _batches(pairs))
        return {name: accuracy(np.concatenate([part[name] for part in parts])) for name in parts[0]}

    @torch.inference_mode()
    def movement(self, pairs: Sequence[EncodedPair]) -> Metrics:
        """From an answer drawn to each prompt: the KL from the reference, and the reward gained over the reference."""
        model = self.model.eval()
        uniforms = torch.from_numpy(np.random.default_rng(0).random((len(pairs), self.longest)))

        def totals(items: Items) -> Metrics:
            prompts = [pairs[item].prompt for item in items]
            answers = draw_answers(model.policy, prompts, uniforms[items], self.end)
            found = {"kl": model.kl(answers).sum().item()}
            if model.reward_model:
                earlier = draw_answers(model.reference, prompts, uniforms[items], self.end)
                found["reward_gain"] = (model.rewards(answers) - model.rewards(earlier)).sum().item()
            return found

        parts = self.group.map(totals, _batches(pairs))
        return {name: sum(part[name] for part in parts) / len(pairs) for name in parts[0]}


def _batches(pairs: Sequence[EncodedPair]) -> list[Items]:
    return list(by_length([len(pair) for pair in pairs], _TOKENS_PER_BATCH))
