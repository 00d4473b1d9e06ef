"""From a construction to Wu's method, through the check on figures, and back as text."""

from collections.abc import Iterator
from itertools import islice

from hornbook.symbolic.deadline import Deadline, OutOfTime
from hornbook.symbolic.logic.geometry.construction import Construction, written
from hornbook.symbolic.logic.geometry.figures import Figure, figures, holds
from hornbook.symbolic.logic.geometry.wu import Chain, Polynomial, TooLarge
from hornbook.symbolic.logic.verdict import OUT_OF_TIME, Line, Outcome, Status, shares
from hornbook.symbolic.terms import Term

_FIGURES = 12
_LONGEST_SHOWN = 12
"""Terms of a polynomial in a proof."""


def prove(construction: Construction, deadline: Deadline) -> list[Outcome]:
    outcomes = []
    prepared: tuple[Chain, list[Figure]] | None = None
    for number, (claim, share) in enumerate(shares(construction.claims, deadline), 1):
        name = f"goal {number}"
        try:
            chain, drawn = prepared = prepared or _prepared(construction, share)
            chain.deadline = share
            outcomes.append(_decide(chain, drawn, name, claim))
        except OutOfTime:
            outcomes.append(Outcome(name, written(claim), Status.GAVE_UP, OUT_OF_TIME))
        except TooLarge:
            note = "The polynomials grew too large. Another order of construction may keep them small."
            outcomes.append(Outcome(name, written(claim), Status.GAVE_UP, note))
    return outcomes


def _prepared(construction: Construction, deadline: Deadline) -> tuple[Chain, list[Figure]]:
    """What all the claims share."""
    chain = Chain(construction, deadline)
    return chain, list(islice(figures(construction, chain, deadline), _FIGURES))


def _decide(chain: Chain, drawn: list[Figure], name: str, claim: Term) -> Outcome:
    text = written(claim)
    if not drawn:
        return Outcome(name, text, Status.GAVE_UP, "No real figure was found that meets the hypotheses.")
    if against := [figure for figure in drawn if not holds(claim, figure)]:
        return Outcome(name, text, Status.COUNTER_SATISFIABLE, model=_described(max(against, key=_distinct_points)))
    divisions = [(polynomial, chain.remainders(polynomial)) for polynomial in chain.equations([claim])]
    if any(steps[-1][1] if steps else polynomial for polynomial, steps in divisions):
        note = f"The remainder is not zero, yet the claim held in {len(drawn)} random figures."
        return Outcome(name, text, Status.GAVE_UP, note)
    proof = list(_lines(chain, divisions))
    conditions = [f"{condition.words}: {_shown(condition.polynomial, None)} ≠ 0" for condition in chain.conditions]
    return Outcome(name, text, Status.THEOREM, _axes(chain), len(proof), lambda: proof, conditions=conditions)


def _lines(chain: Chain, divisions: list[tuple[Polynomial, list[tuple[int, Polynomial]]]]) -> Iterator[Line]:
    for link in chain.links:
        yield Line(f"{_shown(link.polynomial)} = 0", f"fixes {link.variable}")
    number = len(chain.links)
    for polynomial, steps in divisions:
        yield Line(_shown(polynomial), "claimed to be 0")
        number += 1
        for place, remainder in steps:
            yield Line(_shown(remainder), f"remainder in {chain.links[place].variable}", (number, place + 1))
            number += 1


def _shown(polynomial: Polynomial, longest: int | None = _LONGEST_SHOWN) -> str:
    if longest and len(polynomial) > longest:
        return f"[{len(polynomial):,} terms]"
    return str(polynomial).replace("**", "^").replace("*", " ")


def _axes(chain: Chain) -> str:
    fixed = [f"{name} = ({x}, 0)" for name, (x, y) in chain.points.items() if not y]
    return f"The axes are chosen so that {' and '.join(fixed)}." if fixed else ""


def _described(figure: Figure) -> dict[str, object]:
    return {name: [round(float(value), 10) + 0.0 for value in point] for name, point in figure.items()}


def _distinct_points(figure: Figure) -> int:
    return len({str(place) for place in _described(figure).values()})
