"""Runs saved in each released format must open, whole, for ever. The folders beside this file are never remade.

`save_runs.py` makes them. A run learnt its task's built-in sample, or generated files in its format's `data`.
In format 1, the models of running text had the generated `story` in memory.
`answers.json` in each format's folder holds what the release of that format gave for `answers` below. For format 1 it
holds only the column `prediction`.
"""

import json
import runpy
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hornbook
from hornbook import catalogue
from hornbook.engine.folder import RunFolder

HERE = Path(__file__).parent
FORMATS = sorted(HERE.glob("format-*"))
SAVED = sorted(path.parent for path in HERE.glob("format-*/*/run.json"))
RESUMABLE = [
    folder
    for folder in SAVED
    if RunFolder(folder).has_checkpoint and json.loads((folder / "run.json").read_bytes())["budget"]["steps"]
]
TEXTS = ["The film was not dull.", "the cat sees my aunt", "Tom saw a red cat.", "没见过的字"]
INPUTS = {"pretrain": ["the [MASK] of a list"], "embed": ["cat", "fox"], "play": ["", "B2"], "control": ["S", "1,3"]}
ONLY_GENERATE = ("gan", "dcgan", "cgan", "text-gan", "cogan")


def name_of(folder):
    return f"{folder.parent.name}/{folder.name}"


def data_of(folder):
    """The file or folder that a run was trained on, if there is one."""
    source = RunFolder(folder).read_record().data["train"] or ""
    return folder / source if source.startswith("../") else None


def inputs(run):
    schema, task = run.record.schema, run.record.task
    data = data_of(run.path)
    if data and data.suffix != ".txt":
        return [data]
    if task == "forecast":
        hours = np.datetime64("2024-03-01T00:00:00") + 3600 * np.arange(200)
        return [{"time": hours.astype(str), "demand": 70 + 9 * np.sin(np.arange(200) / 3.8)}]
    if "header" in schema:
        return [{name: (number + shift) / 3 for number, name in enumerate(schema["header"])} for shift in (0, 2)]
    if "image_size" not in run.settings:
        return INPUTS.get(task, TEXTS)
    blocks = np.random.default_rng(0).integers(256, size=(2, 4, 4, 3), dtype=np.uint8)
    return [np.asarray(Image.fromarray(pixels).resize((53, 37), Image.Resampling.NEAREST)) for pixels in blocks]


def plain(value):
    """As JSON, with a large array as its shape and a few means, and a long list cut short."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        is_large = value.size > 16
        return (
            [*value.shape, *(float(part.mean()) for part in np.array_split(value.ravel(), 4))]
            if is_large
            else value.tolist()
        )
    return [plain(item) for item in value[:6]] if isinstance(value, list | tuple) else value


def answers(run):
    """The columns of the run's predictions, or else its samples."""
    if run.record.model in ONLY_GENERATE and run.record.task != "simulate":
        prompt = "a red circle" if run.record.model == "text-gan" else None
        with tempfile.TemporaryDirectory() as out:
            paths = run.generate(prompt, n=2, seed=0, out=out)
            return {"prediction": plain([np.asarray(Image.open(path)) for path in paths])}
    if run.record.task in ("detect", "pose") and run.record.model != "cpm":
        run.adjust(confidence=0.01)
    return plain({name: column for name, column in run.predictions(inputs(run)).columns.items() if name != "input"})


def assert_close(actual, expected):
    if isinstance(expected, dict):
        for key, item in expected.items():
            assert_close(actual[key], item)
    elif isinstance(expected, list):
        for one, other in zip(actual, expected, strict=True):
            assert_close(one, other)
    else:
        assert actual == (pytest.approx(expected, rel=2e-3, abs=0.02) if isinstance(expected, float) else expected)


def assert_scores_as_saved(run, scores):
    assert {name: scores[name] for name in run.metrics} == pytest.approx(run.metrics, rel=0.02, abs=0.01)


def copied(folder):
    """A copy of the run in the working folder, with its data beside it."""
    if data_of(folder):
        shutil.copytree(folder.parent / "data", "data")
    return shutil.copytree(folder, Path("run"))


def opened(folder):
    is_network = "torch" in json.loads((folder / "run.json").read_bytes())["versions"]
    try:
        return hornbook.load(folder, device="cpu", precision="fp32" if is_network else None)
    except hornbook.HornbookError:  # it has a precision of its own
        return hornbook.load(folder)


def case(folder):
    """A run is left to the slow tests if an earlier format has one of its name."""
    is_a_repeat = any((earlier / folder.name).exists() for earlier in FORMATS[: FORMATS.index(folder.parent)])
    return pytest.param(folder, marks=[pytest.mark.slow] if is_a_repeat else [], id=name_of(folder))


@pytest.mark.parametrize("folder", [case(folder) for folder in SAVED])
def test_a_saved_run_answers_and_scores_as_it_did_and_a_network_trains_on(folder, story):
    run = opened(copied(folder))
    data = [story] if run.record.data["in_memory"] else None
    scores = run.evaluate(data and run.task.reader.read_split(data, None, None)[1], quiet=True)
    assert_scores_as_saved(run, scores)
    expected = json.loads((folder.parent / "answers.json").read_bytes())[folder.name]
    assert_close(answers(run), {"prediction": expected} if folder.parent.name == "format-1" else expected)
    if run.record.model in ("gpt", "lstm") and data:
        assert hornbook.resume("run", data=data, steps=80, quiet=True).metrics["loss"] < scores["loss"]


@pytest.mark.slow
@pytest.mark.parametrize("folder", RESUMABLE, ids=name_of)
def test_a_saved_checkpoint_goes_on_from_its_step(folder, story, blank_reports):
    saved = RunFolder(copied(folder))
    record = saved.read_record()
    before = saved.read_history()
    steps = record.budget["steps"] + 2
    hornbook.resume("run", data=[story] if record.data["in_memory"] else None, steps=steps, device="cpu", quiet=True)
    after = saved.read_history()
    assert after[: len(before)] == before
    assert after[-1]["step"] == steps


@pytest.mark.parametrize(("name", "settings"), [("mlp", {"patience": 2}), ("logistic", {})])
def test_a_stopped_classifier_of_the_first_format_finishes_uncalibrated(name, settings, blank_reports):
    path = copied(HERE / "format-1" / name) / "run.json"
    record = json.loads(path.read_bytes())
    path.write_text(json.dumps(record | {"status": "training", "settings": record["settings"] | settings}), "utf-8")
    run = hornbook.resume("run", device="cpu", quiet=True)
    assert run.record.status == "finished"
    assert "calibration" not in run.record.schema
    assert run.metrics["accuracy"] == pytest.approx(record["metrics"]["accuracy"])


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_no_saved_run_is_lost(folder):
    names = {run.name for run in SAVED if run.parent == folder}
    assert names == json.loads((folder / "answers.json").read_bytes()).keys()


def test_every_task_of_every_model_of_the_first_format_has_a_saved_run():
    records = [json.loads(path.read_bytes()) for path in HERE.glob("format-1/*/run.json")]
    saved = {(record["model"], record["task"]) for record in records}
    assert len(saved) == 72
    assert saved <= {(entry.name, task) for entry in catalogue.entries() for task in entry.tasks}


@pytest.mark.slow
def test_the_script_covers_the_catalogue_and_saves_a_format_only_once(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    script = runpy.run_path(str(HERE / "save_runs.py"))
    assert not script["left_out"]()
    folder = tmp_path / "format-0"
    script["save"](folder, {"panel": script["RUNS"]["ar-panel"]})
    expected = json.loads((folder / "answers.json").read_bytes())["panel"]
    assert {"prediction", "lower", "upper"} <= expected.keys()
    assert_close(answers(opened(folder / "panel")), expected)
    with pytest.raises(SystemExit, match="never remade"):
        script["save"](folder, {})


@pytest.mark.slow
def test_the_script_notices_answers_that_change_with_the_weights(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    script = runpy.run_path(str(HERE / "save_runs.py"))
    expected = script["save_one"]("run", *script["RUNS"]["mlp-regress"])
    assert not script["is_steady"]("run", expected, noise=0.5)
