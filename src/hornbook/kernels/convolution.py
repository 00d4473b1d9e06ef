"""Trained convolutions by their faster route on a CPU, which for most of them is that of `winograd.py`."""

import torch
from torch import Tensor, nn

_SAVING = 0.55  # of the time that torch takes
_CHANNELS_A_BLOCK = 16  # `simd.LANES`, whose import would load numba
_FEWEST_CHANNELS = 32
_SMALLEST_SIDE = 3  # of a feature map. A smaller one would fill little of a tile
_FEWEST_PIXELS = 64  # of a batch. With fewer, to read the larger filters takes longer than to multiply


def _suits_winograd(layer: nn.Module) -> bool:
    """Whether this is a plain 3 x 3 convolution that keeps the size of its input, and has enough channels."""
    if type(layer) is not nn.Conv2d or layer.groups != 1 or layer.padding_mode != "zeros":
        return False
    if layer._forward_hooks or layer._forward_pre_hooks:  # the user's, which a replacement would leave out
        return False
    is_plain = layer.kernel_size == (3, 3) and layer.stride == layer.padding == layer.dilation == (1, 1)
    widths = (layer.in_channels, layer.out_channels)
    return is_plain and all(width >= _FEWEST_CHANNELS and width % _CHANNELS_A_BLOCK == 0 for width in widths)


def winograd_saving(stage: nn.Module) -> float:
    """The share of its time that `use_winograd` saves a module whose feature maps are all of one size."""
    replaced = sum(
        weight.numel() for layer in filter(_suits_winograd, stage.modules()) for weight in layer.parameters()
    )
    return _SAVING * replaced / max(sum(weight.numel() for weight in stage.parameters()), 1)


class WinogradConv2d(nn.Conv2d):
    """A frozen convolution in float32. The kernel has one thread, so where torch has several it does the work."""

    def __init__(self, conv: nn.Conv2d) -> None:
        from hornbook.kernels import winograd  # it loads numba

        super().__init__(conv.in_channels, conv.out_channels, 3, padding=1, device="meta")
        self.weight = conv.weight
        self.bias = conv.bias
        self.convolve = winograd.convolve
        self.filters = winograd.transformed(conv.weight.detach())
        self.offsets = (torch.zeros(conv.out_channels) if conv.bias is None else conv.bias.detach()).numpy()

    def forward(self, x: Tensor) -> Tensor:
        count, _, height, width = x.shape
        is_small = count * height * width < _FEWEST_PIXELS or min(height, width) < _SMALLEST_SIDE
        if is_small or torch.get_num_threads() > 1:
            return super().forward(x)
        return self.convolve(x, self.filters, self.offsets)


def use_winograd(model: nn.Module) -> None:
    """Replace each convolution of a model that suits the algorithm, in place."""
    places = [
        (parent, name, layer)
        for parent in model.modules()
        for name, layer in parent.named_children()
        if isinstance(layer, nn.Conv2d) and _suits_winograd(layer)
    ]
    for parent, name, layer in places:
        setattr(parent, name, WinogradConv2d(layer))
