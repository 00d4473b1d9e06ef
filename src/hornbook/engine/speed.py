"""Measuring the hardware for a run under --time: how fast it trains, and by which route it multiplies matrices.

The measurement takes under a second. It is kept in the cache, by machine, threads, precision and version of torch.
"""

import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from hornbook.cores import processor_name
from hornbook.data import cache
from hornbook.engine.budget import REFERENCE_FLOPS_A_SECOND
from hornbook.engine.hardware import Hardware
from hornbook.kernels.linear import can_convolve, linear, route

_REPEATS = 10
_ROUNDS = 5  # of the two routes in turn
_CLEAR_LEAD = 1.4  # a ratio of their times that ends the comparison
_IMAGES_A_THREAD = 16
_IMAGES_ON_AN_ACCELERATOR = 256
_CHANNELS = 64
_SIDE = 16
_LAYERS = 2
_ROWS = 1024
_WIDTH = 192
_IDLE = 0.8  # the least share of its threads' time that an undisturbed measurement gets


def measured(hardware: Hardware) -> Hardware:
    """The same hardware, with its measured speed and its faster route."""
    path = _cache_path(hardware)
    with suppress(OSError, ValueError, TypeError):
        return replace(hardware, **json.loads(path.read_bytes()))
    clock = time.perf_counter()
    processor_time = time.process_time()
    result = {"measured_speed": _speed(hardware), "convolves": _is_convolution_faster(hardware)}
    threads_used = (time.process_time() - processor_time) / (time.perf_counter() - clock)
    if hardware.device.type != "cpu" or threads_used >= _IDLE * torch.get_num_threads():
        cache.store(path, json.dumps(result).encode())
    return replace(hardware, **result)  # type: ignore[arg-type]


def _cache_path(hardware: Hardware) -> Path:
    device = hardware.device
    machine = [
        processor_name(),
        torch.backends.cpu.get_cpu_capability(),
        torch.get_num_threads(),
        torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        hardware.bf16,
        torch.__version__,
    ]
    return cache.path_for("speeds", machine, "speed")


def _speed(hardware: Hardware) -> float:
    """Time the forward and backward passes of convolutions with batch normalisation. The reference machine has 1."""
    is_cpu = hardware.device.type == "cpu"
    count = _IMAGES_A_THREAD * torch.get_num_threads() if is_cpu else _IMAGES_ON_AN_ACCELERATOR
    images = _leaf(hardware, count, _CHANNELS, _SIDE, _SIDE)
    kernel = _leaf(hardware, _CHANNELS, _CHANNELS, 3, 3)

    def forward() -> Tensor:
        x = images
        for _ in range(_LAYERS):
            x = F.relu(F.batch_norm(F.conv2d(x, kernel, padding=1), None, None, training=True))
        return x

    flops = 6 * _LAYERS * kernel.numel() * count * _SIDE**2
    return round(flops / _seconds_of_step(hardware, forward, _REPEATS) / REFERENCE_FLOPS_A_SECOND, 3)


def _is_convolution_faster(hardware: Hardware) -> bool:
    """Time a Transformer's feed-forward layer by both routes of `linear`."""
    if hardware.bf16 or not can_convolve(hardware.device):
        return False
    x = _leaf(hardware, _ROWS, _WIDTH)
    weight = _leaf(hardware, 4 * _WIDTH, _WIDTH)
    seconds = {False: math.inf, True: math.inf}
    for number in range(_ROUNDS):
        for convolves in seconds:
            with route(convolves):
                seconds[convolves] = min(seconds[convolves], _seconds_of_step(hardware, lambda: linear(x, weight), 1))
        if number > 0 and max(seconds.values()) > _CLEAR_LEAD * min(seconds.values()):
            break
    return seconds[True] < seconds[False]


def _leaf(hardware: Hardware, *shape: int) -> Tensor:
    """Random numbers that take a gradient. The run's own random generator is left as it is."""
    numbers = torch.rand(shape, generator=torch.Generator().manual_seed(0)) - 0.5
    layout = torch.channels_last if len(shape) == 4 else torch.contiguous_format
    return numbers.contiguous(memory_format=layout).to(hardware.device).requires_grad_()


def _seconds_of_step(hardware: Hardware, forward: Callable[[], Tensor], repeats: int) -> float:
    """The shortest of several steps, since the first prepares the kernels and any may be interrupted."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        with torch.enable_grad():
            with hardware.autocast():
                loss = forward().mean()
            loss.backward()
        loss.item()  # an accelerator has finished only now
        times.append(time.perf_counter() - start)
    return min(times)
