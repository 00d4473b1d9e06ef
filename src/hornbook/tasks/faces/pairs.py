"""Scoring embeddings by their pairs, and choosing the cosine similarity at which two faces count as one person.

A genuine pair is two faces of one person. An impostor pair is the faces of two different people.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbook.engine.learner import Metrics

Floats = NDArray[np.floating]

FALSE_ACCEPT_RATES = np.logspace(-12, -0.25, 48)
"""The rates for which a run keeps thresholds."""

_SAMPLES_A_PERSON = 1.5  # chosen so that thresholds from six people of ORL keep their rate on others
_FEWEST_PEOPLE = 6  # with any more caution than for so many, nobody would be recognised


class PairScores(NamedTuple):
    """The cosine similarities of all pairs of some faces."""

    genuine: Floats
    impostor: Floats


def pair_scores(embeddings: Floats, people: NDArray[np.int64]) -> PairScores:
    """Compare every face with every other. `people` says whose each face is."""
    first, second = np.triu_indices(len(people), 1)
    cosines = (embeddings @ embeddings.T)[first, second]
    is_genuine = people[first] == people[second]
    return PairScores(cosines[is_genuine], cosines[~is_genuine])


def fit_thresholds(impostor_scores: Floats, people: int) -> Floats:
    """For each of `FALSE_ACCEPT_RATES`, give a cosine that no more than that share of impostor pairs exceed.

    The pairs of a few people say nothing of rare look-alikes. So the threshold is never below the tail of a normal
    distribution that is fitted to the scores, after Fisher's transformation. Photos of the same two people score much
    the same, and pairs that share a person score alike. So the sample size of that fit grows with the number of people,
    and not with the number of pairs.
    """
    from scipy.special import stdtrit

    sample_size = _SAMPLES_A_PERSON * max(people, _FEWEST_PEOPLE)
    # Student's prediction interval, in standard deviations.
    deviations = -stdtrit(sample_size - 1, FALSE_ACCEPT_RATES) * math.sqrt(1 + 1 / sample_size)
    z = np.arctanh(impostor_scores.clip(-0.9999, 0.9999))
    from_normal = np.tanh(z.mean() + z.std() * deviations)
    from_scores = np.quantile(impostor_scores, 1 - FALSE_ACCEPT_RATES, method="higher")
    return np.maximum(from_scores, from_normal)


def threshold_at(rate: float, thresholds: Floats, comparisons: int = 1) -> float:
    """The threshold at which a stranger, who is compared with so many faces, passes for any of them at this `rate`."""
    rate_a_pair = rate / comparisons
    return float(np.interp(np.log(rate_a_pair), np.log(FALSE_ACCEPT_RATES), thresholds))


def accept_rate(cosines: Floats, threshold: float) -> float:
    """The share of these pairs that pass for one person."""
    return float(np.mean(cosines > threshold))


def open_set_matches(cosines: Floats, threshold: float) -> list[int | None]:
    """From the cosines (probes, enrolled faces), give each probe's nearest enrolled face, or None for a stranger."""
    return [int(row.argmax()) if row.max() > threshold else None for row in cosines]


def pair_metrics(embeddings: Floats, people: NDArray[np.int64], threshold: float | None = None) -> Metrics:
    """The area under the ROC curve of verification, the accuracy of identification, and the rates at a `threshold`."""
    from sklearn.metrics import roc_auc_score

    genuine, impostor = pair_scores(embeddings, people)
    scores = np.concatenate([genuine, impostor])
    is_genuine = np.arange(len(scores)) < len(genuine)
    metrics = {"auc": float(roc_auc_score(is_genuine, scores)), "accuracy": _rank_1_accuracy(embeddings, people)}
    if threshold is not None:
        metrics["true_accept"] = accept_rate(genuine, threshold)
        metrics["false_accept"] = accept_rate(impostor, threshold)
    return metrics


def _rank_1_accuracy(embeddings: Floats, people: NDArray[np.int64]) -> float:
    """Enrol each person's first face, and name each of the other faces after the nearest of those."""
    _, enrolled = np.unique(people, return_index=True)
    nearest = enrolled[(embeddings @ embeddings[enrolled].T).argmax(1)]
    is_right = people[nearest] == people
    return float(np.delete(is_right, enrolled).mean())
