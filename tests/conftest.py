import functools
import gc
import html
import json
import os
import random
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
import typer
from hypothesis import settings

from hornbook.cli.app import run as run_command

gc.set_threshold(50_000)  # collecting the tests makes millions of lasting objects

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"], "1")

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores the Ctrl-C that tests send

os.environ["LANGUAGE"] = "en"
if not os.environ.get("HORNBOOK_TEST_CUDA"):  # most tests hand tensors on the CPU to the models that they train
    os.environ["CUDA_VISIBLE_DEVICES"] = ""

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests go to one worker, or each worker would build its fixtures and compile its kernels."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))


def pytest_collection_finish():
    """The libraries and the collected tests last to the end, and the garbage collector would keep visiting them."""
    gc.freeze()


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _with_a_scratch_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HORNBOOK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _with_one_command_line_parser():
    """Typer would build the parser of every command again for each command line, which takes longer than most do.

    A command keeps the help option of its first context, so a test that makes one gives it the app's settings.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", functools.cache(typer.main.get_command))
        yield


@pytest.fixture(autouse=True, scope="session")
def _without_waiting_for_the_disk():
    """No test cuts the power, and thousands of them save a run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        yield


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one line that a user's mistake ends with."""
        assert self.status == 2, self.err
        assert self.out == ""
        assert self.err.splitlines()[-1].startswith(("error: ", "错误："))
        return self.err.splitlines()[-1]


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process."""

    def call(*arguments):
        capsys.readouterr()
        status = run_command([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def story():
    """Generated sentences with a grammar simple enough to learn in a few steps."""
    rng = random.Random(0)
    who, does = ["the cat", "a dog", "the old fox", "my aunt"], ["sees", "likes", "follows", "paints"]
    return "".join(f"{rng.choice(who)} {rng.choice(does)} {rng.choice(who)}\n" for _ in range(400))


@pytest.fixture
def book(story, tmp_path):
    path = tmp_path / "book.txt"
    path.write_text(story, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def small():
    """Options that make a neural language model train in a moment."""
    return {"layers": 1, "width": 32, "window": 16, "batch_size": 8, "quiet": True}


@pytest.fixture(scope="session")
def without_plots():
    """A context manager, inside which matplotlib draws nothing."""
    from hornbook.report.plots import drawn

    @contextmanager
    def blanking():
        with pytest.MonkeyPatch.context() as patch:
            # The function's body is replaced, since a module that imported a stand-in by name would keep it for ever.
            patch.setattr(drawn, "__code__", (lambda *_, **__: "").__code__)
            yield

    return blanking


@pytest.fixture(scope="module")
def short_samples():
    """The text that a language model writes for its report can cost more than a short training."""
    with pytest.MonkeyPatch.context() as patch:
        for length in ("_SHOWN_TOKENS", "_SHOWN_WORDS", "_BRIEF"):
            patch.setattr(f"hornbook.tasks.language.report.{length}", 8)
        yield


@pytest.fixture(scope="module")
def blank_reports(short_samples):
    """For a module that reads no report."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hornbook.verbs.report.report", lambda *_: "")
        yield


@pytest.fixture(scope="module")
def blank_plots(without_plots):
    """For a module that needs the tables and the galleries of its reports, but not their plots, which cost the most."""
    with without_plots():
        yield


@pytest.fixture(scope="session")
def in_browser(tmp_path_factory):
    """Opens pages, each with its width, as the frames of one page in Chromium.

    The script must replace that page's text with a JSON list of what it finds in each frame.
    """
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium")

    def look(pages, script):
        folder = tmp_path_factory.mktemp("browser")
        frames = (f'<iframe width="{width}" srcdoc="{html.escape(page)}"></iframe>' for page, width in pages.values())
        (folder / "all.html").write_text(f'<meta charset="utf-8"><script>{script}</script>{"".join(frames)}', "utf-8")
        switches = ["--headless", "--disable-gpu", "--no-first-run", "--hide-scrollbars", "--disable-quic"]
        switches += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        switches += ["--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"]  # the address bar, a second to load
        switches += [f"--user-data-dir={folder / 'profile'}"]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            switches.append("--no-sandbox")
        command = [browser, *switches, "--dump-dom", (folder / "all.html").as_uri()]
        done = subprocess.run(command, capture_output=True, timeout=120, check=True)
        found = json.loads(html.unescape(re.search("<body>(.*)</body>", done.stdout.decode(), re.DOTALL)[1]))
        return dict(zip(pages, found, strict=True))

    return look
