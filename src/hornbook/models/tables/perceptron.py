"""The perceptron: after each mistake, add the row to the weights if its label is +1, or subtract it if that is -1.

Rosenblatt, "The Perceptron: A Probabilistic Model for Information Storage and Organization in the Brain", 1958.

If the classes are linearly separable, the mistakes come to an end. If they are not, as for XOR, they never do.

Departures: where the classes did not separate, the last weights are arbitrary, so `Perceptron` gives the average over
all steps (Freund and Schapire, "Large Margin Classification Using the Perceptron Algorithm", 1999). The rule runs on
standardised features. With more than two classes, each is trained against the rest.

`Perceptron` is in `estimators/perceptron.py`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hornbook.kernels.blocks import Array


class Visit(NamedTuple):
    """What happened at one row. w and b are the weights afterwards."""

    score: float
    is_mistake: bool
    w: Array
    b: float


def perceptron_pass(X: Array, y: Array, w: Array, b: float) -> Iterator[Visit]:
    """The definition of one epoch from the weights w and b, for labels y of +1 and -1."""
    for x, label in zip(X, y, strict=True):
        score = w @ x + b
        is_mistake = label * score <= 0
        if is_mistake:
            w = w + label * x
            b = b + label
        yield Visit(score, is_mistake, w, b)


def perceptron_rule(X: Array, y: Array, epochs: int) -> tuple[Array, float]:
    """The weights w and b after so many epochs from zero."""
    w = np.zeros(X.shape[1])
    b = 0.0
    for _ in range(epochs):
        *_, last = perceptron_pass(X, y, w, b)
        w = last.w
        b = last.b
    return w, b
