"""Sharing the processor with other programs.

torch's threads wait for each other many times in a step. If one of them must share its core, all go at its pace, and
training is slower than with that thread left out. The number of threads changes the order of sums, though, so only a
run that is bound by the clock, and so cannot repeat anyway, may change it.

Any other run keeps its threads. Two of them are then each held to a core, or the system would often put both on one,
where each spends its whole turn waiting for the other. More are left free: OpenMP ends and starts some of those as it
goes, and a new thread would inherit the one core of the first.
"""

import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from hornbook.cores import core_numbers

_LOOK_EVERY = 0.5  # seconds; the system counts its time in hundredths
_TOLERATED = 0.3  # of a core. A program that would fill one gets about half of it while all our threads run


class Sharing:
    def __init__(self) -> None:
        self.torch = sys.modules.get("torch")
        self.most = self.torch.get_num_threads() if self.torch else 1
        self.cores, self.pinned, self.worked = core_numbers(), False, _work_by_thread()
        self.looked, self.spent = time.perf_counter(), _spent_by_others(self.cores)

    def adapt(self, exactly: bool) -> None:
        """Suit torch's threads to the cores that are free now, and `exactly` without changing any result."""
        if self.most == 1 or (now := time.perf_counter()) < self.looked + _LOOK_EVERY:
            return
        spent = _spent_by_others(self.cores)
        free = len(self.cores) - math.ceil((spent - self.spent) / (now - self.looked) - _TOLERATED)
        self.looked, self.spent = now, spent
        if exactly:
            self._pin(free < self.most == 2 == len(self.cores) and hasattr(os, "sched_setaffinity"))
        else:
            self._use(max(1, min(self.most, free)))

    def release(self) -> None:
        self._pin(False)
        self._use(self.most)

    def _use(self, threads: int) -> None:
        if self.torch and threads != self.torch.get_num_threads():
            self.torch.set_num_threads(threads)

    def _pin(self, wanted: bool) -> None:
        if not (wanted or self.pinned):
            return
        self.pinned, own = wanted, [{core} for core in sorted(self.cores) if wanted]
        worked = _work_by_thread()
        for thread in sorted(worked, key=lambda thread: self.worked.get(thread, 0) - worked[thread]):  # busiest first
            with suppress(ProcessLookupError):  # it has just ended
                os.sched_setaffinity(thread, own.pop(0) if own else self.cores)


@contextmanager
def sharing() -> Iterator[Sharing]:
    """Gives the threads and the cores back at the end."""
    share = Sharing()
    try:
        yield share
    finally:
        share.release()


def _work_by_thread() -> dict[int, float]:
    return {thread.id: thread.user_time for thread in psutil.Process().threads()}


def _spent_by_others(ours: set[int]) -> float:
    """Seconds that other processes have run on these cores, from an arbitrary start."""
    cores = psutil.cpu_times(percpu=True)
    return sum(core.user + core.system for number, core in enumerate(cores) if number in ours) - time.process_time()
