"""NVIDIA's cards as their driver sees them, whether or not torch does."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hornbook.i18n import tr

_PATIENCE = 5  # seconds


class Card(NamedTuple):
    """A card's name, and the version of its driver."""

    name: str
    driver: str


@cache
def cards() -> list[Card]:
    """Those that nvidia-smi lists. That program comes with the driver."""
    program = shutil.which("nvidia-smi")
    if not program or not Path(program).is_absolute():  # Windows looks in the working folder first
        return []
    command = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        listed = subprocess.run(command, capture_output=True, timeout=_PATIENCE, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    rows = (line.rpartition(", ") for line in listed.decode(errors="replace").splitlines())
    return [Card(name, driver) for name, _, driver in rows if name]


def unusable_card() -> str | None:
    """A sentence on why torch cannot use this machine's card, if it has one that the user has not hidden."""
    import torch

    if torch.cuda.is_available() or "CUDA_VISIBLE_DEVICES" in os.environ or not cards():
        return None
    card = cards()[0]
    if torch.version.cuda is None:
        return tr("This machine has the GPU {card}, but this torch was built without CUDA.", card=card.name)
    return tr(
        "This machine has the GPU {card}, but this torch, for CUDA {cuda}, cannot use it with the driver {driver}.",
        card=card.name,
        cuda=torch.version.cuda,
        driver=card.driver,
    )


def installing_advice() -> str:
    """How to get the build of torch that suits the card and its driver."""
    again = "--reinstall-package torch --reinstall-package torchvision"
    command = f'uv pip install --python "{sys.executable}" --torch-backend=auto {again} torch torchvision'
    return tr(
        "Install the torch that suits it from {page}, or with uv, after which `uv run` needs --no-sync: {command}",
        page="https://pytorch.org/get-started/locally/",
        command=command,
    )
