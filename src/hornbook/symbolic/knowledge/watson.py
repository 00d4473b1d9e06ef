"""Watson: answer a question by weighing many kinds of evidence for many candidate answers.

The DeepQA pipeline has five stages. Question analysis finds the clue's terms, and the type of answer that it asks for.
The primary search retrieves passages. Candidate generation takes titles and names from them. Evidence scoring gives
each candidate many scores, none of which is trusted alone. In the final merging and ranking, a classifier that was
trained on solved clues turns the scores into a confidence. If the confidence is low, Watson does not answer.

Ferrucci and others, "Building Watson: An Overview of the DeepQA Project", 2010.

The pipeline is in `Watson.answers` and `Watson._hypotheses`, with one line for each stage.

Departures: there are sixteen scorers in place of hundreds, one search, and one stage of learning. The clue is not
parsed, so a few patterns find its answer type. There is nothing of the game itself, such as puns or wagers. With a
sentence encoder, which DeepQA did not have, there is a second search and two more scorers.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.knowledge.candidates import CandidateAnswer, generate_candidates
from hornbook.symbolic.knowledge.clues import Clue, SolvedClue
from hornbook.symbolic.knowledge.dense_retrieval import DenseIndex
from hornbook.symbolic.knowledge.evidence import score_evidence, score_meaning
from hornbook.symbolic.knowledge.retrieval import Document, IndexedPassage, InvertedIndex, SearchHit
from hornbook.symbolic.knowledge.wordnet import WordNet

LIBRARIES = Path(__file__).with_name("libraries")

_PASSAGES_RETRIEVED = 50
_PASSAGES_ADDED = 20


class ConfidenceModel(Protocol):
    """A binary classifier with scikit-learn's interface, such as logistic regression."""

    def fit(self, X: Any, y: Any) -> Any: ...
    def predict_proba(self, X: Any) -> Any: ...


class RankedAnswer(NamedTuple):
    """A candidate, with the name by which Watson would give it and the probability that it is right."""

    text: str
    confidence: float
    candidate: CandidateAnswer


class Watson:
    """A question-answering system over a collection of documents. Call `learn` once, and then `answers` for each clue.

    Args:
        documents: The documents to search, or their index. Each has a tuple of `names`, with its title first, and a
            `text`.
        classifier: An untrained classifier with `fit` and `predict_proba`, which will estimate the confidence.
        wordnet: A WordNet, which adds the evidence of answer types and synonyms.
        dense: A dense index of the same index's passages, which adds a second search and the evidence of meaning.

    Example:
        >>> from hornbook.models import LogisticRegression
        >>> from hornbook.symbolic.knowledge.generated_clues import generate_clues
        >>> documents = [
        ...     Document(("helium",), "A light gas that makes balloons float."),
        ...     Document(("neon",), "A gas that makes signs glow red."),
        ...     Document(("iron",), "A metal that makes red rust."),
        ... ]
        >>> watson = Watson(documents, LogisticRegression())
        >>> watson.learn(generate_clues(watson.index.passages, 50))
        >>> watson.answers("This gas is in balloons")[0].text
        'helium'
    """

    def __init__(
        self,
        documents: Sequence[Document] | InvertedIndex,
        classifier: ConfidenceModel,
        wordnet: WordNet | None = None,
        dense: DenseIndex | None = None,
    ) -> None:
        self.index = documents if isinstance(documents, InvertedIndex) else InvertedIndex(documents)
        self.classifier = classifier
        self._wordnet = wordnet
        self._dense = dense

    def answers(self, text: str) -> list[RankedAnswer]:
        """Return every candidate answer to a clue or a question, with the most confident first."""
        clue, candidates = self._hypotheses(text)
        if not candidates:
            return []
        confidences = self.classifier.predict_proba(_features(candidates))[:, 1]  # Final merging and ranking.
        confidences /= max(1, confidences.sum())  # Only one can be right, so two that look certain get a half each.
        answers = []
        for candidate, confidence in zip(candidates, confidences, strict=True):
            new_names = [name for name in candidate.names if not clue.contains(name)] or candidate.names
            answers.append(RankedAnswer(new_names[0], float(confidence), candidate))
        return sorted(answers, key=lambda answer: -answer.confidence)

    def _hypotheses(self, text: str, hidden: Document | None = None) -> tuple[Clue, list[CandidateAnswer]]:
        """Run the stages that come before the classifier. The search leaves out the document `hidden`."""
        clue = Clue(text, self.index, self._wordnet)  # Question analysis.
        hits = self.index.search(clue.terms, _PASSAGES_RETRIEVED, exclude=hidden)  # Primary search.
        near = self._dense.search(text, _PASSAGES_RETRIEVED, exclude=hidden) if self._dense and clue.terms else {}
        candidates = generate_candidates(clue, _merged(hits, near), self.index.titles)  # Candidate generation.
        for candidate in candidates:
            candidate.scores = score_evidence(candidate, clue, self.index, self._wordnet)  # Evidence scoring.
            if self._dense:
                candidate.scores |= score_meaning(candidate, near)
        return clue, candidates

    def learn(self, clues: Iterable[SolvedClue]) -> None:
        """Train the classifier on solved clues. Each candidate is one example, and its label says if it is right."""
        features = []
        labels = list[bool]()
        for solved in clues:
            _, candidates = self._hypotheses(solved.clue, solved.hidden)
            if candidates:
                features.append(_features(candidates))
                labels += [solved.accepts(candidate.names) for candidate in candidates]
        if len(set(labels)) < 2:
            raise HornbookError(
                tr("There is too little to learn a confidence from. Give more documents, and clues that they answer.")
            )
        self.classifier.fit(np.concatenate(features), np.array(labels, np.int64))


def _merged(hits: Sequence[SearchHit], near: Iterable[IndexedPassage]) -> list[SearchHit]:
    """Return the hits of BM25, and after them the best passages that only the dense search found, with a score of 0."""
    found = {hit.passage for hit in hits}
    added = [passage for passage in islice(near, _PASSAGES_ADDED) if passage not in found]
    return [*hits, *(SearchHit(passage, rank, 0.0, 0.0) for rank, passage in enumerate(added, _PASSAGES_RETRIEVED + 1))]


def _features(candidates: Sequence[CandidateAnswer]) -> NDArray[np.float64]:
    """Return one row for each candidate: its scores, and the margin of each over the best of the other candidates."""
    scores = np.array([list(candidate.scores.values()) for candidate in candidates], np.float64)
    no_evidence = np.zeros_like(scores[0])  # This row is the rival of a candidate that has no other.
    second_best, best = np.sort(np.vstack([scores, no_evidence]), axis=0)[-2:]
    best_rival = np.where(scores == best, second_best, best)
    return np.hstack([scores, scores - best_rival])
