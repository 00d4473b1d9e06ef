"""Recording what goes into a network's layers, and what comes out."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from torch import Tensor, nn

from hornbook.kernels.blocks import Array


class Call(NamedTuple):
    """A layer's first argument, and its result."""

    input: Tensor
    output: Any


@contextmanager
def first_calls(layers: Sequence[nn.Module]) -> Iterator[dict[int, Call]]:
    """Give a dictionary that receives each layer's first call, under the layer's index and in the order of the calls.

    A copy of the network that is made meanwhile, as for inference, is recorded too.
    """
    calls: dict[int, Call] = {}

    def watch(index: int) -> Any:
        def hook(layer: nn.Module, arguments: tuple[Tensor, ...], output: Any) -> Any:
            calls.setdefault(index, Call(arguments[0], output))
            return output.clone() if isinstance(output, Tensor) else output  # the next layer may work in place

        return layers[index].register_forward_hook(hook)

    with ExitStack() as hooks:
        for index in range(len(layers)):
            hooks.enter_context(watch(index))
        yield calls


def as_array(tensor: Tensor) -> Array:
    """The numbers of a tensor on any device."""
    return tensor.detach().float().cpu().numpy()
