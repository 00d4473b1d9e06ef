"""Scoring word vectors on running text, and on benchmarks of analogies and of word similarity.

A benchmark's question with an unknown word is left out. `coverage` is the share of the questions that remain.
"""

import copy
from collections.abc import Sequence

import numpy as np

from hornbook.data.tokens.base import Ids
from hornbook.data.vectors.benchmarks import RatedPair, WordBenchmark
from hornbook.engine.learner import Metrics
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.vectors.word2vec import Word2Vec
from hornbook.models.vectors.word_vectors import WordVectors
from hornbook.tasks.vectors.encoder import model_ids

SCORED_NEGATIVES = 5
"""Accuracy is always against this many negative samples. Otherwise training with fewer would raise the score."""

_CHUNK = 1 << 20  # words


def text_metrics(model: Word2Vec, ids: Ids) -> Metrics:
    """The training loss, and how often the centre word of a window scores higher than all its negative samples."""
    metrics = _loss_and_accuracy(model, ids)
    if model.negatives != SCORED_NEGATIVES:
        scored = copy.copy(model)
        scored.negatives = SCORED_NEGATIVES
        metrics["accuracy"] = _loss_and_accuracy(scored, ids)["accuracy"]
    return metrics


def _loss_and_accuracy(model: Word2Vec, ids: Ids) -> Metrics:
    rng = np.random.default_rng(0)
    chunks = (model_ids(ids[start : start + _CHUNK]) for start in range(0, len(ids), _CHUNK))
    loss, examples, correct, windows = np.sum([model.train(chunk, lr=0, rng=rng) for chunk in chunks], axis=0)
    if not windows:
        raise HornbookError(
            tr("The text to be scored has no line with two known words. Give more text, with several words on a line.")
        )
    return {"loss": float(loss / examples), "accuracy": float(correct / windows)}


def benchmark_metrics(vectors: WordVectors, benchmark: WordBenchmark) -> Metrics:
    """Where there are several tests, the metrics of rated pairs end in the name of their file."""
    metrics = _analogy_metrics(vectors, benchmark.analogies) if benchmark.analogies else {}
    has_several = bool(benchmark.analogies) or len(benchmark.ratings) > 1
    for name, pairs in benchmark.ratings.items():
        suffix = f"_{name}" if has_several else ""
        metrics |= {metric + suffix: value for metric, value in _similarity_metrics(vectors, pairs).items()}
    if all(metric.startswith("coverage") for metric in metrics):
        raise HornbookError(tr("The vectors know too few of this test's words to be scored. Train on more text."))
    return metrics


def _analogy_metrics(vectors: WordVectors, analogies: Sequence[Sequence[str]]) -> Metrics:
    known = [words for words in analogies if all(word in vectors for word in words)]
    if not known:
        return {"coverage": 0.0}
    answers = vectors.solve_analogies([words[:3] for words in known])
    correct = sum(answer.lower() == words[3].lower() for answer, words in zip(answers, known, strict=True))
    return {"accuracy": correct / len(known), "coverage": len(known) / len(analogies)}


def _similarity_metrics(vectors: WordVectors, pairs: Sequence[RatedPair]) -> Metrics:
    """Spearman's rank correlation between the cosine similarities and the ratings."""
    from scipy.stats import spearmanr

    known = [pair for pair in pairs if pair.first in vectors and pair.second in vectors]
    cosines = [float(np.dot(*vectors.unit_vectors([pair.first, pair.second]))) for pair in known]
    ratings = [pair.rating for pair in known]
    coverage = len(known) / len(pairs)
    if len(set(cosines)) < 2 or len(set(ratings)) < 2:  # a constant has no correlation
        return {"coverage": coverage}
    return {"spearman": float(spearmanr(cosines, ratings).statistic), "coverage": coverage}
