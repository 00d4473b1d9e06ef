"""95% confidence intervals of any metric, by the jackknife over blocks of items.

Each block is left out in turn, and the spread of the scores gives the standard error (Tukey, 1958). Items that are
related, such as the rows of one patient or neighbours in time, lie in one block, and so do not count as independent.
The interval is for other data of the same kind. It does not cover another training of the model.
"""

import math
from typing import NamedTuple

import numpy as np

from hornbook.data.splits import Indices
from hornbook.tasks.common.outcomes import Score
from hornbook.tasks.common.splitting import Plan

_BLOCKS = 20
_BLOCKS_IN_TIME = 10  # longer ones, since their neighbours are not quite independent
_STUDENT = (
    *(12.7062047, 4.3026527, 3.1824463, 2.7764451, 2.5705818, 2.4469119, 2.3646243),
    *(2.3060041, 2.2621572, 2.2281389, 2.2009852, 2.1788128, 2.1603687),
    *(2.1447867, 2.1314495, 2.1199053, 2.1098156, 2.1009220, 2.0930241),
)


class Estimate(NamedTuple):
    """A `value` with its standard `error`, and how many such errors reach to each end of its interval."""

    value: float
    error: float
    reach: float

    @property
    def varies(self) -> bool:
        """Whether leaving out a block made any difference beyond rounding."""
        return self.error > 1e-12

    def interval(self) -> tuple[float, float]:
        """Of a quantity that may have any size, such as a difference."""
        return self.value - self.reach * self.error, self.value + self.reach * self.error

    def interval_of_an_error(self) -> tuple[float, float]:
        """Of a quantity that is above zero. It is symmetric in the logarithm."""
        factor = math.exp(self.reach * self.error / self.value) if self.value else 1.0
        return self.value / factor, self.value * factor

    def interval_of_a_share(self, count: int, most_trials: float) -> tuple[float, float]:
        """Wilson's interval, at the number of trials that would give this error.

        A score that does not vary, as a perfect one does not, is taken for the share of its `count` items.
        """
        share = self.value
        trials = share * (1 - share) / self.error**2 if self.varies and 0 < share < 1 else count
        weight = self.reach**2 / min(trials, most_trials)
        centre = (share + weight / 2) / (1 + weight)
        half = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
        return max(centre - half, 0.0), min(centre + half, 1.0)


def blocks_of(count: int, plan: Plan | None = None) -> Indices:
    """A block for each of so many items. Those that the `plan` of a split would keep together stay together."""
    if plan and plan.times is not None:
        earlier = np.searchsorted(np.sort(plan.times), plan.times)
        return earlier * _BLOCKS_IN_TIME // count
    if plan and plan.groups is not None:
        return np.unique(plan.groups, return_inverse=True)[1] % _BLOCKS
    return np.arange(count) % _BLOCKS


class Jackknife:
    """A score on all the items, and on those that are left without each of the `blocks`."""

    def __init__(self, score: Score, blocks: Indices) -> None:
        numbers = np.unique(blocks)
        self.whole = score(np.arange(len(blocks)))
        self.parts = np.array([score(np.flatnonzero(blocks != number)) for number in numbers if len(numbers) > 1])

    def estimate(self) -> Estimate | None:
        """Of the score. None if there are too few items for an interval."""
        return _estimate(self.whole, self.parts)

    def difference(self, other: "Jackknife") -> Estimate | None:
        """Of this score less another on the same blocks. What makes an item hard for both cancels out."""
        return _estimate(self.whole - other.whole, self.parts - other.parts)


def _estimate(whole: float, parts: np.ndarray) -> Estimate | None:
    if len(parts) < 3 or not np.isfinite(parts).all():
        return None
    degrees = len(parts) - 1
    return Estimate(whole, math.sqrt(degrees * parts.var()), _student(degrees))


def _student(degrees: int) -> float:
    """The 97.5% quantile of Student's t. The usual ones are listed, since SciPy is slow to load."""
    if degrees <= len(_STUDENT):
        return _STUDENT[degrees - 1]
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975))
