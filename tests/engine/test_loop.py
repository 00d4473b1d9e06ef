"""Budgets, best weights, and that no work is lost."""

import errno
import itertools
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import hornbook
from hornbook import files
from hornbook.engine import loop
from hornbook.engine.budget import Budget
from hornbook.engine.closing import Closing
from hornbook.engine.descent import Descent
from hornbook.engine.folder import RunFolder
from hornbook.engine.group import Group
from hornbook.engine.learner import Learner, Validation
from hornbook.engine.loop import Loop
from hornbook.engine.progress import Display

pytestmark = pytest.mark.usefixtures("blank_plots", "blank_reports")


class Counter(Learner):
    """Its one weight is the number of steps taken. It has a clock of its own, which steps and checks advance."""

    steps_per_epoch = 7

    def __init__(self, score=lambda count: -count, **validation):
        self.count, self.now = 0, 3.0
        self.validation = Validation(lambda: self.check(score), **validation)

    def check(self, score):
        self.now += 0.2
        return {"loss": score(self.count)}

    def step(self, number, progress):
        self.count, self.now = self.count + 1, self.now + 0.1
        return {"loss": 1.0}

    def weights(self):
        return {"count": np.array(self.count)}

    def load_weights(self, weights):
        self.count = int(weights["count"])

    def run(self, budget, least_scored=1.0):
        closing = Closing(0.5, least_scored)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(loop.time, "perf_counter", lambda: self.now)
            driver = loop.Loop(self, self, RunFolder(Path()), Group(), Display(quiet=True), 0.0, closing)
            driver.plan(budget)
            state = driver.run()
            self.scored, self.shortage = driver.share_to_score(), driver.shortage
            return state


@pytest.mark.parametrize(
    ("budget", "steps"), [(Budget(steps=1), 1), (Budget(epochs=2.5), 18), (Budget(60, steps=23), 23)]
)
def test_a_counted_budget_is_met_exactly(budget, steps):
    position = Counter().run(budget)
    assert position.step == position.history[-1]["step"] == steps


def test_a_time_budget_counts_start_up_and_leaves_room_for_the_final_evaluation():
    counter = Counter(share=0.1)
    counter.run(Budget(seconds=30))
    assert 28.5 < counter.now + 0.2 / 0.1 < 29.5


@pytest.mark.parametrize("slow_check", [0, 4])
def test_one_slow_check_does_not_cut_the_run_short(slow_check):
    checks = itertools.count()

    def score(count):
        counter.now += 2.0 * (next(checks) == slow_check)
        return -count

    counter = Counter(score, share=0.05)
    counter.run(Budget(seconds=60))
    assert 54 < counter.now < 55.5


@pytest.mark.parametrize(("seconds", "patience", "checks"), [(15, 0, 3), (15, 20, 10), (90, 0, 10)])
def test_a_short_time_has_fewer_checks_unless_it_stops_early(seconds, patience, checks):
    assert len(Counter(patience=patience).run(Budget(seconds=seconds)).history) == 1 + checks


def test_a_time_that_start_up_has_spent_is_refused():
    with pytest.raises(hornbook.HornbookError, match="leaves too little for training"):
        Counter().run(Budget(seconds=3))


def test_a_time_is_not_refused_once_the_user_has_waited():
    counter = Counter()
    counter.now = 40.0
    assert counter.run(Budget(seconds=30)).progress == 1
    assert counter.now < 41
    assert "hornbook resume . --time" in counter.shortage


@pytest.mark.parametrize("evaluation", [1, 10, 14, 20, 50, 500])
def test_a_slow_evaluation_is_sampled_so_that_most_of_the_time_goes_to_learning(evaluation):
    counter = Counter(share=0.2 / evaluation)
    state = counter.run(Budget(seconds=60), least_scored=0.001)
    assert (counter.scored == 1) == (evaluation < 15)
    assert 56 < counter.now + counter.scored * evaluation + 0.5 <= 60
    assert 0.1 * state.step > 36
    assert counter.shortage is None


def test_a_disk_that_stalls_at_the_first_checkpoint_does_not_get_the_time_refused(monkeypatch):
    counter, stalls = Counter(), iter([12.0])
    monkeypatch.setattr(RunFolder, "write_progress", lambda *_: setattr(counter, "now", counter.now + next(stalls, 0)))
    assert counter.run(Budget(seconds=30)).progress == 1


def test_a_run_that_ends_early_scores_all_that_it_has_time_for():
    counter = Counter(share=0.2 / 50)
    counter.run(Budget(seconds=60, steps=10), least_scored=0.001)
    assert counter.scored == 1


@pytest.mark.parametrize(("seconds", "saves"), [(None, [1, 20]), (200, [1, 20]), (20, [20])])
def test_a_short_time_puts_off_a_slow_first_checkpoint(monkeypatch, seconds, saves):
    saved = []
    monkeypatch.setattr(loop, "_BYTES_A_SECOND", 8)  # so that the one weight takes a second
    monkeypatch.setattr(loop, "SAVE_EVERY", 100)
    monkeypatch.setattr(RunFolder, "write_progress", lambda self, weights, _, state: saved.append(state["step"]))
    Counter().run(Budget(seconds, steps=20))
    assert saved == saves


def test_the_best_weights_are_kept_and_patience_ends_the_run():
    counter = Counter(lambda count: abs(count - 30), patience=2)
    position = counter.run(Budget(steps=100))
    assert (position.step, position.best_step, counter.count) == (50, 30, 30)
    assert RunFolder(Path()).read_weights()["count"] == 30


def assert_same_run(run, expected):
    np.testing.assert_equal(run.task.weights(), expected.task.weights())
    assert run.metrics == expected.metrics


def test_ctrl_c_ends_a_search_among_models_that_are_fitted_in_one_step(monkeypatch):
    step = Loop._step

    def interrupted(loop):
        signal.raise_signal(signal.SIGINT)
        step(loop)

    monkeypatch.setattr(Loop, "_step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        hornbook.train("ridge", alpha=[1, 2], quiet=True)


@pytest.mark.parametrize(("model", "optimizer"), [("gpt", "muon"), ("lstm", "adamw"), ("rnn", "sgd")])
def test_ctrl_c_then_resume_equals_an_unbroken_run(book, small, monkeypatch, model, optimizer):
    options = {"steps": 30, "dropout": 0.1, "optimizer": optimizer, **small}
    unbroken, step = hornbook.train(model, book, **options), Descent.step

    def interrupted(self, number, progress):
        if number in (7, 13):
            signal.raise_signal(signal.SIGINT)
        return step(self, number, progress)

    monkeypatch.setattr(Descent, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        hornbook.train(model, book, out="run", **options)
    assert RunFolder(Path("run")).read_checkpoint()[1]["step"] == 8
    with pytest.raises(KeyboardInterrupt):
        hornbook.resume("run", steps=30, quiet=True)
    resumed = hornbook.resume("run", quiet=True)
    assert_same_run(resumed, unbroken)
    losses = [
        [row["train_loss"] for row in RunFolder(r.path).read_checkpoint()[1]["history"]] for r in (resumed, unbroken)
    ]
    assert losses[0] == losses[1]


@pytest.mark.parametrize("model", ["lstm", pytest.param("ngram", marks=pytest.mark.slow)])
def test_a_disk_that_fills_at_any_write_loses_nothing(book, small, monkeypatch, model):
    options = {"quiet": True} if model == "ngram" else {"steps": 4, **small}
    unbroken, fsync = hornbook.train(model, book, **options), files.os.fsync
    for full_at in itertools.count(2):  # the first two writes make the run
        writes = itertools.count()

        def filling(descriptor, writes=writes, full_at=full_at):
            if next(writes) >= full_at:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(files.os, "fsync", filling)
        try:
            hornbook.train(model, book, out=f"run{full_at}", **options)
            break
        except OSError:
            monkeypatch.setattr(files.os, "fsync", fsync)
            assert not list(Path(f"run{full_at}").glob(".partial*"))
            assert_same_run(hornbook.resume(f"run{full_at}", quiet=True), unbroken)
    assert full_at > 6


@pytest.mark.slow
def test_kill_9_then_resume_equals_an_unbroken_run(book, small):
    options = {"steps": 300, **small}
    script = f"import hornbook; hornbook.train('gpt', 'book.txt', out='run', **{options})"  # and with no main guard
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while process.poll() is None and not Path("run/history.csv").exists():
            time.sleep(0.01)
        process.kill()
    assert json.loads(Path("run/run.json").read_bytes())["status"] == "training"
    assert np.isfinite(hornbook.predict("run", "the cat"))
    assert_same_run(hornbook.resume("run", quiet=True), hornbook.train("gpt", book, **options))


def test_divergence_fails_and_keeps_the_last_good_weights(book, cli):
    settings = ["--set=optimizer=sgd", "--set=lr=1e6", "--set=clip=0"]
    outcome = cli("train", "gpt", book, "--steps=200", "--size=tiny", "--out=run", *settings, "--json")
    assert (outcome.status, outcome.out) == (1, "")
    assert "diverged" in outcome.err
    run = hornbook.load("run")
    assert run.record.status == "failed"
    assert all(np.isfinite(array).all() for array in run.task.weights().values())


def test_a_finished_run_is_extended_to_a_larger_total(book, small):
    run = hornbook.train("gpt", book, steps=10, **small)
    assert hornbook.resume(run.path, quiet=True).metrics == run.metrics
    with pytest.raises(hornbook.HornbookError, match="already taken 10 steps"):
        hornbook.resume(run.path, steps=5)
    assert hornbook.load(run.path).record == run.record
    assert hornbook.resume(run.path, steps=60, quiet=True).metrics["loss"] < run.metrics["loss"]
    assert RunFolder(run.path).read_checkpoint()[1]["step"] == 60


def test_a_run_is_trained_by_one_command_at_a_time(book, small):
    run = hornbook.train("gpt", book, steps=2, **small)
    with RunFolder(run.path).locked(), pytest.raises(hornbook.HornbookError, match="another command"):
        hornbook.resume(run.path, steps=4)
