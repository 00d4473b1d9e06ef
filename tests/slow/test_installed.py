"""Hornbook as a new user gets it: from a wheel, with no extra, in a clean venv away from the checkout."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from hornbook import catalogue

ROOT = Path(__file__).parent.parent.parent
EXTRAS = {"rcnn": "opencv", "sppnet": "opencv", "fast-rcnn": "opencv", "minimax": "chess"}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs a command there. The wheel is built from the last commit, by its git URL."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin" / "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, f"git+{ROOT.as_uri()}"], check=True)
    subprocess.run([*pip, "install", *folder.glob("*.whl")], check=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {"HF_HUB_OFFLINE": "1"}

    def run(*arguments):
        command = [folder / "bin" / "hornbook", *arguments]
        return subprocess.run(
            command, input="unknown\n" * 50, capture_output=True, text=True, env=environment, timeout=120
        )

    return run


@pytest.mark.parametrize("entry", catalogue.entries(), ids=lambda entry: entry.name)
def test_every_system_runs_on_its_own_sample_or_names_its_extra(installed, entry):
    commands = [shlex.split(command)[1:] for command in entry.commands.values()]
    done = installed(*(commands[0] if commands else ["train", entry.name, "--time", "10s"]))
    if entry.name in EXTRAS:
        assert (done.returncode, f'pip install ".[{EXTRAS[entry.name]}]"' in done.stderr) == (2, True), done.stderr
    else:
        assert done.returncode == 0, done.stderr
        assert commands or Path("runs", f"{entry.name}-1", "report.html").exists()
