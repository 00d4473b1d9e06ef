"""Growing a model of many trees in stages, so that it can end at a time limit."""

from collections.abc import Iterator
from time import perf_counter

_FIRST_STAGE = 5  # rounds, which show the pace
_LEAST_GROWTH = 0.1  # a smaller stage is not worth its own start


def stages(most: int, seconds: float | None) -> Iterator[int]:
    """The number of rounds to have at the end of each stage. They rise to `most`, as far as the `seconds` allow."""
    if seconds is None:
        yield most
        return
    began = perf_counter()
    rounds = min(most, _FIRST_STAGE)
    while True:
        yield rounds
        spent = max(perf_counter() - began, 1e-6)
        affordable = min(int(rounds * seconds / spent), most)
        if rounds == most or affordable < min((1 + _LEAST_GROWTH) * rounds, most):
            return
        rounds = affordable
