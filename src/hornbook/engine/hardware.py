"""The one place that chooses the device and the precision."""

import ctypes
import os
import platform
import sys
from dataclasses import dataclass
from functools import cache

import psutil
import torch

from hornbook.engine import device_check, nvidia
from hornbook.errors import HornbookError, unknown
from hornbook.i18n import tr
from hornbook.kernels.linear import can_convolve, prefers_convolution, route
from hornbook.report.text import tr_counted

_PRECISIONS = {"fp32": False, "float32": False, "bf16": True, "bfloat16": True}
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_LARGEST_KEPT = 1 << 30
_NO_ROOM_ON_MPS = ("MPS backend out of memory", "Invalid buffer size")


@dataclass(frozen=True)
class Hardware:
    """A device, and whether training on it uses mixed precision with bf16.

    Only a run under --time is measured, by `speed.py`. Any other must repeat exactly, so no timing may steer it.
    """

    device: torch.device
    bf16: bool
    measured_speed: float | None = None
    convolves: bool | None = None
    """Whether `linear` was measured to be faster as a convolution."""

    @classmethod
    def choose(cls, device: str | None = None, precision: str | None = None) -> "Hardware":
        """The fastest device, and bf16 where it has instructions for it. Emulated bf16 is far slower than float32."""
        name = None if device == "auto" else device
        chosen = _checked(_device(name), is_named=bool(name))
        if precision in (None, "auto"):
            return cls(chosen, _has_bf16(chosen))
        if precision not in _PRECISIONS:
            raise unknown(tr("numeric precision"), str(precision), _PRECISIONS)
        return cls(chosen, _PRECISIONS[precision])

    def autocast(self) -> torch.autocast:
        """Inside this, matrix products use the chosen precision. The weights stay float32."""
        return torch.autocast(self.device.type if self.bf16 else "cpu", torch.bfloat16, enabled=self.bf16)

    def seed(self, seed: int) -> None:
        """Seed torch's random generators."""
        if self.device.type == "cpu":
            # torch.manual_seed also records a traceback for each idle accelerator, which is too slow for every step.
            torch.default_generator.manual_seed(seed)
        else:
            torch.manual_seed(seed)

    @property
    def speed(self) -> float:
        """With two CPU cores in bf16 as 1. Unless it was measured, it goes by the cores and their instructions."""
        if self.measured_speed:
            return self.measured_speed
        if self.device.type == "cuda":
            multiprocessors = torch.cuda.get_device_properties(self.device).multi_processor_count
            return multiprocessors * (0.4 if self.bf16 else 0.2)
        if self.device.type != "cpu":
            return 4.0
        threads = (torch.get_num_threads() / 2) ** 0.7
        if self.bf16:
            return threads
        has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
        return threads * (0.45 if has_avx512 else 0.3)

    @property
    def memory(self) -> int:
        """The device's memory, in bytes."""
        if self.device.type == "cuda":
            return torch.cuda.get_device_properties(self.device).total_memory
        return psutil.virtual_memory().total

    def choices(self) -> dict[str, object]:
        """What a run records of the hardware that it was trained on."""
        with route(self.convolves):
            convolves = not self.bf16 and can_convolve(self.device) and prefers_convolution()
        return {
            "device": self.device.type,
            "precision": "bf16" if self.bf16 else "fp32",
            "threads": torch.get_num_threads(),
            "speed": round(self.speed, 3),
            "speed_is_measured": self.measured_speed is not None,
            "linear_as_convolution": convolves,
        }

    def __str__(self) -> str:
        precision = "bf16" if self.bf16 else "float32"
        if self.device.type != "cpu":
            return f"{self.device}, {precision}"
        return tr(
            "cpu with {get_num_threads}, {precision}",
            get_num_threads=tr_counted(torch.get_num_threads(), "thread"),
            precision=precision,
        )


def tell_of_idle_card() -> None:
    """Once in a process, say that there is a card which this torch cannot use. pip's torch for Windows has no CUDA."""
    if unusable := nvidia.unusable_card():
        _say_once(f"{unusable} {nvidia.installing_advice()}")


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. It would hand each back to the system, and every step would fault them in anew."""
    if platform.libc_ver()[0] == "glibc":
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, _LARGEST_KEPT)


def is_out_of_memory(error: RuntimeError) -> bool:
    """Whether an accelerator had no room for a tensor. CUDA has a class for that, and MPS only its messages."""
    return isinstance(error, torch.OutOfMemoryError) or str(error).startswith(_NO_ROOM_ON_MPS)


def fastest_device() -> torch.device:
    """CUDA, then MPS, then the CPU. It has not been checked."""
    return _device(None)


def _checked(device: torch.device, is_named: bool) -> torch.device:
    """The CPU takes the place of an accelerator that differs from it, unless the user asked for that accelerator."""
    if device.type == "cpu" or os.environ.get("HORNBOOK_TRUST_DEVICE") == "1":
        return device
    faults = device_check.known_faults(device)
    if not faults:
        return device
    values = {"faults": device_check.described(device, faults), "remedy": device_check.remedy(device)}
    if is_named or int(os.environ.get("WORLD_SIZE", 1)) > 1:  # the other processes may keep their accelerators
        raise HornbookError(
            tr(
                "{faults} Use --device cpu, or set HORNBOOK_TRUST_DEVICE to 1 if your model has no such layer. "
                "{remedy}",
                **values,
            )
        )
    _say_once(tr("{faults} So the CPU is used. {remedy}", **values))
    return torch.device("cpu")


@cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _device(name: str | None) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    fastest = next(kind for kind in present if present[kind])
    kind, _, index = (name or fastest).partition(":")
    if kind not in present:
        raise unknown(tr("device"), str(name), present)
    index = index or os.environ.get("LOCAL_RANK", "0")
    if not present[kind] or (kind == "cuda" and index not in map(str, range(torch.cuda.device_count()))):
        device = name or f"{kind}:{index}"
        if kind == "cuda" and (unusable := nvidia.unusable_card()):
            raise HornbookError(f"{unusable} {nvidia.installing_advice()}")
        raise HornbookError(tr("This machine has no device {name}. Use --device cpu.", name=device))
    if kind != "cuda":
        return torch.device(kind)
    torch.cuda.set_device(int(index))
    torch.backends.cudnn.deterministic = True
    torch.backends.cudnn.allow_tf32 = False  # its ten bits would make a prediction depend on the rest of its batch
    return torch.device(kind, int(index))


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return (
        device.type == "cpu"
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.cpu._is_avx512_bf16_supported()
    )
