"""Real figures of a construction, drawn at random in numbers of many digits.

They check Wu's algebra from outside, show that its conditions can be met, and refute false claims.
"""

import math
import operator
import random
from collections.abc import Iterator
from typing import Any

from mpmath import MPContext

from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.logic.geometry.construction import Construction
from hornbook.symbolic.logic.geometry.relations import Point, equations
from hornbook.symbolic.logic.geometry.wu import Chain, Polynomial
from hornbook.symbolic.terms import Term

Figure = dict[str, Point]

_NUMBERS = MPContext()
_NUMBERS.dps = 200
_ZERO = _NUMBERS.mpf("1e-60")
"""Far above the rounding error, even at a double root, and far below any length in a figure."""
_ATTEMPTS = 400


def figures(construction: Construction, chain: Chain, deadline: Deadline) -> Iterator[Figure]:
    """Figures that meet every hypothesis and every non-degeneracy condition. Small whole numbers are tried first."""
    rng = random.Random(0)
    hypotheses = [fact for placing in construction.placings for fact in placing.facts]
    for attempt in range(_ATTEMPTS):
        deadline.check()
        values = _solved(chain, rng, reach=9 + attempt)
        if values and all(abs(_at(condition.polynomial, values)) > _ZERO for condition in chain.conditions):
            figure = {name: Point(_at(x, values), _at(y, values)) for name, (x, y) in chain.points.items()}
            if all(holds(fact, figure) for fact in hypotheses):
                yield figure


def holds(fact: Term, figure: Figure) -> bool:
    return all(abs(value) < _ZERO for value in equations(fact, figure, operator.mul))


def _solved(chain: Chain, rng: random.Random, reach: int) -> list[Any] | None:
    """Random free coordinates, and then a real root of each link in turn."""
    values = [_NUMBERS.mpf(rng.randint(-reach, reach)) for _ in chain.ring.gens]
    for point in chain.points:
        own = [link for link in chain.links if link.point == point]
        for _ in range(20 if len(own) == 1 else 1):  # a point on a circle needs an x within the circle's reach
            if all(_solve(link.polynomial, link.index, values, rng) for link in own):
                break
            values[chain.ring.index(chain.points[point].x)] = _NUMBERS.mpf(rng.randint(-4 * reach, 4 * reach)) / 4
        else:
            return None
    return values


def _solve(polynomial: Polynomial, variable: int, values: list[Any], rng: random.Random) -> bool:
    powers = range(polynomial.degree(variable), -1, -1)
    coefficients = [_at(polynomial.coeff_wrt(variable, power), values) for power in powers]
    if abs(coefficients[0]) < _ZERO or not (roots := _real_roots(coefficients)):
        return False
    values[variable] = rng.choice(roots)
    return True


def _real_roots(coefficients: list[Any]) -> list[Any]:
    if len(coefficients) == 2:
        return [-coefficients[1] / coefficients[0]]
    if len(coefficients) == 3:
        a, b, c = coefficients
        roots = [(-b + sign * _NUMBERS.sqrt(b * b - 4 * a * c)) / (2 * a) for sign in (1, -1)]
    else:
        try:
            roots = _NUMBERS.polyroots(coefficients, maxsteps=200, extraprec=200)
        except _NUMBERS.NoConvergence:
            return []
    return [root.real for root in roots if abs(root.imag) < _ZERO]


def _at(polynomial: Polynomial, values: list[Any]) -> Any:
    return _NUMBERS.fsum(
        int(coefficient) * math.prod(value**power for value, power in zip(values, powers, strict=True) if power)
        for powers, coefficient in polynomial.items()
    )
