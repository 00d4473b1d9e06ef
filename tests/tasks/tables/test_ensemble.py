"""An ensemble of estimators, and what the columns say of a model. All the data is generated."""

import numpy as np
import polars as pl
import pytest

import hornbook
from hornbook.models.tables.ensemble import select_ensemble
from hornbook.tasks.tables.diagnosis import giveaway_columns

pytestmark = pytest.mark.usefixtures("blank_plots", "blank_reports")


def test_selection_weighs_independent_errors_by_their_precision_and_leaves_out_a_bad_model():
    errors = np.random.default_rng(0).normal(size=(3, 20_000)) * [[1], [2], [10]]
    assert select_ensemble(errors).tolist() == [4, 1, 0]


def test_selection_keeps_a_model_alone_if_the_others_share_its_errors():
    errors = np.random.default_rng(0).normal(size=100) * np.array([[2], [1], [3]])
    assert select_ensemble(errors).tolist() == [0, 1, 0]


def table(count=100):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(count, 2))
    return pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "town": rng.choice(["A", "B", "C"], count), "y": x.sum(1)})


@pytest.mark.parametrize(("task", "linear"), [("regress", "ridge"), ("classify", "logistic")])
def test_an_ensemble_is_the_weighted_mean_of_its_members_also_when_loaded_and_in_onnx(task, linear):
    data = table() if task == "regress" else table().with_columns(y=pl.col("y") > 0)
    column = "prediction" if task == "regress" else "probability_True"
    options = {"task": task, "quiet": True} | ({} if task == "regress" else {"calibrate": False})

    def outputs(run):
        return np.array(run.predictions([data]).columns[column])

    mean = hornbook.train("ensemble", data, members=f"3 {linear} + knn k=5", **options)
    alone = hornbook.train(linear, data, **options), hornbook.train("knn", data, k=5, **options)
    assert outputs(mean) == pytest.approx(0.75 * outputs(alone[0]) + 0.25 * outputs(alone[1]))

    run = hornbook.train("ensemble", data, task=task, members="boosting trees=3 + 2 mlp max_iter=3", quiet=True)
    loaded = hornbook.load(run.path)
    assert outputs(loaded) == pytest.approx(outputs(run))
    assert not loaded.disclosure
    assert loaded.task.describe() == "an ensemble of mlp (67%) and boosting (33%)"
    pytest.importorskip("onnxruntime")
    assert loaded.export("onnx", "model.onnx").exists()  # the file is run and checked before it gets its name


def test_the_perceptron_of_a_tiny_table_is_not_stopped_before_it_has_learnt():
    data = table(100).with_columns(y=pl.col("a") + pl.col("b") ** 2 > 2)
    run = hornbook.train("ensemble", data, members="mlp", calibrate=False, quiet=True)
    assert run.evaluate(data, quiet=True)["auc"] > 0.97
    assert not run.model.members_[0].early_stopping
    assert run.task.describe() == "mlp on 5 features"


@pytest.mark.parametrize(
    ("members", "message"),
    [("ridge + ", "Cannot read the member"), ("rigde", "Did you mean 'ridge'"), ("knn target=a", "Unknown setting")],
)
def test_members_that_cannot_be_read_are_refused(members, message):
    with pytest.raises(hornbook.HornbookError, match=message):
        hornbook.train("ensemble", table(), members=members, quiet=True)


@pytest.mark.parametrize("noise_in_b", [0.3, 1.5])
@pytest.mark.parametrize("model", ["ridge", "logistic"])
def test_the_rows_where_a_model_fails_are_named_only_if_there_are_some(model, noise_in_b):
    data = table(2000).with_columns(b=pl.col("b").sign(), y=pl.col("a").sign())
    noise = np.random.default_rng(1).normal(size=2000) * np.where(data["town"] == "B", 3 * noise_in_b, 0.9)
    y = data["y"] + noise
    run = hornbook.train(model, data.with_columns(a=pl.col("a").sign(), y=y if model == "ridge" else y > 0), quiet=True)
    named = [line for line in run.task.outcomes(*run.parts).weak_spots() if line.startswith("Where")]
    assert [line.partition(" (")[0] for line in named] == (["Where town = B"] if noise_in_b > 1 else [])


def test_a_column_that_is_computed_from_the_target_gives_it_away_and_a_useful_one_does_not():
    data = table(300).with_columns(y=pl.col("y").mul(3).exp())
    run = hornbook.train("ridge", data.with_columns(tax=data["y"] * 0.2), quiet=True)
    assert list(giveaway_columns(run.task.encoder, run.parts[0])) == ["tax"]
