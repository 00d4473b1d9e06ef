"""Whether an accelerator computes what the CPU does. The answer is kept by device, driver and version of torch."""

import json
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import torch

from hornbook.activity import doing
from hornbook.cores import processor_name
from hornbook.data.cache import path_for, store
from hornbook.engine import nvidia
from hornbook.i18n import tr

Faults = dict[str, str]
"""For each kind of layer that failed, torch's error. It is empty where the numbers were wrong."""


@cache
def known_faults(device: torch.device) -> Faults:
    """The result of an earlier check, or else of one that is made now."""
    with suppress(OSError, ValueError, AttributeError):
        return {layers: str(error) for layers, error in json.loads(_cache_path(device).read_bytes()).items()}
    return check(device)


def check(device: torch.device) -> Faults:
    """Take the trial steps, whatever mode torch is in. The random generators are left as they were."""
    from hornbook.engine.trial_steps import STEPS

    faults = {}
    is_lasting = True
    with (
        doing(tr("Checking {device} against the CPU", device=device)),
        torch.random.fork_rng([device], device_type=device.type),
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast(device.type, enabled=False),
        torch.autocast("cpu", enabled=False),
    ):
        for layers, agrees in STEPS.items():
            try:
                if not agrees(device):
                    faults[layers] = ""
            except Exception as error:  # torch raises several kinds
                faults[layers] = f"{type(error).__name__}: {error}".splitlines()[0][:200]
                is_lasting &= not _may_pass(error, device)
    if is_lasting:
        store(_cache_path(device), json.dumps(faults).encode())
    return faults


def described(device: torch.device, faults: Faults) -> str:
    """A sentence that names the layers, and the first error."""
    layers = tr(", ").join(tr(name) for name in faults)
    if error := next(filter(None, faults.values()), None):
        return tr("{device} fails its check in {layers} ({error}).", device=device, layers=layers, error=error)
    return tr("{device} gives other results than the CPU in {layers}.", device=device, layers=layers)


def remedy(device: torch.device) -> str:
    """What may mend a device that fails."""
    if device.type == "cuda":
        return nvidia.installing_advice()
    return tr("A newer torch or macOS may mend it.")


def name_of(device: torch.device) -> str:
    """The product's name. Apple's GPU is a part of its processor."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else processor_name()


def _may_pass(error: Exception, device: torch.device) -> bool:
    """Another program may have filled the memory. CUDA's libraries then fail in many ways that do not say so."""
    return not isinstance(error, NotImplementedError) and (device.type == "cuda" or "memory" in str(error))


def _cache_path(device: torch.device) -> Path:
    driver = [card.driver for card in nvidia.cards()] if device.type == "cuda" else platform.mac_ver()[0]
    key = [str(device), name_of(device), driver, torch.__version__, version("torchvision"), version("hornbook")]
    return path_for("speeds", key, "check")
