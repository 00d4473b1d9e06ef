"""What the report shows of an encoder-decoder: sample outputs, and heat maps of its attention."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes

from hornbook.data.images.cache import Stored
from hornbook.data.images.decode import Pixels
from hornbook.data.notes import Notes
from hornbook.data.spacing import spaced_indices
from hornbook.data.tokens import Tokenizer
from hornbook.data.tokens.base import END, Ids
from hornbook.i18n import tr
from hornbook.models.layers.transformer import CrossAttention, record_attention
from hornbook.models.translation.encoder_decoder import EncoderDecoder
from hornbook.report.page import Figure, Gallery, Section, Table
from hornbook.report.plots import drawn, margin
from hornbook.tasks.translation.encoder import TextPairEncoder

_TEXTS_SHOWN = 12
_IMAGES_SHOWN = 15
_HEAT_MAPS = 2
_BEST_LENGTH = 14  # of a source in a heat map, in tokens
_MOST_TOKENS = 40  # on each side of a heat map
_CELL = 0.25  # inches


def text_sections(
    model: EncoderDecoder, encoder: TextPairEncoder[Any, Any], val: object, hypotheses: Sequence[str]
) -> list[Section]:
    """A table of samples, and if the model has attention, heat maps for the sources of the most readable length."""
    texts = encoder.source_texts(val)
    examples = encoder.examples(val)
    shown = spaced_indices(len(texts), _TEXTS_SHOWN)
    rows = [[texts[item], hypotheses[item], examples.references[item][0]] for item in shown]
    sections: list[Section] = [
        Table(
            tr("Samples"),
            [tr("source"), tr("written"), tr("reference")],
            rows,
            caption=tr("Evenly spaced validation texts."),
        )
    ]
    layer = model.last_cross_attention()
    if layer is not None:
        for item in np.argsort(abs(examples.sources.lengths - _BEST_LENGTH), kind="stable")[:_HEAT_MAPS]:
            ids = encoder.encode_sources([texts[item], hypotheses[item]], Notes())
            sections.append(_heat_map(model, layer, ids[0], ids[1], encoder.tokenizer))
    return sections


def caption_gallery(pixels: Pixels | Stored, captions: Sequence[str]) -> Gallery:
    """Some images with the captions that the model wrote."""
    from hornbook.tasks.images.report import png

    images = [(png(pixels[item], 150, 150), captions[item]) for item in spaced_indices(len(pixels), _IMAGES_SHOWN)]
    return Gallery(tr("Samples"), images, caption=tr("Evenly spaced validation pictures, with the captions it wrote."))


def _heat_map(model: EncoderDecoder, layer: CrossAttention, source: Ids, target: Ids, tokenizer: Tokenizer) -> Figure:
    device = model.output_bias().device
    shifted_right = np.roll(target, 1)  # the line end that closes the target also opens it
    with record_attention(layer) as recorded, torch.inference_mode():
        model(torch.tensor(source[None], device=device), torch.tensor(shifted_right[None], device=device))
    weights = recorded[0][0].mean(0).cpu().numpy()  # (target, source), averaged over the heads
    columns = _tick_labels(source, tokenizer)
    rows = _tick_labels(target, tokenizer)

    def draw(axes: Axes) -> None:
        axes.imshow(weights[:_MOST_TOKENS, :_MOST_TOKENS], cmap="Blues", vmin=0, aspect="auto", interpolation="none")
        axes.set_xticks(range(len(columns)), columns, rotation=90)
        axes.set_yticks(range(len(rows)), rows)
        axes.set(xlabel=tr("source"), ylabel=tr("written"))

    caption = tr(
        "Each row is a token that was written. "
        "It shows the attention weights of the last layer on the source, averaged over the heads. "
        "A blank label is a space, or part of a character."
    )
    width = margin(rows) + _CELL * len(columns)
    height = margin(columns) + _CELL * len(rows)
    return Figure(tr("Attention"), drawn(draw, width, height), caption=caption)


def _tick_labels(ids: Ids, tokenizer: Tokenizer) -> list[str]:
    return [text.replace(END, "↵") for text in tokenizer.decode_stream(ids[:_MOST_TOKENS].tolist())]
