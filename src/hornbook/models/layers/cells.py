"""Recurrent cells written out a step at a time, and the stack that runs them over a sequence.

With their default activations the cells compute exactly what torch's fused `nn.RNN` and `nn.LSTM` do, from weights
of the same layout. The models run the fused layers for speed, and these when the activation is changed.
"""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import torch
from torch import Tensor, nn

from hornbook.models.layers.activations import ACTIVATIONS
from hornbook.models.layers.dropout import Dropout

State = tuple[Tensor, ...]


class Cell(nn.Module):
    """Maps an input (B, inputs) and a state to the next state, whose first part is the output h (B, width)."""

    parts: ClassVar[int]

    def __init__(self, inputs: int, width: int, gates: int) -> None:
        super().__init__()
        self.width = width
        self.from_input = nn.Linear(inputs, gates * width)
        self.from_hidden = nn.Linear(width, gates * width)


class RNNCell(Cell):
    """Elman, "Finding Structure in Time", 1990."""

    parts = 1

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, gates=1)

    def forward(self, x: Tensor, state: State) -> State:
        (h,) = state
        return (torch.tanh(self.from_input(x) + self.from_hidden(h)),)  # h' = tanh(W x + U h + b)


class LSTMCell(Cell):
    """Hochreiter and Schmidhuber, "Long Short-Term Memory", 1997, with the forget gate of Gers et al., 2000."""

    parts = 2

    def __init__(self, inputs: int, width: int, gate: str = "sigmoid") -> None:
        super().__init__(inputs, width, gates=4)
        self.gate = ACTIVATIONS[gate]()

    def forward(self, x: Tensor, state: State) -> State:
        h, c = state
        i, f, g, o = (self.from_input(x) + self.from_hidden(h)).chunk(4, dim=1)  # each (B, width)
        c = self.gate(f) * c + self.gate(i) * torch.tanh(g)  # forget some of the memory, and let some input in
        return self.gate(o) * torch.tanh(c), c  # show some of the memory


class Unrolled(nn.Module):
    """Layers of cells, called as torch's recurrent layers are with `batch_first`."""

    def __init__(self, cell: Callable[[int, int], Cell], inputs: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.cells = nn.ModuleList(cell(width if layer else inputs, width) for layer in range(layers))
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """(B, T, inputs) to (B, T, width). Each part of the state is (layers, B, width)."""
        last = []
        for layer, cell in enumerate(self.cells):
            assert isinstance(cell, Cell)
            now = tuple(part[layer] for part in state) if state else (x.new_zeros(len(x), cell.width),) * cell.parts
            outputs = []
            for step in (self.dropout(x) if layer else x).unbind(1):
                now = cell(step, now)
                outputs.append(now[0])
            x = torch.stack(outputs, dim=1)
            last.append(now)
        return x, tuple(torch.stack(part) for part in zip(*last, strict=True))


def rnn_layers(inputs: int, width: int, layers: int, dropout: float) -> nn.Module:
    return nn.RNN(inputs, width, layers, batch_first=True, dropout=dropout if layers > 1 else 0.0)


def lstm_layers(inputs: int, width: int, layers: int, dropout: float, gate: str = "sigmoid") -> nn.Module:
    """Fused, unless the gates' activation is changed."""
    if gate == "sigmoid":
        return nn.LSTM(inputs, width, layers, batch_first=True, dropout=dropout if layers > 1 else 0.0)
    return Unrolled(partial(LSTMCell, gate=gate), inputs, width, layers, dropout)
