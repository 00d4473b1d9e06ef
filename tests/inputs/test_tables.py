"""Ordinary input, end to end, for every task on a table or a series."""

import csv
import html
import os
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest

import hornbook
from hornbook.errors import HornbookError

pytestmark = pytest.mark.xdist_group("inputs-tables")

NUMBER, ROWS = "<script>", 64
LABELS = ["007", "012", "null", "NA", "<script>", "[red]", "$x$", "=1+1"]
_CLASSES, _NUMBERS = {"target": "kind", "ignore": NUMBER}, {"target": NUMBER, "ignore": "kind"}
JOBS = {  # one for each class of task
    "knn": ("knn", _CLASSES | {"k": 1}),
    "naive-bayes": ("naive-bayes", _CLASSES),
    "mlp-classify": ("mlp", _CLASSES | {"steps": 4, "checks": 1}),
    "ridge": ("ridge", _NUMBERS),
    "mlp-regress": ("mlp", _NUMBERS | {"steps": 4, "checks": 1}),
    "kmeans": ("kmeans", {"target": "kind"}),
    "pca": ("pca", {"target": "kind"}),
    "gaussian": ("gaussian", {"target": "kind"}),
    "gan": ("gan", {"target": "kind", "task": "simulate", "steps": 2, "checks": 1, "size": "tiny"}),
    "ar": ("ar", {"target": NUMBER}),
    "lstm": ("lstm", {"target": NUMBER, "steps": 2, "checks": 1}),
}
ALL = list(JOBS)
CLASSIFIERS, SUPERVISED, TABLES, SERIES = ALL[:3], ALL[:5], ALL[:9], ALL[9:]


def each(jobs):
    return pytest.mark.parametrize("job", jobs)


def frame():
    """Generated. Its numbers are eighths, which stay exact when they are shifted, or scaled by a power of two."""
    rows = np.arange(ROWS)
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 16, (3, ROWS)) / 8
    return pd.DataFrame(
        {
            "date": np.datetime_as_string(np.datetime64("2024-01-01") + rows),
            "[red]": 10 * (rows % 8) + noise[0],
            "$x$": np.where(np.isin(rows, [5, 30]), np.nan, noise[1]),
            "=1+1": rows % 8 * 1000.5,
            "地区": rng.choice(["北京市朝阳区", "上海市浦东新区"], ROWS),
            NUMBER: 3 * (rows % 8) + noise[2],
            "kind": np.array(LABELS)[rows % 8],
        }
    )


def saved(table, path="t.csv", **options):
    table.to_csv(path, index=False, **options)
    return Path(path)


def untidy(table, path="t.csv"):
    """As a spreadsheet on another system saves it."""
    header, *rows = table.to_csv(index=False, sep=";", decimal=",", na_rep="?").splitlines()
    lines = ["二〇二四年调查结果", "", header, *rows[:9], "", ";;;", *rows[9:], ""]
    Path(path).write_bytes("\r\n".join(lines).encode("gbk"))
    return Path(path)


def workbook(table):
    pl.DataFrame(table.to_dict("list")).fill_nan(None).write_excel("t.xlsx")
    return Path("t.xlsx")


def train(job, data, **more):
    model, options = JOBS[job]
    return hornbook.train(model, data, quiet=True, **options | more)


def results(run, data):
    """What `evaluate` and `predict` give, as one flat list."""
    return [*run.evaluate(data, quiet=True).values(), *np.ravel(run.predict(data)).tolist()]


def notes_of(run):
    return "\n".join(run.record.notes)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Each job's run on the clean file."""
    folder = tmp_path_factory.mktemp("tables")
    clean = saved(frame(), folder / "clean.csv")
    return cache(lambda job: hornbook.load(train(job, clean, out=folder / job).path))


@pytest.fixture(scope="module")
def clean_results(trained, tmp_path_factory):
    """Each job's results on the clean file."""
    clean = saved(frame(), tmp_path_factory.mktemp("clean") / "t.csv")
    return cache(lambda job: results(trained(job), clean))


@pytest.fixture
def no_figures(trained, job, monkeypatch):
    """Saves the time of drawing, in a test whose report would be like that of the clean file."""
    monkeypatch.setattr(type(trained(job).task), "sections", lambda *arguments: [])


# One reader

FORMS = {
    "a byte-order mark": lambda table: saved(table, encoding="utf-8-sig"),
    "UTF-16 and tabs": lambda table: saved(table, encoding="utf-16", sep="\t"),
    "NA for a number": lambda table: saved(table, na_rep="NA"),
    "GBK, a title, semicolons, decimal commas and blank rows": untidy,
    "a workbook": workbook,
    "a frame": lambda table: table,
}


@each(ALL)
def test_evaluate_and_predict_read_every_form_as_the_clean_file(trained, clean_results, job):
    for name, form in FORMS.items():
        assert results(trained(job), form(frame())) == clean_results(job), name


@each(ALL)
def test_an_untidy_file_in_a_read_only_chinese_folder_trains_as_the_clean_one(trained, job, no_figures):
    (folder := Path("数据 集")).mkdir()
    content = (path := untidy(frame(), folder / "表 一.csv")).read_bytes()
    path.chmod(0o444)
    folder.chmod(0o555)
    run = train(job, path)
    assert run.metrics == trained(job).metrics == hornbook.evaluate(run.path)
    assert "Skipped 1 (a title, a remark or units above the rows): line 1." in notes_of(run)
    assert {file: file.read_bytes() for file in folder.iterdir()} == {path: content}


def test_windows_1252():
    labels = ["crème brûlée", "pâté façon grand-mère"]
    path = saved(pd.DataFrame({"x": range(20), "label": np.repeat(labels, 10)}), encoding="cp1252")
    assert hornbook.train("logistic", path, quiet=True).predict([[0], [19]]) == labels


@each(ALL)
def test_a_file_with_no_header_is_matched_by_position(trained, job):
    table = frame()[["date", NUMBER]] if job in SERIES else frame()
    assert results(trained(job), saved(table, header=False)) == results(trained(job), table)


@each(["ridge", "ar"])
def test_validation_data_needs_no_header(job, no_figures):
    table = frame()[["date", NUMBER]] if job in SERIES else frame()
    run = train(job, saved(table[:40]), val=saved(table[40:], "bare.csv", header=False))
    assert run.metrics == run.evaluate(table[40:]) == hornbook.evaluate(run.path)


def test_a_few_rows_of_words_with_no_header_lose_none():
    Path("t.csv").write_text("red,red,sweet\ngreen,red,sour\nred,green,sweet\ngreen,green,sour\n" * 4)
    run = hornbook.train("naive-bayes", "t.csv", quiet=True)
    for first in ("red,red", "red,green"):
        Path("new.csv").write_text(f"{first}\ngreen,red\n")
        assert run.predict("new.csv") == ["sweet", "sour"]


@each(CLASSIFIERS)
def test_labels_are_the_strings_that_were_typed(trained, job):
    assert trained(job).record.schema["classes"] == sorted(LABELS)
    assert set(trained(job).predict(frame())) <= set(LABELS)


@each(TABLES)
def test_na_among_numbers_is_a_missing_number(trained, job):
    row = frame().iloc[0].to_dict()
    (median,) = (column["median"] for column in trained(job).record.schema["columns"] if column["name"] == "$x$")
    for mark in ("NA", "?", "", None):
        assert trained(job).predict(row | {"$x$": mark}) == trained(job).predict(row | {"$x$": median})


# Match by name


@each(ALL)
def test_columns_are_matched_by_name_and_a_missing_one_is_refused(trained, clean_results, job):
    shuffled = frame().iloc[:, ::-1].assign(extra=range(ROWS))
    assert results(trained(job), saved(shuffled)) == clean_results(job)
    name = NUMBER if job in SERIES else "[red]"
    for verb in (trained(job).evaluate, trained(job).predict):
        with pytest.raises(HornbookError) as refusal:
            verb(saved(shuffled.drop(columns=name)))
        assert repr(name) in str(refusal.value)


def test_a_column_never_stands_for_another_of_a_like_name():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4)), columns=["CD4+", "CD4-", "y", "Y"])
    run = hornbook.train("linear", table, target="Y", quiet=True)
    for name in table:
        with pytest.raises(HornbookError, match="has no column"):
            run.evaluate(table.drop(columns=name))


def test_clutter_in_a_folder_is_no_table(trained):
    for name in ("data/t.csv", "data/.ipynb_checkpoints/t.csv", "data/__MACOSX/t.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        saved(frame(), name)
    assert train("knn", "data").metrics == trained("knn").metrics


# All input is used, or counted


@each(SUPERVISED + SERIES)
def test_unlabelled_rows_are_listed_and_a_large_share_is_an_error(trained, job, cli):
    table, target = frame(), JOBS[job][1]["target"]
    table.loc[[3, 40], target] = None
    assert f"Skipped 2 (no {target}): line 5, line 42." in cli("evaluate", trained(job).path, saved(table)).err
    assert trained(job).evaluate(table, quiet=True) == trained(job).evaluate(table.dropna(subset=target), quiet=True)
    table.loc[4:, target] = None
    with pytest.raises(HornbookError, match=f"only 3 of {ROWS}"):
        train(job, table)


def test_an_unlabelled_row_is_no_cluster(trained):
    table = frame()
    table.loc[[3, 9, 40], "kind"] = None
    assert train("kmeans", table).settings["k"] == len(LABELS)
    assert trained("kmeans").evaluate(table)["ari"] == trained("kmeans").evaluate(table.dropna(subset="kind"))["ari"]


@each(TABLES)
def test_a_stray_cell_is_listed_and_its_row_predicted(trained, job, cli):
    table = frame().astype({"[red]": str})
    table.loc[7, "[red]"] = "about ten"
    done = cli("predict", trained(job).path, saved(table), "--json")
    assert len(done.json["predictions"]) == ROWS
    assert "'about ten' on line 9" in done.err


@each(CLASSIFIERS)
def test_a_class_that_training_never_saw_is_a_mistake(trained, job):
    assert trained(job).evaluate(frame().assign(kind="new"))["accuracy"] == 0


# Zero, one and odd sizes


@each(ALL)
@pytest.mark.slow
def test_nine_rows_train_and_one_or_none_is_predicted(job):
    run = train(job, frame()[:9], **{"batch_size": 8} if "steps" in JOBS[job][1] else {})
    assert np.isfinite([*run.metrics.values(), *run.record.baseline.values()]).all()
    assert run.predict([]) == []
    assert len(run.predict(saved(frame()[:1]))) == run.settings.get("horizon", 1)
    if job in TABLES:
        assert "scores are on the training rows" in notes_of(run)
        assert np.isfinite(list(run.evaluate("t.csv").values())).all()
    with pytest.raises(HornbookError, match="no rows"):
        run.predict(saved(frame()[:0]))


@pytest.mark.parametrize("model", ["linear", "lasso", "knn"])
def test_three_rows_train(model):
    run = hornbook.train(model, {"x": [1, 2, 3], "y": [2, 4, 6.1]}, quiet=True)
    assert np.isfinite([*run.metrics.values(), *run.record.baseline.values()]).all()


@each(CLASSIFIERS)
def test_a_class_with_one_example_is_trained_on(job):
    table = frame()
    table.loc[0, "kind"] = "alone"
    assert "alone" in train(job, table).record.schema["classes"]


# Any string


@each(SUPERVISED)
def test_any_unseen_value_is_predicted_and_noted(trained, job):
    rows = [frame().iloc[0].to_dict() | {"地区": text} for text in ("🦜 नमस्ते\x1b", "猫" * 100_000, "")]
    predictions = trained(job).predictions(rows)
    assert predictions.columns["prediction"] == pytest.approx(predictions.columns["prediction"][:1] * 3, abs=1e-4)
    assert "training did not see" in predictions.notes.remarks[0]


@pytest.mark.parametrize("space", ["", " "])
def test_chinese_text_spaced_or_not_keeps_its_negation(space):
    def review(number, liked):
        return space.join([f"{number} a b c d e", "我", *["不"] * (not liked), "喜欢"])

    table = {"review": [review(row, row % 2) for row in range(40)], "label": ["no", "yes"] * 20}
    run = hornbook.train("logistic", table, quiet=True)
    assert run.predict([{"review": review(99, liked)} for liked in (False, True)]) == ["no", "yes"]


# Split first


@each(ALL)
def test_the_held_out_part_changes_nothing_that_is_learnt(trained, job, no_figures):
    table, held = frame(), trained(job).read()
    rows = table.index[held.series[0].scored_from :] if job in SERIES else held.lines - 2
    table.loc[rows, ["[red]", "$x$", NUMBER]] *= 1000
    table.loc[rows, "地区"] = "广州"
    run = train(job, table)
    assert run.record.schema == trained(job).record.schema
    np.testing.assert_equal(hornbook.load(run.path).task.weights(), trained(job).task.weights())


@each(SERIES)
def test_dates_with_gaps_repeats_and_disorder_are_noted_and_gaps_are_not_scored(job):
    table = frame().drop([20, 21, 60])
    run = train(job, pd.concat([table, table[:2]])[::-1], horizon=1)
    assert all(words in notes_of(run) for words in ("out of order", "2 rows share their step", "3 of 64 steps"))
    assert np.isfinite(run.predict(table)).all()
    errors = [run.predict(table.loc[: row - 1])[0] - table[NUMBER][row] for row in (56, 57, 58, 59, 62, 63)]
    assert run.metrics["mae"] == pytest.approx(np.abs(errors).mean(), rel=1e-5)


# No bad answer


@each(ALL)
def test_numbers_far_from_zero_or_in_unlike_units_give_the_same_answer(trained, job):
    table = frame()
    table["[red]"] += 2.0**30
    table["$x$"] *= 2.0**-40
    table["=1+1"] *= 2.0**40  # so that the two leave a density as it was
    table[NUMBER] += 2.0**30
    assert train(job, table).metrics == pytest.approx(trained(job).metrics, rel=1e-3, abs=1e-4)


@each(ALL)
def test_a_number_too_large_to_compute_with_is_refused(trained, job):
    table = frame()
    table.loc[ROWS - 1, ["[red]", NUMBER]] = 1e300
    for verb in (trained(job).evaluate, trained(job).predict):
        with pytest.raises(HornbookError, match=rf"line {ROWS + 1}: .* is 1e\+300"):
            verb(saved(table))


# Work is never lost


@each(ALL)
def test_a_value_edited_in_place_is_used(trained, job):
    path = saved(frame())
    before = trained(job).evaluate(path, quiet=True)
    stamp = path.stat()
    table = frame()
    table[["kind", NUMBER]] = table[["kind", NUMBER]][::-1].reset_index(drop=True)
    os.utime(saved(table), ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert path.stat().st_size == stamp.st_size
    assert trained(job).evaluate(path, quiet=True) == trained(job).evaluate(table, quiet=True) != before


def test_labels_edited_in_place_choose_the_task_and_are_not_the_runs_own():
    def trained_on(ending):
        Path("data/t.csv").write_text("x,y\n" + "".join(f"{row},{row % 4}{ending}\n" for row in range(20)))
        os.utime("data/t.csv", (0, 0))
        return hornbook.train("knn", "data", k=1, quiet=True)

    Path("data").mkdir()
    first, second = trained_on(".0"), trained_on(".5")
    assert (first.record.task, second.record.task) == ("classify", "regress")
    with pytest.raises(HornbookError, match="has changed"):
        hornbook.evaluate(first.path)


# Users' text stays text


@each(ALL)
def test_names_are_shown_as_typed_in_the_report(trained, job):
    page = trained(job).report.read_text(encoding="utf-8")
    assert "<script>" not in page
    drawn = html.unescape(page[page.index("<svg") :])
    assert all(name in drawn for name in (LABELS if job in CLASSIFIERS else [NUMBER] if job != "gan" else ["$x$"]))


def test_labels_are_shown_as_typed_in_the_terminal_and_are_no_formula_in_a_file(trained, cli):
    assert set(LABELS) <= set(cli("predict", trained("knn").path, saved(frame())).out.split())
    trained("knn").predict(frame(), out="out.csv")
    written = {row["prediction"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())}
    assert written == {*LABELS[:-1], "'=1+1"}


@each(["gaussian", "gan"])
def test_a_drawn_tables_names_are_no_formula(trained, job):
    trained(job).generate(n=2, out="out.csv")
    assert Path("out.csv").read_text().splitlines()[0] == "[red],$x$,'=1+1,<script>"


def test_a_name_is_no_pattern():
    table = pd.DataFrame({"^a.*$": ["1 kg", "2 kg", "4 kg"], "*": list("xyx"), "^b$": [1.0, 3, 2], "ab": [2, 4, 8.5]})
    for source in (table, saved(table)):
        run = hornbook.train("linear", source, target="ab", quiet=True)
        assert run.predict(source) == pytest.approx([2, 4, 8.5])


# Limits


@each(ALL)
def test_too_many_columns_are_refused(trained, job):
    Path("t.csv").write_text("," * 200_000 + "x")
    for verb in (lambda path: train(job, path), trained(job).evaluate, trained(job).predict):
        with pytest.raises(HornbookError, match="the limit is 100,000"):
            verb("t.csv")


@each(TABLES)
def test_features_beyond_the_memory_are_refused(job, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=1000))
    with pytest.raises(HornbookError, match="over half of the memory"):
        train(job, frame())


@each(SERIES)
def test_a_series_of_nearly_all_gaps_is_refused(job):
    table = frame()
    table.loc[9, "date"] = "9024-01-10"
    with pytest.raises(HornbookError, match=r"line 11: .* nearly all gaps"):
        train(job, saved(table))
