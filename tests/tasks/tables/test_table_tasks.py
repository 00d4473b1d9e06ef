import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from torch import nn

import hornbook
from hornbook.errors import HornbookError


@pytest.fixture
def houses():
    """Generated: the price is 50 + 3 a unit of area, and 40 more in the north."""
    random = np.random.default_rng(0)
    area, north = random.uniform(30, 150, 120).round(1), random.random(120) < 0.5
    price = 50 + 3 * area + 40 * north + random.normal(0, 0.01, 120)
    frame = pd.DataFrame({"id": range(120), "area": area, "区": np.where(north, "北", "南"), "price": price})
    frame["kind"] = np.where(area > 90, "=1+1", "<script>")
    frame.to_csv("houses.csv", index=False)
    return frame


def train(model, data="houses.csv", **options):
    return hornbook.train(model, data, quiet=True, **options)


def test_a_spreadsheet_is_trained_on_scored_and_predicted(houses, cli):
    result = cli("train", "ridge", "houses.csv", "--target", "price", "--json").json
    assert result["metrics"]["r2"] > 0.9999
    assert cli("evaluate", result["run"], "--json").json["metrics"] == result["metrics"]
    houses[["kind", "区", "id", "area"]].to_csv("new.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    cli("predict", result["run"], "new.csv", "--out", "out.csv")
    out = pd.read_csv("out.csv")
    assert list(out) == ["id", "prediction"]
    scores = [score(houses.price, out.prediction) for score in (root_mean_squared_error, mean_absolute_error, r2_score)]
    assert list(hornbook.evaluate(result["run"], "houses.csv").values()) == pytest.approx(scores)


def test_coefficients_are_in_the_users_units(houses):
    run = train("linear", target="price", columns="area+区")
    rows = {row[0]: row[1] for row in run.task.sections(*run.parts)[0].rows}
    assert rows["area"] == pytest.approx(3, abs=1e-3)
    assert rows["(intercept)"] + rows["区 = 北"] == pytest.approx(90, abs=0.05)


def test_one_row_in_every_form(houses):
    run = train("linear", target="price", columns="area+区")
    row = {"区": "北", "area": 100}
    for one in (row, "area=100, 区=北", "100,北", pd.Series(row)):
        assert run.predict(one) == pytest.approx(390, abs=0.05)
    for several in ([row], [[100, "北"]], pd.DataFrame([row])):
        assert run.predict(several) == pytest.approx([390], abs=0.05)
    with pytest.raises(HornbookError, match="no such file"):
        run.predict("absent.csv")


def test_two_features_give_decision_regions(houses):
    assert "Decision regions" in train("logistic", target="kind", columns="area+price").report.read_text("utf-8")


def test_y_is_the_target_whatever_training_called_it(houses):
    run = train("linear", target="price")
    assert run.evaluate((houses.drop(columns="price"), houses.price.to_numpy())) == run.evaluate(houses)


def test_the_task_is_inferred_where_there_is_one_choice(houses):
    assert train("knn", target="price").record.task == "regress"
    assert train("knn", target="区").record.task == "classify"
    with pytest.raises(HornbookError, match="--task classify or --task regress"):
        train("knn", houses.assign(stars=houses.id % 5 + 1), target="stars")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ridge", "with --target: id, area"),
        ("ridge --target prise", "Did you mean 'price'"),
        ("ridge --target kind", "line 2: kind is '=1+1', which is not a number"),
        ("logistic --target price", "too many to be classes"),
        ("ridge --target price --set ignore=area+区+kind", "no column to learn from"),
        ("ridge --target price --set columns=price", "is the target"),
        ("linear --target price --set lr=0.1", "solver=gd"),
        ("knn --target price --set k=500", "fewer training rows"),
        ("gaussian --set prior_strength=5", "estimate=map"),
        ("gaussian --set prior_mean=5", "estimate=map"),
        ("gaussian --set estimate=map --set prior_mean=1+2+3+4+5", "one for each"),
        ("gaussian --set estimate=map --set prior_mean=nan", "one for each"),
        ("naive-bayes --target kind --set smoothing=0", "smoothing must be above 0"),
        ("ridge --target price --epochs 3", "one pass"),
    ],
)
def test_mistakes_are_named(houses, cli, arguments, message):
    model, *options = arguments.split()
    assert message in cli("train", model, "houses.csv", *options).error


def test_xor_defeats_the_perceptron_and_not_a_hidden_layer():
    Path("xor.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    assert "did not separate" in train("perceptron", "xor.csv").task.findings()[0]
    assert train("mlp", "xor.csv", steps=100).predict([[0, 1], [1, 1]]) == [1, 0]


def test_arrays_train_and_come_back_as_they_went_in():
    x = np.random.default_rng(0).normal(size=(90, 3))
    y = (x[:, 0] > 0).astype(int)
    run = train("svm", (x, y))
    assert np.mean(np.array(run.predict(x)) == y) > 0.9
    assert run.predict(x[0]) == run.predict(x)[0]
    assert train("knn", (x, y > 0), k=1).predict([[3, 0, 0]]) == [True]
    assert run.evaluate((x, y))["accuracy"] > 0.9


def test_density_is_in_the_users_units(houses):
    run = train("gaussian", columns="area+price")
    rows, held = (houses.loc[part.lines - 2, ["area", "price"]].to_numpy() for part in run.parts)
    expected = multivariate_normal(rows.mean(0), np.cov(rows.T, bias=True)).logpdf(held)
    assert run.metrics["loss"] == pytest.approx(-expected.mean())
    run.generate(n=500, seed=0, out="drawn.csv")
    assert pd.read_csv("drawn.csv").area.mean() == pytest.approx(rows[:, 0].mean(), rel=0.05)


def test_the_report_shows_that_the_default_prior_only_shrinks_correlations(houses):
    run = train("gaussian", columns="area+price", estimate="map")
    *_, estimates, growth = run.task.sections(*run.parts)
    _, ml_mean, map_mean, ml_std, map_std = estimates.rows[0]
    assert (map_mean, map_std) == pytest.approx((ml_mean, ml_std))
    rows = houses.loc[run.parts[0].lines - 2]
    correlation = rows.area.corr(rows.price)
    assert f"{correlation:.3f} by ML, and {correlation * len(rows) / (len(rows) + 7):.3f} by MAP" in estimates.caption
    assert growth.rows[-1][2:] == pytest.approx(
        [train("gaussian", columns="area+price").metrics["loss"], run.metrics["loss"]]
    )
    assert "only shrinks the correlations" in run.task.findings()[-1]


def test_a_prior_mean_counts_as_imagined_rows_in_the_users_units(houses):
    run = train("gaussian", columns="area+price", estimate="map", prior_mean="-20+1e+3", prior_strength=5)
    rows = houses.loc[run.parts[0].lines - 2, ["area", "price"]]
    expected = np.vstack([rows, [[-20, 1000]] * 5]).mean(0)
    assert run.task.encoder.in_own_units(run.task.model.mean_) == pytest.approx(expected)
    *_, estimates, _ = run.task.sections(*run.parts)
    assert [row[2] for row in estimates.rows] == pytest.approx(expected)


def test_the_number_of_clusters_is_found():
    points = np.random.default_rng(0).normal(size=(120, 2)) + 20 * np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (30, 1))
    run = train("kmeans", points)
    assert run.settings["k"] == len(set(run.predict(points[:4]))) == 4


def test_models_are_compared_on_folds(houses):
    results = hornbook.compare("houses.csv", "knn", "ridge", "mlp", target="price", steps=5, quiet=True).results
    assert results[0]["model"] == "ridge"
    assert all(result["spread"]["rmse"] > 0 for result in results)


def test_a_network_resumes_stops_early_and_obeys_its_penalty(houses):
    run = train("mlp", target="price", steps=30, patience=3, loss="lp", p=1.5)
    assert hornbook.resume(run.path, steps=150, quiet=True).metrics["rmse"] < run.metrics["rmse"]
    sizes = [train("mlp", target="price", steps=30, l1=l1).model.head.weight.abs().sum() for l1 in (0, 1)]
    assert sizes[1] < sizes[0] / 2


def test_a_users_own_module(houses):
    class Mine(nn.Linear):
        def __init__(self, inputs, outputs):
            super().__init__(inputs, outputs)

    assert train(Mine, target="price", steps=150, lr=0.1).metrics["r2"] > 0.95
    run = train(Mine, target="kind", steps=5)
    assert hornbook.load(run.path, model=Mine).evaluate() == run.metrics
    with pytest.raises(HornbookError, match="must map rows"):
        train(nn.Linear(9, 2), target="kind")


def test_the_report_says_how_k_was_chosen(houses):
    def caption(**options):
        run = train("knn", target="price", **options)
        return run.task.sections(*run.parts)[0].caption

    assert "leave-one-out" in caption()
    houses.assign(street=houses.id // 4).to_csv("houses.csv", index=False)
    assert "folds that keep related rows together" in caption(group="street")


def test_a_folder_of_pictures():
    random = np.random.default_rng(0)
    for name, level in (("dark", 0), ("亮", 150)):
        Path("photos", name).mkdir(parents=True)
        for number in range(8):
            pixels = random.integers(level, level + 100, (40 + number, 50, 3), np.uint8)
            Image.fromarray(pixels).save(f"photos/{name}/{number}.png")
    run = hornbook.load(train("knn", "photos", image_size=8).path)
    assert run.evaluate()["accuracy"] == 1
    assert run.predict("photos/亮/0.png") == "亮"
    assert len(set(train("kmeans", "photos").predict("photos/dark"))) == 1
    assert hornbook.compare("photos", "logistic", "naive-bayes", quiet=True).results[0]["metrics"]["accuracy"] == 1


def test_classical_models_never_import_torch_and_logistic_regression_not_even_numba(houses):
    script = (
        "import sys, hornbook.models.tables.logistic\n"
        "assert not {'torch', 'numba'} & set(sys.modules)\n"
        "hornbook.train('knn', 'houses.csv', target='kind')\n"
        "hornbook.train('ar', 'houses.csv', target='price')\n"
        "assert 'torch' not in sys.modules"
    )
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


def test_naive_bayes_takes_each_column_under_its_own_likelihood(houses):
    houses["kind"] = np.where(houses.price > 330, "dear", "cheap")
    run = train("naive-bayes", houses, val=houses, split="random", target="kind", columns="区+area")
    north, area = (houses[["区"]] == "北").to_numpy(), houses[["area"]].to_numpy()
    joint = GaussianNB().fit(area, houses.kind).predict_joint_log_proba(area)
    joint += CategoricalNB(fit_prior=False).fit(north, houses.kind).predict_joint_log_proba(north)
    assert run.predictions([houses]).columns["probability"] == pytest.approx(softmax(joint, axis=1).max(1))
