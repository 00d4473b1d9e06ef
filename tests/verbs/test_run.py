import json
import os
import shutil
from pathlib import Path

import pytest
from torch import nn

import hornbook
from hornbook import HornbookError
from hornbook.models import GPT

pytestmark = pytest.mark.usefixtures("blank_plots", "short_samples")


def test_the_same_command_twice_makes_two_runs(book):
    paths = [hornbook.train("ngram", book, out=out, quiet=True).path for out in (None, None, "mine", "mine")]
    assert paths == [Path("runs/ngram-1"), Path("runs/ngram-2"), Path("mine"), Path("mine-2")]


def test_nothing_is_written_into_the_data(book):
    with pytest.raises(HornbookError, match="inside the data"):
        hornbook.train("ngram", ".")
    run = hornbook.train("ngram", book, quiet=True)
    for precious in (book, run.path / "run.json"):
        with pytest.raises(HornbookError, match="would overwrite"):
            run.generate(out=precious)


def test_a_run_outlives_its_data(book):
    run = hornbook.train("ngram", book, quiet=True)
    book.unlink()
    assert hornbook.predict(shutil.move(run.path, "数据 集"), "the cat") == run.predict("the cat")
    with pytest.raises(HornbookError, match="no such file"):
        hornbook.evaluate("数据 集")


def test_an_edit_that_keeps_size_and_date_is_noticed(book, small):
    run, before = hornbook.train("gpt", book, steps=2, **small), book.stat()
    moved = shutil.copy(book, "moved.txt")
    book.write_bytes(book.read_bytes().replace(b"cat", b"rat", 1))
    os.utime(book, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(HornbookError, match="has changed"):
        hornbook.resume(run.path, steps=4)
    assert hornbook.resume(run.path, steps=4, data=moved, quiet=True).metrics == hornbook.evaluate(run.path)


def test_data_in_memory_is_asked_for_again(story, small):
    run = hornbook.train("gpt", [story], steps=2, **small)
    with pytest.raises(HornbookError, match="must be given again"):
        hornbook.resume(run.path, steps=4)
    assert hornbook.resume(run, steps=20, quiet=True).metrics["loss"] < run.metrics["loss"]


@pytest.mark.parametrize("name", ["run.json", "model.safetensors", "tokenizer.json"])
def test_a_damaged_file_is_named(book, name):
    path = hornbook.train("ngram", book, quiet=True).path / name
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(HornbookError, match=f"{name} is missing or damaged"):
        hornbook.load(path.parent)


def test_a_later_format_is_refused(book):
    path = hornbook.train("ngram", book, quiet=True).path / "run.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": 99}))
    with pytest.raises(HornbookError, match="later Hornbook"):
        hornbook.load(path.parent)


class Bigram(nn.Embedding):
    def __init__(self, vocab_size):
        super().__init__(vocab_size, vocab_size)


def test_your_own_module_stands_for_a_model(book):
    run = hornbook.train(Bigram, book, steps=60, lr=0.2, quiet=True)
    assert isinstance(run.model, Bigram)
    assert run.metrics["loss"] < run.record.baseline["loss"] - 0.5
    assert hornbook.load(run.path, model=Bigram).generate(seed=0) == run.generate(seed=0)
    with pytest.raises(HornbookError, match="pass model=Bigram"):
        hornbook.load(run.path)
    with pytest.raises(HornbookError, match="takes vocab_size"):
        hornbook.train(Bigram(99), book, task="language-model")


def test_a_subclass_is_trained_by_its_parents_recipe(book, small):
    class Unchanged(GPT):
        pass

    ours, theirs = (hornbook.train(model, book, steps=5, **small) for model in (Unchanged, "gpt"))
    assert isinstance(ours.model, Unchanged)
    assert ours.metrics == theirs.metrics


def test_a_run_trained_in_float32_stays_in_it_unless_told(book, small, monkeypatch):
    monkeypatch.setattr("hornbook.engine.hardware._has_bf16", lambda device: True)
    run = hornbook.train("gpt", book, steps=2, precision="fp32", **small)
    assert not hornbook.load(run.path).task.hardware.bf16
    assert not hornbook.resume(run.path, steps=3, quiet=True).task.hardware.bf16
    assert hornbook.load(run.path, precision="auto").task.hardware.bf16
