"""Passes over a table in blocks of rows.

Each block fits in the processor's cache, the blocks are shared among the cores, and the table is never copied whole.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from hornbook.cores import usable_cores

Array = NDArray[Any]
Result = TypeVar("Result")

_CELLS_IN_A_BLOCK = 1 << 17
_FEWEST_ROWS = 512


def block_rows(width: int) -> int:
    """How many rows of this width make one block."""
    return max(_CELLS_IN_A_BLOCK // max(width, 1), _FEWEST_ROWS)


def streamed_rows(width: int) -> int:
    """The same for a pass with no matrix product, in which a block of very wide rows may be only a few."""
    return min(block_rows(width), max(4 * _CELLS_IN_A_BLOCK // max(width, 1), 8))


def thread_count() -> int:
    """One for each core, unless the user has held the numerical libraries to fewer."""
    return min([usable_cores(), *(library.num_threads for library in _blas().lib_controllers)])


def map_blocks(work: Callable[[slice], Result], count: int, size: int) -> Iterator[Result]:
    """Call `work` on each block of `size` rows among `count`, in threads, and yield the results in order.

    The blocks do not depend on the number of cores, so the results are the same on every machine.
    """
    blocks = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    if len(blocks) == 1:
        yield work(blocks[0])
        return
    threads = thread_count()
    with _blas().limit(limits=1):
        pool = ThreadPoolExecutor(threads)
        try:
            yield from pool.map(work, blocks)
        finally:
            pool.shutdown(cancel_futures=True)


def sum_blocks(work: Callable[[slice], Any], count: int, size: int) -> Any:
    """The sum of the results of `map_blocks`."""
    return reduce(np.add, map_blocks(work, count, size))


def stack_blocks(work: Callable[[slice], Array], count: int, size: int) -> Array:
    """The results of `map_blocks`, one under another. Each has one row for each row of its block."""
    if count <= size:
        return work(slice(0, count))
    results = map_blocks(work, count, size)
    first = next(results)
    whole = np.empty((count, *first.shape[1:]), first.dtype)
    whole[:size] = first
    for number, result in enumerate(results, start=1):
        whole[number * size : (number + 1) * size] = result
    return whole


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
