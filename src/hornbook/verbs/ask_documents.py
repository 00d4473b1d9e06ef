"""The part of the verb `ask` that trains Watson, asks it, and evaluates it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from hornbook.data.documents import read_clues, read_documents
from hornbook.data.index_cache import State, cached, digest
from hornbook.data.notes import Notes
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.arrays import softmax
from hornbook.symbolic.knowledge.candidates import CandidateAnswer
from hornbook.symbolic.knowledge.clues import SolvedClue, lexical_answer_types
from hornbook.symbolic.knowledge.dense_retrieval import DenseIndex, embed_passages
from hornbook.symbolic.knowledge.generated_clues import generate_clues
from hornbook.symbolic.knowledge.retrieval import Document, InvertedIndex, tokenize
from hornbook.symbolic.knowledge.watson import LIBRARIES, Watson
from hornbook.symbolic.knowledge.wordnet import WordNet
from hornbook.symbolic.shipped import file_or_example

GENERATED_CLUES = 600
"""The size of the training set that is generated when the user gives none."""
_CANDIDATES_SHOWN = 5


def ask_watson(
    question: str | None,
    docs: str | Path,
    clues: object,
    test: object,
    threshold: float,
    wordnet: WordNet | None,
    encoder: str | Path | None,
    encoding: str | None,
) -> dict[str, Any]:
    """Index the documents and train Watson, unless the cache has both. Then answer the question, and evaluate."""
    if not 0 <= threshold <= 1:
        raise HornbookError(tr("--threshold is a probability from 0 to 1, not {threshold}.", threshold=threshold))
    notes = Notes()
    training_set = [] if clues is None else read_clues(clues, notes, encoding)
    test_set = [] if test is None else read_clues(test, notes, encoding)
    source, documents_key, index = _index(docs, wordnet, notes, encoding)
    confidence = _Confidence()
    dense = None
    if encoder is not None:
        documents_key, dense = _dense_index(encoder, source, documents_key, index)
    watson = Watson(index, confidence, wordnet, dense)
    if training_set:
        training_set = _without_test_clues(training_set, test_set, notes)
    else:
        notes.say(tr("The confidence was learnt from generated clues, and is rough. Give solved ones with --clues."))

    def learn() -> State:
        is_given = clues is not None
        watson.learn(training_set if is_given else generate_clues(index.passages, GENERATED_CLUES, wordnet))
        return confidence.weights

    key = digest(documents_key, clues is None, training_set, files=wordnet.files if wordnet else ())
    confidence.weights = cached(source, "weights", key, learn)
    result = reply(watson, question, threshold) if question else {}
    if test_set:
        result["metrics"] = evaluate(watson, test_set, threshold)
    result["notes"] = notes.lines()
    return result


class _Confidence:
    """Logistic regression, of which only the weights are kept. To apply them needs no scikit-learn."""

    def __init__(self) -> None:
        self.weights: State = {}

    def fit(self, X: Any, y: Any) -> None:
        from hornbook.models.tables.estimators.logistic import LogisticRegression

        model = LogisticRegression().fit(X, y)
        self.weights = {"w": model.coef_[0].tolist(), "b": float(model.intercept_[0])}

    def predict_proba(self, X: Any) -> Any:
        scores = X @ self.weights["w"] + self.weights["b"]
        return softmax(np.column_stack([np.zeros_like(scores), scores]))


def _index(
    docs: str | Path, wordnet: WordNet | None, notes: Notes, encoding: str | None
) -> tuple[str, str, InvertedIndex]:
    """Return the name of the documents' source, the digest of their content, and their index."""
    documents: Iterable[Document]
    if wordnet and docs == "wordnet":
        source = "wordnet"
        documents = _glosses(wordnet)
        key = digest(files=wordnet.files)
    else:
        path = file_or_example(docs, LIBRARIES, folder=True)
        source = str(path.resolve())
        documents = read_documents(path, notes, "utf-8" if path.parent == LIBRARIES else encoding)
        key = digest(documents)
    state = cached(source, "index", key, lambda: InvertedIndex(list(documents)).state())
    return source, key, InvertedIndex.from_state(state)


def _dense_index(encoder: str | Path, source: str, documents_key: str, index: InvertedIndex) -> tuple[str, DenseIndex]:
    """Return the digest of the documents together with the encoder, and the passages' vectors as an index."""
    from hornbook.tasks.text.embedding import Embedder  # These import torch, which Watson otherwise does without.
    from hornbook.verbs.run import load

    run = load(encoder)
    embed = Embedder(run.task)
    files = [*run.path.glob("*.safetensors"), *run.path.glob("*.json")]
    key = digest(documents_key, run.task.schema, files=sorted(files))
    state = cached(source, "vectors", key, lambda: {"vectors": embed_passages(index.passages, embed)})
    return key, DenseIndex(index.passages, embed, state["vectors"])


def _glosses(wordnet: WordNet) -> Iterator[Document]:
    for lemmas, gloss in wordnet.entries():
        yield Document(tuple(lemmas), gloss)


def _without_test_clues(training_set: list[SolvedClue], test_set: list[SolvedClue], notes: Notes) -> list[SolvedClue]:
    test_clues = {tuple(tokenize(solved.clue)) for solved in test_set}
    kept = [solved for solved in training_set if tuple(tokenize(solved.clue)) not in test_clues]
    removed = len(training_set) - len(kept)
    ending = tr(", leaving out {removed:,} that are in the test", removed=removed) if removed else ""
    notes.say(tr("The confidence was learnt from {count:,} clues{ending}.", count=len(kept), ending=ending))
    return kept


def reply(watson: Watson, question: str, threshold: float) -> dict[str, Any]:
    """Return the best candidates with their evidence. The answer is None if the confidence is below the threshold."""
    answers = watson.answers(question)
    confidence = answers[0].confidence if answers else 0.0
    return {
        "question": question,
        "answer": answers[0].text if answers and confidence >= threshold else None,
        "confidence": confidence,
        "types": lexical_answer_types(question),
        "candidates": [
            {
                "answer": answer.text,
                "confidence": answer.confidence,
                "document": answer.candidate.passage.document.names[0],
                "passage": answer.candidate.passage.text,
                "scores": {name: round(score, 3) for name, score in answer.candidate.scores.items()},
            }
            for answer in answers[:_CANDIDATES_SHOWN]
        ],
    }


def evaluate(watson: Watson, test_set: Sequence[SolvedClue], threshold: float) -> dict[str, float | None]:
    """Compare Watson with two baselines. An answer is right if any of its names is right.

    The retrieval baseline answers with the title of BM25's best passage. The filtered one skips titles in the clue.
    """
    correct = []
    confidences = []
    retrieval_correct = []
    filtered_correct = []
    recalled = []
    for solved in test_set:
        answers = watson.answers(solved.clue)
        candidates = [answer.candidate for answer in answers]
        titles = [candidate for candidate in candidates if any(hit.score for hit in candidate.title_hits)]
        titles.sort(key=lambda candidate: candidate.title_hits[0].rank)
        correct.append(_first_is_right(solved, candidates))
        confidences.append(answers[0].confidence if answers else 0.0)
        retrieval_correct.append(_first_is_right(solved, titles))
        filtered_correct.append(_first_is_right(solved, [title for title in titles if not title.scores["given"]]))
        recalled.append(any(solved.accepts(candidate.names) for candidate in candidates))
    answered = [i for i, confidence in enumerate(confidences) if confidence >= threshold]
    return {
        "clues": len(test_set),
        "accuracy": fmean(correct),
        "retrieval_accuracy": fmean(retrieval_correct),
        "filtered_retrieval_accuracy": fmean(filtered_correct),
        "candidate_recall": fmean(recalled),
        "answered": len(answered) / len(test_set),
        "precision": fmean(correct[i] for i in answered) if answered else None,
        "confidence": fmean(confidences[i] for i in answered) if answered else None,
    }


def _first_is_right(solved: SolvedClue, candidates: Sequence[CandidateAnswer]) -> bool:
    return bool(candidates) and solved.accepts(candidates[0].names)
