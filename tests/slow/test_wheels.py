"""Every dependency and every extra has a wheel for the machines that users have, so that none needs a compiler.

uv resolves them for another system from the index's lists, and installs nothing.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

PYPROJECT = Path(__file__).parent.parent.parent / "pyproject.toml"
PROJECT = tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]
EXTRAS = [f"--extra={extra}" for extra in PROJECT["optional-dependencies"] if extra != "dev"]
PLATFORMS = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"]


def resolved(*options):
    command = [sys.executable, "-m", "uv", "pip", "compile", PYPROJECT, "--no-header", "--no-annotate", *EXTRAS]
    done = subprocess.run([*command, *options], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines())


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_every_version_that_an_installer_would_choose_has_a_wheel(platform, python, monkeypatch):
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", "14.0")  # the oldest that torch's wheels run on
    target = [f"--python-platform={platform}", f"--python-version={python}"]
    chosen = resolved(*target)
    assert any(line.startswith("torch==") for line in chosen)
    assert chosen == resolved(*target, "--only-binary=:all:")
