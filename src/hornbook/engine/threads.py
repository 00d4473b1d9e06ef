"""Sharing the processor with other programs.

torch's threads wait for each other many times in a step. If one of them must share its core, all go at its pace, and
training is slower than with that thread left out. The number of threads changes the order of sums, though, so only a
run that is bound by the clock, and so cannot repeat anyway, may change it.

Any other run keeps its threads. Two of them are then each pinned to a core, or the system would often put both on one,
where each spends its whole turn waiting for the other. More are left free: OpenMP ends and starts some of those as it
goes, and a new thread would inherit the one core of the first.
"""

import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

import psutil

from hornbook.cores import core_numbers

_FIRST_SAMPLE = 0.05  # seconds
_SAMPLE_EVERY = 0.4  # seconds; the system counts processor time in hundredths
_TOLERATED_LOAD = 0.3  # of a core. A program that would fill one gets about half of it while all our threads run
_WORKING_LOAD = 0.1  # of a core


class LoadMonitor:
    """A background thread takes the `samples`. Only the thread that computes can change torch's threads, by `adapt`."""

    def __init__(self) -> None:
        self.cores = core_numbers()
        self.free_cores = len(self.cores)
        self.is_pinned = False
        self.most_threads = 0
        self.threads = 0

    def adapt(self, exactly: bool) -> None:
        """Take no more threads than there are free cores. A run that must repeat `exactly` takes all its threads."""
        torch = sys.modules.get("torch")
        if torch is None:
            return
        self.most_threads = self.most_threads or torch.get_num_threads()
        self.threads = self.most_threads if exactly else max(1, min(self.most_threads, self.free_cores))
        if self.threads != torch.get_num_threads():
            torch.set_num_threads(self.threads)

    def samples(self) -> Iterator[None]:
        """Each `next` counts the cores that have been free since the last, and pins two threads if that helps."""
        before = _Usage.now(self.cores)
        while True:
            yield
            after = _Usage.now(self.cores)
            seconds = after.clock - before.clock
            load_of_others = (after.others - before.others) / seconds
            self.free_cores = len(self.cores) - math.ceil(load_of_others - _TOLERATED_LOAD)
            working = [
                thread
                for thread, spent in after.threads.items()
                if spent - before.threads.get(thread, 0) > _WORKING_LOAD * seconds
            ]
            is_two_on_two = self.threads == len(working) == len(self.cores) == 2
            self.pin(working if is_two_on_two and self.free_cores < 2 else [])
            before = after

    def pin(self, threads: list[int]) -> None:
        """Pin each of these threads to a core of its own, and unpin all the others. Only Linux can."""
        if not hasattr(os, "sched_setaffinity") or not (threads or self.is_pinned):
            return
        self.is_pinned = bool(threads)
        core_of = dict(zip(threads, sorted(self.cores), strict=False))
        for thread in _spent_by_thread():
            with suppress(ProcessLookupError):  # it has just ended
                os.sched_setaffinity(thread, {core_of[thread]} if thread in core_of else self.cores)


class _Usage(NamedTuple):
    """Seconds on the clock, and the processor time that other programs and each of our threads have used."""

    clock: float
    others: float
    threads: dict[int, float]

    @classmethod
    def now(cls, cores: set[int]) -> "_Usage":
        return cls(time.perf_counter(), _spent_by_others(cores), _spent_by_thread())


_MONITOR: ContextVar[LoadMonitor | None] = ContextVar("monitor", default=None)


@contextmanager
def sharing() -> Iterator[None]:
    """Monitor the load while the body runs, and restore the threads and the cores at the end."""
    if _MONITOR.get():  # one verb has called another
        yield
        return
    monitor = LoadMonitor()
    done = threading.Event()

    def watch() -> None:
        if not done.wait(_FIRST_SAMPLE):  # a brief call pays nothing
            for _ in monitor.samples():
                if done.wait(_SAMPLE_EVERY):
                    break

    monitor.adapt(exactly=True)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    token = _MONITOR.set(monitor)
    try:
        yield
    finally:
        _MONITOR.reset(token)
        done.set()
        watcher.join()
        monitor.pin([])
        monitor.adapt(exactly=True)


def adapt(exactly: bool) -> None:
    """See `LoadMonitor.adapt`. Outside `sharing` it does nothing."""
    if monitor := _MONITOR.get():
        monitor.adapt(exactly)


def free_threads(most: int) -> Iterator[int]:
    """For work whose result does not depend on its threads: each `next` says how many of `most` would have a core."""
    monitor = LoadMonitor()
    for _ in monitor.samples():
        next_sample = time.perf_counter() + _SAMPLE_EVERY / 2
        while time.perf_counter() < next_sample:
            yield max(1, min(most, monitor.free_cores))


def _spent_by_thread() -> dict[int, float]:
    """It is needed only for pinning. Windows would list every thread of the machine for it."""
    if not hasattr(os, "sched_setaffinity"):
        return {}
    return {thread.id: thread.user_time for thread in psutil.Process().threads()}


def _spent_by_others(ours: set[int]) -> float:
    """Seconds that other processes have run on these cores, from an arbitrary start.

    Those of a low priority count too. Linux shares the cores between sessions first, so they may well get half of one.
    """
    cores = [core for number, core in enumerate(psutil.cpu_times(percpu=True)) if number in ours]
    return sum(core.user + core.system + getattr(core, "nice", 0.0) for core in cores) - time.process_time()
