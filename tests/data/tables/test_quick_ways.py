"""The quick ways of reading a large table give what the plain ways give. All the data is generated."""

import numpy as np
import polars as pl
import pytest

from hornbook.data.tables import dates, delimited, plain_numbers
from hornbook.data.tables.reading import read_table
from hornbook.data.tables.schema import Schema, SchemaOptions
from hornbook.data.tables.table import Table, tidy


def cells_of(grid):
    return (grid.cells if grid.is_tidy else grid.cells.select(tidy(pl.all()).name.keep())).rows()


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_a_rectangle_is_split_as_any_lines_are(separator):
    rng = np.random.default_rng(0)
    words = ["x^2", "1", "", "#", "NA", "北京", "\\", "\0", "a\u3000"]
    taken = 0
    for _ in range(60):
        widths = rng.choice([1, 2, 3, 4], rng.integers(1, 5), p=[0.05, 0.1, 0.75, 0.1])
        most = rng.choice([7, 9])
        text = "\n".join(separator.join(words[at] for at in rng.integers(most, size=width)) for width in widths)
        if quick := delimited._split_rectangle(text, separator, "a"):
            plain = delimited.split_lines(text, separator, "a")
            assert (cells_of(quick), quick.widths.tolist()) == (cells_of(plain), plain.widths.tolist())
            taken += 1
    assert taken > 10
    assert delimited._split_rectangle("a,b\n1,2,3\n4", ",", "a") is None


def awkward(seed, rows=60):
    rng = np.random.default_rng(seed)
    real = rng.normal(size=rows).round(3)
    whole = rng.integers(0, 9, rows)

    def beginning_with(first):
        return [first, *map(str, real[1:])]

    columns = {
        "real": real,
        "whole": whole,
        "huge": real * 1e200,
        "same": np.ones(rows),
        "serial": np.arange(rows),
        "shop_id": whole,
        "postcode": [f"00{number}" for number in whole],
        "date": 20240101 + whole,
        "kind": whole,
        "gap": beginning_with(None),
        "code": beginning_with("-9999"),
        "stray": beginning_with("inf"),
        "later gap": beginning_with(None if seed else "1"),
        "later code": beginning_with("-9999" if seed else "1"),
        "share": [f"{number}%" for number in whole],
    }
    frame = pl.DataFrame(columns).cast(pl.String).with_columns(typed=real, count=whole)
    return Table(frame, np.arange(rows) + 2)


@pytest.mark.parametrize("finds_codes", [True, False])
def test_many_columns_at_once_are_fitted_and_encoded_as_one_by_one(finds_codes, monkeypatch):
    def fitted(fewest):
        monkeypatch.setattr(plain_numbers, "_FEWEST_COLUMNS", fewest)
        train = awkward(0)
        new = awkward(1)
        schema = Schema.fit(train, SchemaOptions(categorical=["kind"], finds_codes=finds_codes))
        return schema.to_json(), schema.encode(new).tolist(), train.notes.remarks, new.notes.remarks

    assert fitted(fewest=100) == fitted(fewest=1)
    plain = plain_numbers.fit_plain(awkward(0), awkward(0).columns, finds_codes)
    assert list(plain) == ["real", "whole", "huge", "kind", "later gap", "later code", "typed", "count"]


def test_a_header_that_begins_like_compressed_data_is_text(tmp_path):
    (tmp_path / "a.csv").write_text("x^2,y\n1,2\n4,3\n", "utf-8")
    assert read_table(tmp_path / "a.csv").frame.to_dict(as_series=False) == {"x^2": ["1", "4"], "y": ["2", "3"]}


@pytest.mark.parametrize("unit", ["D", "s"])
@pytest.mark.parametrize("stray", [None, "2023-02-30", "2023-02-30T10:00:00", "2023-01-31T24:00:00", "soon"])
def test_dates_as_a_program_writes_them_are_read_as_any_others(unit, stray, monkeypatch):
    seconds = np.random.default_rng(0).integers(-2e10, 2e10, 50)
    cells = pl.Series("date", [*seconds.astype("datetime64[s]").astype(f"datetime64[{unit}]").astype(str), stray])
    assert (dates.iso_seconds(cells) is None) == bool(stray)
    quick = dates.parse_dates(cells)
    monkeypatch.setattr(dates, "iso_seconds", lambda cells: None)
    np.testing.assert_equal(vars(quick), vars(dates.parse_dates(cells)))
