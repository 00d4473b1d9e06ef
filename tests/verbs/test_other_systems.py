"""What differs on Windows and on a Mac, as far as any system can show it. tests/windows has the rest."""

import io
import json
import sys
import time
from pathlib import Path

import pytest

import hornbook
from hornbook import errors
from hornbook.cli.output import prepare_streams
from hornbook.data.folders import sorting_names_by
from hornbook.engine.folder import RunFolder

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


@pytest.mark.parametrize(("installer", "start"), [("pip\n", "pip install"), ("uv", "uv pip install --python")])
def test_a_missing_extra_is_installed_by_the_names_of_its_packages(installer, start, monkeypatch):
    class Installed:
        requires = ("numpy>=2", "onnx>=1; extra == 'dev'", "onnx>=1; extra == 'onnx'", 'onnxscript; extra == "onnx"')

        def read_text(self, _):
            return installer

    monkeypatch.setattr("importlib.metadata.distribution", lambda _: Installed())
    with pytest.raises(hornbook.HornbookError, match=f'Run: {start}( "[^>]*")? "onnx>=1" "onnxscript"$'):
        errors.require("no_such_module", "onnx")
