"""Average pooling with right gradients on a GPU, for layers that are not Hornbook's own, such as timm's."""

from collections.abc import Callable
from typing import Any

from torch.nn import functional as F
from torch.overrides import TorchFunctionMode


class PoolingWithChannelsFirst(TorchFunctionMode):
    """With the channels last, torch has given it wrong gradients on CUDA and MPS (pytorch issues 188344, 175190)."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is F.avg_pool2d and args:
            args = (args[0].contiguous(), *args[1:])
        return func(*args, **kwargs or {})
