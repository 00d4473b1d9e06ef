"""What every trainable model promises, for each of its tasks. A new catalogue entry is tested here on arrival.

Each package of `hornbook.tasks` brings one file of its name in `cases`, with two functions:

    options(model, task)   keywords for `train` under which the model learns the built-in sample in a second or two
    inputs(run)            a list of inputs of different sizes for `predict`, or None if the model only generates
"""

import json
import runpy
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import hornbook
from hornbook import catalogue
from hornbook.engine.learner import is_better
from hornbook.engine.loop import Loop
from hornbook.engine.migration import FORMAT

RECIPES = [f"{entry.name}/{recipe.task}/{recipe.family}" for entry in catalogue.entries() for recipe in entry.recipes]


@pytest.fixture(scope="module", params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in RECIPES])
def case(request, tmp_path_factory, without_plots):
    model, task, package = request.param.split("/")
    given = runpy.run_path(str(Path(__file__).parent / "cases" / f"{package}.py"))

    def train(options, out=None):
        run = hornbook.train(model, task=task, out=out or tmp_path_factory.mktemp(model), seed=7, quiet=True, **options)
        assert run.choice.listed.family == package
        return run

    options = given["options"](model, task)
    run = train(options)
    few = options | {"steps": min(options["steps"], 6)} if "steps" in options else options
    with without_plots():  # the first run has drawn its plots, and the others need not
        brief = run if few == options else train(few)
        yield SimpleNamespace(run=run, brief=brief, train=train, few=few, inputs=given["inputs"](run))


def assert_close(actual, expected):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        actual, expected = [actual[key] for key in expected], list(expected.values())
    if isinstance(expected, list | tuple):
        for one, other in zip(actual, expected, strict=True):
            assert_close(one, other)
    elif np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)
    else:
        np.testing.assert_equal(actual, expected)


def test_learns_its_sample(case):
    metric = case.run.task.headline
    score, trivial = case.run.metrics[metric], case.run.record.baseline[metric]
    assert is_better(metric, score, trivial)
    assert score != pytest.approx(trivial, rel=0.05)


def test_leaves_a_complete_folder_of_plain_data(case):
    names = {path.name for path in case.run.path.iterdir()}
    assert names >= {"run.json", "model.safetensors", "checkpoint.safetensors", "history.csv", "report.html"}
    assert {Path(name).suffix for name in names - {".lock"}} <= {".json", ".safetensors", ".csv", ".html"}
    assert (case.run.path / "model.safetensors").stat().st_mode == case.run.report.stat().st_mode
    record = json.loads((case.run.path / "run.json").read_bytes())
    assert (record["format"], record["status"], record["metrics"]) == (FORMAT, "finished", case.run.metrics)


def test_a_setting_is_used_as_given_or_refused(case):
    record = case.brief.record
    given = {name: value for name, value in case.few.items() if name not in ("steps", "epochs")}
    assert {name: record.settings[name] for name in given} == given
    name = max(record.settings, key=len)
    with pytest.raises(hornbook.HornbookError, match=f"Did you mean '?{name}"):
        case.train(case.few | {name + name[-1]: record.settings[name]})


def test_a_moved_run_gives_the_same_results(case, tmp_path):
    loaded = hornbook.load(shutil.copytree(case.run.path, tmp_path / "别处 moved"))
    assert_close(loaded.evaluate(), case.run.metrics)
    if case.inputs is not None:
        assert_close(loaded.predict(case.inputs), case.run.predict(case.inputs))


def test_batching_changes_no_prediction(case):
    if case.inputs is None:
        pytest.skip("it only generates")
    assert_close([case.run.predict([item])[0] for item in case.inputs], case.run.predict(case.inputs))


def skip_if_it_cannot_repeat(run):
    if run.record.task == "segment" and run.record.hardware["device"] == "cuda":
        pytest.skip("the gradient of grid_sample has no deterministic kernel on CUDA")


def test_a_seed_repeats_the_run_even_if_it_is_stopped_and_resumed(case, monkeypatch):
    skip_if_it_cannot_repeat(case.run)
    step = Loop._step

    def interrupted(loop):
        step(loop)
        if loop.state.step == 3:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Loop, "_step", interrupted)
    with suppress(KeyboardInterrupt):
        case.train(case.few, "run")
    np.testing.assert_equal(hornbook.resume("run", quiet=True).task.weights(), case.brief.task.weights())


@pytest.mark.parametrize("entry", catalogue.entries(), ids=lambda entry: entry.name)
@pytest.mark.slow
def test_explains_itself(entry, cli, monkeypatch):
    facts = cli("explain", entry.name, "--json").json
    assert Path(facts["source"]).is_file()
    assert len(facts["idea"]) > 80
    monkeypatch.setattr("hornbook.explain", lambda *_, **__: facts)  # so that the model is built only once
    assert facts["paper"] in cli("explain", entry.name).out


@pytest.mark.slow
def test_takes_part_in_a_comparison(case):
    """On the very split of its own run, a model scores in a race as it did alone."""
    skip_if_it_cannot_repeat(case.run)
    record, (train, val) = case.brief.record, case.brief.parts
    race = hornbook.compare(train, record.model, task=record.task, val=val, seed=7, quiet=True, **case.few)
    assert_close(race.trials[0].metrics, case.brief.metrics)
