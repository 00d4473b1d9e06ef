"""`auto` on generated data that needs no network. tests/slow/test_auto_networks.py has the rest."""

import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hornbook
from hornbook.data.tables import reading
from hornbook.verbs import halving, portfolios, searching
from hornbook.verbs.auto import sniff
from hornbook.verbs.portfolios import Member

pytestmark = pytest.mark.usefixtures("blank_plots")

LONG = {"time": "1h", "quiet": True}  # so that no result depends on the clock
KNN = Member("knn", {"k": 9})


@pytest.fixture(scope="module", autouse=True)
def _few_members():
    members = {
        ("tables", "classify"): (Member("logistic"), KNN),
        ("tables", "regress"): (Member("ridge"), KNN),
        ("series", "forecast"): (Member("ar", {"tau": 1, "calendar": False}), Member("ar")),
        ("text", "classify"): (
            Member("bow", {"ngrams": 1}),
            Member("bow"),
            Member("bert", is_network=True, is_pretrained=True),
        ),
    }
    few = [replace(each, members=members.get((each.family, each.task), each.members)) for each in portfolios.PORTFOLIOS]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(portfolios, "PORTFOLIOS", few)
        patch.setattr("hornbook.verbs.inner_folds.FOLDS", 3)
        patch.setattr("hornbook.verbs.entrants.is_cached", lambda name: False)
        yield


def curved(count=300):
    """A line and a wave, so that a linear model and neighbours err in different places."""
    rng = np.random.default_rng(0)
    a, b, c, d = rng.uniform(-1, 1, (4, count))
    return pl.DataFrame(
        {"a": a, "b": b, "c": c, "d": d, "y": a + b + c + np.cos(3 * d) / 2 + rng.normal(0, 0.1, count)}
    )


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("auto") / "curved.csv"
    curved().write_csv(path)
    return path


@pytest.fixture(scope="module")
def run(source):
    return hornbook.auto(source, out=source.parent / "run", **LONG)


def days(count):
    return [str(np.datetime64("2020-01-01") + day) for day in range(count)]


NUMBERS = np.random.default_rng(0).normal(size=40).round(3).tolist()
SENTENCES = [f"this is sentence number {number} of many" for number in range(40)]


@pytest.mark.parametrize(
    ("columns", "given", "expected"),
    [
        ({"x": NUMBERS, "y": NUMBERS}, {}, "tables regress"),
        ({"x": NUMBERS, "y": ["a", "b"] * 20}, {}, "tables classify"),
        ({"x": NUMBERS, "y": [3, 4, 5, 7] * 10}, {}, "tables classify"),
        ({"date": days(40), "sales": NUMBERS}, {}, "series forecast"),
        ({"sales": NUMBERS}, {}, "series forecast"),
        ({"date": days(20) * 2, "shop": ["a"] * 20 + ["b"] * 20, "sales": NUMBERS}, {}, "series forecast"),
        ({"date": days(40), "weather": ["sun", "rain"] * 20, "y": NUMBERS}, {}, "tables regress"),
        ({"date": days(40), "x": NUMBERS[::-1], "y": NUMBERS}, {"target": "y"}, "tables regress"),
        ({"date": days(40), "x": NUMBERS[::-1], "y": NUMBERS}, {"target": "y", "horizon": 3}, "series forecast"),
        ({"date": days(40), "y": ["a", "b"] * 20}, {}, "tables classify"),
        ({"text": SENTENCES, "y": ["a", "b"] * 20}, {}, "text classify"),
        ({"text": SENTENCES, "x": NUMBERS, "y": ["a", "b"] * 20}, {}, "tables classify"),
        ({"text": SENTENCES, "x": NUMBERS, "y": ["a", "b"] * 20}, {"text": "text"}, "text classify"),
        ({"file": [f"{number}.jpg" for number in range(40)], "y": ["a", "b"] * 20}, {}, "images classify"),
    ],
)
def test_tells_the_task_from_a_file_and_from_a_folder_of_parts(columns, given, expected):
    Path("parts").mkdir()
    for name in ("all.csv", "parts/train.csv", "parts/val.csv"):
        pl.DataFrame(columns).write_csv(name)
    for data in ("all.csv", "parts"):
        portfolio, reason = sniff(data, None, given, None)
        assert f"{portfolio.family} {portfolio.task}" == expected
        assert reason.startswith(f"The task is taken to be {portfolio.task}, since ")


def test_a_coco_file_of_any_name_shows_that_pictures_have_boxes():
    Path("data/images").mkdir(parents=True)
    for number in range(3):
        Path(f"data/images/{number}.jpg").touch()
    Path("data/labels.json").write_text(json.dumps({"annotations": [{"image_id": 0, "category_id": 1}]}))
    assert sniff("data", None, {}, None)[0].task == "detect"


def test_leaves_an_ensemble_that_beats_its_members_as_an_ordinary_run(run, source, tmp_path):
    assert run.record.model == "ensemble"
    scores = {trial["name"]: np.mean([each["rmse"] for each in trial["scores"]]) for trial in run.record.search}
    assert scores["ensemble"] < min(scores["ridge"], scores["knn k=9"])
    files = {"run.json", "model.safetensors", "checkpoint.safetensors", "history.csv", "report.html", ".lock"}
    assert {path.name for path in run.path.iterdir()} == files
    loaded = hornbook.load(shutil.copytree(run.path, tmp_path / "moved"))
    assert loaded.evaluate() == pytest.approx(run.metrics)
    assert loaded.predict(source) == pytest.approx(run.predict(source))
    assert "holds the training rows" in loaded.disclosure
    assert str(source.parent) not in (run.path / "run.json").read_text("utf-8")


def test_the_report_opens_with_the_verdict(run):
    verdict = run.record.auto["verdict"]
    assert verdict["interval"][0] < run.metrics["rmse"] < verdict["interval"][1]
    assert (verdict["score"], verdict["baseline"]) == pytest.approx((run.metrics["rmse"], run.record.baseline["rmse"]))
    assert (verdict["beats_baseline"], verdict["giveaways"], verdict["wrong_labels"]) == (True, [], [])
    page = run.report.read_text("utf-8")
    assert page.index("In short") < page.index("clearly beats") < page.index("Result") < page.index("Models tried")


def test_the_recorded_train_command_gives_the_same_model(run, source, cli):
    auto, train = run.record.commands
    assert auto == "hornbook auto curved.csv --time 3600s"
    shutil.copy(source, ".")
    assert cli(*shlex.split(train)[1:], "--json").json["metrics"] == run.metrics


def test_the_validation_set_plays_no_part_in_the_choice():
    train, val = curved().head(150), curved().tail(60)
    runs = [hornbook.auto(train, val=val.with_columns(y=sign * val["y"]), **LONG) for sign in (1, -1)]
    assert runs[0].settings == runs[1].settings
    assert runs[0].predict(val) == runs[1].predict(val)
    assert [run.record.auto["verdict"]["beats_baseline"] for run in runs] == [True, False]


def test_labels_of_pure_noise_score_at_chance_though_rows_are_copied():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(250, 3)), (2, 1)), np.tile(rng.permutation(250) % 2, 2)
    verdict = hornbook.auto((X, y), k=1, **LONG).record.auto["verdict"]
    assert verdict["interval"][0] < 0.5 < verdict["interval"][1]
    assert (verdict["beats_baseline"], verdict["giveaways"], verdict["wrong_labels"]) == (False, [], [])
    assert verdict["more_data"] != "helps"


def test_planted_faults_are_named(cli):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 2))
    right = x.sum(1) > 0
    wrong = rng.permutation(600)[:12]
    y = right.copy()
    y[wrong] = ~y[wrong]
    pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "refund": np.where(y, "paid", ""), "y": y}).write_csv("data.csv")
    assert hornbook.auto("data.csv", **LONG).record.auto["verdict"]["giveaways"] == ["refund"]

    outcome = cli("auto", "data.csv", "--set", "ignore=refund", "--time", "1h", "--json")
    verdict = outcome.json["verdict"]
    assert "since the column y holds classes" in outcome.err
    listed = [int(place.split()[1]) - 2 for place, _, _ in verdict["wrong_labels"]]
    assert len(set(listed) & set(wrong)) >= max(8, len(listed) - 1)
    assert verdict["giveaways"] == []
    assert "Likely wrong labels" in Path(outcome.json["report"]).read_text("utf-8")


@pytest.mark.parametrize(("width", "count", "expected"), [(40, 110, "helps"), (2, 1500, "little")])
def test_more_data_helps_a_line_only_while_its_rows_are_few(width, count, expected, monkeypatch):
    ridge = replace(portfolios.portfolio_of("tables", "regress"), members=(Member("ridge"),))
    monkeypatch.setattr(portfolios, "PORTFOLIOS", [ridge])
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, width))
    assert hornbook.auto((X, X.sum(1) + rng.normal(size=count)), **LONG).record.auto["verdict"]["more_data"] == expected


def test_the_same_answers_on_a_few_examples_do_not_show_that_more_data_is_useless():
    X = np.tile([[-1.0], [1.0]], (30, 1)) + np.random.default_rng(0).normal(0, 0.01, (60, 1))
    y = (X[:, 0] > 0) ^ (np.arange(60) % 5 == 0)
    assert hornbook.auto((X, y), split="random", **LONG).record.auto["verdict"]["more_data"] == "unclear"


def test_a_file_is_parsed_once(monkeypatch):
    pl.DataFrame({"text": SENTENCES, "x": NUMBERS, "y": ["a", "b"] * 20}).write_csv("data.csv")
    parsed = []
    split_text = reading.split_text
    monkeypatch.setattr(reading, "split_text", lambda *given: parsed.append(given) or split_text(*given))
    hornbook.auto("data.csv", **LONG)
    assert len(parsed) == 1


def test_forecasts_a_series():
    values = np.tile([0, 3, 1, 5, 2, 8, 4], 60) + np.random.default_rng(0).normal(0, 0.3, 420)
    run = hornbook.auto(pl.DataFrame({"date": days(420), "sales": values}), **LONG)
    assert [trial["name"] for trial in run.record.search] == ["ar", "ar tau=1 calendar=False"]
    verdict = run.record.auto["verdict"]
    assert verdict["interval"][0] < 0.31 < verdict["interval"][1]
    assert (verdict["score"], verdict["baseline"]) == pytest.approx((run.metrics["rmse"], run.record.baseline["rmse"]))
    assert verdict["more_data"] is not None
    assert sum("Held out" in note for note in run.record.notes) == 1


def test_classifies_texts_and_says_what_would_do_better():
    rng = np.random.default_rng(0)
    labels = ["ahead", "behind"] * 60
    texts = [
        " ".join([*(f"w{n}" for n in rng.integers(300, size=6)), "cat dog" if label == "ahead" else "dog cat"])
        for label in labels
    ]
    run = hornbook.auto(pl.DataFrame({"text": texts, "label": labels}), **LONG)
    assert (run.record.model, run.settings["ngrams"], run.metrics["accuracy"]) == ("bow", 2, 1.0)
    assert run.record.auto["verdict"]["lines"][-1].endswith("--weights google-bert/bert-base-uncased")
    assert hornbook.load(run.path).predict("a cat dog") == "ahead"


@pytest.mark.parametrize(("where", "failed"), [("trial", "knn k=9"), ("final training", "ensemble")])
def test_a_failed_candidate_does_not_end_it(where, failed, monkeypatch):
    from hornbook.models import KNNRegressor

    fit = KNNRegressor.fit

    def failing(model, X, y):
        if where == "trial" or len(X) == 240:
            raise np.linalg.LinAlgError("no luck")
        return fit(model, X, y)

    monkeypatch.setattr(KNNRegressor, "fit", failing)
    run = hornbook.auto(curved(), **LONG)
    assert (run.record.model, run.record.status) == ("ridge", "finished")
    assert f"{failed} failed: LinAlgError: no luck" in run.record.auto["choice"]


@pytest.mark.parametrize("stop", [4, "final training"])
def test_a_stopped_search_goes_on_without_trying_anything_again(stop, run, source, monkeypatch):
    tried = []
    train_and_score = halving._train_and_score

    def interrupt(*_):
        raise KeyboardInterrupt

    def counted(entrant, *rest):
        if len(tried) == stop and not resumed:
            interrupt()
        tried.append((entrant.trial.name, len(entrant.trial.scores)))
        train_and_score(entrant, *rest)

    resumed = None
    monkeypatch.setattr(halving, "_train_and_score", counted)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(searching, "fit", interrupt)
        hornbook.auto(source, out="run", **LONG)
    with pytest.raises(hornbook.HornbookError, match="hornbook resume run"):
        hornbook.load("run")
    resumed = True
    resumed = hornbook.resume("run", quiet=True)
    assert len(tried) == len(set(tried)) == 6
    assert (resumed.metrics, resumed.record.auto) == (run.metrics, run.record.auto)
    assert not list(resumed.path.glob("trial-*"))


def test_a_fit_that_would_overrun_the_time_learns_from_a_sample(monkeypatch):
    train_and_score = halving._train_and_score

    def slowly(entrant, *rest):
        train_and_score(entrant, *rest)
        entrant.trial.seconds = 4000

    monkeypatch.setattr(halving, "_train_and_score", slowly)
    run = hornbook.auto(curved(), k=9, **LONG)
    assert [len(trial["scores"]) for trial in run.record.search] == [1, 1]
    assert run.record.data["learnt"] == pytest.approx(2 / 3, abs=0.01)
    assert any("learns from 67% of the training set" in note for note in run.record.notes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.csv"], "no such file"),
        (["book.txt"], "Cannot tell what to learn from book.txt"),
        (["data.csv", "--target", "z"], "Unknown column 'z'"),
        (["data.csv", "--task", "regres"], "Did you mean 'regress'"),
        (["data.csv", "--set", "alpah=1"], "Did you mean 'alpha'"),
        (["data.csv", "--set", "alpha=much"], "alpha must be a number"),
        (["data.csv", "--set", "ignore=z"], "Unknown column 'z'"),
        (["data.csv", "--time", "soon"], "Cannot read the time"),
        (["data.csv", "--device", "cuda"], "runs on the CPU"),
        (["data.csv", "--target", "same"], "in every training row"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_folder(arguments, message, cli, book):
    curved(40).with_columns(same=pl.lit("x")).write_csv("data.csv")
    assert message in cli("auto", *arguments, "--out", "run").error
    assert not Path("run").exists()


def test_a_table_too_small_for_trials_still_gets_a_model():
    run = hornbook.auto(curved(5), **LONG)
    assert (run.record.model, run.record.search) == ("ridge", [])
    assert run.record.auto["verdict"]["lines"][0].startswith("Nothing could be held out")
    assert json.loads((run.path / "run.json").read_bytes())["status"] == "finished"
