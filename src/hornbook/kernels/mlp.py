"""Back-propagation in place, with dropout. The definition is in `hornbook.models.tables.backprop`.

All the parameters lie in one flat array, and their gradient in another. An optimizer then updates them in a few NumPy
calls, however many layers there are.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from hornbook.kernels.blocks import Array

OutputLoss = Callable[[Array, Array], tuple[float, Array]]
"""From outputs and targets to the mean loss, and its gradient by the outputs."""


class Differentiable(Protocol):
    """An activation function."""

    @property
    def apply(self) -> Callable[[Array], Array]:
        """The function itself."""

    @property
    def derivative(self) -> Callable[[Array], Array]:
        """Its derivative, as a function of its output."""


class FlatMLP:
    """`weights` and `biases` are views of the array `parameters`, and `gradient` has the same layout.

    Args:
        sizes: The number of units of each layer, from the input to the output.
        activation: Of the hidden layers.
        dtype: Of the parameters.
        rng: Draws the first parameters, and then the dropout masks.
    """

    def __init__(self, sizes: Sequence[int], activation: Differentiable, dtype: type, rng: np.random.Generator) -> None:
        self.activation = activation
        self.rng = rng
        self._shapes = list(pairwise(sizes))
        self._weight_count = sum(map(math.prod, self._shapes))
        self.parameters: Array = np.zeros(self._weight_count + sum(sizes[1:]), dtype)
        self.gradient = np.zeros_like(self.parameters)
        self.weights, self.biases = self._views(self.parameters)
        self.weight_gradients, self.bias_gradients = self._views(self.gradient)
        for W, b in zip(self.weights, self.biases, strict=True):
            bound = np.sqrt(6 / sum(W.shape))  # the initialisation of Glorot and Bengio, 2010
            W[:] = rng.uniform(-bound, bound, W.shape)
            b[:] = rng.uniform(-bound, bound, b.shape)

    def _views(self, flat: Array) -> tuple[list[Array], list[Array]]:
        """Each layer's matrix and each layer's bias. All the matrices come first in the array."""
        weights = []
        biases = []
        weight_start = 0
        bias_start = self._weight_count
        for inputs, outputs in self._shapes:
            weights.append(flat[weight_start : weight_start + inputs * outputs].reshape(inputs, outputs))
            biases.append(flat[bias_start : bias_start + outputs])
            weight_start += inputs * outputs
            bias_start += outputs
        return weights, biases

    def backpropagate(self, x: Array, targets: Array, loss: OutputLoss, dropout: float = 0.0) -> float:
        """Return the loss on a batch, and write its gradient into `gradient`."""
        inputs = [x]
        derivatives = []
        for W, b in zip(self.weights[:-1], self.biases[:-1], strict=True):
            h = self.activation.apply(inputs[-1] @ W + b)
            derivative = self.activation.derivative(h)
            if dropout:
                is_kept = self.rng.random(h.shape, np.float32) >= dropout
                mask = is_kept * h.dtype.type(1 / (1 - dropout))
                h = h * mask
                derivative = derivative * mask
            inputs.append(h)
            derivatives.append(derivative)
        value, delta = loss(inputs[-1] @ self.weights[-1] + self.biases[-1], targets)

        ones = np.ones(len(x), x.dtype)  # a product with ones is faster than a sum over the rows
        for layer in reversed(range(len(self.weights))):
            np.matmul(inputs[layer].T, delta, out=self.weight_gradients[layer])
            np.matmul(ones, delta, out=self.bias_gradients[layer])
            if layer > 0:
                delta = np.dot(delta, self.weights[layer].T)
                delta *= derivatives[layer - 1]
        return value

    def penalise(self, l1: float, l2: float) -> float:
        """Return l1 |W|_1 + l2 |W|^2 / 2, summed over the matrices, and add its gradient to `gradient`."""
        weights = self.parameters[: self._weight_count]
        gradient = self.gradient[: self._weight_count]
        gradient += l2 * weights
        penalty = l2 * float(weights @ weights) / 2
        if l1:
            gradient += l1 * np.sign(weights)
            penalty += l1 * float(np.abs(weights).sum())
        return penalty
