"""Each answer stands beside its own row, and a target is read as the features are. All data is generated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import hornbook
from hornbook.errors import HornbookError

pytestmark = pytest.mark.usefixtures("blank_plots")

X = np.arange(1, 42) / 4
EMPTY = "the answer for a row of empty cells"


def train(data, model="linear", **options):
    return hornbook.train(model, data, quiet=True, **options)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """By the number of their columns. Each answers with the row's `a`."""
    table = {"a": X, "b": np.sin(X), "c": np.cos(X), "y": X}
    folder = tmp_path_factory.mktemp("rows")
    names = {1: "ay", 3: "abcy"}
    return {width: train({key: table[key] for key in names[width]}, out=folder / str(width)) for width in names}


def assert_answers(run, source, expected):
    median = run.record.schema["columns"][0]["median"]
    assert run.predict(source) == pytest.approx([median if value is EMPTY else value for value in expected])


@pytest.mark.parametrize(
    ("width", "text", "expected"),
    [
        (3, "a,b,c\n1,0,0\n,,\n3,0,0\n", [1, EMPTY, 3]),
        (3, 'a,b,c\n"","",""\n1,0,0\n,,\n\n\n', [EMPTY, 1, EMPTY]),
        (3, "a,b,c\n,,\n", [EMPTY]),
        (3, ",,\n1,0,0\n3,0,0\n", [EMPTY, 1, 3]),
        (3, "2,,\n1,0,0\n3,0,0\n", [2, 1, 3]),
        (3, "Title,,\n,,\na,b,c\n1,0,0\n3,0,0\n,,\nSource: a survey,,\n", [1, 3]),
        (3, "a,b,c\nkg,m,s\n1,0,0\na,b,c\n3,0,0\n", [None, 1, None, 3]),
        (3, "name,a,b,c\np,1,0,0\nq,2,0,0\n小计,3,0,0\nr,4,0,0\n合计,7,0,0\n", [1, 2, None, 4]),
        (3, "name,a,b,c\nAnn,1,0,0\nBen,2,0,0\nCid,,,\n", [1, 2, EMPTY]),
        (1, "a\n1\n\n3\n\n", [1, EMPTY, 3]),
        (1, 'a\n""\n1\n""\n', [EMPTY, 1, EMPTY]),
        (1, "a\n\n1\n\n\n\n3\n\n", [1, EMPTY, 3]),
    ],
)
def test_every_row_of_a_file_is_answered_in_its_place(runs, width, text, expected):
    Path("new.csv").write_text(text, encoding="utf-8")
    assert_answers(runs[width], "new.csv", expected)


def test_an_empty_row_is_answered_in_every_format(runs):
    frame = pd.DataFrame({"a": [1, None, 3], "b": [0, None, 0], "c": [0, None, 0]})
    first, _, last = frame.to_dict("records")
    Path("new.json").write_text(json.dumps([first, None, last]))
    Path("new.jsonl").write_text("\n".join(map(json.dumps, [first, None, last])))
    with xlsxwriter.Workbook("new.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in ((0, "abc"), (1, first.values()), (3, last.values())):
            sheet.write_row(row, 0, cells)
    for source in (frame, "new.json", "new.jsonl", "new.xlsx"):
        assert_answers(runs[3], source, [1, EMPTY, 3])


def test_answers_name_their_lines_where_blank_lines_stand_between_the_rows(runs):
    Path("new.csv").write_text("a,b,c\n1,0,0\n\n3,0,0\n")
    assert runs[3].predictions(["new.csv"]).columns == {"line": [2, 4], "prediction": pytest.approx([1, 3])}


def test_a_total_keeps_its_place_if_another_file_follows(runs):
    Path("new.csv").write_text("name,a\np,1\nq,2\nTotal,3\n")
    assert_answers(runs[1], ["new.csv", "new.csv"], [1, 2, None, 1, 2])


def test_rows_of_words_that_repeat_the_first_are_all_answered():
    run = train({"a": ["red", "green"] * 6, "b": ["big", "big", "small"] * 4, "y": ["r", "g"] * 6}, "logistic")
    Path("new.csv").write_text("red,big\ngreen,small\nred,big\ngreen,small\n")
    assert run.predict("new.csv") == ["r", "g", "r", "g"]


def test_a_target_has_one_unit_and_no_codes():
    table = pd.DataFrame({"a": X, "y": [f"{value} kg" for value in X]})
    table.loc[[3, 9], "y"] = "-999"
    table.to_csv("t.csv", index=False)
    run = hornbook.load(train("t.csv").path)
    assert run.evaluate(table[8:10])["rmse"] == pytest.approx(0, abs=1e-9) == run.evaluate()["rmse"]
    with pytest.raises(HornbookError, match="y in g, and training had kg"):
        run.evaluate(table.assign(y=table.y.str.replace("kg", "g")))


def test_the_settings_for_a_header_and_for_codes_hold_for_the_saved_run():
    rows = "".join(f"{0 if a == 1 else a},{a}\n" for a in X)
    Path("t.csv").write_text("remark\n" * 35 + "7,y\n" + rows)
    run = hornbook.load(train("t.csv", header=36, missing="7:0").path)
    assert run.evaluate() == run.metrics
    Path("new.csv").write_text("7\n0\n2\n")
    assert run.predict("new.csv") == run.predict({"7": [None, 2]})


def test_a_target_of_several_labels_is_refused():
    with pytest.raises(HornbookError, match="y has several labels in one cell, such as 'a;b'"):
        train({"a": X[:30], "y": ["a", "b", "a;b"] * 10}, "logistic")


def test_a_run_of_the_first_format_reads_a_target_as_it_did():
    """Release 0.3.0 took `45%` for 45, and -9999 for a value."""
    saved = Path(__file__).parents[2] / "verbs" / "format-1" / "linear"
    run = hornbook.load(shutil.copytree(saved, "run"))
    rows = dict.fromkeys(run.record.schema["header"], X[:3]) | {"progression": ["45%", "-9999%", "7%"]}
    assert run.task.encoder.targets(run.read(rows)).tolist() == [45, -9999, 7]
