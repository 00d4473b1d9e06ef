import numpy as np
import pandas as pd
import pytest

import hornbook
from hornbook.errors import HornbookError


@pytest.fixture
def sales():
    """Generated: a weekly pattern on a rising trend."""
    days = np.arange(300)
    values = 100 + days / 2 + 20 * (days % 7 > 4) + np.random.default_rng(0).normal(size=300)
    frame = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=300), "sales": values})
    frame.to_csv("sales.csv", index=False)
    return frame


def train(model, data="sales.csv", **options):
    return hornbook.train(model, data, quiet=True, **options)


@pytest.mark.parametrize("options", ["ar", "ar --set layers=1", "lstm --steps 60", "rnn --steps 60"])
def test_forecasts_follow_a_trend_and_are_dated(sales, cli, options):
    model, *rest = options.split()
    result = cli("train", model, "sales.csv", "--target", "sales", "--set", "horizon=7", *rest, "--json").json
    assert result["metrics"]["rmse"] < result["baseline"]["rmse"] < result["baseline"]["naive_rmse"]
    rows = cli("predict", result["run"], "sales.csv", "--json").json["predictions"]
    days = np.arange(300, 307)
    assert [row["date"] for row in rows] == [str(np.datetime64("2024-01-01") + day) for day in days]
    assert [row["prediction"] for row in rows] == pytest.approx(100 + days / 2 + 20 * (days % 7 > 4), abs=6)


def test_ar_recovers_a_known_process(no_figures):
    values = [0.0, 0.0]
    for noise in np.random.default_rng(0).normal(size=3000):
        values.append(0.6 * values[-1] - 0.3 * values[-2] + noise)
    run = train("ar", np.array(values), tau=2, horizon=1)
    assert run.model.coef_ == pytest.approx([-0.3, 0.6], abs=0.05)
    assert run.metrics["rmse"] == pytest.approx(1, abs=0.1)


def test_ar_with_hidden_layers_learns_a_rule_that_is_not_linear(no_figures):
    values = [0.3]
    for _ in range(400):
        values.append(3.99 * values[-1] * (1 - values[-1]))  # the logistic map
    run = train("ar", np.array(values), tau=1, horizon=1, layers=2, max_iter=150, season=1)
    assert run.metrics["r2"] > 0.9


def test_scores_are_those_of_predictions_from_the_past_at_observed_steps(sales, no_figures):
    gappy = sales.drop([100, 285, 286])
    run, values, errors = train("ar", gappy, horizon=3), gappy.sales.reindex(range(303)).to_numpy(), {}
    for origin in range(run.parts[1].series[0].scored_from, 300):
        if not np.isnan(values[origin - 1 : origin + 1]).any():
            true = values[origin : origin + 3]
            errors.setdefault("model", []).append(run.predict(gappy.loc[: origin - 1]) - true)
            errors.setdefault("naive", []).append(values[origin - 1] - true)
    assert run.metrics["rmse"] == pytest.approx(np.sqrt(np.nanmean(np.square(errors["model"]))))
    assert run.record.baseline["naive_rmse"] == pytest.approx(np.sqrt(np.nanmean(np.square(errors["naive"]))))


def test_a_validation_file_scores_as_evaluate_does(sales, no_figures):
    run = train("ar", sales[:200], val=sales[200:])
    assert hornbook.evaluate(run.path, sales[200:]) == run.metrics


def test_a_validation_file_is_read_as_the_training_data_was(sales, no_figures):
    typed = sales.assign(date=sales.date.dt.strftime("%d/%m/%Y"))
    run = train("ar", typed[:274], val=typed[274:284])  # 1 to 10 October, which do not show the order
    assert run.metrics == run.evaluate(sales[274:284])
    with pytest.raises(HornbookError, match="'sales'"):
        train("ar", sales[:200], val=sales[200:].rename(columns={"sales": "returns"}))


def test_a_list_of_observations_is_one_series(sales, no_figures):
    run = train("ar", horizon=2)
    assert run.predict(sales.astype({"date": str}).to_dict("records")) == run.predict(sales)
    run = train("ar", np.arange(12.0), horizon=2)
    assert run.predict([0, None, *np.arange(2, 20)]) == pytest.approx([20, 21], abs=0.5)


def test_short_and_flat_series():
    assert train("ar", np.arange(12.0), horizon=2).predict(list(range(20))) == pytest.approx([20, 21], abs=0.5)
    assert train("ar", np.full(30, 5.0), horizon=1).predict([5, 5, 5]) == pytest.approx([5])


def test_refusals(sales, no_figures):
    with pytest.raises(HornbookError, match="bidirectional"):
        train("lstm", bidirectional=True)
    with pytest.raises(HornbookError, match="horizon is 500"):
        train("ar", horizon=500)
    with pytest.raises(HornbookError, match="every 1 week"):
        train("ar").predict(sales[::7])


def test_a_text_still_needs_no_task(book):
    assert train("lstm", book, steps=1, size="tiny").record.task == "language-model"


def test_the_baseline_is_the_better_naive_forecast_and_is_named(sales, cli):
    assert "baseline: seasonal naive" in cli("train", "ar", "sales.csv").out
    walk = np.random.default_rng(0).normal(size=300).cumsum()
    run = train("ar", walk, season=50, horizon=1)
    baseline = run.record.baseline
    assert baseline["rmse"] == pytest.approx(np.sqrt(np.mean(np.diff(walk)[-30:] ** 2)))
    assert baseline["rmse"] < baseline["seasonal_naive_rmse"]
    assert "a baseline: naive." in run.report.read_text("utf-8")


def two_shops(north, south):
    dates = pd.date_range("2024-01-01", periods=len(north))
    return pd.DataFrame({"date": [*dates, *dates], "shop": np.repeat(["north", "south"], len(north))}).assign(
        sales=[*north, *south]
    )


@pytest.mark.parametrize(("model", "options"), [("ar", {}), ("rnn", {"steps": 2})])
def test_each_series_is_forecast_from_its_own_past_on_its_own_scale(sales, model, options):
    table = two_shops(sales.sales, 1000 * sales.sales)
    run = hornbook.load(train(model, table, horizon=2, **options).path)
    rows = run.predictions([table]).rows()
    assert [(row["shop"], row["date"]) for row in rows] == [
        (shop, date) for shop in ("north", "south") for date in ("2024-10-27", "2024-10-28")
    ]
    north, south = np.reshape(run.predict(table), (2, 2))
    assert south == pytest.approx(1000 * north, rel=1e-5)
    assert run.predict(table[table.shop == "south"]) == pytest.approx(south, rel=1e-5)
    assert run.predict(table[:3].assign(shop="new")) == pytest.approx([101, 101], abs=20)
    assert run.export("onnx", "model.onnx").exists()  # the file is run and checked before it gets its name


def test_a_model_of_one_series_does_not_average_several(sales, no_figures):
    table = two_shops(sales.sales, 1000 * sales.sales)
    assert train("ar", horizon=1).predict(table) == pytest.approx([270, 270_000], rel=0.02)


def test_knowing_which_series_is_large_earns_no_score(no_figures):
    north, south = np.random.default_rng(0).normal(size=(2, 400))
    metrics = train("ar", two_shops(north, 1000 + 50 * south), horizon=1).metrics
    assert abs(metrics["r2"]) < 0.1
    assert metrics["scaled_error"] == pytest.approx(1, abs=0.15)


def test_forecasts_skip_the_school_holidays():
    days = pd.bdate_range("2021-09-01", "2024-06-26")
    days = days[~days.month.isin([7, 8])]
    table = pd.DataFrame({"date": days, "meals": 100 + 10 * days.day_of_week})
    run = hornbook.load(train("ar", table, horizon=4).path)
    rows = run.predictions([table[-40:]]).rows()
    assert [row["date"] for row in rows] == ["2024-06-27", "2024-06-28", "2024-09-02", "2024-09-03"]
    assert [row["prediction"] for row in rows] == pytest.approx([130, 140, 100, 110], abs=1)


def test_each_shop_keeps_its_own_closing_day(sales, no_figures):
    table = two_shops(sales.sales, sales.sales + 1)
    table = table[(table.shop == "north") | (table.date.dt.day_of_week != 6)]
    dates = train("ar", table, horizon=2).predictions([table]).columns["date"]
    assert dates == ["2024-10-27", "2024-10-28", "2024-10-28", "2024-10-29"]


def test_validation_observations_that_training_has_are_only_a_past(sales, no_figures):
    run = train("ar", sales[:270], val=sales)
    assert run.metrics == train("ar", sales).metrics
    assert any("270 of the 300 observations" in note for note in run.record.notes)


def test_the_validation_set_does_not_choose_the_weights(sales, no_figures):
    changed = sales.assign(sales=sales.sales.where(sales.index < 270, -sales.sales))
    first, second = (train("rnn", table, steps=3, patience=1) for table in (sales, changed))
    assert first.predict(sales) == second.predict(sales)


def test_a_sample_of_a_validation_series_keeps_its_history():
    run = hornbook.train("ar", {"y": np.sin(np.arange(200) / 3)}, target="y", quiet=True)
    train, val = (run.task.reader.splitter.sample(part, 0.5, part.notes) for part in run.parts)
    assert (train.amount, len(train.data.series[0])) == ("90 of the 180 observations", 90)
    assert (val.amount, len(val.data.series[0])) == ("10 of the 20 observations", 200)
    assert val.data.series[0].scored_from == 190
