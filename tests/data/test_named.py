"""Data sets by name. The downloads come from a local server, which holds small stand-ins."""

import hashlib
import io
import json
import re
import socket
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from local_hub import refusing

import hornbook
from hornbook import catalogue
from hornbook.data import download
from hornbook.data.named.listing import DATASETS, File
from hornbook.data.named.store import fetched
from hornbook.web.confinement import confined

pytestmark = pytest.mark.usefixtures("blank_plots")

TABLE = ("Age,Survived\n" + "".join(f"{age},{int(age < 20)}\n" for age in range(40))).encode()
CELLS = {"Annotations/BloodImage_1.xml": b"<annotation/>", "JPEGImages/BloodImage_1.jpg": b"pixels"}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(f"repository/BCCD/{name}", content)
    return buffer.getvalue()


def cached():
    return sorted(path.name for path in Path("cache").rglob("*") if path.is_file())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.fault == "silent":
            self.server.released.wait(5)
            return
        self.send_response(404 if self.server.fault == "missing" else 200)
        self.send_header("Content-Length", len(self.server.body))
        self.end_headers()
        self.wfile.write(self.server.body[:10] if self.server.fault == "cut" else self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    table = File("titanic.csv", "titanic/train.csv", len(TABLE), sha256(TABLE))
    monkeypatch.setitem(DATASETS, "titanic", replace(DATASETS["titanic"], files=(table,)))
    sums = "".join(f"{sha256(content)}  {name}\n" for name, content in CELLS.items())
    archive = replace(DATASETS["bccd"].archive, size=sum(map(len, CELLS.values())), sha256=sha256(sums.encode()))
    monkeypatch.setitem(DATASETS, "bccd", replace(DATASETS["bccd"], archive=archive))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as started:
        vars(started).update(asked=[], body=TABLE, fault=None, released=threading.Event())
        threading.Thread(target=started.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HORNBOOK_DATA", f"http://127.0.0.1:{started.server_port}/")
        monkeypatch.setenv("HORNBOOK_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield started
        started.released.set()
        started.shutdown()


def test_a_name_is_fetched_once_and_credited(server, cli):
    run = hornbook.train("logistic", "titanic", quiet=True)
    assert run.settings["target"] == "Survived"
    assert "github.com/ageron/data" in run.record.notes[0]
    assert "github.com/ageron/data" in cli("evaluate", run.path, "titanic").err
    race = hornbook.compare("titanic", "logistic", "knn", folds=2, quiet=True)
    assert "hornbook compare titanic logistic knn" in race.report.read_text("utf-8")
    assert "github.com/ageron/data" in race.report.read_text("utf-8")
    assert server.asked == [f"/ageron/data/{DATASETS['titanic'].commit}/titanic/train.csv"]


def test_a_run_holds_no_path_and_finds_its_data_in_another_cache(tmp_path, monkeypatch):
    run = hornbook.train("mlp", "titanic", steps=2, quiet=True)
    monkeypatch.setenv("HORNBOOK_CACHE", str(tmp_path / "other"))
    assert hornbook.evaluate(run.path) == pytest.approx(run.metrics)
    assert hornbook.resume(run.path, steps=4, quiet=True).record.status == "finished"
    assert json.loads((run.path / "run.json").read_bytes())["data"]["train"] == "titanic"
    for file in run.path.iterdir():
        assert str(tmp_path).encode() not in file.read_bytes()
        assert b".hornbook" not in file.read_bytes()


def test_the_users_own_file_comes_first(server):
    Path("titanic").write_bytes(TABLE.replace(b"Survived", b"label"))
    assert hornbook.train("logistic", "titanic", quiet=True).record.notes[0].startswith("Read 40 rows")
    assert server.asked == []


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("cut", "cut short"), ("missing", "HTTP 404"), ("silent", "does not answer"), ("wrong", "checksum is wrong")],
)
def test_a_failed_download_gives_one_line_and_leaves_nothing(server, cli, monkeypatch, fault, reason):
    monkeypatch.setattr(download, "PATIENCE", 0.2 if fault in ("silent", "cut") else 8)
    server.fault = fault
    server.body = TABLE.replace(b"39", b"93")
    outcome = cli("train", "logistic", "titanic")
    assert reason in outcome.error
    assert "HORNBOOK_DATA" in outcome.error
    assert len(outcome.err.splitlines()) == 1
    assert cached() == []
    assert not Path("runs").exists()


def test_a_server_that_refuses_the_connection(cli, monkeypatch):
    monkeypatch.setattr(download, "PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HORNBOOK_DATA", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "does not answer" in cli("train", "logistic", "titanic").error


def test_a_proxy_is_used_and_named(server, monkeypatch):
    monkeypatch.setattr(download, "PATIENCE", 1)
    monkeypatch.setenv("no_proxy", "")
    with refusing() as url:
        monkeypatch.setenv("http_proxy", url.replace("//", "//me:secret@"))
        with pytest.raises(hornbook.HornbookError, match=f"through the proxy {url.removeprefix('http://')}"):
            fetched("titanic")
        monkeypatch.setenv("http_proxy", url.replace("http", "socks"))
        with pytest.raises(hornbook.HornbookError, match="the address of the proxy"):
            fetched("titanic")
        monkeypatch.setenv("HORNBOOK_DATA", url)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{server.server_port}")
        assert fetched("titanic").read_bytes() == TABLE


def test_a_damaged_copy_is_fetched_again_and_the_cache_can_be_cleared():
    fetched("titanic").write_bytes(TABLE[:-1])
    assert fetched("titanic").read_bytes() == TABLE
    assert [dataset["name"] for dataset in hornbook.datasets() if dataset["cached"]] == ["titanic"]
    assert hornbook.cache(clear=True)["freed"] == len(TABLE)
    assert list(Path("cache/datasets").iterdir()) == []


def test_a_local_folder_is_searched_by_checksum(server, cli, monkeypatch):
    monkeypatch.setenv("HORNBOOK_DATA", "course")
    assert "holds no exact copy of titanic" in cli("train", "logistic", "titanic").error
    Path("course/week-1").mkdir(parents=True)
    Path("course/week-1/passengers.txt").write_bytes(TABLE)
    assert fetched("titanic").read_bytes() == TABLE
    assert server.asked == []


@pytest.mark.parametrize("is_local", [False, True])
def test_a_data_set_is_fetched_while_confined(monkeypatch, is_local):
    Path("course").mkdir()
    Path("course/passengers.txt").write_bytes(TABLE)
    if is_local:
        monkeypatch.setenv("HORNBOOK_DATA", "course")
    with confined(Path("working")):
        assert fetched("titanic").read_bytes() == TABLE
        with pytest.raises(PermissionError):
            Path("course/passengers.txt").read_bytes()


def test_only_the_wanted_files_of_an_archive_are_unpacked(server, tmp_path):
    strays = ["../../../../stray", "JPEGImages/../../../../BloodImage_2.jpg", "README.md"]
    server.body = zipped(CELLS | dict.fromkeys(strays, b"stray"))
    folder = fetched("bccd")
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {folder / name for name in CELLS}


@pytest.mark.parametrize("body", [b"no archive", zipped(dict.fromkeys(CELLS, b"other bytes"))], ids=["text", "other"])
def test_a_wrong_archive_is_refused(server, body):
    server.body = body
    with pytest.raises(hornbook.HornbookError, match="Cannot download bccd"):
        fetched("bccd")
    assert cached() == []


def test_the_listing_credits_every_data_set_and_downloads_nothing(server, cli):
    listed = cli("datasets", "--json").json["datasets"]
    assert {"waimai", "bccd", "mnist", "fashion-mnist", "cifar10"} <= {dataset["name"] for dataset in listed}
    assert all(dataset["authors"] in cli("datasets").out for dataset in listed)
    assert "外卖" in cli("datasets", "--lang", "zh").out
    assert server.asked == []


@pytest.mark.parametrize("dataset", DATASETS.values(), ids=DATASETS)
def test_a_data_set_is_pinned_and_names_a_model(dataset):
    assert catalogue.find(dataset.model).recipes
    assert not dataset.repository or re.fullmatch("[0-9a-f]{40}", dataset.commit)
