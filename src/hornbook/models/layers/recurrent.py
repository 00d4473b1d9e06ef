"""Recurrent cells, and the layers that run them over a sequence. A time step is written out in `cells.py`.

With their default activations the cells compute exactly what torch's fused `nn.RNN` and `nn.LSTM` do, from weights
of the same layout. The models run the fused layers for speed, and run these cells when the activation is changed.
"""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import torch
from torch import Tensor, nn

from hornbook.models.layers.activations import ACTIVATIONS
from hornbook.models.layers.cells import lstm_step, rnn_step
from hornbook.models.layers.dropout import Dropout

State = tuple[Tensor, ...]
"""The hidden state `(h,)` of a plain RNN, or the hidden state and the cell state `(h, c)` of an LSTM."""


class RecurrentCell(nn.Module):
    """Maps an input (B, inputs) and a state to the next state. The first tensor of a state is the output h."""

    state_tensors: ClassVar[int]

    def __init__(self, inputs: int, width: int, gates: int) -> None:
        super().__init__()
        self.width = width
        self.from_input = nn.Linear(inputs, gates * width)
        self.from_hidden = nn.Linear(width, gates * width)

    def weights(self) -> tuple[Tensor, Tensor, Tensor]:
        """W, U and b. As in torch's layers, the bias is kept in two parts."""
        return self.from_input.weight, self.from_hidden.weight, self.from_input.bias + self.from_hidden.bias

    def zero_state(self, x: Tensor) -> State:
        """The state before the first step, for the batch `x`."""
        return (x.new_zeros(len(x), self.width),) * self.state_tensors


class RNNCell(RecurrentCell):
    """One step of the network of Elman, "Finding Structure in Time", 1990: h' = tanh(W x + U h + b).

    Args:
        inputs: The size of the input x.
        width: The size of the hidden state h.

    Example:
        >>> import torch
        >>> from hornbook.models import RNNCell
        >>> cell = RNNCell(inputs=3, width=5)
        >>> x = torch.randn(2, 3)
        >>> (h,) = cell(x, cell.zero_state(x))
        >>> h.shape
        torch.Size([2, 5])
    """

    state_tensors = 1

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, gates=1)

    def forward(self, x: Tensor, state: State) -> State:
        """Map the input (B, inputs) and the state `(h,)` to the next state. h is (B, width)."""
        (h,) = state
        return (rnn_step(x, h, *self.weights()),)


class LSTMCell(RecurrentCell):
    """One step of an LSTM, in which three gates guard the cell state c.

    Hochreiter and Schmidhuber, "Long Short-Term Memory", 1997, with the forget gate of Gers et al., 2000.

    Args:
        inputs: The size of the input x.
        width: The size of the hidden state h, and of the cell state c.
        gate: The activation function of the three gates: "sigmoid", "hard-sigmoid", "tanh" or "relu".

    Example:
        >>> import torch
        >>> from hornbook.models import LSTMCell
        >>> cell = LSTMCell(inputs=3, width=5)
        >>> x = torch.randn(2, 3)
        >>> h, c = cell(x, cell.zero_state(x))
        >>> h.shape
        torch.Size([2, 5])
    """

    state_tensors = 2

    def __init__(self, inputs: int, width: int, gate: str = "sigmoid") -> None:
        super().__init__(inputs, width, gates=4)
        self.gate = ACTIVATIONS[gate]()

    def forward(self, x: Tensor, state: State) -> State:
        """Map the input (B, inputs) and the state `(h, c)` to the next state. h and c are (B, width)."""
        h, c = state
        step = lstm_step(x, h, c, *self.weights(), gate=self.gate)
        return step.h, step.c


class Unrolled(nn.Module):
    """Stacked cells, unrolled over time. It is called as torch's recurrent layers are with `batch_first`."""

    def __init__(
        self, cell: Callable[[int, int], RecurrentCell], inputs: int, width: int, layers: int, dropout: float
    ) -> None:
        super().__init__()
        input_sizes = [inputs] + [width] * (layers - 1)
        self.cells = nn.ModuleList(cell(size, width) for size in input_sizes)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, initial: State | None = None) -> tuple[Tensor, State]:
        """Map (B, T, inputs) to (B, T, width) and the final state. Each tensor of a state is (layers, B, width)."""
        final_states = []
        for layer, cell in enumerate(self.cells):
            assert isinstance(cell, RecurrentCell)
            if layer > 0:
                x = self.dropout(x)
            state = tuple(tensor[layer] for tensor in initial) if initial else cell.zero_state(x)
            outputs = []
            for x_t in x.unbind(1):
                state = cell(x_t, state)
                outputs.append(state[0])
            x = torch.stack(outputs, dim=1)
            final_states.append(state)
        return x, tuple(torch.stack(tensors) for tensors in zip(*final_states, strict=True))


def rnn_layers(inputs: int, width: int, layers: int, dropout: float) -> nn.Module:
    """Stacked `RNNCell`s, in torch's fused form. Dropout is applied between the layers."""
    return nn.RNN(inputs, width, layers, batch_first=True, dropout=dropout if layers > 1 else 0.0)


def lstm_layers(inputs: int, width: int, layers: int, dropout: float, gate: str = "sigmoid") -> nn.Module:
    """Stacked `LSTMCell`s. They are in torch's fused form, unless the activation of the gates is changed."""
    if gate == "sigmoid":
        return nn.LSTM(inputs, width, layers, batch_first=True, dropout=dropout if layers > 1 else 0.0)
    return Unrolled(partial(LSTMCell, gate=gate), inputs, width, layers, dropout)


class Bidirectional(nn.Module):
    """Stacked recurrent layers that read padded sequences forwards and, unless `bidirectional` is off, backwards.

    Schuster and Paliwal, "Bidirectional Recurrent Neural Networks", 1997. Each row is reversed within its own length,
    so both directions meet the padding last. torch's packed sequences do the same, but miss its fused CPU kernel.
    `layer` is `rnn_layers` or `lstm_layers`.
    """

    def __init__(
        self,
        layer: Callable[[int, int, int, float], nn.Module],
        inputs: int,
        width: int,
        layers: int,
        dropout: float,
        bidirectional: bool = True,
    ) -> None:
        super().__init__()
        self.outputs = 2 * width if bidirectional else width
        input_sizes = [inputs] + [self.outputs] * (layers - 1)
        self.forwards = nn.ModuleList(layer(size, width, 1, 0.0) for size in input_sizes)
        self.backwards = nn.ModuleList(layer(size, width, 1, 0.0) for size in input_sizes if bidirectional)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """Map (B, T, inputs) to (B, T, outputs). The output at a padded position means nothing."""
        for depth, forward_layer in enumerate(self.forwards):
            if depth > 0:
                x = self.dropout(x)
            states, _ = forward_layer(x)  # (B, T, width)
            if self.backwards:
                backward_states, _ = self.backwards[depth](_reverse(x, lengths))
                states = torch.cat([states, _reverse(backward_states, lengths)], dim=2)
            x = states
        return x


def _reverse(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each row of (B, T, width) within its own length. The padding stays at the end."""
    batch, steps, _ = x.shape
    reversed_steps = (lengths[:, None] - 1 - torch.arange(steps, device=x.device)) % steps
    row_starts = steps * torch.arange(batch, device=x.device)[:, None]
    return x.flatten(0, 1).index_select(0, (row_starts + reversed_steps).flatten()).view(x.shape)
