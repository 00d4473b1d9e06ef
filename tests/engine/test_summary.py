import torch

from hornbook.engine.summary import summarise
from hornbook.models import GPT, LSTM


def test_a_gpts_flops_and_parameters_by_hand():
    model, t, d, v = GPT(11, context=8, layers=2, heads=2, width=16), 8, 16, 11
    layers = summarise(model, torch.zeros(1, t, dtype=torch.long))
    assert sum(layer.parameters for layer in layers) == sum(weight.numel() for weight in model.parameters())
    assert sum(layer.flops for layer in layers) == 2 * (24 * t * d * d + 4 * t * t * d) + 2 * t * d * v
    by_name = {layer.name: layer for layer in layers}
    assert by_name["blocks.0.attention"].flops == 4 * t * t * d
    assert by_name["blocks.0.feed_forward.linear1"].output == [1, t, 4 * d]


def test_a_fused_lstm_is_counted():
    layers = summarise(LSTM(11, width=16), torch.zeros(1, 5, dtype=torch.long))
    assert next(layer.flops for layer in layers if layer.name == "core") == 5 * 2 * 8 * 16 * 16
