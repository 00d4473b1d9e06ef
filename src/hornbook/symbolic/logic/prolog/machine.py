"""Prolog answers a question by resolution on Horn clauses, depth first.

A clause `head :- goal, goal` reads both as a fact of logic and as a procedure. To solve a goal, take the first clause
whose head unifies with it, and put that clause's body in its place. On failure, go back to the latest choice, undo the
bindings made since, and take the next clause. A cut throws away the choices made since its clause was chosen, and
negation is the failure to prove. Japan's Fifth Generation project (1982) took this as the base of its machines.

Colmerauer, Kanoui, Pasero and Roussel, "Un système de communication homme-machine en français", Marseille, 1973.
Kowalski, "Predicate Logic as Programming Language", IFIP Congress, 1974.

Departures: the syntax and the built-in predicates are those of today's SWI-Prolog, and clauses are indexed by their
first argument. As in every practical Prolog, unification has no occurs check.

The goals that remain are a linked list and the choices are a stack, so Python's own stack does not grow.
"""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, TypeAlias

from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.logic.prolog.clauses import Clause, Predicate, bind_head, instance
from hornbook.symbolic.logic.prolog.operators import Operators
from hornbook.symbolic.logic.prolog.values import Indicator, Thrown, error
from hornbook.symbolic.logic.prolog.writing import Writer
from hornbook.symbolic.terms import Bindings, CyclicTerm, Term, Var, bind, resolved, undo

Context: TypeAlias = tuple[int, int]
"""How many choices a cut leaves, and the line of the user's clause that a goal comes from."""
Goals: TypeAlias = Any
"""`(goal, context, the goals after it)`. A step gives None for failure."""
Step: TypeAlias = Callable[["Machine", Term, Context, Goals], Goals]

MAX_MEMORY = 1 << 30
_SOLVED = ("solved",)
CATCH = "$end_catch"


class OutOfMemory(Exception):
    """A query has taken more than `MAX_MEMORY` bytes."""


class Uncaught(Exception):
    def __init__(self, ball: Term, goal: Term, line: int) -> None:
        self.ball, self.goal, self.line = ball, goal, line


class Machine:
    def __init__(self, system: dict[Indicator, Step | Predicate], deadline: Deadline, write: Callable[[str], None]):
        self.procedures, self.write = dict(system), write
        self.defined: dict[Indicator, Predicate] = {}
        """The user's predicates."""
        self.operators = Operators()
        self.trail: list[Var] = []
        self.choices: list[tuple[int, Goals]] = []
        self.steps = 0
        self.tracer: Callable[[Term, Context, Goals], Goals] | None = None
        self._deadline, self._memory_at_first = deadline, 0
        self._next_check = perf_counter() + min(0.2, deadline.left)
        self.names: dict[Var, str] = {}

    def solve(self, query: Term, line: int = 0) -> Iterator[None]:
        """Pause at each answer, with the query's variables bound."""
        choices, trail, procedures = self.choices, self.trail, self.procedures
        choices.clear()
        goals: Goals = (("call", query), (0, line), _SOLVED)
        while True:
            if goals is _SOLVED:
                yield
                goals = None
            if goals is None:
                if not choices:
                    return
                mark, goals = choices.pop()
                undo(trail, mark)
                continue
            if perf_counter() > self._next_check:
                self._check_limits()
            self.steps += 1
            goal, context, rest = goals
            key = (goal[0], len(goal) - 1) if type(goal) is tuple else (goal, 0)
            try:
                if self.tracer and (goals := self.tracer(goal, context, rest)):
                    continue
                procedure = procedures.get(key)
                if type(procedure) is Predicate:
                    clauses = procedure.candidates(goal)
                    goals = self.resolve(goal, context, rest, clauses, 0, len(clauses))
                elif procedure is None:
                    raise error("existence_error", "procedure", ("/", *key))
                else:
                    goals = procedure(self, goal, context, rest)  # type: ignore[operator]
            except Thrown as thrown:
                goals = self._recover(thrown.ball, goal, context, rest)
            except (CyclicTerm, RecursionError):
                goals = self._recover(error("representation_error", "finite_term").ball, goal, context, rest)

    def resolve(self, goal: Term, context: Context, rest: Goals, clauses: list[Clause], start: int, end: int) -> Goals:
        """Put the body of the first clause that fits in the goal's place, and keep the later ones as a choice."""
        trail, mark = self.trail, len(self.trail)
        for position in range(start, end):
            clause, frame = clauses[position], Bindings()
            if bind_head(clause.head, goal, frame, trail):
                inner = (len(self.choices), clause.line or context[1])
                if position + 1 < end:
                    self.choices.append((mark, (("$retry", goal, clauses, position + 1, end), context, rest)))
                for pattern in clause.goals:
                    rest = (instance(pattern, frame), inner, rest)
                return rest
            undo(trail, mark)
        return None

    def choose(self, alternative: Goals) -> None:
        self.choices.append((len(self.trail), alternative))

    def unify(self, one: Term, other: Term) -> bool:
        return bind(one, other, self.trail, False)

    def text(self, term: Term, quoted: bool = True, priority: int = 1200) -> str:
        return Writer(self.operators, quoted, self.names).text(term, priority)

    def _recover(self, ball: Term, goal: Term, context: Context, rest: Goals) -> Goals:
        """The catch/3 calls that are still running are those whose end is among the goals that remain."""
        try:
            ball, culprit = resolved(ball, {}), resolved(goal, {})
        except CyclicTerm:
            ball, culprit = error("representation_error", "finite_term").ball, None
        while rest is not _SOLVED:
            waiting, outer, rest = rest
            if type(waiting) is tuple and waiting[0] == CATCH:
                _, height, mark, catcher, recovery = waiting
                undo(self.trail, mark)
                del self.choices[height:]
                if self.unify(catcher, ball):
                    return ("call", recovery), outer, rest
                undo(self.trail, mark)
        raise Uncaught(ball, culprit, context[1])

    def _check_limits(self) -> None:
        import psutil

        self._deadline.check()
        self._next_check = perf_counter() + min(0.1, self._deadline.left)
        if not self.choices:  # nothing can be undone, so a long loop need not remember its bindings
            self.trail.clear()
        memory = psutil.Process().memory_info().rss
        self._memory_at_first = self._memory_at_first or memory
        if memory - self._memory_at_first > MAX_MEMORY:
            raise OutOfMemory
