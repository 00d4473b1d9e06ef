"""What a prover concludes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, TypeVar

from hornbook.i18n import tr_noop
from hornbook.symbolic.deadline import Deadline

Goal = TypeVar("Goal")


class SzsStatus(StrEnum):
    """A conclusion, in the words of the SZS ontology that the TPTP library uses."""

    THEOREM = "Theorem"
    COUNTER_SATISFIABLE = "CounterSatisfiable"
    GAVE_UP = "GaveUp"
    # For a problem with no goal:
    UNSATISFIABLE = "Unsatisfiable"
    SATISFIABLE = "Satisfiable"


class ProofLine(NamedTuple):
    """One line of a proof. Lines count from 1, and `uses` names earlier ones."""

    statement: str
    rule: str
    uses: tuple[int, ...] = ()


@dataclass(frozen=True)
class GoalResult:
    """The result for one goal. A proof or a counter-model is put here only after the checker has accepted it."""

    name: str
    claim: str
    status: SzsStatus
    note: str = ""
    """Why the search gave up, or what else the reader should know."""
    steps: int = 0
    write_proof: Callable[[], Iterable[ProofLine]] = field(default=tuple, repr=False)
    model: dict[str, object] = field(default_factory=dict)
    """A case in which the premises hold and the goal does not."""
    conditions: list[str] = field(default_factory=list)
    """The degenerate figures that a geometry theorem excludes."""

    @cached_property
    def proof(self) -> list[ProofLine]:
        """The lines of the proof. They are written on demand, because that can take longer than the search."""
        return list(self.write_proof())


@dataclass(frozen=True)
class Verdict:
    """The results for all the goals of a problem, the method that gave them, and the time that it took."""

    method: str
    goals: list[GoalResult]
    seconds: float

    @property
    def status(self) -> SzsStatus:
        """The status of the whole problem. It is `Theorem` only if every goal is a theorem."""
        statuses = [goal.status for goal in self.goals]
        if SzsStatus.COUNTER_SATISFIABLE in statuses:
            return SzsStatus.COUNTER_SATISFIABLE
        if SzsStatus.GAVE_UP in statuses:
            return SzsStatus.GAVE_UP
        return statuses[0]


OUT_OF_TIME = tr_noop("The time ran out, which says nothing about the claim. Allow more with --time.")


def share_time(goals: Sequence[Goal], deadline: Deadline) -> Iterator[tuple[Goal, Deadline]]:
    """Yield each goal with its own deadline.

    A goal gets up to three times an even share of the remaining time, so that a hard one does not use it all.
    """
    for number, goal in enumerate(goals):
        yield goal, Deadline(deadline.left * 3 / (len(goals) - number + 2))
