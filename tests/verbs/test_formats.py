"""Runs saved in each released format must open, whole, for ever. The folders beside this file are never remade.

The models of running text were trained on the generated `story`, and the others on their task's built-in sample.
`answers.json` in each format's folder holds what the release of that format gave for `answers` below.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hornbook
from hornbook import catalogue

SAVED = sorted(path.parent for path in Path(__file__).parent.glob("format-*/*/run.json"))
TEXTS = ["The film was not dull.", "the cat sees my aunt", "Tom saw a red cat.", "没见过的字"]
INPUTS = {"pretrain": ["the [MASK] of a list"], "embed": ["cat", "fox"], "play": ["", "B2"]}
ONLY_GENERATE = ("gan", "dcgan", "cgan", "text-gan", "cogan")


def inputs(run):
    schema, task = run.record.schema, run.record.task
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
    if run.record.model in ONLY_GENERATE and run.record.task != "simulate":
        prompt = "a red circle" if run.record.model == "text-gan" else None
        return plain([np.asarray(Image.open(path)) for path in run.generate(prompt, n=2, seed=0, out="drawn")])
    if run.record.task in ("detect", "pose") and run.record.model != "cpm":
        run.adjust(confidence=0.01)
    return plain(run.predict(inputs(run)))


def assert_close(actual, expected):
    if isinstance(expected, dict):
        for key, item in expected.items():
            assert_close(actual[key], item)
    elif isinstance(expected, list):
        for one, other in zip(actual, expected, strict=True):
            assert_close(one, other)
    else:
        assert actual == (pytest.approx(expected, rel=2e-3, abs=0.02) if isinstance(expected, float) else expected)


def opened(folder):
    is_network = "torch" in json.loads((folder / "run.json").read_bytes())["versions"]
    try:
        return hornbook.load(shutil.copytree(folder, "run"), device="cpu", precision="fp32" if is_network else None)
    except hornbook.HornbookError:  # it has a precision of its own
        return hornbook.load("run")


@pytest.mark.parametrize("folder", SAVED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_saved_run_answers_and_scores_as_it_did_and_a_network_trains_on(folder, story):
    run = opened(folder)
    data = [story] if run.record.data["in_memory"] else None
    scores = run.evaluate(run.read() if data is None else run.task.reader.read_split(data, None, None)[1], quiet=True)
    assert {name: scores[name] for name in run.metrics} == pytest.approx(run.metrics, rel=0.02, abs=0.01)
    assert_close(answers(run), json.loads((folder.parent / "answers.json").read_bytes())[folder.name])
    if run.record.model in ("gpt", "lstm") and data:
        assert hornbook.resume("run", data=data, steps=80, quiet=True).metrics["loss"] < scores["loss"]


def test_every_task_of_every_model_of_the_first_format_has_a_saved_run():
    records = [json.loads((folder / "run.json").read_bytes()) for folder in SAVED]
    saved = {(record["model"], record["task"]) for record in records}
    assert len(saved) == 72
    assert saved <= {(entry.name, task) for entry in catalogue.entries() for task in entry.tasks}
