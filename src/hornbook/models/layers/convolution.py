"""Convolution, batch normalisation (Ioffe and Szegedy, 2015) and activation: the unit of most vision networks."""

import copy
from collections.abc import Callable
from typing import TypeVar

from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_weights

from hornbook.kernels.shard import distributed

Module = TypeVar("Module", bound=nn.Module)


def relu() -> nn.Module:
    """A ReLU that works in place, to save memory."""
    return nn.ReLU(inplace=True)


class _NarrowProjection(nn.Conv2d):
    """A strided 1 x 1 convolution that subsamples its input first, which gives the same result.

    It avoids a fault in torch. With AVX2, and fewer than eight channels that are last in memory, the backward pass of
    torch's own strided kernel writes outside its memory.
    """

    def forward(self, x: Tensor) -> Tensor:
        return F.conv2d(x[:, :, :: self.stride[0], :: self.stride[1]], self.weight, self.bias, groups=self.groups)


class ConvUnit(nn.Module):
    """A convolution, then batch normalisation, then an activation function.

    Args:
        in_channels: The channels of the input.
        out_channels: The channels of the output.
        kernel_size: The side of the kernel.
        stride: The stride of the convolution.
        groups: The number of groups of channels, each with its own weights.
        padding: By default the output's side is the input's divided by the stride, rounded up.
        norm: Whether to use batch normalisation. Without it, the convolution has a bias.
        activation: Makes the activation function. With None there is none.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        stride: int = 1,
        *,
        groups: int = 1,
        padding: int | None = None,
        norm: bool = True,
        activation: Callable[[], nn.Module] | None = relu,
    ) -> None:
        super().__init__()
        padding = kernel_size // 2 if padding is None else padding
        is_narrow_projection = kernel_size == 1 and stride > 1 and in_channels < 16 and not padding
        convolution = _NarrowProjection if is_narrow_projection else nn.Conv2d
        self.conv = convolution(in_channels, out_channels, kernel_size, stride, padding, groups=groups, bias=not norm)
        self.norm = nn.BatchNorm2d(out_channels) if norm else None
        self.activation = activation() if activation else None
        if self.conv.bias is not None:  # with no normalisation, He initialisation keeps the signal's variance
            nn.init.kaiming_normal_(self.conv.weight, nonlinearity="relu")
            nn.init.zeros_(self.conv.bias)

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv(x)
        if self.norm and self.norm.training and x.numel() == x.size(1) and not distributed():
            # One value has no variance, so the running one is used.
            x = F.batch_norm(x, self.norm.running_mean, self.norm.running_var, self.norm.weight, self.norm.bias)
        elif self.norm:
            x = self.norm(x)
        return self.activation(x) if self.activation else x


def folded(model: Module) -> Module:
    """A copy for inference. With fixed statistics a batch normalisation is linear, so it folds into its convolution."""
    model = copy.deepcopy(model).eval()
    for unit in list(model.modules()):
        if isinstance(unit, ConvUnit) and isinstance(unit.norm, nn.BatchNorm2d):
            conv = unit.conv
            norm = unit.norm
            assert norm.running_mean is not None and norm.running_var is not None
            conv.weight, conv.bias = fuse_conv_bn_weights(
                conv.weight, conv.bias, norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
            )
            unit.norm = None
    return model.requires_grad_(False)
