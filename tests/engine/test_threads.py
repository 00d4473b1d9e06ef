import itertools
import threading
from types import SimpleNamespace

import pytest
import torch

import hornbook
from hornbook.engine import threads as sharing
from hornbook.engine.descent import Descent

pytestmark = pytest.mark.usefixtures("blank_plots", "short_samples")


@pytest.fixture
def machine(monkeypatch):
    """A made-up one, where each look is a second after the last. Threads 11 and 13 are at work, and 12 is idle."""
    machine, threads = SimpleNamespace(cores={0, 1, 2, 3}, busy=0.0, held={}), torch.get_num_threads()
    seconds, work = itertools.count(), itertools.count()
    spent = itertools.accumulate(machine.busy for _ in itertools.count())
    monkeypatch.setattr(sharing, "time", SimpleNamespace(perf_counter=lambda: next(seconds)))
    monkeypatch.setattr(sharing, "_spent_by_others", lambda cores: next(spent))
    monkeypatch.setattr(sharing, "_spent_by_thread", lambda: {11: (done := next(work)), 12: 50.0, 13: done / 2})
    monkeypatch.setattr(sharing, "core_numbers", lambda: machine.cores)
    monkeypatch.setattr(sharing.os, "sched_setaffinity", machine.held.__setitem__, raising=False)
    torch.set_num_threads(3)
    yield machine
    torch.set_num_threads(threads)


def test_threads_follow_the_free_cores(machine):
    next(looks := (share := sharing.LoadMonitor()).samples())
    for machine.busy, threads in [(0.1, 3), (1.0, 3), (1.5, 2), (4.0, 1), (0.0, 3), (2.1, 2)]:
        next(looks)
        share.adapt(exactly=False)
        assert (torch.get_num_threads(), machine.held) == (threads, {})


def test_two_threads_that_must_stay_get_a_core_each_while_one_is_busy(machine):
    machine.cores = {4, 5}
    torch.set_num_threads(2)
    free, pinned = {thread: {4, 5} for thread in (11, 12, 13)}, {11: {4}, 12: {4, 5}, 13: {5}}
    next(looks := (share := sharing.LoadMonitor()).samples())
    for machine.busy, expected in [(0.1, {}), (0.5, pinned), (0.0, free), (1.0, pinned)]:
        share.adapt(exactly=True)
        next(looks)
        assert (machine.held, torch.get_num_threads()) == (expected, 2)


def test_the_cores_are_given_back_whatever_happens(machine, monkeypatch):
    machine.cores, machine.busy, pinned = {4, 5}, 1.0, threading.Event()
    monkeypatch.setattr(sharing.os, "sched_setaffinity", lambda *given: machine.held.update([given]) or pinned.set())
    torch.set_num_threads(2)
    with pytest.raises(KeyboardInterrupt), sharing.sharing():
        assert pinned.wait(60)
        raise KeyboardInterrupt
    assert all(cores == {4, 5} for cores in machine.held.values())


@pytest.mark.parametrize(("time", "threads"), [(None, 3), ("10m", 1)])
def test_only_a_run_under_a_time_gives_way_and_from_its_first_step(machine, book, small, monkeypatch, time, threads):
    machine.cores, used, step = {0}, set(), Descent.step
    monkeypatch.setattr(Descent, "step", lambda *given: used.add(torch.get_num_threads()) or step(*given))
    hornbook.train("gpt", book, steps=3, time=time, checks=1, **small)
    assert (used, torch.get_num_threads()) == ({threads}, 3)


def test_programs_of_a_low_priority_count_as_load_and_this_one_does_not(monkeypatch):
    core = SimpleNamespace(user=1.0, system=2.0, nice=4.0)
    monkeypatch.setattr("psutil.cpu_times", lambda percpu: [core, core, core])
    monkeypatch.setattr("time.process_time", lambda: 5.0)
    assert sharing._spent_by_others({0, 2}) == 2 * 7 - 5
