"""What a prover concludes, in the words of the SZS ontology."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, TypeVar

from hornbook.symbolic.deadline import Deadline

Goal = TypeVar("Goal")


class Status(StrEnum):
    THEOREM = "Theorem"
    COUNTER_SATISFIABLE = "CounterSatisfiable"
    GAVE_UP = "GaveUp"
    # For a problem with no goal:
    UNSATISFIABLE = "Unsatisfiable"
    SATISFIABLE = "Satisfiable"


class Line(NamedTuple):
    """One line of a proof. Lines count from 1, and `uses` names earlier ones."""

    statement: str
    rule: str
    uses: tuple[int, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """For one goal. A proof or a counter-model is here only after the checker has accepted it."""

    name: str
    claim: str
    status: Status
    note: str = ""
    """Why the search gave up, or what else the reader should know."""
    steps: int = 0
    write_proof: Callable[[], Iterable[Line]] = field(default=tuple, repr=False)
    model: dict[str, object] = field(default_factory=dict)
    """A case in which the premises hold and the goal does not."""
    conditions: list[str] = field(default_factory=list)
    """The degenerate figures that a geometry theorem excludes."""

    @cached_property
    def proof(self) -> list[Line]:
        """Written on demand, since a long proof takes longer to write than to find."""
        return list(self.write_proof())


@dataclass(frozen=True)
class Verdict:
    method: str
    goals: list[Outcome]
    seconds: float

    @property
    def status(self) -> Status:
        """`Theorem` only if every goal is one."""
        statuses = [goal.status for goal in self.goals]
        return next(s for s in (Status.COUNTER_SATISFIABLE, Status.GAVE_UP, statuses[0]) if s in statuses)


OUT_OF_TIME = "The time ran out, which says nothing about the claim. Allow more with --time."


def shares(goals: Sequence[Goal], deadline: Deadline) -> Iterator[tuple[Goal, Deadline]]:
    """Each goal with its time, so that a hard one cannot starve the rest: up to three times an even share."""
    for number, goal in enumerate(goals):
        yield goal, Deadline(deadline.left * 3 / (len(goals) - number + 2))
