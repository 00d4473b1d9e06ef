import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

from hornbook.engine.hardware import Hardware
from hornbook.kernels import winograd
from hornbook.kernels.convolution import WinogradConv2d, use_winograd, winograd_saving
from hornbook.models.images.resnet import ResNet
from hornbook.tasks.images.frozen import FrozenStages
from hornbook.tasks.images.inference import InferenceCopy, warm_up

CPU = Hardware(torch.device("cpu"), bf16=False)
MANY_PIXELS = 10**9


@settings(max_examples=20)
@given(st.integers(1, 3), st.integers(1, 3), st.integers(1, 3), st.integers(1, 13), st.integers(1, 13))
@example(3, 1, 2, 21, 19)  # more tiles than are transformed together
def test_it_is_the_convolution_at_any_size(count, in_blocks, out_blocks, height, width):
    torch.manual_seed(0)
    images = torch.randn(count, 16 * in_blocks, height, width)
    weight = torch.randn(16 * out_blocks, 16 * in_blocks, 3, 3)
    bias = torch.randn(len(weight))
    expected = F.conv2d(images.double(), weight.double(), bias.double(), padding=1).float()
    output = winograd.convolve(images, winograd.transformed(weight), bias.numpy())
    torch.testing.assert_close(output, expected, rtol=0, atol=5e-5 * float(expected.abs().max()))


@pytest.mark.parametrize(
    "change",
    [
        {"stride": 2},
        {"padding": 0},
        {"dilation": 2},
        {"groups": 2},
        {"kernel_size": 1},
        {"padding_mode": "reflect"},
        {"in_channels": 40},
        {"out_channels": 40},
    ],
)
def test_any_other_convolution_is_left_to_torch(change):
    plain = {"in_channels": 32, "out_channels": 32, "kernel_size": 3, "padding": 1}
    other = nn.Sequential(nn.Conv2d(**plain | change))
    assert winograd_saving(other) == 0 < winograd_saving(nn.Conv2d(**plain))
    use_winograd(other)
    assert type(other[0]) is nn.Conv2d


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_a_copy_gives_the_networks_output_with_any_number_of_threads(threads, monkeypatch, request):
    torch.manual_seed(0)
    model = ResNet(4, width=32, stages=3, depth=10, shortcuts=False).eval()
    images = torch.randn(5, 3, 40, 56)
    convolved = []
    convolve = winograd.convolve
    monkeypatch.setattr(winograd, "convolve", lambda x, *rest: convolved.append(len(x)) or convolve(x, *rest))
    before = torch.get_num_threads()
    request.addfinalizer(lambda: torch.set_num_threads(before))
    torch.set_num_threads(threads)
    torch.testing.assert_close(InferenceCopy(model.stages, CPU, MANY_PIXELS)(images), model.stages(images))
    assert sum(convolved) == (3 * len(images) if threads <= len(images) else 0)
    torch.testing.assert_close(FrozenStages(model.stages, CPU, MANY_PIXELS, 2)(images), model.features(images)[1:])
    assert torch.get_num_threads() == threads
    assert not any(isinstance(layer, WinogradConv2d) for layer in model.modules())


def test_the_kernel_is_loaded_before_the_validations_that_will_use_it(monkeypatch):
    loads = []
    load_kernel = winograd.load_kernel
    monkeypatch.setattr(winograd, "load_kernel", lambda: loads.append(load_kernel()))
    for channels, pixels in ((32, MANY_PIXELS), (32, 100), (8, MANY_PIXELS)):
        warm_up(nn.Conv2d(channels, channels, 3, padding=1), CPU, pixels)
    assert len(loads) == len(winograd._convolve.signatures) == 1


def test_few_pixels_do_not_repay_the_kernel_and_bf16_is_faster():
    model = nn.Sequential(nn.Conv2d(32, 32, 3, padding=1))
    assert InferenceCopy(model, CPU, MANY_PIXELS).uses_winograd
    assert not InferenceCopy(model, CPU, 224 * 224).uses_winograd
    assert not InferenceCopy(model, Hardware(torch.device("cpu"), bf16=True), MANY_PIXELS).uses_winograd
