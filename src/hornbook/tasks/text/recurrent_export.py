"""A recurrent classifier or tagger as one ONNX file, with its lexicon inside."""

from pathlib import Path
from typing import Any

import numpy as np

from hornbook.data.text.lexicon import LONGEST_SHAPE, PREFIX_LENGTHS, SUFFIX_LENGTHS, Lexicon
from hornbook.data.text.windows import overlap_of
from hornbook.data.text.word_splitter import WordSplitter
from hornbook.engine.onnx_graph import Graph, Session, Value, save_checked
from hornbook.tasks.common.recurrent_graph import recurrent_layer
from hornbook.tasks.text import export
from hornbook.tasks.text.classification import TextClassification
from hornbook.tasks.text.lexicon_encoder import LONGEST_SENTENCE
from hornbook.tasks.text.reader import word_splitter_of
from hornbook.tasks.text.string_graph import (
    characters,
    concatenated,
    joined,
    lower_case,
    matches,
    padded,
    shifted,
    sliced,
    split,
)
from hornbook.tasks.text.tagging import Tagging
from hornbook.tasks.text.windows import has_windows

_ODD_WORDS = ("McCoy's", "ΟΔΟΣ", "1,000", "İ", " ", "猫")


def export_classifier(task: TextClassification[Any, Any], path: Path) -> None:
    """The graph takes raw texts. It reads a long one in windows, as the run does."""
    settings = task.settings

    def logits_of(text: Value) -> Value:
        graph = text.graph
        words = split(text, settings.tokens, lower=False)
        count = words.size(0).clip_below(1)  # an empty text is read as one empty word
        positions = (_overlapping if has_windows(task.schema) else _both_ends)(count, settings.max_length)
        ids = _feature_ids(padded(words, 1), task.encoder.lexicon).take(positions, 0)
        logits = graph.op("ReduceLogSumExp", _logits(task, ids), [0], keepdims=0)
        return logits - graph.op("Log", ids.size(1).astype(np.float64)) if task.classes.is_multi_label else logits

    vocabulary = _words_of(task.encoder.lexicon)
    export.export_classifier(path, task.classes, settings.tokens, vocabulary, logits_of, task.probabilities)


def export_tagger(task: Tagging[Any, Any], path: Path) -> None:
    """The graph takes the words of one sentence. The pattern that cuts a raw one needs more than ONNX's own has."""
    graph = Graph()
    words = export.at_most(graph.input("words", str, ["words"]), 0, LONGEST_SENTENCE)
    ids = _feature_ids(words, task.encoder.lexicon).unsqueeze(1)
    export.add_outputs(_logits(task, ids).take(0, 1), task.classes, "words")
    sentences = [_ODD_WORDS, *(text.split() for text in export.generated_texts(_words_of(task.encoder.lexicon)))]

    def agrees(session: Session) -> bool:
        found = np.vstack([session(np.array(sentence, object))[1] for sentence in sentences])
        return np.allclose(found, task.probabilities(sentences), rtol=0, atol=export.TOLERANCE)

    splitter = word_splitter_of(task.schema) or WordSplitter()
    metadata = {
        "inputs": {"words": f"the tokens of one sentence, in NFC: from 1 to {LONGEST_SENTENCE}"},
        "token_pattern": splitter.pattern.pattern,
        "jieba": not splitter.characters,
    }
    save_checked(path, graph.model(), metadata | export.metadata_of(task.classes), agrees)


def _words_of(lexicon: Lexicon) -> list[str]:
    return [feature for feature in lexicon.features if feature.split() == [feature]] or ["word"]


def _overlapping(count: Value, max_length: int) -> Value:
    """The positions (length, windows) that `windows.overlapping` takes of so many tokens."""
    graph = count.graph
    overlap = overlap_of(max_length)
    stride = max_length - overlap
    windows = ((count - overlap + stride - 1) / stride).clip_below(1)
    length = (count + (windows - 1) * (overlap + 1)) / windows
    starts = graph.op("Range", 0, windows, 1) * (count - length) / (windows - 1).clip_below(1)
    return graph.op("Range", 0, length, 1).unsqueeze(1) + starts


def _both_ends(count: Value, max_length: int) -> Value:
    """The positions (length, 1) that a run without windows takes of so many tokens."""
    skipped = (count - max_length).clip_below(0)
    positions = count.graph.op("Range", 0, count - skipped, 1)
    return (positions + (positions >= max_length // 2).astype(np.int64) * skipped).unsqueeze(1)


def _feature_ids(words: Value, lexicon: Lexicon) -> Value:
    """As `Lexicon.encode`: (words, features)."""
    graph = words.graph
    chars = characters(words)
    lower = joined(lower_case(chars))
    letters = characters(lower)
    lengths = (~letters.equals("")).astype(np.int64).sum(1)
    features = [lower]
    for length in PREFIX_LENGTHS:
        prefix = concatenated(joined(sliced(letters, 0, length)), " -")
        features.append(graph.op("Where", lengths >= length, prefix, ""))
    for length in SUFFIX_LENGTHS:
        last = (lengths.unsqueeze(1) + np.arange(-length, 0)).clip_below(0)
        suffix = concatenated("- ", joined(graph.op("GatherElements", letters, last, axis=1)))
        features.append(graph.op("Where", lengths > length, suffix, ""))

    chars = kinds = sliced(chars, 0, LONGEST_SHAPE)
    for test, kind in ((str.isdigit, "9"), (str.isalpha, "x"), (str.isupper, "X")):
        kinds = graph.op("Where", matches(chars, test), kind, kinds)
    is_third = kinds.equals(shifted(kinds, 1)) & kinds.equals(shifted(kinds, 2))
    features.append(concatenated("like ", joined(graph.op("Where", is_third, "", kinds))))
    return graph.look_up(graph.op("Concat", *(each.unsqueeze(1) for each in features), axis=1), lexicon.numbers, 0)


def _logits(task: TextClassification[Any, Any] | Tagging[Any, Any], ids: Value) -> Value:
    """As `RecurrentClassifier.forward`, in float64. The ids are (T, B, features), with no padding."""
    graph = ids.graph
    weights = task.weights()
    gate = getattr(task.settings, "gate", None)

    def backwards(x: Value) -> Value:
        return graph.op("Slice", x, [-1], [np.iinfo(np.int64).min], [0], [-1])

    x = graph.constant(weights["tokens.weight"]).take(ids, 0).sum(2)
    x = graph.op("LayerNormalization", x, weights["norm.weight"], weights["norm.bias"])
    for depth in range(task.settings.layers):
        states = [recurrent_layer(x, weights, f"core.forwards.{depth}", 0, gate)]
        if task.settings.bidirectional:
            states.append(backwards(recurrent_layer(backwards(x), weights, f"core.backwards.{depth}", 0, gate)))
        x = graph.op("Concat", *states, axis=2)
    if not task.model.each_word:
        x = x.max(0)
    return x.astype(np.float64) @ weights["head.weight"].T + weights["head.bias"]
