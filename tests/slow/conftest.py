import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """The interpreter of a venv that has the consumers of every kind of export, and no Hornbook.

    It borrows torch and the other large libraries from this venv. Python does not follow the .pth files of a borrowed
    folder, so the checkout stays out of sight. KenLM is built from source, which needs CMake and a C++ compiler.
    """
    folder = tmp_path_factory.mktemp("consumer")
    venv.create(folder, symlinks=True)
    program = folder / "bin" / "python"
    Path(sysconfig.get_path("purelib", "venv", {"base": folder}), "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    install = [sys.executable, "-m", "pip", "--python", program, "install", "--quiet", "--no-compile"]
    subprocess.run([*install, "gensim", "kenlm"], env=environment, check=True)
    return program
