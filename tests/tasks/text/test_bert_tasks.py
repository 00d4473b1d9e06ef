from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

import hornbook
from hornbook.errors import HornbookError
from hornbook.models.text.bert import BERT

pytestmark = pytest.mark.usefixtures("blank_reports")

SMALL = {"layers": 1, "width": 32, "checks": 1, "quiet": True}


@pytest.fixture(scope="module")
def pretrained(story, tmp_path_factory, blank_reports):
    return hornbook.train("bert", [story], steps=150, window=16, out=tmp_path_factory.mktemp("bert"), **SMALL)


def test_a_mask_is_filled_from_both_sides(pretrained):
    filled = pretrained.predict(
        ["my [MASK] sees a dog", "a dog likes 【mask】 aunt", "the cat " * 99 + "my [MASK]", ""]
    )
    assert filled == ["my aunt sees a dog", "a dog likes my aunt", "the cat " * 99 + "my aunt", ""]
    with pytest.raises(HornbookError, match=r"Write \[MASK\]"):
        pretrained.predict("my aunt")


def test_fine_tuning_starts_from_the_run(pretrained):
    texts = [(f"{who} sees a dog", who) for who in ("the cat", "my aunt")] * 10
    run = hornbook.train("bert", texts, task="classify", weights=pretrained.path, steps=30, checks=1, quiet=True)
    assert run.metrics["accuracy"] == 1
    before, after = (one.task.weights()["body.tokens.weight"].ravel() for one in (pretrained, run))
    assert np.corrcoef(before, after)[0, 1] > 0.9

    again = hornbook.train("bert", texts, task="classify", weights=run, steps=1, lr=0, quiet=True)
    np.testing.assert_equal(again.task.weights(), run.task.weights())
    assert hornbook.train("bert", task="tag", weights=run, steps=1, quiet=True).model.head.out_features == 9


@pytest.mark.parametrize("task", ["pretrain", "classify"])
def test_a_stopped_fine_tune_resumes_exactly(pretrained, book, task, monkeypatch):
    Path("labelled.txt").write_text("".join(f"{n % 2} the cat sees {n} dogs\n" for n in range(40)))
    data = book if task == "pretrain" else "labelled.txt"
    options = {"data": data, "task": task, "weights": pretrained.path, "steps": 4, "checks": 1}
    whole = hornbook.train("bert", quiet=True, **options)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("hornbook.engine.descent.Descent.step", lambda *_: 1 / 0)
        hornbook.train("bert", out="stopped", quiet=True, **options)
    np.testing.assert_equal(hornbook.resume("stopped", quiet=True).task.weights(), whole.task.weights())


def test_a_subclass_keeps_the_start_of_its_own_layers(pretrained):
    class Mine(BERT):
        def __init__(self, **sizes):
            super().__init__(**sizes)
            self.extra = torch.nn.init.constant_(torch.nn.Parameter(torch.zeros(3)), 7)

    run = hornbook.train(Mine, task="classify", weights=pretrained, steps=1, quiet=True)
    assert run.model.body.extra.tolist() == [7, 7, 7]


def test_cutting_a_batch_changes_no_update(book):
    options = SMALL | {"steps": 3, "optimizer": "sgd", "precision": "fp32", "device": "cpu"}
    whole, cut = (hornbook.train("bert", book, accumulate=count, **options).metrics["loss"] for count in (1, 3))
    assert whole == pytest.approx(cut, rel=1e-5)


def test_a_long_sentence_gets_a_tag_for_every_word():
    run = hornbook.train("bert", task="tag", steps=2, window=8, **SMALL)
    words = ["we", "fishfishfishfishfishfishfishfish", "\u200b", "猫"] * 9
    assert len(run.predict([words])[0]) == len(words)


def test_two_columns_are_two_segments_and_long_texts_are_counted():
    frame = pl.DataFrame({"a": ["one", "one\n" * 20] * 3, "b": ["two"] * 6, "label": ["x", "y"] * 3})
    run = hornbook.train(
        "bert", frame, task="classify", val=frame, split="random", text="a+b", window=8, steps=1, **SMALL
    )
    rows, tokens = run.task.encoder.encode(run.parts[0].texts).rows, run.task.encoder.tokenizer.tokens
    assert tokens(rows[0]) == ["[CLS]", "one", "[SEP]", "two", "[SEP]"]
    assert tokens(rows[1]) == tokens(rows[2]) == ["[CLS]", *["one"] * 4, "[SEP]", "two", "[SEP]"]
    segments = []
    run.model.body.segments.register_forward_pre_hook(lambda _, inputs: segments.extend(inputs[0].tolist()))
    run.predict("one [SEP] two")
    assert segments == [[0, 0, 0, 1, 1]]
    assert any("3 of 6 texts are longer than window" in note for note in run.record.notes)


def test_settings_are_obeyed_or_refused(pretrained):
    for options, message in [
        ({"weights": pretrained, "width": 64}, "--weights fixes width at 32"),
        ({"weights": pretrained, "frozen": 2}, "less than the number of layers"),
        ({"weights": pretrained, "window": 500}, "at most the context"),
        ({"frozen": 1}, "Give --weights"),
    ]:
        with pytest.raises(HornbookError, match=message):
            hornbook.train("bert", task="classify", **options)
    with pytest.raises(HornbookError, match="must be a gpt, not bert"):
        hornbook.train("gpt", task="classify", weights=pretrained)


def test_pretraining_learns_from_both_of_its_losses(book):
    """With no weight decay, a head moves only if its own loss has a gradient."""
    options = SMALL | {"steps": 1, "window": 16, "optimizer": "sgd", "weight_decay": 0, "schedule": "constant"}
    before, after = (hornbook.train("bert", book, lr=lr, **options).model for lr in (0, 0.1))
    assert not torch.equal(after.word_bias, before.word_bias)
    assert not torch.equal(after.next_head.weight, before.next_head.weight)
