import random
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

import hornbook
from hornbook.errors import HornbookError
from hornbook.tasks.vectors.learner import Word2VecLearner

PEOPLE = {
    "king": "crown he",
    "queen": "crown she",
    "boy": "toy he",
    "girl": "toy she",
    "猫": "鱼 尾巴",
    "狗": "骨头 尾巴",
}
RNG = random.Random(0)
LINES = [f"{word.title()}, {RNG.choice(PEOPLE[word].split())}!" for word in RNG.choices(list(PEOPLE), k=3000)]
QUICK = {"size": "tiny", "quiet": True}


@pytest.fixture(scope="module", params=["cbow", "skipgram"])
def run(request, tmp_path_factory):
    return hornbook.train(request.param, LINES, out=tmp_path_factory.mktemp("run"), **QUICK)


def test_learns_similarity_and_analogy(run):
    assert run.predict(["King - boy + girl", "猫", "unheard"]) == ["queen", "狗", None]
    assert sum(f">{word}</text>" in run.report.read_text("utf-8") for word in run.model.words) > 3


def test_scores_a_folder_of_tests_with_their_coverage(run):
    pairs = [("king", "queen", 8), ("boy", "猫", 1), ("king", "boy", 6.5), ("girl", "he", 2)]
    Path("tests").mkdir()
    Path("tests/rated.csv").write_text("a,b,mean\n" + "".join(f"{a},{b},{r}\n" for a, b, r in pairs), "utf-8")
    Path("tests/a.txt").write_text(": family\nBoy girl king queen\nboy girl king toy\nboy girl x y\nx y z w\n")
    cosines = [np.prod(run.model.unit_vectors([a, b]), axis=0).sum() for a, b, _ in pairs]
    expected = pytest.approx(spearmanr(cosines, [rating for *_, rating in pairs]).statistic)
    assert run.evaluate("tests") == {"accuracy": 0.5, "coverage": 0.5, "spearman_rated": expected, "coverage_rated": 1}
    with pytest.raises(HornbookError, match="is a test of word vectors"):
        hornbook.train("cbow", "tests/a.txt")


def test_an_export_opens_again_in_each_format(run):
    first, *rows = run.export("word2vec", "a.txt").read_text("utf-8").splitlines()
    assert first == f"{len(rows)} 32"
    Path("glove.txt").write_text("\n".join(rows), "utf-8")
    entries = (word.encode() + b" " + run.model[word].astype("<f4").tobytes() + b"\n" for word in run.model.words)
    Path("a.bin").write_bytes(first.encode() + b"\n" + b"".join(entries))
    for model in (hornbook.load(name).model for name in ("a.txt", "glove.txt", "a.bin")):
        assert model.words == run.model.words
        np.testing.assert_equal(model.vectors, run.model.vectors)


@pytest.mark.parametrize(
    ("content", "message"), [("a 1 2\nb 1\n", "line 2"), ("a 1 nan\n", "not finite"), ("", "no word")]
)
def test_a_bad_file_of_vectors_is_refused(content, message):
    Path("a.vec").write_text(content)
    with pytest.raises(HornbookError, match=message):
        hornbook.load("a.vec")


def test_a_classifier_knows_words_that_only_the_vectors_saw():
    Path("a.vec").write_text("good 1 0 0 1\nbad 0 1 1 0\nFine 1 0.1 0 1\nvile 0 1 1 0.1\n")
    data = ["good", "bad"] * 20, ["yes", "no"] * 20
    run = hornbook.train("lstm", data, task="classify", weights="a.vec", steps=20, checks=1, dropout=0, **QUICK)
    assert run.predict(["fine", "vile"]) == ["yes", "no"]


def test_training_goes_on_from_other_vectors(run):
    more = hornbook.train("skipgram", LINES[:500], weights=run, lr=0, epochs=1, quiet=True)
    np.testing.assert_equal(more.task.weights()["contexts"], run.task.weights()["contexts"])


def test_a_stopped_run_resumes_exactly(monkeypatch):
    whole = hornbook.train("skipgram", LINES, steps=8, **QUICK)
    step = Word2VecLearner.step

    def fail_at_the_sixth(learner, number, progress):
        if number == 5:
            raise ZeroDivisionError
        return step(learner, number, progress)

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Word2VecLearner, "step", fail_at_the_sixth)
        hornbook.train("skipgram", LINES, steps=8, out="stopped", **QUICK)
    np.testing.assert_equal(hornbook.resume("stopped", data=LINES, quiet=True).task.weights(), whole.task.weights())


def test_two_sentences_are_enough_to_train_on():
    run = hornbook.train("cbow", ["Cats chase mice.", "Dogs chase unusual squirrels."], **QUICK)
    assert len(run.model.words) == 6
    assert np.isfinite(run.metrics["loss"])


def test_threads_learn_as_well_as_one():
    one, three = (hornbook.train("cbow", LINES * 8, threads=count, **QUICK).metrics["loss"] for count in (1, 3))
    assert three == pytest.approx(one, rel=0.1)


def test_fewer_negative_samples_do_not_make_the_score_easier():
    words = np.random.default_rng(0).integers(200, size=(2000, 10))
    Path("noise.txt").write_text("\n".join(" ".join(f"w{word}" for word in line) for line in words))
    race = hornbook.compare("noise.txt", "skipgram", negatives=[1, 20], sample=0, epochs=1, quiet=True)
    assert [trial.metrics["accuracy"] for trial in race.trials] == pytest.approx([1 / 6, 1 / 6], abs=0.04)
