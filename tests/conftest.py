import functools
import json
import os
import random
from dataclasses import dataclass

import pytest
import typer
from hypothesis import settings

from hornbook.cli.app import run as run_command

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

os.environ["LANGUAGE"] = "en"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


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
    """Typer would build the parser of every command again for each command line, which takes longer than most do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", functools.cache(typer.main.get_command))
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


@pytest.fixture(scope="module")
def blank_plots():
    """For a module that needs the tables and the galleries of its reports, but not their plots, which cost the most."""
    from hornbook.report.plots import drawn

    with pytest.MonkeyPatch.context() as patch:
        # The function's body is replaced, since a module that imported a stand-in by name would keep it for ever.
        patch.setattr(drawn, "__code__", (lambda *_, **__: "").__code__)
        yield


@pytest.fixture(scope="module")
def blank_reports():
    """For a module that reads no report. Drawing its learning curves is most of the cost of a short training."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hornbook.verbs.report.report", lambda *_: "")
        yield
