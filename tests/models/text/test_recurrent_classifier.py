import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from hornbook.models.layers.recurrent import Bidirectional, lstm_layers, rnn_layers
from hornbook.models.text.recurrent_classifier import LSTMClassifier


@pytest.mark.parametrize(("layer", "peer"), [(lstm_layers, nn.LSTM), (rnn_layers, nn.RNN)])
def test_bidirectional_equals_torchs_layers_on_packed_sequences(layer, peer):
    torch.manual_seed(0)
    ours, theirs = Bidirectional(layer, 3, 5, 2, 0.0), peer(3, 5, 2, batch_first=True, bidirectional=True)
    for suffix, stack in (("", ours.forwards), ("_reverse", ours.backwards)):
        for depth, one in enumerate(stack):
            one.load_state_dict({name: theirs.state_dict()[f"{name[:-1]}{depth}{suffix}"] for name in one.state_dict()})
    x, lengths = torch.randn(3, 6, 3), torch.tensor([6, 4, 1])
    expected = pad_packed_sequence(theirs(pack_padded_sequence(x, lengths, True))[0], True)[0]
    is_word = torch.arange(6) < lengths[:, None]
    torch.testing.assert_close(ours(x, lengths)[is_word], expected[is_word])


@pytest.mark.parametrize("gate", ["sigmoid", "hard-sigmoid"])
@pytest.mark.parametrize("bidirectional", [True, False])
def test_padding_changes_no_score(gate, bidirectional):
    torch.manual_seed(0)
    model = LSTMClassifier(20, 3, gate, dim=4, width=4, layers=2, bidirectional=bidirectional).eval()
    ids = torch.randint(20, (2, 9, 2))
    torch.testing.assert_close(model(ids, torch.tensor([3, 9]))[:1], model(ids[:1, :3], torch.tensor([3])))
