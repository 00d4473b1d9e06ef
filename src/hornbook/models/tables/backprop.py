"""Back-propagation by hand: the chain rule, applied one layer at a time from the loss back to the input.

Rumelhart, Hinton and Williams, "Learning Representations by Back-Propagating Errors", 1986.

A layer computes z = h W + b from the outputs h of the layer below. A hidden layer passes on f(z), where f is the
activation function. `delta` is the gradient of the loss by a layer's z.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.models.arrays import softmax


class Activation(NamedTuple):
    """A function h = f(z), and its derivative f'(z) as a function of h."""

    apply: Callable[[Array], Array]
    derivative: Callable[[Array], Array]


def layer_by_layer(
    x: Array, weights: Sequence[Array], biases: Sequence[Array], f: Activation
) -> Iterator[tuple[Array, Array]]:
    """The z and the h of each layer, for the batch x. The last layer has no activation function, so its h is its z."""
    h = x
    for layer, (W, b) in enumerate(zip(weights, biases, strict=True), 1):
        z = h @ W + b
        h = f.apply(z) if layer < len(weights) else z
        yield z, h


def forward(x: Array, weights: Sequence[Array], biases: Sequence[Array], f: Activation) -> list[Array]:
    """The forward pass: the batch x, the outputs of each hidden layer, and last the network's outputs."""
    return [x, *(h for _, h in layer_by_layer(x, weights, biases, f))]


def deltas(h: Sequence[Array], last_delta: Array, weights: Sequence[Array], f: Activation) -> list[Array]:
    """The chain rule: from the results h of `forward` and the delta of the last layer, the delta of every layer."""
    delta = [last_delta]
    for layer in reversed(range(1, len(weights))):
        delta.insert(0, (delta[0] @ weights[layer].T) * f.derivative(h[layer]))
    return delta


def backward(
    h: Sequence[Array],
    targets: Array,
    weights: Sequence[Array],
    f: Activation,
    loss: Callable[[Array, Array], tuple[float, Array]],
) -> tuple[list[Array], list[Array]]:
    """The definition: from the results h of `forward`, the gradient of the loss by each W and by each b."""
    _, last_delta = loss(h[-1], targets)
    delta = deltas(h, last_delta, weights, f)
    weight_gradients = [h[layer].T @ delta[layer] for layer in range(len(weights))]
    bias_gradients = [each.sum(axis=0) for each in delta]
    return weight_gradients, bias_gradients


def clip_by_norm(gradient: Array, threshold: float) -> Array:
    """The definition of gradient clipping: a gradient that is longer than the threshold is scaled down to it."""
    norm = float(np.linalg.norm(gradient))
    return gradient * (threshold / norm) if norm > threshold else gradient


def cross_entropy(logits: Array, labels: Array) -> tuple[float, Array]:
    """The mean of -ln softmax(logits)[label], and its gradient by the logits, which is (p - one_hot(label)) / n."""
    p = softmax(logits.T.copy(), axis=0).T  # NumPy sums a few classes much faster in this layout
    at_the_labels = (np.arange(len(labels)), labels)
    loss = -np.log(np.maximum(p[at_the_labels], np.finfo(p.dtype).tiny)).sum() / len(p)
    p[at_the_labels] -= 1
    return float(loss), p / len(p)


def squared_error(outputs: Array, targets: Array) -> tuple[float, Array]:
    """Half the mean squared error, as in scikit-learn, and its gradient by the outputs."""
    errors = outputs - targets
    return float(np.vdot(errors, errors)) / (2 * errors.size), errors / errors.size


_LEAK = 0.01
_SIGMOID = Activation(lambda z: 0.5 + 0.5 * np.tanh(0.5 * z), lambda h: h * (1 - h))  # tanh cannot overflow

ACTIVATIONS = {
    "relu": Activation(lambda z: np.maximum(z, 0), lambda h: h > 0),
    "leaky-relu": Activation(lambda z: np.maximum(z, _LEAK * z), lambda h: np.maximum(h > 0, h.dtype.type(_LEAK))),
    "tanh": Activation(np.tanh, lambda h: 1 - h * h),
    "sigmoid": _SIGMOID,
    "logistic": _SIGMOID,  # scikit-learn's name for it
    "identity": Activation(lambda z: z, np.ones_like),
}
