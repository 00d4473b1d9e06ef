"""Measuring the gradients of deep and of recurrent networks with random weights, on generated inputs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.models.layers.cells import lstm_step, rnn_step
from hornbook.models.tables.backprop import ACTIVATIONS, cross_entropy, deltas, forward

WIDTH = 32
_BATCH = 16
_CLASSES = 2
_IMAGINARY_STEP = 1e-100


def through_layers(activation: str, gain: float, depth: int, seed: int) -> Array:
    """The norm of δ in each hidden layer of a classifier. A seed gives every network the same random numbers."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(_BATCH, WIDTH))
    labels = rng.integers(_CLASSES, size=_BATCH)
    variance = (2 if activation == "relu" else 1) / WIDTH  # He et al., 2015, or Glorot and Bengio, 2010
    sizes = [WIDTH] * depth + [_CLASSES]
    weights = [gain * np.sqrt(variance) * rng.normal(size=(WIDTH, size)) for size in sizes]
    biases = [np.zeros(size) for size in sizes]
    f = ACTIVATIONS[activation]
    h = forward(x, weights, biases, f)
    _, last_delta = cross_entropy(h[-1], labels)
    return np.array([np.linalg.norm(delta) for delta in deltas(h, last_delta, weights, f)[:-1]])


@dataclass(frozen=True)
class Recurrent:
    """An RNN or an LSTM, and a sequence x with one number for each time step."""

    x: Array
    W: Array
    U: Array
    b: Array

    @classmethod
    def rnn(cls, gain: float, length: int, seed: int) -> Self:
        """An RNN whose matrix U is multiplied by `gain`."""
        x, W, U = _random_numbers(length, WIDTH, seed)
        return cls(x, W, gain * U, np.zeros(WIDTH))

    @classmethod
    def lstm(cls, forget_bias: float, length: int, seed: int) -> Self:
        """An LSTM whose other biases are 0."""
        return cls(*_random_numbers(length, 4 * WIDTH, seed), np.repeat([0, forget_bias, 0, 0], WIDTH))

    def gradient_norms(self) -> Array:
        """For each time step t, the norm of the derivative of the last hidden state with respect to x[t].

        The complex-step method needs only the forward pass: the imaginary part of f(x + iε) is ε f'(x). Nothing is
        subtracted, so even a tiny derivative keeps all its digits. Row t of the batch moves x[t].
        """
        sequences = self.x + 1j * _IMAGINARY_STEP * np.eye(len(self.x))
        h = np.zeros((len(sequences), WIDTH), complex)
        c = np.zeros_like(h)
        for x in sequences.T[:, :, None]:
            if len(self.b) == WIDTH:
                h = rnn_step(x, h, self.W, self.U, self.b)
            else:
                step = lstm_step(x, h, c, self.W, self.U, self.b, gate=ACTIVATIONS["sigmoid"].apply)  # takes complex z
                h = step.h
                c = step.c
        return np.linalg.norm(h.imag / _IMAGINARY_STEP, axis=1)


def _random_numbers(length: int, rows: int, seed: int) -> tuple[Array, Array, Array]:
    """The sequence, W and U. The weights are uniform, with the bound that torch gives them by default."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=length)
    W, U = np.hsplit(rng.uniform(-1, 1, (rows, 1 + WIDTH)) / np.sqrt(WIDTH), [1])
    return x, W, U
