"""Looking at what a BERT has learnt: its guesses for a [MASK], and where its heads attend."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch

from hornbook.data.tokens.wordpiece import WordPieces
from hornbook.errors import HornbookError
from hornbook.files import normalised
from hornbook.models.layers.attention import watching
from hornbook.models.text.bert import BERT, Pretraining
from hornbook.tasks.classification import shortened
from hornbook.tasks.outputs import Predictions

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from hornbook.report.page import Section

_MASK = re.compile(r"[\[【［<]mask[]】］>]", re.IGNORECASE)  # also as a Chinese keyboard or RoBERTa's users write it
_ALTERNATIVES, _PICTURED = 4, 20


def fill_masks(model: Pretraining, tokenizer: WordPieces, texts: Sequence[str], reach: int) -> Predictions:
    """Each text with the likeliest token for each [MASK]. Of a long text, `reach` tokens round the mask are read."""
    predictions = Predictions({"input": list(texts), "prediction": [], "probability": [], "alternatives": []})
    texts = [_MASK.sub("[MASK]", normalised(text)) for text in texts]
    if texts and not any("[MASK]" in text for text in texts):
        raise HornbookError('Write [MASK] for each word to fill in, as in "Paris is the [MASK] of France."')
    for text, ids in zip(texts, tokenizer.encode_each(texts), strict=True):
        probability, others = 1.0, list[str]()
        for chances in _chances(model.eval(), tokenizer, ids, reach):
            top = chances.topk(min(1 + _ALTERNATIVES, int((chances > 0).sum())))
            best, *rest = tokenizer.tokens(top.indices.tolist())
            before, _, after = text.partition("[MASK]")
            text = before.rstrip(" ") + best[2:] + after if best.startswith("##") else before + best + after
            probability, others = probability * top.values[0].item(), [*others, ", ".join(rest)]
        row = {"prediction": text, "probability": probability, "alternatives": "; ".join(others)}
        for name, value in row.items():
            predictions.columns[name].append(value)
    return predictions


@torch.inference_mode()
def _chances(model: Pretraining, tokenizer: WordPieces, ids: list[int], reach: int) -> list[torch.Tensor]:
    """For each [MASK], the probability of each token."""
    room, chances = reach - 2, []
    for place in (place for place, token in enumerate(ids) if token == tokenizer.mask):
        start = max(0, min(place - room // 2, len(ids) - room))
        row = torch.tensor([[tokenizer.first, *ids[start : start + room], tokenizer.separator]])
        hidden = torch.arange(row.size(1))[None] == place - start + 1
        logits = model(row.to(model.word_bias.device), hidden=hidden.to(model.word_bias.device))[0][0]
        chances.append(logits.softmax(0)[: len(tokenizer)].cpu().index_fill(0, torch.tensor(tokenizer.special), 0))
    return chances


def attention_picture(body: BERT, tokenizer: WordPieces, ids: list[int]) -> "Section":
    """One head of the first layer: the one that looks least at each token itself and is most decided."""
    from hornbook.report.page import Figure
    from hornbook.report.plots import drawn

    ids, first = [*ids[:-1][: _PICTURED - 1], tokenizer.separator], body.blocks[0].attention
    with torch.inference_mode(), watching(first) as seen:  # type: ignore[arg-type]
        body.eval()(torch.tensor([ids], device=body.tokens.weight.device))
    heads = seen[0][0].cpu()  # (H, T, T)
    head = int((heads * (1 - torch.eye(len(ids)))).amax(2).mean(1).argmax())
    labels = list(map(shortened, tokenizer.tokens(ids)))

    def draw(axes: "Axes") -> None:
        axes.imshow(heads[head].numpy(), cmap="Blues", vmin=0, interpolation="none")
        axes.set_xticks(range(len(ids)), labels, rotation=90)
        axes.set_yticks(range(len(ids)), labels)

    caption = f"Head {head + 1} of the first layer. Each row is a token, and shows which tokens it attends to."
    return Figure("Attention", drawn(draw, 5.5, 5.5), caption=caption)
