import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import Perceptron
from torch import nn

import hornbook
from hornbook.lessons.networks.gradient_norms import WIDTH, Recurrent
from hornbook.models.layers.activations import ACTIVATIONS

CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
FUNCTIONS = ACTIVATIONS | {"identity": nn.Identity}


def leaf(values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


@pytest.mark.parametrize(
    ("gate", "labels"),
    [("and", [0, 0, 0, 1]), ("nor", [1, 0, 0, 0]), ("xor", [0, 1, 1, 0]), ("xnor", [1, 0, 0, 1])],
)
def test_the_perceptrons_updates_equal_scikit_learns(gate, labels):
    result = hornbook.show("xor", gate=gate, w="2 -1", b=1, steps=0).result
    model = Perceptron(shuffle=False, tol=None, max_iter=len(result["mistakes"]))
    model.fit(CORNERS, labels, coef_init=[[2.0, -1.0]], intercept_init=[1.0])
    assert_allclose([*result["w"], result["b"]], np.append(model.coef_, model.intercept_))
    assert result["separated"] == (gate in ("and", "nor"))


@pytest.mark.parametrize(("gate", "labels"), [("xor", [0, 1, 1, 0]), ("xnor", [1, 0, 0, 1])])
def test_a_hidden_layer_succeeds_where_the_perceptron_repeats_itself(gate, labels):
    lesson = hornbook.show("xor", gate=gate)
    assert "repeat for ever" in lesson.text()
    assert [row[-1] for row in lesson.steps[3].parts[3].rows] == labels
    assert_allclose(lesson.result["probabilities"], labels, atol=0.05)


@pytest.mark.parametrize("values", [{"activation": "identity", "steps": 1000}, {"hidden": 1}])
def test_a_network_with_one_line_for_a_boundary_fails_on_xor(values):
    lesson = hornbook.show("xor", **values)
    assert lesson.result["accuracy"] < 1
    assert "still one line" in lesson.text()


def test_the_activations_and_their_derivatives_equal_torchs():
    z = leaf([-30, -1.5, 0, 0.25, 4])
    result = hornbook.show("activations", z=z).result
    for name, values in result["values"].items():
        expected = ACTIVATIONS[name]()(z)
        assert_allclose(values, expected.detach(), atol=1e-15)
        assert_allclose(result["derivatives"][name], torch.autograd.grad(expected.sum(), z)[0], atol=1e-15)


def test_the_relus_join_the_points_with_straight_lines():
    heights = np.random.default_rng(0).normal(size=6)
    result = hornbook.show("activations", heights=heights).result
    x = np.linspace(0, 5, 41)
    built = result["bias"] + (x[:, None] - result["knots"]).clip(0) @ result["weights"]
    assert_allclose(built, np.interp(x, range(6), heights))


def test_the_error_of_a_parabola_is_a_quarter_of_the_squared_spacing():
    assert hornbook.show("activations", curve="square", units=12).result["error"] == pytest.approx(0.5**2 / 4)


@pytest.mark.parametrize(
    ("activation", "output", "sizes"),
    [
        ("sigmoid", "sigmoid", [2, 2, 2]),
        ("relu", "identity", [3, 4, 1]),
        ("tanh", "softmax", [1, 3, 2, 3]),
        ("leaky-relu", "tanh", [4, 2, 3, 2]),
    ],
)
def test_backpropagation_equals_autograd(activation, output, sizes):
    rng = np.random.default_rng(0)
    a = torch.tensor(rng.normal(size=sizes[0]))
    y = torch.eye(sizes[-1])[-1]
    given = {"x": a, "y": y, "activation": activation, "output": output}
    layers = range(1, len(sizes))
    z = []
    for layer in layers:
        given[f"w{layer}"] = leaf(rng.normal(size=(sizes[layer], sizes[layer - 1])))
        given[f"b{layer}"] = leaf(rng.normal(size=sizes[layer]))
        z.append(given[f"w{layer}"] @ a + given[f"b{layer}"])
        z[-1].retain_grad()
        a = FUNCTIONS[output if layer == layers[-1] else activation]()(z[-1])
    loss = -a[-1].log() if output == "softmax" else (a - y).square().sum() / 2
    loss.backward()

    lesson = hornbook.show("backprop", set=given)
    assert lesson.result["loss"] == pytest.approx(loss.item())
    assert_allclose(lesson.result["output"], a.detach())
    for index, layer in enumerate(layers):
        W = given[f"w{layer}"]
        assert_allclose(lesson.result["z"][index], z[index].detach())
        assert_allclose(lesson.result["delta"][index], z[index].grad)
        assert_allclose(lesson.result["weight_gradients"][index], W.grad)
        assert_allclose(lesson.result["bias_gradients"][index], given[f"b{layer}"].grad)
        assert_allclose(lesson.result["new_weights"][index], W.detach() - 0.5 * W.grad)
    assert "They agree" in lesson.text()


@pytest.mark.parametrize(
    "values", [{"x": "1 2 3"}, {"y": "0 1 0"}, {"w1": "1; 2; 3"}, {"w2": "1 2 3"}, {"b3": "1 2"}, {"output": "softmax"}]
)
def test_the_rest_of_the_network_is_made_to_fit_one_input(values):
    assert hornbook.show("backprop", **values).result["largest_difference"] < 1e-8


@pytest.mark.parametrize(
    ("values", "sentence"),
    [
        ({"activation": "relu", "w1": "2 -1; 1 1"}, "ReLU's corner"),
        ({"output": "identity", "lr": 10}, "this step was too long"),
        ({"output": "softmax", "b2": "0 1000"}, "too small for the computer"),
    ],
)
def test_backprop_says_what_went_wrong(values, sentence):
    assert sentence in hornbook.show("backprop", **values).text()
    assert sentence not in hornbook.show("backprop").text()


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("backprop", {"x": "1 2 3", "w1": "1 2; 3 4"}, "each of its 3 inputs"),
        ("backprop", {"w1": "1 2; 3 4", "b1": "1"}, "b1 needs 2"),
        ("backprop", {"w2": "1 2", "y": "1 0"}, "last layer has 1"),
        ("backprop", {"output": "softmax", "y": "1 1"}, "one-hot"),
        ("xor", {"w": "100 0"}, "between -10 and 10"),
    ],
)
def test_a_wrong_input_gets_a_message_that_teaches(name, values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show(name, **values)


@pytest.mark.parametrize(
    ("network", "layer"), [(Recurrent.rnn(4, 30, 0), nn.RNN), (Recurrent.lstm(0, 30, 0), nn.LSTM)], ids=["rnn", "lstm"]
)
def test_the_gradients_through_time_equal_autograds(network, layer):
    layer = layer(1, WIDTH).double()
    for parameter, values in zip(layer.parameters(), [network.W, network.U, network.b, 0 * network.b], strict=True):
        parameter.data = torch.tensor(values, dtype=torch.float64)
    jacobian = torch.autograd.functional.jacobian(lambda x: layer(x[:, None])[0][-1], torch.tensor(network.x))
    assert_allclose(network.gradient_norms(), jacobian.norm(dim=0), rtol=1e-6)


def test_the_gradients_through_layers_equal_autograds():
    rng = np.random.default_rng(3)
    h = leaf(rng.normal(size=(16, WIDTH)))
    labels = torch.tensor(rng.integers(2, size=16))
    z = []
    for size in [WIDTH] * 6 + [2]:
        z.append(h @ torch.tensor(rng.normal(0, WIDTH**-0.5, (WIDTH, size))))
        h = z[-1].sigmoid()
    expected = [delta.norm() for delta in torch.autograd.grad(nn.functional.cross_entropy(z[-1], labels), z[:-1])]
    assert_allclose(hornbook.show("梯度消失", depth=6, length=2, seed=3).result["by_layer"]["sigmoid"], expected)


def test_by_default_each_fate_of_a_gradient_is_seen():
    _, layers, time, _ = (step["text"].split() for step in hornbook.show("vanishing-gradients").to_dict()["steps"])
    assert "> vanishes survives survives explodes" in " ".join(layers)
    assert "> vanishes explodes vanishes survives" in " ".join(time)


@pytest.mark.parametrize("clip", [2, 20])
def test_clipping_equals_torchs(clip):
    weights = leaf([0, 0, 0])
    weights.grad = torch.tensor([3, -4, 12], dtype=torch.float64)
    result = hornbook.show("梯度裁剪", gradient=weights.grad, clip=clip, w=2, depth=3, length=2).result
    nn.utils.clip_grad_norm_(weights, clip)
    assert_allclose(result["clipped"], weights.grad, rtol=1e-6)
    assert result["chain"] == {"sigmoid": 1 / 8, "relu": 8}
