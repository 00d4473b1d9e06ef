"""Hornbook as a new user gets it, in clean venvs away from the checkout, and used with the network cut.

The wheel has no extra. Each extra is then installed alone, from the git URL. Both hold the last commit.
"""

import os
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from filelock import FileLock

from hornbook import catalogue

ROOT = Path(__file__).parent.parent.parent
URL = f"git+{ROOT.as_uri().replace('file://', 'file://localhost')}"  # older pips refuse a named URL with no host
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
EXTRAS = {"rcnn": "opencv", "sppnet": "opencv", "fast-rcnn": "opencv", "minimax": "chess"}

wordnet_folder = runpy.run_path(str(ROOT / "tests/symbolic/knowledge/conftest.py"))["wordnet_folder"]


def pip(folder, *arguments):
    subprocess.run([folder / "bin" / "python", "-m", "pip", "--quiet", *arguments], env=ENVIRONMENT, check=True)


def packages(folder):
    return Path(sysconfig.get_path("purelib", "venv", {"base": folder}))


def install_the_wheel(folder):
    venv.create(folder, with_pip=True, symlinks=True)
    pip(folder, "wheel", "--no-deps", "--wheel-dir", folder, URL)
    pip(folder, "install", *folder.glob("*.whl"))


def install_from_git(folder, extra, plain):
    """It borrows torch and the rest from the plain venv, since they take minutes to install.

    Hornbook goes in first: pip would otherwise be content with the borrowed copy.
    """
    venv.create(folder, symlinks=True)
    pip(plain, "--python", folder / "bin" / "python", "install", "--no-deps", URL)
    (packages(folder) / "borrowed.pth").write_text(str(packages(plain)))
    pip(folder, "install", f"hornbook[{extra}] @ {URL}")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Gives the venv with one extra, or with none. Each is made once, for all of xdist's workers."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared

    def made(extra=None):
        folder = shared / f"venv-{extra or 'plain'}"
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                install_from_git(folder, extra, made()) if extra else install_the_wheel(folder)
        assert (packages(folder) / "hornbook").exists(), "the installation failed"
        return folder

    return made


@pytest.fixture(scope="module")
def offline():
    """What a command starts with, to run in a network namespace of its own. Nothing, where that is not permitted."""
    prefix = ["unshare", "--net", "--map-root-user"]
    return prefix if shutil.which("unshare") and not subprocess.run([*prefix, "true"]).returncode else []


@pytest.fixture
def command(installed, offline, tmp_path):
    """Runs a command line. If it needs an extra, it must first name it, and is then run where that is installed."""
    environment = ENVIRONMENT | {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "0" if offline else "1"}

    def run(folder, arguments):
        words = [*offline, folder / "bin" / "hornbook", *arguments]
        return subprocess.run(
            words, input="unknown\n" * 50, capture_output=True, text=True, env=environment, timeout=120
        )

    def succeed(*arguments, extra=None):
        if extra:
            refused = run(installed(), arguments)
            assert (refused.returncode, f"the extra {extra}. Run: " in refused.stderr) == (2, True), refused.stderr
            assert " -m pip install " in refused.stderr  # the environment is not activated
        done = run(installed(extra), arguments)
        assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr
        return done.stdout

    return succeed


def test_the_commands_have_no_network(offline):
    if not offline:
        pytest.skip("unshare is not permitted here, so the commands run with the network there")
    script = "import socket; print(*(name for _, name in socket.if_nameindex()))"
    inside = subprocess.check_output([*offline, sys.executable, "-c", script], text=True).split()
    assert set(inside) <= {"lo"}


@pytest.mark.parametrize("entry", catalogue.entries(), ids=lambda entry: entry.name)
def test_every_system_runs_on_its_own_sample(command, entry):
    for example in entry.commands.values():
        command(*shlex.split(example)[1:], extra=EXTRAS.get(entry.name))
    if not entry.commands:
        command("train", entry.name, "--time", "10s", extra=EXTRAS.get(entry.name))
        assert Path("runs", f"{entry.name}-1", "report.html").exists()


def test_the_onnx_extra(command):
    command("export", ROOT / "tests/verbs/format-1/resnet", "--format=onnx", "--out=model.onnx", extra="onnx")
    assert Path("model.onnx").exists()


def test_the_video_extra(command):
    video = runpy.run_path(str(ROOT / "tests/verbs/test_predict_video.py"))["film"]("in.mp4")
    command("predict", ROOT / "tests/verbs/format-1/resnet", video, "--out=out.mp4", extra="video")
    assert Path("out.mp4").exists()


def test_the_wordnet_extra(command, wordnet_folder):
    assert command("ask", "Is a goose an animal?", "--wordnet-folder", wordnet_folder, extra="wordnet").startswith(
        "yes"
    )
