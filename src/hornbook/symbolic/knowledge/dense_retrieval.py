"""Dense retrieval: a passage is near a clue if their vectors are, even where the two have no word in common.

Karpukhin et al., "Dense Passage Retrieval for Open-Domain Question Answering", 2020. The vectors come from a sentence
encoder, which the caller supplies.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbook.symbolic.knowledge.retrieval import Document, IndexedPassage

Vectors = NDArray[Any]
Embed = Callable[[Sequence[str]], Vectors]


class DenseHit(NamedTuple):
    """Where the dense search has put a passage. `relative_score` is 1 for the best, and 0 for the last of the hits."""

    rank: int
    relative_score: float


class DenseIndex:
    """Ranks passages by the cosine between their vectors and the clue's.

    Args:
        passages: Those of an `InvertedIndex`.
        embed: Maps texts to vectors (texts, dim).
        vectors: What `embed_passages` gave for these passages, if that was kept.
    """

    def __init__(self, passages: Sequence[IndexedPassage], embed: Embed, vectors: Vectors | None = None) -> None:
        self.passages = passages
        self.embed = embed
        self.vectors = embed_passages(passages, embed) if vectors is None else vectors

    def search(self, clue: str, count: int, exclude: Document | None = None) -> dict[IndexedPassage, DenseHit]:
        """Return the nearest `count` passages in order, without any that are from the document `exclude`.

        Each encoder has its own range of cosines, so the scores are rescaled.
        """
        cosines = self.vectors @ _unit(self.embed([clue]))[0]
        nearest = np.argsort(-cosines, kind="stable")[:count]
        rows = [row for row in nearest if self.passages[row].document is not exclude]
        margins = cosines[rows] - cosines[nearest[-1]]
        scores = margins / (margins.max(initial=0) or 1)
        return {self.passages[row]: DenseHit(place + 1, float(scores[place])) for place, row in enumerate(rows)}


def embed_passages(passages: Sequence[IndexedPassage], embed: Embed) -> Vectors:
    """Return a vector of length 1 for each passage, which is read after the title of its document."""
    return _unit(embed([f"{passage.document.names[0]}: {passage.text}" for passage in passages]))


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
