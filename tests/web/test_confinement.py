import json
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import hornbook
from hornbook.data import spool
from hornbook.data.records import frame_of
from hornbook.data.tables.reading import read_table
from hornbook.files import read_text, write
from hornbook.web.confinement import confined, inside


@pytest.fixture
def working(tmp_path):
    """A working folder with a link that leads out of it, to a secret."""
    (tmp_path / "secret.txt").write_text("the secret")
    folder = tmp_path / "working"
    folder.mkdir()
    (folder / "own.txt").write_text("our own")
    (folder / "link.txt").symlink_to(tmp_path / "secret.txt")
    return folder


@pytest.mark.parametrize("name", ["../secret.txt", "link.txt", "a/../../secret.txt", "/", "own.txt\0"])
def test_a_name_from_a_request_may_not_leave_the_folder(working, name):
    assert inside(working, "new/../own.txt").resolve() == (working / "own.txt").resolve()
    with pytest.raises(hornbook.HornbookError, match="outside the working folder"):
        inside(working, name)


@pytest.mark.parametrize("name", ["../secret.txt", "link.txt"])
def test_nothing_outside_is_read_while_confined(working, name):
    with confined(working):
        assert read_text(working / "own.txt") == "our own"
        with pytest.raises(hornbook.HornbookError, match="outside the working folder"):
            read_text(working / name)
    assert read_text(working / name) == "the secret"


def test_nothing_outside_is_written_while_confined(working):
    with confined(working), pytest.raises((PermissionError, hornbook.HornbookError), match="outside the working"):
        write(working / "../secret.txt", "changed")
    assert (working.parent / "secret.txt").read_text() == "the secret"


def test_a_thread_that_runs_no_code_of_hornbooks_is_confined_too(working):
    with confined(working), ThreadPoolExecutor() as pool, pytest.raises(PermissionError):
        pool.submit((working / "link.txt").read_text).result()


def test_temporary_files_work_while_confined(working, monkeypatch):
    monkeypatch.setattr(spool, "MAPPED_ABOVE", 8)
    with confined(working), tempfile.TemporaryDirectory() as folder:
        write(Path(folder, "inner", "a.txt"), "written")
        assert read_text(Path(folder, "inner", "a.txt")) == "written"
        assert spool.spool([np.arange(9)], np.int64).sum() == 36
        with pytest.raises(hornbook.HornbookError, match="outside the working folder"):
            read_text(Path(folder, os.path.relpath(working / "../secret.txt", folder)))


def test_a_parquet_file_outside_is_refused(working):
    pl.DataFrame({"x": range(20), "y": range(20)}).write_parquet(working.parent / "secret.parquet")
    (working / "link.parquet").symlink_to(working.parent / "secret.parquet")
    for read in (frame_of, read_table):
        assert len(read(working / "link.parquet")) == 20
        with confined(working), pytest.raises((PermissionError, hornbook.HornbookError), match="outside the working"):
            read(working / "link.parquet")


@pytest.mark.parametrize("listing", ["table.csv", "instances.json"])
def test_pictures_outside_that_data_names_are_refused(working, listing):
    names = [f"../{number}.png" for number in range(10)]
    for number, name in enumerate(names):
        Image.fromarray(np.random.default_rng(number).integers(256, size=(16, 16), dtype=np.uint8)).save(working / name)
    write(working / "table.csv", "path,label\n" + "".join(f"{name},{'ab'[at % 2]}\n" for at, name in enumerate(names)))
    coco = {
        "images": [{"id": at, "file_name": name, "width": 16, "height": 16} for at, name in enumerate(names)],
        "annotations": [{"id": at, "image_id": at, "category_id": 1, "bbox": [1, 1, 9, 9]} for at in range(10)],
        "categories": [{"id": 1, "name": "thing"}],
    }
    write(working / "instances.json", json.dumps(coco))
    model = "resnet" if listing == "table.csv" else "yolo"
    assert "data:image" in hornbook.preview(working / listing, model=model).html()
    with confined(working), pytest.raises(hornbook.HornbookError, match="outside the working folder"):
        hornbook.preview(working / listing, model=model)


def test_a_run_reaches_neither_its_data_nor_its_weights_outside(working, blank_reports):
    write(working.parent / "rows.csv", "x,y\n" + "".join(f"{row * 7 % 11},{row % 5}.5\n" for row in range(30)))
    run = hornbook.train("linear", working.parent / "rows.csv", target="y", out=working / "run", quiet=True).path
    with confined(working):
        loaded = hornbook.load(run)
        with pytest.raises((PermissionError, hornbook.HornbookError), match="outside the working folder"):
            loaded.evaluate()
    (run / "model.safetensors").rename(working.parent / "model.safetensors")
    (run / "model.safetensors").symlink_to(working.parent / "model.safetensors")
    assert hornbook.load(run).evaluate()
    with confined(working), pytest.raises(hornbook.HornbookError, match="outside the working folder"):
        hornbook.load(run)


def test_every_path_for_a_library_in_c_is_announced():
    calls = r"safe_open|load_file|pl\.(?:read|scan)_\w+|Tokenizer\.from_file|cv2\.(?:imread|\w+Classifier|VideoCapture)"
    calls += r"|av\.open|torch\.load|onnx\.load|fastexcel\.read_excel|torchvision\.io\.\w+|sqlite3\.connect"
    found = [
        (f"{path.name}: {match[0]}", match[1])
        for path in Path(hornbook.__file__).parent.rglob("*.py")
        for match in re.finditer(rf"\b(?:{calls})\((?!\))\s*([^,\n]*)", path.read_text("utf-8"))
    ]
    assert len(found) > 5
    assert not [
        call
        for call, argument in found
        if not re.search(r"opening\(|url_of\(|bytes|BytesIO|encode\(|\bfile\b", argument)
    ]


def test_a_file_that_is_being_read_is_replaced_when_it_is_free(tmp_path, monkeypatch):
    """As on Windows."""
    refusals = [PermissionError(), PermissionError()]
    replace = Path.replace

    def refusing(self, target):
        if refusals:
            raise refusals.pop()
        return replace(self, target)

    monkeypatch.setattr("hornbook.files._PAUSES_FOR_READERS", (0, 0))
    monkeypatch.setattr(Path, "replace", refusing)
    write(tmp_path / "run.json", "new")
    assert (tmp_path / "run.json").read_text() == "new"
