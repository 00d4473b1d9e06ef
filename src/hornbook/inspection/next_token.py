"""What a language model's prediction means, and which token it expects next."""

import torch
from torch import Tensor

from hornbook.i18n import tr
from hornbook.inspection.case import Case
from hornbook.inspection.tokens import readable
from hornbook.lessons.steps import Part, Step, Table
from hornbook.tasks.language.neural import NeuralLanguageModelling

_MOST_TOKENS = 5


@torch.no_grad()
def next_token_steps(case: Case, ids: Tensor) -> list[Step]:
    """One step for a language model that has read the `ids` (T,), and none for any other model."""
    task = case.task
    if not isinstance(task, NeuralLanguageModelling):
        return []
    features, _ = task.network.features(ids[None])
    probabilities = task.network.logits(features[0, -1]).float().softmax(0)
    values, tokens = probabilities.topk(min(_MOST_TOKENS, len(probabilities)))
    labels = [readable(task.encoder.tokenizer, [*ids.tolist(), token])[-1] for token in tokens.tolist()]
    parts: list[Part] = [
        tr("The prediction is the natural log of the text's probability as a whole line. These may come next:"),
        Table([tr("token"), tr("probability")], list(zip(labels, values.tolist(), strict=True))),
    ]
    return [Step(tr("The next token"), parts)]
