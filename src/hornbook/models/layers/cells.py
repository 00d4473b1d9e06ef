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


class BothWays(nn.Module):
    """Stacked recurrent layers over whole, padded sequences, each read forwards and, if `bidirectional`, backwards.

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
        self.outputs = width * (1 + bidirectional)
        sizes = [inputs] + [self.outputs] * (layers - 1)
        self.forwards = nn.ModuleList(layer(size, width, 1, 0.0) for size in sizes)
        self.backwards = nn.ModuleList(layer(size, width, 1, 0.0) for size in sizes if bidirectional)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """(B, T, inputs) to (B, T, outputs). What stands at a padded place means nothing."""
        rows, steps = (torch.arange(size, device=x.device) for size in x.shape[:2])
        mirror = (rows[:, None] * len(steps) + (lengths[:, None] - 1 - steps) % len(steps)).flatten()

        def reverse(x: Tensor) -> Tensor:
            return x.flatten(0, 1).index_select(0, mirror).view(x.shape)

        for depth, forwards in enumerate(self.forwards):
            x = self.dropout(x) if depth else x
            states = [forwards(x)[0]]  # (B, T, width)
            if self.backwards:
                states.append(reverse(self.backwards[depth](reverse(x))[0]))
            x = torch.cat(states, dim=2)
        return x
