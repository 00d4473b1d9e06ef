import polars as pl
import pytest
import xlsxwriter

from hornbook.errors import HornbookError
from hornbook.verbs.run_inputs import File, Kind, Saved
from hornbook.web import unpacking


def workbook(path, last_cell):
    """It understates its dimension, and so passes the reader's own check."""
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["x", 1, 2])
        sheet.write(last_cell, 3)
        sheet.dim_colmax = 0
    return File(path.name, path.read_bytes())


def test_a_workbook_that_would_end_the_server_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "0")
    monkeypatch.setattr(unpacking, "MOST_MEGABYTES", 300)
    with pytest.raises(HornbookError, match="stray cells"):
        Saved([workbook(tmp_path / "far.xlsx", "XFD1048576")], Kind.ROW, tmp_path)


def test_a_small_workbook_and_a_damaged_one_are_left_to_their_reader(tmp_path):
    saved = Saved([workbook(tmp_path / "near.xlsx", "A4"), File("torn.xlsx", b"torn")], Kind.ROW, tmp_path)
    assert [path.name for path in saved.inputs] == ["0.xlsx", "1.xlsx"]


@pytest.mark.parametrize("limit", ["MOST_MEGABYTES", "MOST_SECONDS"])
def test_the_reading_of_a_table_in_a_folder_is_ended_at_either_limit(limit, tmp_path, monkeypatch):
    pl.DataFrame({"x": [1, 2]}).write_parquet(tmp_path / "rows.parquet")
    monkeypatch.setattr(unpacking, limit, 0)
    with pytest.raises(HornbookError, match="takes more than"):
        unpacking.require_bearable([tmp_path])
