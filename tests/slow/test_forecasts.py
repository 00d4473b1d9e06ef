"""Every forecaster's ONNX file against `predict`, and what a network makes of covariates."""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import hornbook

HORIZON = 3
COVARIATES = {"past_covariates": "visits", "future_covariates": "price+promotion"}


@pytest.fixture(autouse=True)
def _without_plots(monkeypatch):
    monkeypatch.setattr("hornbook.tasks.series.report.time_plot", lambda *_, **__: "")
    monkeypatch.setattr("hornbook.report.plots.drawn", lambda *_, **__: "")


def shops(names, days=300):
    """Generated: each shop has its own size, a trend, a week, and sales that follow the price and the promotion."""
    rng = np.random.default_rng(0)
    tables = []
    for size, name in enumerate(names, start=1):
        price, visits, noise = rng.normal(size=(3, days))
        promotion = rng.choice(["leaflet", "radio", ""], days)
        usual = 100 + np.arange(days) / 10 + 5 * (np.arange(days) % 7 > 4)
        sales = size**3 * (usual - 5 * price + 10 * (promotion == "radio") + noise)
        columns = {"sales": sales, "price": price, "promotion": promotion, "visits": visits}
        tables.append(pd.DataFrame({"date": pd.date_range("2024-01-01", periods=days), "shop": name, **columns}))
    return pd.concat(tables).assign(item="tea")


def assert_agrees(run, table, count):
    """`table` has `count` series of one length, whose last rows are the future."""
    session = onnxruntime.InferenceSession(run.export("onnx", "model.onnx"))
    raw = table.assign(date=(table.date - pd.Timestamp(0)).dt.total_seconds())
    inputs = {}
    for given in session.get_inputs():
        cells = raw[given.name].to_numpy().reshape(count, -1)
        is_future = given.name in ("price", "promotion")
        inputs[given.name] = cells[:, 0] if len(given.shape) == 1 else cells if is_future else cells[:, :-HORIZON]
    asked = table.assign(sales=table.sales.where(table.index <= table.index.max() - HORIZON))
    expected = run.predictions([asked]).columns
    assert [output.name for output in session.get_outputs()] == ["prediction", "lower", "upper"]
    for name, found in zip(("prediction", "lower", "upper"), session.run(None, inputs), strict=True):
        np.testing.assert_allclose(found.ravel(), expected[name], rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("ar", {}),
        ("ar", {"layers": 2, "max_iter": 3}),
        ("rnn", {"steps": 5, "layers": 2}),
        *(("lstm", {"steps": 5, "layers": 2, "gate": gate}) for gate in ("sigmoid", "hard-sigmoid", "tanh", "relu")),
    ],
)
def test_an_exported_forecaster_gives_what_predict_gives(model, options):
    settings = {"target": "sales", "series": "shop+item", "horizon": HORIZON, **COVARIATES, **options}
    run = hornbook.load(hornbook.train(model, shops(["north", "south"]), quiet=True, **settings).path)
    for days in (100, HORIZON + 4):  # the second is shorter than the window
        assert_agrees(run, shops(["north", "new", "south"], days), count=3)


@pytest.mark.parametrize(("model", "options"), [("ar", {"calendar": False}), ("lstm", {"steps": 5})])
def test_one_series_with_no_covariates_exports(model, options):
    table = shops(["north"])[["date", "sales"]]
    assert_agrees(hornbook.train(model, table, horizon=HORIZON, quiet=True, **options), table, count=1)


@pytest.mark.parametrize("name", ["ar", "rnn-forecast", "lstm-forecast"])
def test_a_run_of_format_1_exports_and_has_no_interval(name):
    run = hornbook.load(shutil.copytree(Path(__file__).parents[1] / "verbs" / "format-1" / name, "run"))
    session = onnxruntime.InferenceSession(run.export("onnx", "model.onnx"))
    hours = np.datetime64("2024-03-01T00:00:00") + 3600 * np.arange(200)
    demand = 70 + 9 * np.sin(np.arange(200) / 3.8)
    (found,) = session.run(None, {"demand": demand[None], "time": hours.astype(np.float64)[None]})
    expected = run.predictions([{"time": hours.astype(str), "demand": demand}]).columns
    assert list(expected) == ["date", "prediction"]
    np.testing.assert_allclose(found[0], expected["prediction"], rtol=1e-4)


def test_a_network_learns_from_what_is_known_in_advance():
    table = shops(["north", "south"], days=600)
    options = {"target": "sales", "horizon": HORIZON, "steps": 200, "tau": 7, "quiet": True}
    blind, informed = (hornbook.train("rnn", table, **options, **more).metrics for more in ({}, COVARIATES))
    assert informed["rmse"] < 0.5 * blind["rmse"]
    assert informed["interval_coverage"] == pytest.approx(0.9, abs=0.08)
