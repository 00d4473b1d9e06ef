"""`auto` with its real portfolios, and too little time for trials. All the data is generated."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import hornbook
from hornbook.verbs import portfolios


@pytest.mark.parametrize(
    ("rows", "small", "chosen"),
    [(200, 5000, "an ensemble of extra-trees (50%) and boosting (50%)"), (200, 100, "boosting"), (40, 5000, "ridge")],
)
def test_a_table_gets_the_default_for_its_size_on_all_its_rows(rows, small, chosen, monkeypatch):
    monkeypatch.setattr(portfolios, "_SMALL_TABLE", small)
    X = np.random.default_rng(0).normal(size=(rows, 2))
    run = hornbook.auto((X, X.sum(1)), time=0.01, leaves=3, quiet=True)
    assert run.record.auto["choice"][1].startswith(f"Chose {chosen} without a trial")
    assert (run.record.search, run.record.data.get("learnt")) == ([], None)
    assert run.metrics["r2"] > 0.5


@pytest.mark.slow
def test_a_series_in_a_hurry_loads_no_slow_library():
    pl.DataFrame({"y": np.sin(np.arange(400)) + np.random.default_rng(0).normal(0, 0.1, 400)}).write_csv("a.csv")
    script = (
        "import json, sys; from hornbook.cli.app import run; "
        "run(['auto', 'a.csv', '--time', '1s', '--set', 'horizon=3']); print(json.dumps(list(sys.modules)))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "rmse" in output
    assert not {"sklearn", "scipy", "matplotlib", "numba", "pydantic"} & set(json.loads(output.splitlines()[-1]))
