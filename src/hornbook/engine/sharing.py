"""Sharing the processor with other programs.

torch's threads wait for each other many times in a step. If one of them must share its core, all go at its pace, and
training is slower than with that thread left out. The number of threads changes the order of sums, though, so only a
run that is bound by the clock, and so cannot repeat anyway, may change it.
"""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from hornbook.cores import core_numbers

_LOOK_EVERY = 0.5  # seconds; the system counts its time in hundredths
_TOLERATED = 0.3  # of a core. A program that would fill one gets about half of it while all our threads run


class Sharing:
    """Keeps torch to as many threads as there are cores that other programs leave free."""

    def __init__(self) -> None:
        self.torch = sys.modules.get("torch")
        self.most = self.torch.get_num_threads() if self.torch else 1
        self.looked, self.spent = time.perf_counter(), _spent_by_others()

    def adapt(self) -> None:
        if not self.torch or self.most == 1 or (now := time.perf_counter()) < self.looked + _LOOK_EVERY:
            return
        spent = _spent_by_others()
        taken = math.ceil((spent - self.spent) / (now - self.looked) - _TOLERATED)
        self.looked, self.spent = now, spent
        if (threads := max(1, min(self.most, len(core_numbers()) - taken))) != self.torch.get_num_threads():
            self.torch.set_num_threads(threads)


@contextmanager
def sharing() -> Iterator[Sharing]:
    """Gives the threads back at the end."""
    try:
        yield (share := Sharing())
    finally:
        if share.torch and share.torch.get_num_threads() != share.most:
            share.torch.set_num_threads(share.most)


def _spent_by_others() -> float:
    """Seconds that other processes have run on this one's cores, from an arbitrary start."""
    cores, ours = psutil.cpu_times(percpu=True), core_numbers()
    return sum(core.user + core.system for number, core in enumerate(cores) if number in ours) - time.process_time()
