import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import signal
from torch import nn
from torch.nn import functional as F

import hornbook
from hornbook.lessons.cnns.deep_networks import twins
from hornbook.lessons.steps import Matrix
from hornbook.models.images.costs import shuffled_order
from hornbook.models.images.mobilenet import DepthwiseSeparable
from hornbook.models.images.shufflenet import ChannelShuffle, ShuffleUnit
from hornbook.models.images.squeezenet import Fire

ONE_OR_TWO = st.integers(1, 2)
UP_TO_THREE = st.integers(1, 3)


def typed(matrices):
    matrices = matrices.reshape(-1, *matrices.shape[-2:]).tolist()
    return " | ".join("; ".join(" ".join(map(str, row)) for row in matrix) for matrix in matrices)


def whole_numbers(*shape):
    return torch.randint(-5, 6, shape, generator=torch.Generator().manual_seed(sum(shape))).double()


@settings(max_examples=40)
@given(
    st.tuples(ONE_OR_TWO, ONE_OR_TWO, ONE_OR_TWO),
    UP_TO_THREE,
    UP_TO_THREE,
    st.integers(0, 2),
    ONE_OR_TWO,
    st.booleans(),
)
def test_convolution_equals_torchs(channels, rows, stride, padding, dilation, transposed):
    groups, inputs, filters = channels
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    x = whole_numbers(groups * inputs, 5, 6)
    kernels = whole_numbers(groups * filters, inputs, rows, 2)
    kind = nn.ConvTranspose2d if transposed else nn.Conv2d
    layer = kind(groups * inputs, groups * filters, (rows, 2), **options).double().requires_grad_(False)
    by_input = kernels.unflatten(0, (groups, filters)).transpose(1, 2).flatten(0, 1)
    layer.weight.copy_(by_input if transposed else kernels)
    layer.bias.fill_(2)
    lesson = hornbook.show(
        "convolution", input=typed(x), kernel=typed(kernels), bias=2, transposed=transposed, **options
    )
    assert lesson.result["output"].tolist() == layer(x).squeeze(0).tolist()
    assert lesson.result["parameters"] == sum(map(torch.numel, layer.parameters()))


def test_convolution_is_worked_with_the_numbers_in_the_formula():
    lesson = hornbook.show("卷积", input="1 2 3; 4 5 6; 7 8 9", kernel="1 0; 0 -1", stride=1)
    assert lesson.result["output"].tolist() == [[-4, -4], [-4, -4]]
    assert "2 × 1 + 3 × 0 + 5 × 0 + 6 × (-1) = -4" in lesson.text()


@pytest.mark.parametrize(
    "values", [{"groups": 4}, {"dilation": 4}, {"transposed": True, "padding": 4}, {"input": "7"}, {"kernel": "1 | 2"}]
)
def test_what_is_not_given_is_chosen_to_fit(values, check_lesson):
    check_lesson(hornbook.show("convolution", **values))


def test_a_picture_is_convolved_and_pooled(tmp_path, check_lesson):
    pixels = np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "noise.png")
    convolved = hornbook.show("convolution", input=tmp_path / "noise.png", kernel="1 2; 0 -3")
    pooled = hornbook.show("pooling", input=tmp_path / "noise.png")
    assert (convolved.result["output"] == signal.correlate2d(pixels, [[1, 2], [0, -3]], "valid")).all()
    assert (pooled.result["output"] == pixels.reshape(10, 2, 15, 2).max((1, 3))).all()
    check_lesson(convolved)
    check_lesson(pooled)


@settings(max_examples=30)
@given(st.integers(3, 7), UP_TO_THREE, UP_TO_THREE, st.integers(0, 1))
def test_pooling_equals_torchs(rows, size, stride, padding):
    assume(2 * padding <= size)
    x = whole_numbers(1, rows, 5)
    result = hornbook.show("pooling", input=x[0], size=size, stride=stride, padding=padding, levels="4 3 1").result
    maxima, indices = F.max_pool2d(x, size, stride, padding, return_indices=True)
    unpooled = torch.zeros(x.numel()).double().index_put([indices.ravel()], maxima.ravel())
    assert result["output"].tolist() == maxima[0].tolist()
    assert result["indices"].tolist() == indices[0].tolist()
    assert result["unpooled"].ravel().tolist() == unpooled.tolist()
    assert result["mean"] == pytest.approx(F.avg_pool2d(x, size, stride, padding)[0].numpy())
    assert result["pyramid"].tolist() == torch.cat([F.adaptive_max_pool2d(x, n).ravel() for n in (4, 3, 1)]).tolist()


@settings(max_examples=25)
@given(st.lists(st.tuples(UP_TO_THREE, ONE_OR_TWO, ONE_OR_TWO), min_size=1, max_size=3))
def test_the_receptive_field_is_where_the_gradient_reaches(layers):
    x = y = torch.ones(1, 1, 40, requires_grad=True)
    for kernel, stride, dilation in layers:
        y = F.conv1d(y, torch.ones(1, 1, kernel), stride=stride, dilation=dilation)
    (gradient,) = torch.autograd.grad(y[0, 0, 0], x)
    paths = np.trim_zeros(gradient.ravel().numpy())
    kernels, strides, dilations = zip(*layers, strict=True)
    lesson = hornbook.show("receptive-field", kernels=kernels, strides=strides, dilations=dilations)
    assert lesson.result["receptive_field"] == len(paths)
    assert ("has gaps" in lesson.text()) == (0 in paths)
    listed = [part.values[0].tolist() for part in lesson.steps[1].parts if isinstance(part, Matrix)]
    assert listed == [paths.tolist()] or len(paths) > 24


def test_the_costs_are_those_of_the_real_blocks():
    blocks = {
        "standard": nn.Conv2d(48, 48, 3),
        "group": nn.Conv2d(48, 48, 3, groups=3),
        "separable": DepthwiseSeparable(48, 48, 1),
        "fire": Fire(48, 6, 48, norm=True),
        "shuffle": ShuffleUnit(48, 48, 1, groups=3, first_groups=3),
    }
    weights = {name: sum(w.numel() for w in block.parameters() if w.ndim == 4) for name, block in blocks.items()}
    result = hornbook.show("light-convolutions", in_channels=48, out_channels=48, groups=3, size=10).result
    assert result["weights"] == weights
    assert result["multiply_adds"] == {name: 100 * count for name, count in weights.items()}
    assert result["ratios"]["separable"] == pytest.approx(1 / 48 + 1 / 9)


def test_the_shuffled_order_is_that_of_the_real_layer():
    assert ChannelShuffle(3)(torch.arange(12).view(1, 12, 1, 1)).ravel().tolist() == shuffled_order(12, 3).tolist()


def test_the_residual_exercise_has_the_gradients_of_autograd():
    answer = hornbook.show("residual", quiz=True, seed=3).answer
    x = plain = residual = torch.ones((), requires_grad=True)
    for slope in map(float, answer.inputs["derivatives"].split()):
        plain = slope * plain
        residual = slope * residual + residual
    for name, y in {"plain": plain, "residual": residual}.items():
        assert answer.result["gradient"][name] == pytest.approx(torch.autograd.grad(y, x)[0].item())


def test_the_plain_and_the_residual_network_start_from_the_same_weights():
    plain, residual = twins(8)
    torch.testing.assert_close(plain.state_dict(), residual.state_dict())
    x = torch.rand(2, 16, 4, 4)
    torch.testing.assert_close(residual[1](x), F.relu(plain[1].correction(x) + x))


def test_residual_trains_four_networks_and_claims_nothing_that_it_has_not_found(check_lesson):
    lesson = hornbook.show("residual", depth=8, steps=1)
    kinds = [(network["depth"], network["shortcuts"]) for network in lesson.result["networks"]]
    assert kinds == [(6, False), (6, True), (8, False), (8, True)]
    assert "no clear gain" in lesson.text()
    check_lesson(lesson)


@pytest.mark.parametrize(
    ("concept", "values", "message"),
    [
        ("convolution", {"input": "1 2; 3 4", "kernel": "1 2 3"}, "spans 1 × 3 cells"),
        ("convolution", {"input": "1 2 | 3"}, "one shape"),
        ("convolution", {"input": "1 2", "groups": 2}, "must divide"),
        ("convolution", {"input": "1 | 2", "kernel": "1 | 2 | 3"}, "multiple of 2 matrices"),
        ("convolution", {"input": "1", "transposed": True, "padding": 2}, "leave nothing"),
        ("pooling", {"input": "1 2; 3 4", "size": 3}, "must fit"),
        ("pooling", {"levels": "1.5"}, "whole number of bins"),
        ("receptive-field", {"kernels": "3 3 3", "strides": "1 2"}, "one number for each layer"),
        ("light-convolutions", {"in_channels": 10, "groups": 3}, "must divide both"),
        ("residual", {"depth": 9}, "must be even"),
        ("residual", {"depth": 56, "steps": 90}, "at most 48 steps"),
    ],
)
def test_a_wrong_shape_is_explained(concept, values, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.show(concept, **values)
