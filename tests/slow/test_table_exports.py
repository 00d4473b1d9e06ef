"""Exported models of tables, run in a venv that has onnxruntime and no Hornbook."""

import json
import os
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
from torch import nn

import hornbook
from hornbook import catalogue

HELPERS = runpy.run_path(str(Path(__file__).parent.parent / "tasks/tables/mixed_table.py"))
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
TARGETS = {"classify": "dear", "regress": "price"}
SETTINGS = {
    "mlp": {"steps": 60},
    "own": {"steps": 60},
    "label-model": {"rules": "面积 > 110 -> 是; 面积 < 90 -> no"},
}
RECIPES = [
    (entry.name, recipe.task) for entry in catalogue.entries() for recipe in entry.recipes if recipe.family == "tables"
]

CONSUMER = """
import importlib.util, json, sys
import onnxruntime

assert importlib.util.find_spec("hornbook") is None
session = onnxruntime.InferenceSession("model.onnx")
columns = json.load(sys.stdin)
outputs = session.run(None, {given.name: columns[given.name] for given in session.get_inputs()})
print(json.dumps({given.name: values.tolist() for given, values in zip(session.get_outputs(), outputs)}))
"""


class Own(nn.Sequential):
    def __init__(self, inputs, outputs):
        super().__init__(nn.Linear(inputs, 8), nn.LayerNorm(8), nn.SiLU(), nn.Linear(8, outputs))


@pytest.mark.xdist_group("table exports")
@pytest.mark.parametrize(("model", "task"), [*RECIPES, ("own", "classify")])
def test_the_file_needs_no_hornbook(python, model, task):
    new = HELPERS["awkward_rows"]()
    target = TARGETS.get(task)
    data = HELPERS["mixed_table"](700)[[*new, target] if target else list(new)]
    settings = SETTINGS.get(model, {})
    if task == "classify" and model not in ("self-training", "label-model"):
        settings = settings | {"recall": 0.95}
    run = hornbook.train(Own if model == "own" else model, data, task=task, target=target, quiet=True, **settings)
    run.export("onnx", "model.onnx")

    columns = json.dumps({name: values.tolist() for name, values in HELPERS["onnx_inputs"](new, new).items()})
    command = [python, "-c", CONSUMER]
    found = json.loads(subprocess.check_output(command, input=columns, text=True, env=ENVIRONMENT))
    expected = run.task.predict([new], None).columns
    if task == "classify":
        assert found["prediction"] == expected["prediction"]
        np.testing.assert_allclose(np.array(found["probabilities"])[:, 1], expected["probability_是"], atol=1e-5)
    else:
        np.testing.assert_allclose(found["prediction"], expected["prediction"], rtol=1e-5, atol=1e-5)
