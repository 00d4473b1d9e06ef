"""Filling in each [MASK] of a text with the token that a pre-trained BERT finds likeliest."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

from hornbook.data.buckets import Ragged
from hornbook.data.text.limits import note_count, note_unknown
from hornbook.data.tokens.wordpiece import WordPieceTokenizer
from hornbook.errors import HornbookError
from hornbook.files import normalised
from hornbook.i18n import tr
from hornbook.models.text.bert import BERTForPretraining
from hornbook.tasks.common.outputs import Predictions

_MASK = re.compile(r"[\[【［<]mask[]】］>]", re.IGNORECASE)  # also as a Chinese keyboard or RoBERTa's users write it
_ALTERNATIVES = 4
_TOKENS_PER_BATCH = 2048
_LOGITS_PER_BATCH = 1 << 22


class _Query(NamedTuple):
    """The row that the model reads for one [MASK], and the position of that [MASK] in it."""

    ids: list[int]
    position: int


class _Answer(NamedTuple):
    """The likeliest token for one [MASK], its probability, and the next likeliest tokens."""

    token: str
    probability: float
    alternatives: list[str]


def fill_masks(
    model: BERTForPretraining, tokenizer: WordPieceTokenizer, texts: Sequence[str], window: int
) -> Predictions:
    """Each text with its masks filled in. Of a long text, the model reads `window` tokens around each [MASK]."""
    predictions = Predictions({"input": list(texts), "prediction": [], "probability": [], "alternatives": []})
    texts = [_MASK.sub("[MASK]", normalised(text)) for text in texts]
    if texts and not any("[MASK]" in text for text in texts):
        raise HornbookError(tr('Write [MASK] for each word to fill in, as in "Paris is the [MASK] of France."'))
    encoded = tokenizer.encode_each(texts)
    long_count = sum(len(ids) > window - 2 and tokenizer.mask in ids for ids in encoded)
    what = tr("texts are long, so only {window:,} tokens around each [MASK] are read.", window=window)
    note_count(predictions.notes, long_count, len(texts), what)
    note_unknown(predictions.notes, Ragged.of(encoded).values, tokenizer.unknown)

    queries = [query for ids in encoded for query in _queries(tokenizer, ids, window)]
    all_answers = iter(_answers(model.eval(), tokenizer, queries))
    for text, ids in zip(texts, encoded, strict=True):
        answers = list(itertools.islice(all_answers, ids.count(tokenizer.mask)))
        probability = 1.0
        for answer in answers:
            text = _fill_first(text, answer.token)
            probability *= answer.probability
        predictions.columns["prediction"].append(text)
        predictions.columns["probability"].append(probability)
        predictions.columns["alternatives"].append("; ".join(", ".join(answer.alternatives) for answer in answers))
    return predictions


def _fill_first(text: str, token: str) -> str:
    """Replace the first [MASK]. A word piece that begins with ## continues the word before it."""
    before, _, after = text.partition("[MASK]")
    if token.startswith("##"):
        return before.rstrip(" ") + token[2:] + after
    return before + token + after


def _queries(tokenizer: WordPieceTokenizer, ids: list[int], window: int) -> Iterator[_Query]:
    room = window - 2
    for position, token in enumerate(ids):
        if token == tokenizer.mask:
            start = max(0, min(position - room // 2, len(ids) - room))
            yield _Query([tokenizer.cls, *ids[start : start + room], tokenizer.sep], position - start + 1)


@torch.inference_mode()
def _answers(model: BERTForPretraining, tokenizer: WordPieceTokenizer, queries: Sequence[_Query]) -> list[_Answer]:
    """Rows of the same length share a batch, so there is no padding. A special token is never an answer."""
    device = model.word_bias.device
    special = torch.tensor(tokenizer.special)
    count = min(1 + _ALTERNATIVES, len(tokenizer) - len(tokenizer.special))
    answers: dict[int, _Answer] = {}
    for batch in _batches(queries, len(tokenizer)):
        ids = torch.tensor([queries[number].ids for number in batch], device=device)
        positions = torch.tensor([queries[number].position for number in batch], device=device)
        logits, _ = model(ids, masked=torch.arange(ids.size(1), device=device) == positions[:, None])
        probabilities = logits.softmax(1)[:, : len(tokenizer)].cpu()
        top = probabilities.index_fill(1, special, -1).topk(count)
        for number, probability, top_ids in zip(batch, top.values[:, 0].tolist(), top.indices.tolist(), strict=True):
            best, *alternatives = tokenizer.tokens(top_ids)
            answers[number] = _Answer(best, probability, alternatives)
    return [answers[number] for number in range(len(queries))]


def _batches(queries: Sequence[_Query], vocab_size: int) -> Iterator[list[int]]:
    by_length: dict[int, list[int]] = {}
    for number, query in enumerate(queries):
        by_length.setdefault(len(query.ids), []).append(number)
    for length, numbers in by_length.items():
        size = max(1, min(_TOKENS_PER_BATCH // length, _LOGITS_PER_BATCH // vocab_size))
        for start in range(0, len(numbers), size):
            yield numbers[start : start + size]
