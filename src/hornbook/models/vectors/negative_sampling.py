"""The definition of word2vec's updates, one example at a time. `word2vec.py` has the idea and the models."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hornbook.models.arrays import sigmoid
from hornbook.models.vectors.word_vectors import Matrix


class Example(NamedTuple):
    """The forward and backward pass on one example. Its targets are the true word, and then the negative samples.

    Attributes:
        h: The mean of the input vectors, (dim,).
        p: The probability that each target is the true word, (targets,).
        loss: The binary cross-entropy, summed over the targets.
        gradient_h: The gradient of the loss with respect to h, (dim,).
        gradient_u: The same for each target's output vector, (targets, dim).
    """

    h: Matrix
    p: Matrix
    loss: float
    gradient_h: Matrix
    gradient_u: Matrix


def noise_weights(counts: NDArray[np.int64]) -> NDArray[np.floating]:
    """A word is drawn as a negative sample in proportion to this, which favours rare words more than a count does."""
    return counts**0.75


def loss_and_gradients(v: Matrix, u: Matrix, inputs: list[int], word: int, negatives: list[int]) -> Example:
    """Predict `word` from `inputs`, with the input vectors `v` and the output vectors `u`."""
    targets = [word, *negatives]
    labels = np.array([1] + [0] * len(negatives))
    h = v[inputs].mean(axis=0)
    scores = u[targets] @ h
    p = sigmoid(scores)
    loss = np.logaddexp(0, -scores[0]) + np.logaddexp(0, scores[1:]).sum()  # -ln p[0] - sum of ln(1 - p[1:])
    return Example(h, p, float(loss), gradient_h=(p - labels) @ u[targets], gradient_u=np.outer(p - labels, h))


def sgd_step(v: Matrix, u: Matrix, inputs: list[int], word: int, negatives: list[int], lr: float) -> float:
    """Update `v` and `u` in place on one example, and return its loss."""
    example = loss_and_gradients(v, u, inputs, word, negatives)
    np.subtract.at(v, inputs, lr * example.gradient_h)  # unlike `v[inputs] -= ...`, it updates a repeated word again
    np.subtract.at(u, [word, *negatives], lr * example.gradient_u)
    return example.loss


def cbow_step(v: Matrix, u: Matrix, context: list[int], centre: int, negatives: list[int], lr: float) -> float:
    """In CBOW a window is one example: its context words together predict its centre word."""
    return sgd_step(v, u, context, centre, negatives, lr)


def skipgram_step(v: Matrix, u: Matrix, context: list[int], centre: int, negatives: list[int], lr: float) -> float:
    """In skip-gram a window has one example for each of its context words."""
    return sum(sgd_step(v, u, [word], centre, negatives, lr) for word in context)
