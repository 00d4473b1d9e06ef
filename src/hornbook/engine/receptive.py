"""Receptive fields: how many pixels of the input, on a side, can affect one cell of a feature map.

A kernel that spans k cells, on a map whose cells lie j pixels apart, widens the field by (k - 1) j; its stride then
multiplies j. Operations are followed, and not modules, so branches and functional calls in any network are counted.
"""

import math
from collections.abc import Sequence
from typing import Any

from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

from hornbook.engine.field import Field

_POOLS = ("max_pool2d", "max_pool2d_with_indices", "avg_pool2d")
_REDUCTIONS = ("mean", "amax", "_adaptive_avg_pool2d", "adaptive_max_pool2d")


class ReceptiveFields(TorchDispatchMode):
    """While it is entered, it tracks the field of everything computed from `images`, across their width."""

    def __init__(self, images: Tensor) -> None:
        super().__init__()
        self.fields = WeakIdKeyDictionary({images: Field(1, 1)})

    def of(self, maps: object) -> int | None:
        """The receptive field of feature maps that were computed from the images. For anything else, None."""
        known = isinstance(maps, Tensor) and maps.ndim == 4 and maps in self.fields
        return math.ceil(self.fields[maps].size) if known else None

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        fields = [self.fields[x] for x in tree_leaves(args) if isinstance(x, Tensor) and x in self.fields]
        outputs = [x for x in tree_leaves(result) if isinstance(x, Tensor)]
        if fields and outputs:
            span, stride = _window(func.overloadpacket.__name__, args, outputs[0])
            widest = Field(max(field.size for field in fields), min(field.jump for field in fields))
            self.fields.update(dict.fromkeys(outputs, widest.after(span, stride)))
        return result


def _window(name: str, args: Sequence[Any], output: Tensor) -> tuple[float, float]:
    """The cells that one output of an operation spans, and its stride."""
    if name == "convolution":
        _, weight, _, stride, _, dilation, transposed, *_ = args
        span = (weight.size(-1) - 1) * dilation[-1] + 1
        return (math.ceil(span / stride[-1]), 1 / stride[-1]) if transposed else (span, stride[-1])
    if name == "slice" and len(args) > 4 and args[1] == 3:  # every so many columns
        return 1, args[4]
    if name in _POOLS:
        kernel = args[1]
        stride = args[2] if len(args) > 2 and args[2] else args[1]
        dilation = args[4][-1] if name != "avg_pool2d" and len(args) > 4 else 1
        return (kernel[-1] - 1) * dilation + 1, stride[-1]
    if (name in _REDUCTIONS or name.startswith("upsample")) and output.ndim == args[0].ndim == 4:
        ratio = args[0].size(3) / output.size(3)
        span = 2 if "bilinear" in name else math.ceil(ratio)
        return span, ratio
    return 1, 1
