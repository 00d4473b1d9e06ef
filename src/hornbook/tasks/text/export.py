"""A classifier of texts as one ONNX file, which takes raw texts and gives what `predict` gives. No torch is needed."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbook.data.tokens.chinese import segmented
from hornbook.engine.onnx_graph import Graph, Session, Value, save_checked
from hornbook.files import normalised
from hornbook.tasks.common.classification import Classes
from hornbook.tasks.common.multi_label import MultiLabel
from hornbook.tasks.text.classes import Array
from hornbook.tasks.text.string_graph import concatenated, padded, shifted, split

if TYPE_CHECKING:
    from hornbook.models.text.bow import BagOfWords

TOLERANCE = 1e-4  # a difference in probability

_CHECKED_TEXTS = 16
_ODD_TEXTS = ("", " Ｎｏｔ\tBAD, café…  10½ ΟΔΟΣ! ")


def export_classifier(
    path: Path,
    classes: Classes,
    tokens: str,
    vocabulary: Sequence[str],
    logits_of: Callable[[Value], Value],
    probabilities: Callable[[list[str]], Array],
) -> None:
    """Write the file, and check it on generated texts, since the run's own data may be gone.

    Args:
        path: The file to write.
        classes: What the model can answer.
        tokens: What a text is cut into: "word" or "char".
        vocabulary: Tokens that the model knows, from which the texts are generated.
        logits_of: Adds the model to the graph. It maps one text (1,) to its logits (classes,), in float64.
        probabilities: What the run gives for some texts.
    """
    graph = Graph()
    texts = graph.input("text", str, ["texts"])
    add_outputs(graph.map_rows(logits_of, texts.unsqueeze(1), np.float64), classes, "texts")
    examples = [*_ODD_TEXTS, *generated_texts(vocabulary)]
    given = [segmented(text) if tokens == "word" else text for text in examples]

    def agrees(session: Session) -> bool:
        _, found = session(np.array(given, object))
        return np.allclose(found, probabilities(list(map(normalised, examples))), rtol=0, atol=TOLERANCE)

    form = "text in NFC" + (", with spaces between Chinese words as jieba cuts them" if tokens == "word" else "")
    save_checked(path, graph.model(), {"inputs": {"text": form}} | metadata_of(classes), agrees)


def generated_texts(vocabulary: Sequence[str]) -> list[str]:
    """Texts of different lengths, with the commonest tokens most often."""
    rng = np.random.default_rng(0)
    indices = [(len(vocabulary) * rng.random(2 * size + 1) ** 4).astype(int) for size in range(_CHECKED_TEXTS)]
    return [" ".join(vocabulary[index] for index in text) for text in indices]


def add_outputs(logits: Value, classes: Classes, axis: str) -> None:
    """The `prediction` and the `probabilities`. Of several labels, the prediction is multi-hot."""
    graph = logits.graph
    if isinstance(classes, MultiLabel):
        sigmoids = graph.op("Sigmoid", logits)
        graph.output("prediction", sigmoids >= classes.thresholds, np.bool_, [axis, len(classes)])
        graph.output("probabilities", sigmoids, np.float64, [axis, len(classes)])
        return
    probabilities = graph.op("Softmax", logits, axis=-1)
    values = np.array(classes.values)
    graph.output("prediction", graph.constant(values).take(logits.argmax(-1), 0), values.dtype, [axis])
    graph.output("probabilities", probabilities, np.float64, [axis, len(classes)])


def metadata_of(classes: Classes) -> dict[str, Any]:
    """What the columns of the outputs mean."""
    thresholds = {"thresholds": classes.thresholds.tolist()} if isinstance(classes, MultiLabel) else {}
    return {"classes": classes.values} | thresholds


def at_most(x: Value, axis: int, most: int) -> Value:
    """The same tensor. If it is longer along the axis, the runtime raises an error, since the answer would be wrong."""
    graph = x.graph
    size = graph.constant(np.arange(most + 1)).take(x.size(axis), 0)
    return graph.op("Slice", x, [0], size.unsqueeze(0), [axis])


def bag_logits(tokens: str, bag: "BagOfWords", weights: Array, intercepts: Array, text: Value) -> Value:
    """As `BagOfWords.transform` under a linear classifier, whose `weights` are (classes, features)."""
    graph = text.graph
    words = padded(split(text, tokens, lower=True), 1, "\n")  # no feature has a line end
    ngrams = [words]
    for length in range(1, bag.ngrams):
        ngrams.append(concatenated(ngrams[-1], " ", shifted(words, -length, "\n")))
    unknown = len(bag.vocabulary_)  # one more column, whose scale is 0
    column_of = {ngram: column for column, ngram in enumerate(bag.vocabulary_)}
    found = graph.look_up(graph.op("Concat", *ngrams, axis=0), column_of, unknown)
    columns, _, _, counts = graph.ops("Unique", 4, found)

    x = graph.constant(np.append(bag.scale_, 0)).take(columns, 0)
    if bag.weighting == "count":
        x *= counts.astype(np.float64)
    if bag.weighting == "tfidf":
        x *= graph.op("Log", counts.astype(np.float64)) + 1
    if bag.weighting in ("tfidf", "ratio"):
        x /= graph.op("Sqrt", (x * x).sum(0)).clip_below(np.finfo(np.float64).tiny)
    rows = graph.constant(np.pad(weights.T, ((0, 1), (0, 0)))).take(columns, 0)  # (columns, classes)
    return (rows * x.unsqueeze(1)).sum(0) + intercepts
