import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hornbook
from hornbook.verbs import portfolios
from hornbook.verbs.portfolios import Member
from hornbook.verbs.run_inputs import input_kind

QUICK = runpy.run_path(str(Path(__file__).parent.parent / "verbs" / "test_serving.py"))


@pytest.mark.parametrize("name", sorted(path.parent.name for path in QUICK["SAVED"].glob("*/run.json")))
def test_a_served_run_answers_as_predict_does_and_reads_no_file(name, cli):
    folder = QUICK["SAVED"] / name
    if input_kind(hornbook.load(folder)) is None:
        assert "does not predict" in cli("serve", folder).error
    else:
        QUICK["check_served"](folder, cli)


def test_an_ensemble_of_auto_is_served(cli, monkeypatch):
    members = (Member("ridge"), Member("knn", {"k": 9}))
    monkeypatch.setattr(
        portfolios, "PORTFOLIOS", [replace(portfolios.portfolio_of("tables", "regress"), members=members)]
    )
    a, b, c, noise = np.random.default_rng(0).uniform(-1, 1, (4, 300))
    table = pl.DataFrame({"a": a, "b": b, "c": c, "y": a + b + np.cos(3 * c) / 4 + noise / 5})
    run = hornbook.auto(table, target="y", time="1h", quiet=True)
    assert run.record.model == "ensemble"
    QUICK["check_served"](run.path, cli)


def test_q_learning_is_served(cli):
    run = hornbook.train("q-learning", quiet=True)
    expected = cli("predict", run.path, "S", "1,3", "--json").json["predictions"]
    with QUICK["client_of"](run.path) as client:
        assert client.post("/predict", json={"inputs": ["S", "1,3"]}).json()["predictions"] == expected
        assert "is not a cell" in client.post("/predict", json={"inputs": ["9,9"]}).json()["error"]
        refusal = client.post("/predict", files={"file": ("cells.txt", "S")})
        assert (refusal.status_code, "'cells.txt' is not a cell" in refusal.json()["error"]) == (400, True)
