"""A recurrent layer as a part of an ONNX graph, by ONNX's own RNN and LSTM operators. Tracing would unroll it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hornbook.engine.learner import Arrays
from hornbook.engine.onnx_graph import Value

_GATE_ORDER = [0, 3, 1, 2]  # torch has the input gate, forget gate, candidate and output gate; ONNX has i, o, f, c
_GATES: dict[str, tuple[str, dict[str, list[float]]]] = {
    "sigmoid": ("Sigmoid", {}),
    "hard-sigmoid": ("HardSigmoid", {"activation_alpha": [1 / 6], "activation_beta": [0.5]}),
    "tanh": ("Tanh", {}),
    "relu": ("Relu", {}),
}


def recurrent_layer(x: Value, saved: Arrays, stack: str, layer: int, gate: str | None) -> Value:
    """Map (T, B, inputs) to the hidden states (T, B, width), by one `layer` of the module that is saved as `stack`.

    A plain RNN has no `gate`.
    """
    weights = _layer_weights(saved, stack, layer)
    attributes: dict[str, Any] = {"hidden_size": weights[1].shape[1]}
    if gate:
        weights = [array.reshape(4, -1)[_GATE_ORDER].reshape(array.shape) for array in weights]
        activation, parameters = _GATES[gate]
        attributes |= {"activations": [activation, "Tanh", "Tanh"], **parameters}
    W, U, *biases = weights
    states = x.graph.op("LSTM" if gate else "RNN", x, W[None], U[None], np.concatenate(biases)[None], **attributes)
    return states.take(0, 1)  # the one direction


def _layer_weights(weights: Arrays, stack: str, layer: int) -> list[NDArray[Any]]:
    """W, U and their two biases, of torch's fused layer or of an unrolled cell."""
    if f"{stack}.weight_ih_l{layer}" in weights:
        return [weights[f"{stack}.{kind}_{source}_l{layer}"] for kind in ("weight", "bias") for source in ("ih", "hh")]
    sources = ("from_input", "from_hidden")
    return [weights[f"{stack}.cells.{layer}.{source}.{kind}"] for kind in ("weight", "bias") for source in sources]
