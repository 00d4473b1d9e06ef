"""Hornbook as it is used on Windows or a Mac: every verb and every kind of task, on tiny inputs, in a Chinese folder.

`pytest tests/windows` runs on any system. `make test-windows` runs it with Windows' own Python, under Wine.
"""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def _in_a_chinese_folder(_in_a_scratch_folder, tmp_path, monkeypatch):
    folder = tmp_path / "张三 的作业"
    folder.mkdir()
    monkeypatch.chdir(folder)


@pytest.fixture(autouse=True, scope="session")
def _with_a_chinese_cache(_with_a_scratch_cache, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HORNBOOK_CACHE", str(tmp_path_factory.mktemp("user") / "张三" / "缓存"))
        yield


@pytest.fixture
def started():
    """Starts `hornbook` as a process with pipes, and ends it if the test has not."""

    @contextmanager
    def start(*arguments, environment=os.environ):
        environment = {name: value for name, value in environment.items() if name != "PYTHONIOENCODING"}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen([sys.executable, "-m", "hornbook", *arguments], env=environment, **pipes) as process:
            try:
                yield process
            finally:
                with suppress(psutil.NoSuchProcess):
                    for child in psutil.Process(process.pid).children(recursive=True):
                        child.kill()
                process.kill()

    return start


@pytest.fixture
def portrait(_in_a_chinese_folder):
    """A photo in the public domain, since the cascade finds no face in a generated one."""
    from matplotlib import cbook

    with cbook.get_sample_data("grace_hopper.jpg") as file:
        Image.open(file).reduce(4).save("照片.jpg")
    return "照片.jpg"
