"""Processes that each do one piece of work at a time, within limits of time and memory.

A thread would not do. It cannot be stopped, it takes turns with every page for the interpreter, and it shares
matplotlib's settings and torch's random generator with the others. `multiprocessing` would run the user's script again.
"""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec, Self, TypeVar

from hornbook.errors import HornbookError
from hornbook.i18n import current_language, tr
from hornbook.processes import SECONDS_BETWEEN_CHECKS, Child, Limits

P = ParamSpec("P")
T = TypeVar("T")

MOST_MEGABYTES = 1500
"""Of one worker's memory."""
MOST_WAITING = 60
"""Calls of one pool."""

_LENGTH_BYTES = 8

_workers: set["_Worker"] = set()


class Pool:
    """Up to `size` workers, which start when they are first needed. A call may take so many `seconds` on one."""

    def __init__(self, size: int, seconds: float, megabytes: int = MOST_MEGABYTES) -> None:
        self.seconds = seconds
        self.megabytes = megabytes
        self._size = size
        self._places = asyncio.Semaphore(size)
        self._idle: list[_Worker] = []
        self._calls = 0

    async def call(self, function: Callable[P, T], /, *arguments: P.args, **options: P.kwargs) -> T:
        """Call a module's function in the current language. Any failure comes back as a `HornbookError`."""
        if self._calls >= self._size + MOST_WAITING:
            raise HornbookError(tr("The studio is busy with other people's work. Try again in a moment."))
        self._calls += 1
        try:
            async with self._places:
                outcome = await self._run(partial(function, *arguments, **options))
        except (EOFError, ConnectionError):
            raise HornbookError(tr("The process that did this work has ended. Try again.")) from None
        finally:
            self._calls -= 1
        if isinstance(outcome, HornbookError):
            raise outcome
        return outcome

    async def _run(self, work: Callable[[], T]) -> T | HornbookError:
        worker = self._idle.pop() if self._idle else await _Worker.start()
        try:
            outcome = await self._watch(worker, asyncio.create_task(worker.do(work)))
            is_bloated = worker.child.megabytes() > self.megabytes / 2  # it would leave the next call too little
        except BaseException:
            await worker.stop()
            raise
        if is_bloated:
            await worker.stop()
        else:
            self._idle.append(worker)
        return outcome

    async def _watch(self, worker: "_Worker", reply: asyncio.Task[T]) -> T:
        limits = Limits(worker.child, self.megabytes, self.seconds)
        try:
            while True:
                await asyncio.wait([reply], timeout=SECONDS_BETWEEN_CHECKS)
                if reply.done():
                    return reply.result()
                exceeded = limits.exceeded()
                if exceeded == "time":
                    raise HornbookError(tr("This was stopped at the limit of {seconds:g} s.", seconds=self.seconds))
                if exceeded == "memory":
                    message = tr("This was stopped at the limit of {megabytes:,} MB.", megabytes=self.megabytes)
                    raise HornbookError(message)
        finally:
            reply.cancel()


class _Worker:
    """The studio's end of one process, whose program is `__main__.py`."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self.child = Child(process.pid)

    @classmethod
    async def start(cls) -> Self:
        """With -P, no file in the working folder can be imported in place of a module."""
        pipe = asyncio.subprocess.PIPE
        command = (sys.executable, "-P", "-m", "hornbook.studio.work")
        worker = cls(await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe))
        _workers.add(worker)
        try:
            worker.child = Child(await worker._reply(), may_be_launcher=False)
        except BaseException:
            await worker.stop()
            raise
        return worker

    async def do(self, work: Callable[[], T]) -> T | HornbookError:
        assert self._process.stdin
        self._process.stdin.write(pickle.dumps((current_language(), work)))
        outcome: T | HornbookError = await self._reply()
        return outcome

    async def stop(self) -> None:
        _workers.discard(self)
        self.child.kill()
        await self._process.wait()

    async def _reply(self) -> Any:
        assert self._process.stdout
        length = int.from_bytes(await self._process.stdout.readexactly(_LENGTH_BYTES))
        return pickle.loads(await self._process.stdout.readexactly(length))


def framed(reply: object) -> bytes:
    """A worker's reply, after its length."""
    pickled = pickle.dumps(reply)
    return len(pickled).to_bytes(_LENGTH_BYTES) + pickled


async def stop_all() -> None:
    """End the workers of every pool."""
    for worker in list(_workers):
        await worker.stop()


# Each kind of work has its own pool, so that the quick never waits for the slow.
_SOME_CORES = min(max((os.cpu_count() or 1) // 2, 2), 4)
TEXTS = Pool(2, seconds=30)
PLOTS = Pool(_SOME_CORES // 2, seconds=60)
NETWORKS = Pool(_SOME_CORES // 2, seconds=180)
CONVERSATIONS = Pool(1, seconds=30)
SEARCHES = Pool(_SOME_CORES, seconds=30)
