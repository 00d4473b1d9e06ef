"""The network of the lesson on backpropagation: its inputs, its passes and its diagram."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hornbook.errors import HornbookError
from hornbook.i18n import tr, tr_noop
from hornbook.kernels.blocks import Array
from hornbook.lessons import inputs
from hornbook.lessons.inputs import shape_of
from hornbook.lessons.latex import rounded
from hornbook.lessons.networks.notation import DEFINITIONS
from hornbook.models.arrays import softmax
from hornbook.models.tables import backprop

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_UNITS = 4
_DEFAULT_INPUT = (1.0, 2.0, -1.0, 0.5)
_DEFAULT_WEIGHTS = (0.5, -0.1, 0.3, 0.4, -0.6, 0.8, 0.2)
EPSILON = 1e-6


def _weights(help: str) -> Any:
    return inputs.optional(inputs.matrix("0.5 -0.1; 0.3 0.4", help, _MOST_UNITS, _MOST_UNITS))


def _numbers(help: str) -> Any:
    return inputs.optional(inputs.vector("1 2", help, most=_MOST_UNITS))


@dataclass(frozen=True)
class Inputs:
    """One example and a network. Whatever is not given is chosen to fit the rest."""

    x: Array | None = _numbers(tr_noop("the input of the network"))
    y: Array | None = _numbers(tr_noop("the target, one number for each output"))
    w1: Array | None = _weights(tr_noop("the weights of layer 1: a row for each unit, and a column for each input"))
    b1: Array | None = _numbers(tr_noop("the biases of layer 1; by default they are 0"))
    w2: Array | None = _weights(tr_noop("the weights of layer 2"))
    b2: Array | None = _numbers(tr_noop("the biases of layer 2"))
    w3: Array | None = _weights(tr_noop("the weights of a third layer, if you want one"))
    b3: Array | None = _numbers(tr_noop("the biases of layer 3"))
    activation: str = inputs.choice(
        "sigmoid", tr_noop("the activation function of the hidden units"), tuple(DEFINITIONS)
    )
    output: str = inputs.choice(
        "sigmoid",
        tr_noop("that of the last layer; softmax takes cross-entropy, and the others squared error"),
        (*DEFINITIONS, "softmax"),
    )
    lr: float = inputs.number("0.5", tr_noop("the learning rate"), 0, 100)


@dataclass(frozen=True)
class Network:
    """A network and its one example. As in the textbooks, each matrix has a row for each unit of its layer."""

    x: Array
    y: Array
    weights: list[Array]
    biases: list[Array]
    activation: str
    output: str

    @classmethod
    def of(cls, given: Inputs) -> Self:
        """The student's numbers, with fitting values for those that are not given."""
        depth = 2 if given.w3 is None and given.b3 is None else 3
        given_weights = [given.w1, given.w2, given.w3][:depth]
        given_biases = [given.b1, given.b2, given.b3][:depth]
        sizes = _sizes(given, given_weights, given_biases)
        weights = []
        biases = []
        for layer, (before, units) in enumerate(pairwise(sizes)):
            W = given_weights[layer]
            b = given_biases[layer]
            weights.append(np.resize(np.roll(_DEFAULT_WEIGHTS, -4 * layer), (units, before)) if W is None else W)
            biases.append(np.zeros(units) if b is None else b)
            _check_layer(layer + 1, weights[-1], biases[-1], before)
        x = np.array(_DEFAULT_INPUT[: sizes[0]]) if given.x is None else given.x
        y = np.eye(sizes[-1])[0] if given.y is None else given.y
        _check_target(y, sizes[-1], given.output)
        return cls(x, y, weights, biases, given.activation, given.output)

    def forward(self) -> tuple[list[Array], list[Array]]:
        """The z of each layer, and the a of each layer after the input x."""
        layers = backprop.layer_by_layer(self.x, self._matrices, self.biases, self._f)
        z, a = map(list, zip(*layers, strict=True))
        a[-1] = softmax(z[-1]) if self.output == "softmax" else backprop.ACTIVATIONS[self.output].apply(z[-1])
        return z, [self.x, *a]

    def loss(self) -> float:
        """The loss of the example."""
        value, _ = self._loss(self._batch_outputs()[-1], self.y[None])
        return value

    def deltas(self) -> list[Array]:
        """The gradient of the loss by the z of each layer."""
        h = self._batch_outputs()
        _, last_delta = self._loss(h[-1], self.y[None])
        return [delta[0] for delta in backprop.deltas(h, last_delta, self._matrices, self._f)]

    def gradients(self) -> tuple[list[Array], list[Array]]:
        """The gradient of the loss by each matrix and by each bias."""
        of_matrices, of_biases = backprop.backward(
            self._batch_outputs(), self.y[None], self._matrices, self._f, self._loss
        )
        return [each.T for each in of_matrices], of_biases

    def finite_differences(self) -> list[Array]:
        """The same gradients, of the matrices and then of the biases, from forward passes alone."""
        moved = replace(self, weights=[W.copy() for W in self.weights], biases=[b.copy() for b in self.biases])
        estimates = []
        for parameters in moved.weights + moved.biases:
            estimate = np.zeros_like(parameters)
            for index, value in np.ndenumerate(parameters.copy()):
                parameters[index] = value + EPSILON
                above = moved.loss()
                parameters[index] = value - EPSILON
                below = moved.loss()
                parameters[index] = value
                estimate[index] = (above - below) / (2 * EPSILON)
            estimates.append(estimate)
        return estimates

    def after_step(self, learning_rate: float) -> Self:
        """The network after one step of gradient descent."""
        of_weights, of_biases = self.gradients()
        weights = [W - learning_rate * gradient for W, gradient in zip(self.weights, of_weights, strict=True)]
        biases = [b - learning_rate * gradient for b, gradient in zip(self.biases, of_biases, strict=True)]
        return replace(self, weights=weights, biases=biases)

    @property
    def _matrices(self) -> list[Array]:
        return [W.T for W in self.weights]

    @property
    def _f(self) -> backprop.Activation:
        return backprop.ACTIVATIONS[self.activation]

    def _batch_outputs(self) -> list[Array]:
        return backprop.forward(self.x[None], self._matrices, self.biases, self._f)

    def _loss(self, z: Array, targets: Array) -> tuple[float, Array]:
        """The loss and its gradient by the last z. Textbooks sum the squared errors, where training takes the mean."""
        if self.output == "softmax":
            return backprop.cross_entropy(z, targets.argmax(axis=1))
        f = backprop.ACTIVATIONS[self.output]
        a = f.apply(z)
        mean, gradient = backprop.squared_error(a, targets)
        return a.size * mean, a.size * gradient * f.derivative(a)


def draw_network(
    axes: "Axes", network: Network, labels: Sequence[Sequence[str]], current: int = 0, colour: str = "C0"
) -> None:
    """The units with their `labels`. The weights that lead into the layer `current` are coloured and written out."""
    heights = [[(len(layer) - 1) / 2 - unit for unit in range(len(layer))] for layer in labels]
    for layer, W in enumerate(network.weights, 1):
        for (unit, source), weight in np.ndenumerate(W):
            start = heights[layer - 1][source]
            end = heights[layer][unit]
            axes.plot([layer - 1, layer], [start, end], color=colour if layer == current else "lightgrey")
            if layer == current:
                box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
                axes.text(
                    layer - 0.63, 0.63 * start + 0.37 * end, rounded(weight), ha="center", va="center", size=9, bbox=box
                )
    for layer, texts in enumerate(labels):
        for height, text in zip(heights[layer], texts, strict=True):
            box = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": "grey"}
            axes.text(layer, height, text, ha="center", va="center", size=9, bbox=box)
    top = max(each[0] for each in heights) + 0.4
    axes.set(xlim=(-0.3, len(labels) - 0.7), ylim=(-top, top))
    axes.set_axis_off()


def _sizes(given: Inputs, weights: list[Array | None], biases: list[Array | None]) -> list[int]:
    """The number of inputs, and of each layer's units, from the first of the student's numbers that tells it."""
    depth = len(weights)
    rows = [given.x, *(b if W is None else W for W, b in zip(weights, biases, strict=True))]
    columns = [*(None if W is None else W.T for W in weights), given.y]
    defaults = [2] * depth + [2 if given.output == "softmax" else 1]
    return [
        next((len(each) for each in clues if each is not None), default)
        for *clues, default in zip(rows, columns, defaults, strict=True)
    ]


def _check_layer(layer: int, W: Array, b: Array, inputs: int) -> None:
    if W.shape[1] != inputs:
        raise HornbookError(
            tr(
                "w{layer} is {shape}. It needs a row for each unit, and a column for each of its {count} inputs.",
                layer=layer,
                shape=shape_of(W),
                count=inputs,
            )
        )
    if len(b) != len(W):
        raise HornbookError(
            tr("Each unit has one row of w{layer} and one bias, so b{layer} needs {count}.", layer=layer, count=len(W))
        )


def _check_target(y: Array, outputs: int, output: str) -> None:
    if len(y) != outputs:
        raise HornbookError(tr("y needs one number for each output, and the last layer has {count}.", count=outputs))
    if output == "softmax" and (outputs < 2 or sorted(y) != [0] * (outputs - 1) + [1]):
        raise HornbookError(tr('Softmax needs two outputs or more, and a one-hot target such as y="0 1".'))
