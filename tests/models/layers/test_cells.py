import numpy as np
import pytest
import torch
from torch import nn

from hornbook.models import LSTM, LSTMCell, RNNCell
from hornbook.models.layers.cells import lstm_step, rnn_step
from hornbook.models.layers.recurrent import Unrolled


@pytest.mark.parametrize(("cell", "fused"), [(RNNCell, nn.RNN), (LSTMCell, nn.LSTM)])
def test_readable_cells_equal_torchs(cell, fused):
    torch.manual_seed(0)
    ours, theirs = Unrolled(cell, 5, 7, layers=2, dropout=0), fused(5, 7, 2, batch_first=True)
    names = {"from_input": "ih", "from_hidden": "hh"}
    ours.load_state_dict(
        {
            f"cells.{layer}.{mine}.{part}": getattr(theirs, f"{part}_{other}_l{layer}")
            for layer in range(2)
            for mine, other in names.items()
            for part in ("weight", "bias")
        }
    )
    x = torch.randn(3, 6, 5, requires_grad=True)
    first, state = ours(x[:, :2])
    rest, state = ours(x[:, 2:], state)
    output, (expected, expected_state) = torch.cat([first, rest], dim=1), theirs(x)
    torch.testing.assert_close(output, expected)
    torch.testing.assert_close(state, expected_state if fused is nn.LSTM else (expected_state,))
    torch.testing.assert_close(torch.autograd.grad(output.sum(), x), torch.autograd.grad(expected.sum(), x))


def test_another_gate_runs_the_readable_cell():
    model = LSTM(11, width=8, gate="hard-sigmoid")
    assert isinstance(model.core.cells[0].gate, nn.Hardsigmoid)
    assert model(torch.zeros(2, 3, dtype=torch.long)).shape == (2, 3, 11)


def test_the_steps_on_arrays_equal_torchs_cells():
    torch.manual_seed(0)
    x, h, c = torch.randn(3, 4)

    def weights(cell):
        return [each.detach().numpy() for each in (cell.weight_ih, cell.weight_hh, cell.bias_ih + cell.bias_hh)]

    rnn, lstm = nn.RNNCell(4, 4), nn.LSTMCell(4, 4)
    np.testing.assert_allclose(rnn_step(x.numpy(), h.numpy(), *weights(rnn)), rnn(x, h).detach(), atol=1e-6)
    step = lstm_step(x.numpy(), h.numpy(), c.numpy(), *weights(lstm))
    np.testing.assert_allclose([step.h, step.c], torch.stack(lstm(x, (h, c))).detach(), atol=1e-6)
