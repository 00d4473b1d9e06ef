"""No command destroys a model or data, and a run folder gives nothing away unasked."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbook
from hornbook import HornbookError
from hornbook.data.spreadsheet import write_csv

pytestmark = pytest.mark.usefixtures("blank_plots")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.fixture
def table():
    points = np.random.default_rng(0).normal(size=(60, 2))
    Path("data").mkdir()
    Path("data/rows.csv").write_text(
        "a,b,label\n" + "".join(f"{a},{b},{'yes' if a > b else 'no'}\n" for a, b in points)
    )
    return Path("data/rows.csv")


@pytest.mark.parametrize("status", ["finished", "training"])
@pytest.mark.parametrize("lost", ["checkpoint.safetensors", "model.safetensors"])
def test_a_run_that_has_lost_a_file_is_not_trained_anew(table, lost, status):
    folder = hornbook.train("mlp", table, steps=5, quiet=True).path
    (folder / lost).unlink()
    (folder / "history.csv").unlink()
    (folder / "run.json").write_text((folder / "run.json").read_text().replace("finished", status))
    before = contents(folder)
    with pytest.raises(HornbookError, match=lost):
        hornbook.resume(folder, steps=7, quiet=True)
    assert contents(folder) == before


@pytest.mark.parametrize("budget", [{"time": "0.01s"}, {"steps": 2}, {"steps": 9, "data": "other.csv"}])
def test_a_refused_resume_changes_nothing(table, budget):
    folder = hornbook.train("mlp", table, steps=5, quiet=True).path
    Path("other.csv").write_text(table.read_text().replace("yes", "ja"))
    before = contents(folder)
    with pytest.raises(HornbookError):
        hornbook.resume(folder, quiet=True, **budget)
    assert contents(folder) == before


def test_a_refused_run_leaves_the_users_empty_folder(table):
    Path("mine").mkdir()
    with pytest.raises(HornbookError, match="one pass"):
        hornbook.train("logistic", table, steps=5, out="mine")
    assert list(Path("mine").iterdir()) == []


def test_out_never_names_data_or_the_file_of_a_run(table, cli):
    run = hornbook.train("logistic", "data", quiet=True).path
    other = hornbook.train("knn", table, quiet=True).path
    race = hornbook.compare(table, "logistic", quiet=True).path
    Path("new").mkdir()
    shutil.copy(table, "new/rows.csv")
    moved = shutil.move(run, "elsewhere")
    before = contents(".")
    for out in (table, "new/rows.csv", other / "run.json", other / "history.csv", race / "results.csv"):
        assert "would overwrite" in cli("predict", moved, "new", "--out", out).error
    assert contents(".") == before
    for _ in range(2):  # an earlier result may be replaced
        assert cli("predict", moved, "new", "--out", Path(moved, "answers.csv")).status == 0


def test_life_and_plan_spare_their_inputs_and_runs(table, cli):
    Path("glider.rle").write_text("x = 3, y = 3\nbo$2bo$3o!")
    run = hornbook.train("logistic", table, quiet=True).path
    before = contents(".")
    assert "would overwrite" in cli("life", "glider.rle", "--out", "./glider.rle").error
    assert "would overwrite" in cli("plan", "--out", run / "model.safetensors").error
    assert contents(".") == before


def test_a_folder_with_no_name_to_number_gets_the_run_inside_it(table):
    paths = [hornbook.train("logistic", table, out=".", quiet=True).path for _ in range(2)]
    assert paths == [Path("logistic-1"), Path("logistic-2")]


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_run_holds_no_absolute_path_and_still_finds_its_data(
    table, tmp_path, tmp_path_factory, monkeypatch, elsewhere
):
    data = table.resolve()
    if elsewhere:
        monkeypatch.setattr(Path, "home", lambda: tmp_path)
        monkeypatch.chdir(tmp_path_factory.mktemp("work"))
    run = hornbook.train("mlp", data, out=Path("run").resolve(), steps=2, quiet=True)
    run = hornbook.resume(run.path, steps=3, quiet=True)
    race = hornbook.compare(data, "logistic", quiet=True)
    for content in (contents(run.path) | contents(race.path)).values():
        assert tmp_path.name.encode() not in content
    assert hornbook.evaluate(shutil.copytree(run.path, "far/away")) == run.metrics


def test_a_project_that_moves_whole_finds_its_data_on_another_machine(table, monkeypatch):
    run = hornbook.train("logistic", table, quiet=True)
    monkeypatch.setenv("HORNBOOK_CACHE", "another cache")
    for name in ("data", "runs"):
        shutil.move(name, Path("project", name))
    assert hornbook.evaluate("project" / run.path) == run.metrics


def test_a_model_that_holds_its_data_says_so(table, book, cli):
    assert "holds the training rows" in cli("train", "knn", table).err
    assert "holds the training rows" not in cli("train", "logistic", table).err
    assert "every n-gram" in cli("train", "ngram", book, "--out=run").err
    assert "every n-gram" in cli("export", "run", "--format=arpa", "--out=model.arpa").err


def key_paths(fields, above=()):
    for key, value in fields.items() if isinstance(fields, dict) else enumerate(fields[:1]):
        if isinstance(fields, dict):
            yield (*above, key)
        if isinstance(value, dict | list):
            yield from key_paths(value, (*above, key))


def test_a_record_that_lacks_any_key_works_or_is_named(table, cli):
    path = hornbook.train("logistic", table, quiet=True).path / "run.json"
    whole = path.read_text()
    refused = set()
    for *above, key in key_paths(json.loads(whole)):
        inner = fields = json.loads(whole)
        for step in above:
            inner = inner[step]
        del inner[key]
        path.write_text(json.dumps(fields))
        for outcome in (cli("predict", path.parent, "a=1,b=2"), cli("evaluate", path.parent)):
            if outcome.status:
                assert "run.json" in outcome.error
                refused.add(key)
    assert refused >= {"model", "classes", "fingerprints", "mean", "seed"}


def written(cell):
    write_csv(Path("cells.csv"), ["label"], [[cell]])
    with Path("cells.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1][0]


@pytest.mark.parametrize("label", ["+ve", "-ve", "+", "--", "+/-", "@home", "-5%", "+3 dB", "-LRB-", "-1,5", "+阳性"])
def test_a_harmless_label_is_written_as_it_is(label):
    assert written(label) == label


@pytest.mark.parametrize("cell", ["=1+1", "=ve", "+1+1", "-2+3", "@SUM(A1)", "+A1", "-cmd|' /C calc'!A0", "＝1", "\tx"])
def test_a_formula_is_written_as_text(cell):
    assert written(cell) == f"'{cell}"


@given(st.sampled_from("+-@="), st.text("ab1 "), st.sampled_from("(!|&*^<[\"'"), st.text("ab1 )"))
def test_nothing_that_calls_or_computes_gets_through(sign, before, operator, after):
    assert written(sign + before + operator + after).startswith("'")
