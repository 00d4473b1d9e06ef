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
    monkeypatch.setattr(sharing, "_spent_by_others", lambda: next(spent))
    monkeypatch.setattr(sharing, "core_numbers", lambda: {0, 1, 2, 3})
    torch.set_num_threads(3)
    yield busy
    torch.set_num_threads(threads)


def test_threads_follow_the_free_cores(others):
    with sharing.sharing() as share:
        for others[0], threads in [(0.1, 3), (1.0, 3), (1.5, 2), (4.0, 1), (0.0, 3), (2.1, 2)]:
            share.adapt()
            assert torch.get_num_threads() == threads
    assert torch.get_num_threads() == 3


@pytest.mark.parametrize(("time", "fewest"), [(None, 3), ("10m", 1)])
def test_only_a_run_under_a_time_gives_way(others, book, small, monkeypatch, time, fewest):
    others[0], used, step = 3.0, set(), Descent.step
    monkeypatch.setattr(Descent, "step", lambda *given: used.add(torch.get_num_threads()) or step(*given))
    hornbook.train("gpt", book, steps=3, time=time, checks=1, **small)
    assert (min(used), torch.get_num_threads()) == (fewest, 3)
