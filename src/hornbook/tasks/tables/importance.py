"""Which columns matter: by how much the validation loss rises when one column is shuffled among the rows.

This is permutation importance (Breiman, "Random Forests", 2001). All the features of a column move together. The work
is bounded by a count of operations and not by a clock, so that the result repeats.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hornbook.data.tables.schema import Schema
from hornbook.engine.learner import Arrays
from hornbook.tasks.tables.encoder import Array

_WORK = 3e9  # in numbers of the model that are read: about half a second
_WORK_FOR_A_FEATURE = 100  # copying and checking it
_WORK_FOR_A_TREE = 400
_FEWEST_ROWS = 100
_MOST_ROWS = 2000
_FEWEST_COLUMNS = 10
_MOST_COLUMNS = 100
_MOST_SHUFFLES = 5


class Importance(NamedTuple):
    """The `rise` in the mean loss when a `column` is shuffled, with its standard `error` over the rows."""

    column: str
    rise: float
    error: float


def permutation_importance(
    columns: Schema,
    features: Array,
    targets: Array,
    predict: Callable[[Array], Array],
    weights: Arrays,
) -> tuple[list[Importance], int]:
    """The columns that were tried, the most important first, and the number of rows on which they were.

    Args:
        columns: Which features belong to each column.
        features: Held-out rows, as (rows, features).
        targets: Their numbers as (rows, 1), or their classes as indices (rows,). The loss is the squared error.
        predict: From features to numbers (rows, 1), or to probabilities (rows, classes).
        weights: The model's, whose size tells what a prediction costs.
    """
    work_for_a_row = _WORK_FOR_A_FEATURE * features.shape[1] + sum(map(_work_of, weights.items()))
    affordable = int(_WORK / work_for_a_row)
    tried = min(max(affordable // _FEWEST_ROWS, _FEWEST_COLUMNS), _MOST_COLUMNS, len(columns.columns))
    count = min(max(affordable // tried, _FEWEST_ROWS), _MOST_ROWS, len(features))
    shuffles = min(max(min(affordable // tried, _MOST_ROWS) // count, 1), _MOST_SHUFFLES)

    rng = np.random.default_rng(0)
    chosen = rng.permutation(len(features))[:count]
    rows = features[chosen]
    outputs = predict(rows)
    wanted = targets[chosen] if targets.ndim == 2 else targets[chosen, None] == np.arange(outputs.shape[1])
    losses = np.square(outputs - wanted).sum(1)
    ends = np.cumsum([len(column.features) for column in columns.columns])
    starts = np.append(0, ends[:-1])
    found = []
    copies = np.tile(rows, (shuffles, 1))
    donors = np.concatenate([rng.permutation(count) for _ in range(shuffles)])
    for index in _likeliest(rows, outputs, starts, tried):
        own = slice(starts[index], ends[index])
        copies[:, own] = rows[donors, own]
        shuffled = predict(copies).reshape(shuffles, count, -1)
        copies[:, own] = np.tile(rows[:, own], (shuffles, 1))
        rises = np.square(shuffled - wanted).sum(2).mean(0) - losses
        found.append(Importance(columns.columns[index].name, float(rises.mean()), float(rises.std() / count**0.5)))
    return sorted(found, key=lambda each: -each.rise), count


def _work_of(named: tuple[str, Array]) -> int:
    """A prediction reads every number of a model, except that it follows only one path through a tree."""
    name, array = named
    if name.endswith(("feature_", "value_", "children_", "leaves_")):
        return 0
    return _WORK_FOR_A_TREE * array.size if name.endswith("roots_") else array.size


def _likeliest(rows: Array, outputs: Array, starts: Array, count: int) -> Array:
    """The `count` columns that have the features most correlated with the model's outputs."""
    if count == len(starts):
        return np.arange(count)
    centred = rows - rows.mean(0)
    covariances = np.linalg.norm(centred.T @ (outputs - outputs.mean(0)), axis=1)
    strengths = covariances / np.linalg.norm(centred, axis=0).clip(1e-12)
    return np.argsort(-np.maximum.reduceat(strengths, starts), kind="stable")[:count]
