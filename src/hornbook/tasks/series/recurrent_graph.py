"""A recurrent forecaster as a part of an ONNX graph."""

import numpy as np
from torch import nn

from hornbook.engine.descent import to_arrays
from hornbook.engine.onnx_graph import Value
from hornbook.tasks.common.recurrent_graph import recurrent_layer
from hornbook.tasks.series.window_graph import GraphWindows, joined


def forecaster_in_graph(model: nn.Module, layers: int, gate: str | None, windows: GraphWindows) -> Value:
    """As `Forecaster.forward`. A plain RNN has no `gate`."""
    graph = windows.values.graph
    weights = to_arrays(model.state_dict())
    features = [
        windows.values.unsqueeze(2),
        windows.last_season.unsqueeze(2),
        windows.calendar,
        windows.covariate_steps,
    ]
    states = graph.op("Transpose", joined(features, axis=2).astype(np.float32), perm=[1, 0, 2])  # (tau, series, inputs)
    for layer in range(layers):
        states = recurrent_layer(states, weights, "core", layer, gate)
    last_state = states.take(-1, 0).astype(np.float64)
    forecasts = last_state @ weights["head.weight"].T + weights["head.bias"]
    forecasts += windows.values @ weights["linear_head.weight"].T
    if windows.covariate_rows:
        forecasts += windows.covariate_rows @ weights["covariate_head.weight"].T
    return forecasts
