import csv
import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from hornbook.data.tables.dates import day_order, parse_dates
from hornbook.data.tables.numerals import parse_numbers
from hornbook.data.tables.reading import read_table
from hornbook.errors import HornbookError

CLEAN = "label,size,weight\n007,1.5,10\n012,2.25,NA\nnull,3,?\nNA,4.5,1200\n"


def read(text, name="t.csv", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return read_table(name)


def assert_clean(table):
    assert table.text("label").to_list() == ["007", "012", "null", "NA"]
    for name, values in {"size": [1.5, 2.25, 3, 4.5], "weight": [10, np.nan, np.nan, 1200]}.items():
        parsed = parse_numbers(table.frame[table.column(name)], table.decimal_comma)
        np.testing.assert_equal(parsed.values, values)
        assert not len(parsed.unreadable)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace("\n", ",\n") + ",,,\n",
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("label,size", "Label ,SIZE"),
        CLEAN.replace("weight\n", "weight\n,cm,g\n"),
        CLEAN.replace("null", "label,size,weight\nnull"),
        "Survey of 2024\n\n" + CLEAN,
        "Survey,,\nExported:,2024-01-31,\nRows,4,\n,,\n" + CLEAN,
        ",Measures,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "```csv\n" + CLEAN + "```\n",
        CLEAN + "合计,11.25,1210\n\nSource: a survey\n",
        CLEAN + "Average,2.8,605\n",
        CLEAN + "Mean,,605.00\n",
    ],
)
def test_a_file_as_people_save_it_is_the_clean_file(text):
    assert_clean(read(text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_encodings(encoding):
    table = read("城市,房价\n" + "北京市朝阳区,500\n上海市浦东新区,450\n" * 5, encoding=encoding)
    assert table.text("城市")[1] == "上海市浦东新区"


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("1,2,a\n3,?,b\n", ["1", "2", "3"], 2),
        ("1,,a\n3,4,b\n5,6,b\n", ["1", "2", "3"], 3),
        ("Title\n1,2,3\n4,5,6\n", ["1", "2", "3"], 2),
        ("a.jpg,cat\nb.jpg,dog\nc.jpg,cat\n", ["1", "2"], 3),
        ("file,label\na.jpg,cat\nb.jpg,dog\n", ["file", "label"], 2),
        ("file,label\na.jpg,\nb.jpg,dog\nc.jpg,\n", ["file", "label"], 3),
        ("country,2019,2020\nx,5,7\ny,6,1\n", ["country", "2019", "2020"], 2),
        (",a\n0,5\n1,6\n", ["1", "a"], 2),
        ("a,a,b\n1,2,3\n", ["a", "a (2)", "b"], 1),
        ("a,b,c\n1,,\n4,5,6\n7,8,9\n", ["a", "b", "c"], 3),
        ("grade,x\ngood,5\naverage,3\n", ["grade", "x"], 2),
        ("y,y,y,n\nn,y,n,n\ny,n,n,y\n", ["1", "2", "3", "4"], 3),
        ("y,y\n", ["1", "2"], 1),
        ("value\n1\n2\n", ["value"], 2),
        ("1\n2\n", ["1"], 2),
        ("Station,Melbourne\nRows,2\n\nname,temp\nx,1\ny,2\nz,3\n", ["name", "temp"], 3),
    ],
)
def test_headers(text, columns, rows):
    table = read(text)
    assert (table.columns, len(table)) == (columns, rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: 3 cells"),
        ("a,b\n" + "1,2\n" * 300 + "3,4,5\n", "line 302: 3 cells"),
        ('a,b\n1,"x\ny"\n3,"open\n4,5\n', "line 4: a quotation mark"),
        ("," * 200_000 + "x", "limit"),
    ],
    ids=range(6),
)
def test_refusals_name_the_place(text, message):
    with pytest.raises(HornbookError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.jsonl"])
def test_a_damaged_file_is_named(name):
    with pytest.raises(HornbookError, match=name):
        read("not that {", name)


@given(
    st.lists(st.text('ab,;"\n\t 猫', max_size=6).map("x{}y".format), min_size=2, max_size=8), st.sampled_from(",;\t")
)
def test_whatever_the_csv_module_writes_is_read_back(texts, separator):
    with Path("t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("n", "text", "m"), *((1, text, 2) for text in texts)])
    assert read_table("t.csv", "utf-8").text("text").to_list() == texts


def test_every_format_gives_the_same_table():
    columns = {"label": ["007", "012", "null", "NA"], "size": [1.5, 2.25, 3, 4.5], "weight": [10, None, None, 1200]}
    frame = pl.DataFrame(columns, strict=False)
    frame.write_parquet("t[1].parquet")
    frame.write_ndjson("t.jsonl")
    frame.write_excel("t.xlsx")
    Path("t.json").write_text(json.dumps(frame.to_dicts(), indent=1))
    for source in ("t[1].parquet", "t.jsonl", "t.json", "t.xlsx", frame, columns, frame.to_dicts()):
        assert_clean(read_table(source))
    assert_clean(read_table(pd.DataFrame(columns)))
    assert_clean(read_table(pd.DataFrame(columns).convert_dtypes()))


def test_a_workbook_keeps_its_digits_dates_and_line_numbers():
    with xlsxwriter.Workbook("t.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "A title")
        sheet.write_row(3, 1, ["x", "day"])
        for row, value in enumerate([1.25e-12, 0.123456789012345], start=4):
            sheet.write(row, 1, value)
            sheet.write_datetime(row, 2, datetime.date(1970, 1, row), book.add_format({"num_format": "d/m/yy"}))
    table = read_table("t.xlsx")
    assert table.lines.tolist() == [5, 6]
    assert parse_numbers(table.frame["x"]).values.tolist() == [1.25e-12, 0.123456789012345]
    assert parse_dates(table.frame["day"]).values.tolist() == [3 * 86400, 4 * 86400]


def test_a_first_row_that_was_taken_for_a_header_comes_back_as_written():
    table = read("OK,OK,two  spaces\na,b,c\nd,e,f\n")
    assert table.named
    assert table.headless().frame.row(0) == ("OK", "OK", "two  spaces")


def test_arrays_and_pairs():
    table = read_table((np.zeros((3, 2, 2)), [1.0, 2.0, 1.0]))
    assert (table.columns, table.named, table.text(table.target).to_list()) == ([*"1234y"], False, ["1", "2", "1"])
    with pytest.raises(HornbookError, match="3 rows"):
        read_table((np.zeros((3, 2)), [1, 2]))
    with pytest.raises(HornbookError, match="one length"):
        read_table([[1, 2], [3]])


def test_an_edited_label_changes_the_fingerprint():
    assert read(CLEAN).fingerprint == read(CLEAN + "\n").fingerprint != read(CLEAN.replace("007", "008")).fingerprint


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1,234.5", "2,000", "12,34,567"], [1234.5, 2000, 1234567]),
        (["1 234,5", "1\u00a0000"], [1234.5, 1000]),
        (["$5", "-$6", "($7)"], [5, -6, -7]),
        (["−1", "2-", "１２", "1e3"], [-1, -2, 12, 1000]),
        (["5 kg", "6kg", "300 g"], [5, 6, 0.3]),
        ([*"5678", "7 kg", "about 8", "inf", "1,2,3", "#DIV/0!"], [5, 6, 7, 8, *[np.nan] * 5]),
    ],
)
def test_numbers(cells, values):
    np.testing.assert_equal(parse_numbers(pl.Series(cells)).values, values)


@given(
    st.datetimes(datetime.datetime(1970, 1, 1), datetime.datetime(2060, 1, 1)),
    st.sampled_from(
        [
            "%Y-%m-%d",
            "%Y-%m",
            "%Y/%m/%d %H:%M",
            "%Y-%m-%dT%H:%M:%S.%f",
            "%d.%m.%Y",
            "%d %b %Y",
            "%d-%b-%y",
            "%B %d, %Y",
            "%b %Y",
            "%Y年%m月%d日",
            "%d/%m/%Y %I:%M %p",
            "%Y-%m-%d %H:%M:%S%z",
            "%Y%m%d",
        ]
    ),
)
def test_dates_equal_strptimes(moment, pattern):
    text = moment.replace(tzinfo=datetime.timezone(-datetime.timedelta(hours=3.5))).strftime(pattern)
    expected = datetime.datetime.strptime(text, pattern)
    expected = expected.replace(tzinfo=expected.tzinfo or datetime.UTC).timestamp()
    assert parse_dates(pl.Series("date", [text]), "day-first", 2068).values[0] == pytest.approx(expected, abs=1e-3)


def test_day_and_month_are_never_guessed():
    assert day_order(pl.Series(["1/2/2024", "1/31/2024"]), "") == "month-first"
    assert day_order(pl.Series(["2024-01-02"]), "") is None
    with pytest.raises(HornbookError, match="'1/2/2024' may have"):
        day_order(pl.Series(["1/1/2024", "1/2/2024"]), "")
    assert day_order(pl.Series(["1/2/2024"]), "", "month-first") == "month-first"
    with pytest.raises(HornbookError, match="'1/13/2024' is month-first"):
        day_order(pl.Series([f"1/{day}/2024" for day in range(1, 14)]), "", "day-first")
    assert parse_dates(pl.Series(["2023-02-29", "NA", "2024-02-29"])).unreadable.tolist() == [0]


def test_a_stray_cell_in_the_far_corner_is_refused_unless_it_only_has_a_format(tmp_path):
    for name, value in (("formatted.xlsx", None), ("filled.xlsx", 3)):
        with xlsxwriter.Workbook(tmp_path / name) as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["x", 1, 2])
            sheet.write("XFD1048576", value, book.add_format({"bold": True}))
    assert read_table(tmp_path / "formatted.xlsx").frame.shape == (2, 1)
    with pytest.raises(HornbookError, match="stray cells"):
        read_table(tmp_path / "filled.xlsx")
