import itertools

import pytest
import torch

import hornbook
from hornbook.engine import sharing
from hornbook.engine.descent import Descent


@pytest.fixture
def others(monkeypatch):
    """On a made-up machine of four cores, where each look is a second after the last: how busy others keep it."""
    busy, seconds, threads = [0.0], itertools.count(), torch.get_num_threads()
    spent = itertools.accumulate(busy[0] for _ in itertools.count())
    monkeypatch.setattr(sharing, "time", type("Clock", (), {"perf_counter": lambda: next(seconds)}))
    monkeypatch.setattr(sharing, "_spent_by_others", lambda cores: next(spent))
    monkeypatch.setattr(sharing, "core_numbers", lambda: {0, 1, 2, 3})
    torch.set_num_threads(3)
    yield busy
    torch.set_num_threads(threads)


def test_threads_follow_the_free_cores(others):
    with sharing.sharing() as share:
        for others[0], threads in [(0.1, 3), (1.0, 3), (1.5, 2), (4.0, 1), (0.0, 3), (2.1, 2)]:
            share.adapt(exactly=False)
            assert torch.get_num_threads() == threads
    assert torch.get_num_threads() == 3


@pytest.mark.parametrize(("time", "fewest"), [(None, 3), ("10m", 1)])
def test_only_a_run_under_a_time_gives_way(others, book, small, monkeypatch, time, fewest):
    others[0], used, step = 3.0, set(), Descent.step
    monkeypatch.setattr(Descent, "step", lambda *given: used.add(torch.get_num_threads()) or step(*given))
    hornbook.train("gpt", book, steps=3, time=time, checks=1, **small)
    assert (min(used), torch.get_num_threads()) == (fewest, 3)


def test_two_threads_that_must_stay_get_a_core_each_while_one_is_busy(others, monkeypatch):
    held, worked = {}, {11: 0.0, 12: 50.0, 13: 0.0}
    monkeypatch.setattr(sharing, "core_numbers", lambda: {4, 5})
    monkeypatch.setattr(sharing, "_work_by_thread", worked.copy)
    monkeypatch.setattr(sharing.os, "sched_setaffinity", held.__setitem__, raising=False)
    torch.set_num_threads(2)
    free, pinned = {thread: {4, 5} for thread in worked}, {11: {4}, 13: {5}, 12: {4, 5}}
    with sharing.sharing() as share:
        worked |= {11: 2.0, 13: 1.0}
        for others[0], expected in [(0.1, {}), (0.5, pinned), (0.0, free), (1.0, pinned)]:
            share.adapt(exactly=True)
            assert (held, torch.get_num_threads()) == (expected, 2)
    assert held == free
