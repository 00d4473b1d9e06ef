"""Running a trained network over many images, as fast as the hardware allows."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cached_property
from typing import TypeVar

import torch
from torch import Tensor, nn

from hornbook.engine.hardware import Hardware
from hornbook.kernels.convolution import use_winograd, winograd_saving
from hornbook.models.images.backbone import Backbone
from hornbook.models.layers.convolution import folded

Item = TypeVar("Item")
Result = TypeVar("Result")

_PIXELS_A_THREAD = 1 << 18  # of a batch on a CPU, so that a layer's feature maps stay in its cache
_PIXELS_ON_AN_ACCELERATOR = 1 << 23
_FEWEST_FOR_WINOGRAD = 1 << 22  # pixels in all, which repay the loading of its kernel
_FEWEST_FOR_A_COPY = 8  # images, which repay the making of a faster copy
_NEAR_TIE = 0.02  # of the largest logit: five times the usual error of bf16 in a deep network, and about its worst


def batch_size(height: int, width: int, hardware: Hardware) -> int:
    """How many images of this size to run at once."""
    is_cpu = hardware.device.type == "cpu"
    pixels = _PIXELS_A_THREAD * max(torch.get_num_threads(), 2) if is_cpu else _PIXELS_ON_AN_ACCELERATOR
    return min(max(pixels // (height * width), 1), 256)


def map_side_by_side(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Give each of torch's threads whole items. One small image is too little work for several threads to share."""
    threads = torch.get_num_threads()
    if not 1 < threads <= len(items):
        return list(map(function, items))
    context = copy_context()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda item: context.copy().run(function, item), items))
    finally:
        torch.set_num_threads(threads)


def thread_parts(images: Tensor) -> Sequence[Tensor]:
    """A part of the batch for each of torch's threads, or the whole batch if it has too few images for that."""
    threads = torch.get_num_threads()
    return images.tensor_split(threads) if threads <= len(images) else [images]


def gains_by_winograd(hardware: Hardware) -> bool:
    """Whether Winograd's algorithm is the faster route for convolutions. Instructions for bf16 are faster still."""
    return hardware.device.type == "cpu" and not hardware.bf16


def _is_winograd_worthwhile(module: nn.Module, hardware: Hardware, pixels: int) -> bool:
    return pixels >= _FEWEST_FOR_WINOGRAD and gains_by_winograd(hardware) and winograd_saving(module) > 0


def warm_up(module: nn.Module, hardware: Hardware, pixels: int) -> None:
    """Load what an `InferenceCopy` will need, or the loop would take that cost for the cost of every validation."""
    if _is_winograd_worthwhile(module, hardware, pixels):
        from hornbook.kernels.winograd import load_kernel  # numba is slow to import

        load_kernel()


class InferenceCopy:
    """A copy of a module for inference, with batch normalisation folded in and in the hardware's precision.

    If it will be given many `pixels` in all, it may convolve by Winograd's algorithm. Each thread then takes its own
    part of a batch.
    """

    def __init__(self, module: nn.Module, hardware: Hardware, pixels: int = 0) -> None:
        self.dtype = torch.bfloat16 if hardware.bf16 else torch.float32
        self.module = folded(module).to(self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.uses_winograd = _is_winograd_worthwhile(self.module, hardware, pixels)
        if self.uses_winograd:
            use_winograd(self.module)

    def __call__(self, images: Tensor) -> Tensor:
        parts = thread_parts(images) if self.uses_winograd else [images]
        return torch.cat(map_side_by_side(self._forward, parts)) if len(parts) > 1 else self._forward(images)

    @torch.no_grad()
    def _forward(self, images: Tensor) -> Tensor:
        return self.module(images.to(self.dtype, memory_format=torch.channels_last))


class ClassifierInference:
    """Gives the logits of `count` images that each have so many `pixels`, batch by batch.

    So that the rounding of bf16 does not choose the class, an image whose two best classes nearly tie is run again in
    float32.
    """

    def __init__(self, model: nn.Module, hardware: Hardware, count: int, pixels: int = 0) -> None:
        self.model = model.eval()
        self.hardware = hardware
        self.pixels_in_all = count * pixels
        self.uses_copy = isinstance(model, Backbone) and count >= _FEWEST_FOR_A_COPY

    @cached_property
    def _copy(self) -> InferenceCopy:
        return InferenceCopy(self.model, self.hardware, self.pixels_in_all)

    @torch.no_grad()
    def __call__(self, images: Tensor, known: Tensor | None = None, thresholds: Tensor | None = None) -> Tensor:
        """The logits in the hardware's precision may be `known` already. Several labels tie with their `thresholds`."""
        if not self.uses_copy:
            return self.model(images.contiguous()).float().cpu()
        logits = self._copy(images).float() if known is None else known.to(images.device, copy=True)
        if self.hardware.bf16:
            best, second_best = logits.topk(2).values.unbind(1)
            margin = (
                best - second_best if thresholds is None else (logits - thresholds.logit().to(logits)).abs().amin(1)
            )
            is_near_tie = margin <= _NEAR_TIE * logits.abs().amax(1)
            if is_near_tie.any():
                logits[is_near_tie] = self.model(images[is_near_tie])
        return logits.cpu()
