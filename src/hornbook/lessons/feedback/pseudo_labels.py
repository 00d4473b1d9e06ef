"""The first half of the lesson `semi-supervised`: self-training, round by round."""

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.lessons.feedback.symbols import Labels
from hornbook.lessons.latex import num, rounded, vector, word
from hornbook.lessons.steps import Animation, Formula, Part, Plot, Solution, Step, Table
from hornbook.models.tables.self_training import (
    UNLABELLED,
    Round,
    class_distances,
    nearest_neighbour_probabilities,
    self_training,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 100

_MOON_POINTS = 30
_MOST_ROWS = 8
_MOST_FRAMES = 10
_MOST_LISTED = 4


def solve(points: Array | None, labels: Labels | None, threshold: float, rng: np.random.Generator) -> Solution:
    """With neither points nor labels, both are generated, and so the true classes are known."""
    truth = None
    if points is None and labels is None:
        points, truth = _half_moons(rng)
    X, labels = _labelled_points(points, labels)
    rounds = list(self_training(X, labels.indices.ravel(), nearest_neighbour_probabilities, threshold, len(X)))
    result: dict[str, object] = {"labels": [labels.name(index) for index in rounds[-1].labels]}
    result["rounds"] = len(rounds) - 1
    spreading = _spreading(X, labels, rounds)
    if truth is not None:
        before, after = (float(np.mean(rounds[end].probabilities.argmax(1) == truth)) for end in (0, -1))
        spreading += _accuracy(before, after)
        result |= {"supervised_accuracy": before, "self_training_accuracy": after}
    steps = [
        Step(
            tr("Self-training: a confident prediction becomes a label"), _first_round(X, labels, rounds[0], threshold)
        ),
        Step(tr("The pseudo-labels spread"), spreading),
    ]
    return Solution(steps, result)


def _half_moons(rng: np.random.Generator) -> tuple[Array, Array]:
    """Points and their classes. The first and the last are the outer tips of the two moons."""
    angles = np.linspace(np.pi, 0, _MOON_POINTS)
    upper = np.column_stack([np.cos(angles), np.sin(angles)])
    points = np.vstack([upper, [1, 0.4] - upper[::-1]])
    return (points + rng.normal(0, 0.04, points.shape)).round(2), np.repeat([0, 1], _MOON_POINTS)


def _labelled_points(points: Array | None, labels: Labels | None) -> tuple[Array, Labels]:
    if points is None:
        points = np.arange(float(labels.indices.size if labels else 0))[:, None]
    elif len(points) == 1:
        points = points.T
    if points.shape[1] > 2 or not 2 <= len(points) <= MOST_POINTS:
        problem = tr("Give 2 to {most} points, as numbers on a line or as rows of x and y.", most=MOST_POINTS)
        raise HornbookError(problem + tr(' An example is "{example}".', example="0 0; 1 0; 4 1; 5 2"))
    labels = labels or Labels(np.array([[0, *[UNLABELLED] * (len(points) - 2), 1]]), "AB")
    if labels.indices.size != len(points):
        raise HornbookError(
            tr(
                "There are {points} points and {labels} labels. Write ? for each point that has no label.",
                points=len(points),
                labels=labels.indices.size,
            )
        )
    return points, labels


def _first_round(X: Array, labels: Labels, first: Round[Array], threshold: float) -> list[Part]:
    is_labelled = first.labels != UNLABELLED
    parts: list[Part] = [
        tr(
            "Of {count} points, {labelled} have a label. A classifier learns from those, and predicts the others.",
            count=len(X),
            labelled=int(is_labelled.sum()),
        ),
        tr("Any classifier will do. This one goes by the distance d to the nearest labelled point of each class."),
        Formula(r"P(c \mid x) = \frac{1 / d_c}{\sum_k 1 / d_k}"),
    ]
    if is_labelled.all():
        return parts
    row = int(np.where(is_labelled, -1, first.probabilities.max(1)).argmax())
    best = int(first.probabilities[row].argmax())
    distances = class_distances(X[is_labelled], first.labels[is_labelled], X)[row]
    confidence = first.probabilities[row, best]
    terms = [f"1 / {num(distance)}" for distance in distances]
    working = rf"\frac{{{terms[best]}}}{{{' + '.join(terms)}}} = " if distances.all() else ""
    point = vector(X[row]) if X.shape[1] > 1 else num(X[row, 0])
    parts.append(Formula(rf"P({word(labels.name(best))} \mid x = {point}) = {working}{num(confidence)}"))
    if confidence > threshold:
        verdict = tr("That is above the threshold {value}, so it becomes a pseudo-label.", value=rounded(threshold))
    else:
        verdict = tr("Even this, the surest prediction, is not above the threshold {value}.", value=rounded(threshold))
    return [*parts, verdict]


def _spreading(X: Array, labels: Labels, rounds: list[Round[Array]]) -> list[Part]:
    parts: list[Part] = [tr("The classifier learns again with its pseudo-labels, until a round adds none.")]
    rows = [
        [number, _new_labels(X, labels, before, after), *np.bincount(after.labels + 1).tolist()]
        for number, (before, after) in enumerate(pairwise(rounds), 1)
    ]
    if len(rows) > _MOST_ROWS:
        parts.append(tr("The table shows some of the rounds."))
    if rows:
        columns = [tr("round"), tr("new pseudo-labels (confidence)"), tr("unlabelled"), *labels.names]
        parts.append(Table(columns, [rows[index] for index in _spaced(len(rows), _MOST_ROWS)]))
    left = int((rounds[-1].labels == UNLABELLED).sum())
    parts.append(
        tr("Rounds that added labels: {rounds}. Points still unlabelled: {left}.", rounds=len(rows), left=left)
    )
    frames: list[list[Part]] = []
    for number in _spaced(len(rounds), _MOST_FRAMES):
        draw = partial(_draw_round, X=X, labels=labels, current=rounds[number].labels)
        frames.append([Plot(draw, tr("After round {number}. A star is a given label.", number=number), 5.5, 3.4)])
    return [*parts, Animation(frames)]


def _new_labels(X: Array, labels: Labels, before: Round[Array], after: Round[Array]) -> str:
    """Points on a line are named if they are few. Otherwise they are counted, with the range of their confidence."""
    new = np.flatnonzero(before.labels != after.labels)
    confidences = before.probabilities[new].max(1)
    if X.shape[1] > 1 or len(new) > _MOST_LISTED:
        return f"{len(new)} (≥ {rounded(confidences.min())})"
    return ", ".join(
        f"{rounded(X[row, 0])} → {labels.name(after.labels[row])} ({rounded(confidence)})"
        for row, confidence in zip(new, confidences, strict=True)
    )


def _accuracy(before: float, after: float) -> list[Part]:
    scores = tr(
        "The points are generated, so their classes are known. The accuracy is {before} with the given labels alone, "
        "and {after} after self-training.",
        before=format(before, ".1%"),
        after=format(after, ".1%"),
    )
    if after > before:
        return [scores, tr("It helped, because the labels travel along a cluster more easily than across the gap.")]
    return [scores, tr("It did not help. A high threshold stops the labels, and a low one lets mistakes spread too.")]


def _spaced(count: int, most: int) -> list[int]:
    """At most so many evenly spaced indices, with the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _draw_round(axes: "Axes", X: Array, labels: Labels, current: Array) -> None:
    x = X[:, 0]
    y = X[:, 1] if X.shape[1] > 1 else np.zeros(len(X))
    is_blank = current == UNLABELLED
    axes.scatter(x[is_blank], y[is_blank], color="lightgrey", label=tr("unlabelled"))
    for index, name in enumerate(labels.names):
        is_member = current == index
        is_given = labels.indices.ravel() == index
        axes.scatter(x[is_member], y[is_member], color=f"C{index}", label=name)
        axes.scatter(x[is_given], y[is_given], 260, f"C{index}", marker="*", edgecolors="black")
    if X.shape[1] == 1:
        axes.set_yticks([])
    else:
        axes.set_aspect("equal", "datalim")
    axes.legend()
