"""Windows cannot replace a file that Excel holds open. Elsewhere its refusal is imitated."""

import csv
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

import hornbook
from hornbook.data import cache
from hornbook.engine import held_files, loop
from hornbook.engine.folder import RunFolder
from hornbook.files import name_for_windows

pytestmark = pytest.mark.usefixtures("blank_plots")


@pytest.fixture
def holding(monkeypatch):
    monkeypatch.setattr("hornbook.files._PAUSES_FOR_READERS", (0,))
    monkeypatch.setattr(held_files, "_PAUSE", 0)
    monkeypatch.setattr(loop, "SAVE_EVERY", 0)
    monkeypatch.setattr(loop.Closing, "save_cost", property(lambda _: 0.0, lambda *_: None))
    held = set()
    replace = Path.replace

    def refusing(partial, path):
        if path in held:
            raise PermissionError(13, "Access is denied")
        return replace(partial, path)

    if os.name != "nt":
        monkeypatch.setattr(Path, "replace", refusing)

    @contextmanager
    def hold(name):
        """It gives a function that lets go early."""
        held.add(Path(name))
        with Path(name).open("rb") as file:
            yield lambda: (held.clear(), file.close())
        held.clear()

    return hold


@pytest.fixture
def run():
    return hornbook.train("q-learning", steps=4, out="run", quiet=True)


def last_step(path):
    return int(list(csv.DictReader(Path(path).read_text("utf-8").splitlines()))[-1]["step"])


def test_training_goes_on_while_its_history_and_its_report_are_open(run, holding, cli):
    with holding("run/history.csv"), holding("run/report.html"):
        outcome = cli("resume", "run", "--steps", 12)
    assert outcome.status == 0
    assert outcome.err.count("history.csv is open in another program. Training goes on") == 1
    assert (last_step("run/history.csv"), last_step("run/history-2.csv")) == (4, 12)
    assert all(f"is saved as {Path('run', name)}" in outcome.err for name in ("history-2.csv", "report-2.html"))
    assert sorted(path.name for path in Path("run").glob("*-*")) == ["history-2.csv", "report-2.html"]


@pytest.mark.parametrize("name", ["model.safetensors", "checkpoint.safetensors", "run.json"])
def test_a_run_waits_for_a_file_that_it_cannot_do_without(run, holding, name, monkeypatch):
    with holding(Path("run", name)) as let_go:
        monkeypatch.setattr(held_files.Display, "say", lambda _, text: "Close it there" in text and let_go())
        resumed = hornbook.resume("run", steps=12)
    assert RunFolder(run.path).read_checkpoint()[1]["step"] == last_step("run/history.csv") == 12
    assert hornbook.load("run").evaluate() == resumed.metrics


def test_a_result_is_kept_beside_the_one_that_is_open(run, holding, cli):
    Path("moves.csv").write_text("old", "utf-8")
    with holding("moves.csv"):
        outcome = cli("predict", "run", "S", "--out", "moves.csv")
    assert (outcome.status, "saved as moves-2.csv" in outcome.err) == (1, True)
    assert Path("moves.csv").read_text("utf-8") == "old"
    assert "prediction" in Path("moves-2.csv").read_text("utf-8")


def test_the_cache_keeps_the_copy_that_another_process_is_reading(holding):
    for name in ("written", "kept"):
        Path(name).write_bytes(b"pixels")
    with holding("kept"):
        cache.keep(Path("written"), Path("kept"))
    assert Path("kept").read_bytes() == b"pixels"


@pytest.mark.parametrize(
    ("name", "allowed"),
    [
        ("猫 1.jpg", "猫 1.jpg"),
        ("12:30?.jpg", "12_30_.jpg"),
        ("etc.", "etc_"),
        ("Aux.csv", "_Aux.csv"),
        ("cone", "cone"),
    ],
)
def test_a_name_is_made_fit_for_windows(name, allowed):
    assert name_for_windows(name) == allowed
