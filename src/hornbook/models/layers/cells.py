"""One time step of a plain RNN and of an LSTM, on arrays or on tensors. The layers are in `recurrent.py`.

The input x is (..., inputs), and the hidden state h is (..., width). The weights have torch's layout: W is
(width, inputs), U is (width, width) and b is (width,). An LSTM has four times as many rows: those of the input gate,
the forget gate, the candidate and the output gate, in that order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from hornbook.models.arrays import AnyArray, array_module, sigmoid


def rnn_step(x: AnyArray, h: AnyArray, W: AnyArray, U: AnyArray, b: AnyArray) -> AnyArray:
    """The next hidden state, h' = tanh(W x + U h + b)."""
    return array_module(x).tanh(x @ W.T + h @ U.T + b)


@dataclass(frozen=True)
class LSTMStep(Generic[AnyArray]):
    """The gates of one step, and the cell state c and the hidden state h after it. Each is (..., width)."""

    input_gate: AnyArray
    forget_gate: AnyArray
    candidate: AnyArray
    output_gate: AnyArray
    c: AnyArray
    h: AnyArray


def lstm_step(
    x: AnyArray,
    h: AnyArray,
    c: AnyArray,
    W: AnyArray,
    U: AnyArray,
    b: AnyArray,
    gate: Callable[[AnyArray], AnyArray] = sigmoid,
) -> LSTMStep[AnyArray]:
    """One step of an LSTM from the hidden state h and the cell state c. `gate` is the gates' activation function."""
    xp = array_module(x)
    z = x @ W.T + h @ U.T + b
    i, f, g, o = xp.moveaxis(z.reshape(*z.shape[:-1], 4, -1), -2, 0)
    input_gate = gate(i)
    forget_gate = gate(f)
    output_gate = gate(o)
    candidate = xp.tanh(g)
    c = forget_gate * c + input_gate * candidate
    h = output_gate * xp.tanh(c)
    return LSTMStep(input_gate, forget_gate, candidate, output_gate, c, h)
