"""The experiments of the lessons on pre-training and on scaling, which train small GPTs on generated data."""

import copy
import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.engine.optimizers import SCHEDULES
from hornbook.engine.seeding import seeded
from hornbook.engine.updates import Adam
from hornbook.models.language.gpt import GPT, GPTForClassification

_NAMES = 8  # There are so many surnames, and as many given names.
_WIDTHS = (4, 6, 8, 10, 12, 16)
_RECALL_LR = 0.06  # It is divided by the square root of the width, since a wide model is unstable at a high rate.
_BATCH = 64
_PRETRAINING_LR = 0.01
_FINE_TUNING_LR = 0.003
_MOST_FINE_TUNING_STEPS = 60
_LABELS = (4, 8, 16, 32, 64, 256)
_ADJECTIVES = 64  # They are the first tokens. The even ones praise, and the odd ones blame.
_WORDS = [f"{kind}{number}" for number in range(_ADJECTIVES // 2) for kind in ("good", "bad")] + ["it", "was", "and"]
_IT, _WAS, _AND = range(_ADJECTIVES, len(_WORDS))


class Comparison(NamedTuple):
    """Some sentences of the pre-training, and the accuracy of each model for each number of labelled examples."""

    unlabelled: list[str]
    labels: list[int]
    fine_tuned: list[float]
    from_scratch: list[float]


class Recall(NamedTuple):
    """How well one model recalls the numbers. The loss and the accuracy are for one digit."""

    width: int
    parameters: int
    loss: float
    digit_accuracy: float
    exact_match: float


def compare_fine_tuning(steps: int, seed: int) -> Comparison:
    """Train classifiers from one GPT, as it was before its pre-training and as it is after."""
    with seeded(seed):
        untrained = GPT(len(_WORDS), context=7, layers=1, heads=2, width=32)
        pretrained = copy.deepcopy(untrained)
        _train(
            pretrained,
            lambda: _next_token_loss(pretrained, _reviews(torch.randint(2, (_BATCH,)))),
            steps,
            _PRETRAINING_LR,
        )
        classes = torch.arange(max(_LABELS)) % 2
        labelled = _reviews(classes)[:, :3]
        fine_tuned = [_classify(pretrained, labelled[:count], classes[:count], steps) for count in _LABELS]
        from_scratch = [_classify(untrained, labelled[:count], classes[:count], steps) for count in _LABELS]
        examples = [" ".join(_WORDS[token] for token in row) for row in _reviews(classes[:2]).tolist()]
    return Comparison(examples, list(_LABELS), fine_tuned, from_scratch)


def recall_by_width(digits: int, steps: int, seed: int) -> tuple[list[list[int]], list[Recall]]:
    """A random number for each person, and how well a GPT of each width learns them in so many steps."""
    with seeded(seed):
        names = 10 + torch.cartesian_prod(torch.arange(_NAMES), _NAMES + torch.arange(_NAMES))  # after the ten digits
        numbers = torch.randint(10, (len(names), digits))
        facts = torch.cat([names, numbers], dim=1)
        return numbers.tolist(), [_recall(width, facts, steps) for width in _WIDTHS]


def _train(model: nn.Module, loss: Callable[[], Tensor], steps: int, lr: float) -> None:
    optimizer = Adam(model.parameters(), lr, betas=(0.9, 0.99))
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = lr * SCHEDULES["trapezoid"](step / steps)
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()


def _next_token_loss(model: GPT, ids: Tensor, prompt: int = 1) -> Tensor:
    """The cross-entropy of each token after the first `prompt` tokens."""
    logits = model(ids[:, :-1])[:, prompt - 1 :]
    return F.cross_entropy(logits.flatten(0, 1), ids[:, prompt:].flatten())


def _reviews(classes: Tensor) -> Tensor:
    """For each class, "it was A and B and C" with three adjectives of that class."""
    ids = torch.tensor([_IT, _WAS, 0, _AND, 0, _AND, 0]).repeat(len(classes), 1)
    ids[:, 2::2] = 2 * torch.randint(_ADJECTIVES // 2, (len(classes), 3)) + classes[:, None]
    return ids


def _classify(body: GPT, ids: Tensor, classes: Tensor, steps: int) -> float:
    """Train a copy of `body` on "it was A", and return its accuracy on all the adjectives."""
    model = GPTForClassification(copy.deepcopy(body), classes=2)

    def logits(ids: Tensor) -> Tensor:
        return model(ids, torch.full((len(ids),), ids.size(1)))

    _train(model, lambda: F.cross_entropy(logits(ids), classes), min(steps, _MOST_FINE_TUNING_STEPS), _FINE_TUNING_LR)
    test = torch.tensor([[_IT, _WAS, adjective] for adjective in range(_ADJECTIVES)])
    return (logits(test).argmax(1) == test[:, -1] % 2).float().mean().item()


def _recall(width: int, facts: Tensor, steps: int) -> Recall:
    """Greedy decoding writes the right number exactly when each digit is right, given the true digits before it."""
    model = GPT(int(facts.max()) + 1, context=facts.size(1), layers=1, heads=2, width=width)
    _train(model, lambda: _next_token_loss(model, facts, prompt=2), steps, _RECALL_LR / math.sqrt(width))
    is_right = model(facts[:, :-1])[:, 1:].argmax(2) == facts[:, 2:]
    return Recall(
        width,
        parameters=sum(each.numel() for each in model.parameters()),
        loss=_next_token_loss(model, facts, prompt=2).item(),
        digit_accuracy=is_right.float().mean().item(),
        exact_match=is_right.all(1).float().mean().item(),
    )
