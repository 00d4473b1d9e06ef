"""The report of a pre-trained BERT: what it predicts for masked tokens, and where one of its heads attends."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from hornbook.data.tokens.wordpiece import WordPieceTokenizer
from hornbook.i18n import tr
from hornbook.models.layers.transformer import SelfAttention, record_attention
from hornbook.models.text.bert import BERT
from hornbook.report.page import Figure, Section, Shaded
from hornbook.report.plots import drawn

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAP_TOKENS = 20


def predicted_tokens(tokenizer: WordPieceTokenizer, original: Tensor, masked: Tensor, predicted: Tensor) -> Section:
    """The rows of `original` (B, T), with the token that was `predicted` for each `masked` position in turn."""
    predictions = iter(tokenizer.tokens(predicted.tolist()))
    spans = []
    for ids, row_masked in zip(original.tolist(), masked.tolist(), strict=True):
        for token, is_masked in zip(tokenizer.tokens(ids), row_masked, strict=True):
            prediction = next(predictions) if is_masked else None
            if prediction is None:
                spans.append((token, 0.0, ""))
            elif prediction == token:
                spans.append((token, 0.25, ""))
            else:
                spans.append((f"{prediction} ≠ {token}", 0.7, ""))
            spans.append((" ", 0.0, ""))
        spans.append(("\n\n", 0.0, ""))
    caption = tr(
        "From the validation text. Shaded tokens were masked. A wrong prediction stands before the true token."
    )
    return Shaded(tr("Its predictions"), spans, caption=caption)


def attention_map(body: BERT, tokenizer: WordPieceTokenizer, ids: list[int]) -> Section:
    """The attention weights of one head of the first layer: the head that attends most sharply to other tokens."""
    ids = [*ids[:-1][: _MAP_TOKENS - 1], tokenizer.sep]
    layer = body.blocks[0].attention
    assert isinstance(layer, SelfAttention)
    with torch.inference_mode(), record_attention(layer) as recorded:
        body.eval()(torch.tensor([ids], device=body.tokens.weight.device))
    weights = recorded[0][0].cpu()  # (H, T, T)
    on_others = weights * (1 - torch.eye(len(ids)))
    head = int(on_others.amax(2).mean(1).argmax())
    labels = tokenizer.tokens(ids)

    def draw(axes: "Axes") -> None:
        axes.imshow(weights[head].numpy(), cmap="Blues", vmin=0, interpolation="none")
        axes.set_xticks(range(len(ids)), labels, rotation=90)
        axes.set_yticks(range(len(ids)), labels)

    caption = tr(
        "Head {head} of the first layer. Each row is a token, and shows which tokens it attends to.", head=head + 1
    )
    return Figure(tr("Attention"), drawn(draw, 5, 5), caption=caption)
