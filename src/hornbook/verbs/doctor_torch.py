"""The checks of `doctor` on torch and its device. torch is imported only once another process has survived that."""

import subprocess
import sys
from collections.abc import Iterator

from hornbook import shell
from hornbook.engine import nvidia
from hornbook.engine.budget import REFERENCE_FLOPS_A_SECOND
from hornbook.errors import install_command
from hornbook.i18n import tr
from hornbook.verbs.findings import Finding

_PATIENCE = 180  # seconds. A virus scanner can make the first import very slow


def import_failure() -> str | None:
    """What goes wrong in importing torch and torchvision, if anything. A broken one may crash its process."""
    if "torchvision" in sys.modules:
        return None
    command = [sys.executable, "-P", "-c", "import torch, torchvision"]  # -P: not from the working folder
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE, check=False)
    except subprocess.TimeoutExpired:
        return tr("it takes more than {seconds} seconds", seconds=_PATIENCE)
    if done.returncode == 0:
        return None
    last_line = done.stderr.strip().rpartition("\n")[2]
    return last_line[:300] or tr("Python ends with the status {status}", status=done.returncode)


def broken_torch(failure: str) -> Finding:
    """For what `import_failure` gave."""
    remedy = tr("Install both again: {command}", command=install_command("--force-reinstall", "torch", "torchvision"))
    if shell.WINDOWS:
        remedy = tr("If a DLL does not load, install Microsoft's Visual C++ Redistributable. {other}", other=remedy)
    value = tr("torch and torchvision cannot be imported, so no network can run: {failure}", failure=failure)
    return Finding("torch", "PyTorch", value, remedy)


def device() -> Iterator[Finding]:
    """The versions, a card that is left idle, the check of the accelerator, and the speed of the chosen device."""
    import torch
    import torchvision

    from hornbook.engine import device_check
    from hornbook.engine.hardware import Hardware, fastest_device
    from hornbook.engine.speed import measured

    yield Finding("torch", "PyTorch", f"torch {torch.__version__}, torchvision {torchvision.__version__}")
    if unusable := nvidia.unusable_card():
        yield Finding("nvidia", "NVIDIA", unusable, nvidia.installing_advice())

    chosen = fastest_device()
    if chosen.type != "cpu":
        title = tr("Device check")
        faults = device_check.check(chosen)
        device_check.known_faults.cache_clear()
        if faults:
            yield Finding("device_check", title, device_check.described(chosen, faults), device_check.remedy(chosen))
            chosen = torch.device("cpu")
        else:
            yield Finding("device_check", title, tr("{device} agrees with the CPU in every trial step", device=chosen))

    hardware = measured(Hardware.choose(str(chosen)))
    value = tr(
        "{hardware} ({name}): {gflops:,.0f} GFLOP/s in training convolutions",
        hardware=hardware,
        name=device_check.name_of(chosen),
        gflops=hardware.speed * REFERENCE_FLOPS_A_SECOND / 1e9,
    )
    yield Finding("device", tr("Device"), value)
