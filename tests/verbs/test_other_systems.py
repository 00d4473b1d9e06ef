"""What differs on Windows and on a Mac, as far as any system can show it. tests/windows has the rest."""

import io
import json
import os
import re
import socket
import sys
import sysconfig
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from starlette.applications import Starlette

import hornbook
from hornbook import errors
from hornbook.cli.output import prepare_streams
from hornbook.data.folders import entries, sorting_names_by
from hornbook.engine.folder import RunFolder
from hornbook.files import require_empty
from hornbook.verbs.destinations import output_folder
from hornbook.web import server

pytestmark = pytest.mark.usefixtures("blank_plots")


@pytest.mark.parametrize("order", [str, str.lower])
def test_a_run_of_format_1_finds_its_data_in_the_order_of_its_own_system(order, story):
    Path("books").mkdir()
    for number, name in enumerate(["a.txt", "B.txt", "c.txt"]):
        Path("books", name).write_text(story[1000 * number : 1000 * (number + 1)], "utf-8")
    with sorting_names_by(order):
        run = hornbook.train("ngram", "books", quiet=True)
    record = json.loads((run.path / "run.json").read_bytes())
    record["data"]["sorted_by_pathlib"] = True
    (run.path / "run.json").write_text(json.dumps(record), "utf-8")
    assert hornbook.load(run.path).evaluate() == run.metrics
    assert RunFolder(Path(__file__).with_name("format-1") / "ngram").read_record().data["sorted_by_pathlib"]
    Path("books/c.txt").write_text(story, "utf-8")
    with pytest.raises(hornbook.HornbookError, match="has changed"):
        hornbook.load(run.path).evaluate()


def test_a_built_in_sample_that_another_processor_computed_has_not_changed():
    run = hornbook.load(Path(__file__).with_name("format-1") / "ar")
    run.record.data["fingerprints"] = ["0" * 64] * 2
    assert run.evaluate()["rmse"] == pytest.approx(run.metrics["rmse"], rel=1e-3)


def test_the_built_in_text_of_another_python_is_not_taken_for_that_of_the_run(story, monkeypatch):
    monkeypatch.setattr("pydoc_data.topics.topics", {"first": story[:2000], "last": story[2000:3000]})
    run = hornbook.train("ngram", quiet=True)
    assert hornbook.evaluate(run.path) == run.metrics
    monkeypatch.setattr("pydoc_data.topics.topics", {"last": story[2000:3000], "first": story[:2000]})
    with pytest.raises(hornbook.HornbookError, match=r"built-in sample.*has changed"):
        hornbook.evaluate(run.path)


def test_a_folder_that_finder_has_shown_is_still_empty():
    Path("out").mkdir()
    Path("out/.DS_Store").touch()
    Path("out/Icon\r" if os.name != "nt" else "out/desktop.ini").touch()
    require_empty(Path("out"))
    assert entries(Path("out")) == []
    assert RunFolder.create(Path("out"), "gpt").path == Path("out")
    with pytest.raises(hornbook.HornbookError, match="is taken"):
        require_empty(Path("out"))
    RunFolder(Path("out")).discard(keep_folder=True)
    assert len(list(Path("out").iterdir())) == 2


def test_a_run_is_kept_out_of_its_data_on_a_disk_that_does_not_tell_capitals_apart(monkeypatch):
    Path("photos").mkdir()
    stat = os.stat
    monkeypatch.setattr(os, "stat", lambda path, **options: stat(str(path).replace("Photos", "photos"), **options))
    with pytest.raises(hornbook.HornbookError, match="inside the data"):
        output_folder("Photos/runs/first", ["photos"])
    assert output_folder("Photos-2", ["photos"]) == Path("Photos-2")


def test_the_studio_reaches_its_files_when_the_disk_spells_its_folder_otherwise(monkeypatch):
    from hornbook.studio import app

    for name in ("Desktop", "desktop"):
        Path(name).mkdir(exist_ok=True)
    chdir = os.chdir
    monkeypatch.setattr(os, "chdir", lambda path: chdir(str(path).replace("desktop", "Desktop")))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(app, "_application", Starlette)
    monkeypatch.setattr(server, "serve", lambda *_, **__: Path("notes.txt").write_text("reached", "utf-8"))
    app.serve("desktop", host=None, port=0, browser=False, on_ready=print)
    assert Path("Desktop/notes.txt").read_text("utf-8") == "reached"


def test_a_server_takes_more_connections_than_a_mac_allows_by_default(request):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    request.addfinalizer(lambda: resource.setrlimit(resource.RLIMIT_NOFILE, before))
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))

    def open_many(url, token):
        with ExitStack() as files:
            sys.exit(len([files.enter_context(socket.socket()) for _ in range(500)]))

    with pytest.raises(SystemExit, match="500"):
        server.serve(Starlette(), host=None, port=0, usual_port=0, needs_token=False, most_bytes=1, on_ready=open_many)


def test_a_slow_start_is_not_taken_from_the_time(capsys):
    run = hornbook.train("q-learning", steps=20, time=300, started=time.perf_counter() - 400)
    assert RunFolder(run.path).read_checkpoint()[1]["step"] == 20
    run = hornbook.resume(run, steps=40, time=300, started=time.perf_counter() - 400)
    assert RunFolder(run.path).read_checkpoint()[1]["step"] == 40
    assert capsys.readouterr().err.count("so --time counts from now") == 2
    hornbook.train("q-learning", steps=2, time=300, started=time.perf_counter() - 10)
    assert "counts from now" not in capsys.readouterr().err


def test_pipes_carry_utf8_whatever_the_code_page(monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("⊢ 是\r\n".encode()), "gbk"))
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), "gbk", newline="\r\n"))
    prepare_streams()
    print(sys.stdin.readline(), end="", flush=True)
    assert sys.stdout.buffer.getvalue() == "⊢ 是\n".encode()


@pytest.mark.parametrize(
    ("installer", "folder_of_pip", "start"),
    [
        ("pip\n", sysconfig.get_path("scripts"), "pip install"),
        ("pip\n", "another-python", f'"?{re.escape(sys.executable)}"? -m pip install'),
        ("uv", "another-python", "uv pip install --python"),
    ],
    ids=["activated", "not activated", "uv"],
)
def test_a_missing_extra_is_installed_by_the_names_of_its_packages(installer, folder_of_pip, start, monkeypatch):
    class Installed:
        requires = ("numpy>=2", "onnx>=1; extra == 'dev'", "onnx>=1; extra == 'onnx'", 'onnxscript; extra == "onnx"')

        def read_text(self, _):
            return installer

    monkeypatch.setattr("importlib.metadata.distribution", lambda _: Installed())
    monkeypatch.setattr("shutil.which", lambda name: f"{folder_of_pip}/{name}")
    with pytest.raises(hornbook.HornbookError, match=f'Run: {start}( "[^>]*")? "onnx>=1" "onnxscript"$'):
        errors.require("no_such_module", "onnx")
