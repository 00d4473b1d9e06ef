"""The fast form of SLD resolution, with the cut and exceptions. The definition is in resolution.py.

The machine has three structures. The goals that remain are a linked list, so Python's own stack does not grow. The
choice points are a stack of alternatives to try on failure. The trail lists the variables that have been bound, so that
backtracking can unbind them. A cut removes the choice points that were made since its clause was chosen.

The goals, contexts and choice points are plain tuples, because the inner loop makes several for each inference.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias, TypeVar

from hornbook.i18n import tr
from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.logic.prolog.clauses import Clause, Predicate, instantiate, unify_head
from hornbook.symbolic.logic.prolog.modules import Module, SourceLocation
from hornbook.symbolic.logic.prolog.operators import Operators
from hornbook.symbolic.logic.prolog.terminal import Keyboard, Screen
from hornbook.symbolic.logic.prolog.values import Indicator, PrologError, error, has_functor
from hornbook.symbolic.logic.prolog.writer import TermWriter
from hornbook.symbolic.terms import Bindings, CyclicTerm, Term, Var, bind, copy_term, undo, walk

Context: TypeAlias = tuple[int, SourceLocation]
"""A goal's cut barrier, which is the number of choice points that a cut leaves, and where the goal was written."""
Goals: TypeAlias = Any
"""The continuation, as a linked list `(goal, context, rest)`. None stands for failure."""
BuiltIn: TypeAlias = Callable[["PrologMachine", Term, Context, Goals], Goals]
"""A built-in procedure takes the machine, a goal, its context and the rest, and returns the goals to solve next."""
State = TypeVar("State")

MAX_MEMORY = 1 << 30
_SOLVED = ("solved",)
END_CATCH = "$end_catch"


class OutOfMemory(Exception):
    """A query has taken more than `MAX_MEMORY` bytes."""


class UncaughtError(Exception):
    """No catch/3 caught the `ball` that this goal threw."""

    def __init__(self, ball: Term, goal: Term, location: SourceLocation) -> None:
        self.ball = ball
        self.goal = goal
        self.location = location


class Suspension(NamedTuple):
    """A goal that is suspended until one of its variables is bound. `woken` is bound once it has been run."""

    goal: Term
    location: SourceLocation
    woken: Var


class _UndoAction:
    """An entry of the trail that is not a variable. When `undo` resets its `value`, the action runs."""

    __slots__ = ("_action",)

    def __init__(self, action: Callable[[], object]) -> None:
        self._action = action

    value = property(fset=lambda self, _: self._action())


class PrologMachine:
    """The state of one Prolog program and of the query that it is running.

    Args:
        built_in: The procedures that are written in Python.
        autoload: A function that finds a library predicate when it is first called.
        deadline: The time limit.
        screen: Where the program writes.
        keyboard: Where the program reads.
    """

    def __init__(
        self,
        built_in: dict[Indicator, BuiltIn],
        autoload: Callable[[Indicator], Predicate | None],
        deadline: Deadline,
        screen: Screen,
        keyboard: Keyboard,
    ) -> None:
        self.user = Module("user")
        self.user.procedures.update(built_in)
        self.modules = {"user": self.user}
        self.location = SourceLocation(tr("the goal"), 0, self.user)
        """Where the built-in predicate that is running was called."""
        self.screen = screen
        self.keyboard = keyboard
        self.deadline = deadline
        self.operators = Operators()
        self.flags: dict[str, Term] = {"bounded": "false", "dialect": "swi", "unknown": "error", "argv": "[]"}
        self.occurs_check = False
        self.trail: list[Any] = []
        self.choice_points: list[tuple[int, Goals]] = []
        """Each holds the length of the trail when it was made, and the goals to try instead."""
        self.suspended: dict[Var, tuple[Suspension, ...]] = {}
        self.steps = 0
        self.tracer: Callable[[Term, Context, Goals], Goals] | None = None
        self.names: dict[Var, str] = {}
        self._autoload = autoload
        self._states: dict[object, Any] = {}
        self._initial_memory = 0
        self._next_check = perf_counter() + min(0.2, deadline.left)

    def solve(self, query: Term, location: SourceLocation) -> Iterator[None]:
        """Yield once for each answer, with the variables of the query bound to it."""
        choice_points = self.choice_points
        trail = self.trail
        suspended = self.suspended
        base = len(choice_points)  # Queries can be nested: a goal may load a file that has directives.
        goals: Goals = (("call", query), (base, location), _SOLVED)
        while True:
            if goals is _SOLVED:
                yield
                goals = None
            if goals is None:  # Backtrack.
                if len(choice_points) == base:
                    return
                mark, goals = choice_points.pop()
                undo(trail, mark)
                continue
            if perf_counter() > self._next_check:
                self.check_limits()
                if not choice_points:  # Nothing can be undone, so a long loop need not keep its trail.
                    trail.clear()
            self.steps += 1
            mark = len(trail)
            goal, context, rest = goals
            module = context[1].module
            key = (goal[0], len(goal) - 1) if type(goal) is tuple else (goal, 0)
            try:
                if self.tracer:
                    goals = self.tracer(goal, context, rest)
                    if goals:
                        continue
                procedure = module.procedures.get(key) or self._find_procedure(key)
                if type(procedure) is not Predicate:
                    goals = procedure(self, goal, context, rest)
                elif procedure.table_modes:
                    tabled = ("$tabled", goal, procedure.table_modes, procedure)
                    goals = (":", procedure.module.name, tabled), context, rest
                else:
                    if procedure.goal_arguments:
                        goal = _qualify_goal_arguments(goal, procedure, module)
                    clauses = procedure.candidates(goal)
                    goals = self.resolve(goal, context, rest, clauses, 0, len(clauses))
                if suspended and goals:
                    goals = self._wake(mark, goals)
            except PrologError as thrown:
                goals = self._unwind_to_catch(thrown.ball, goal, context, rest)
            except (CyclicTerm, RecursionError):
                goals = self._unwind_to_catch(error("representation_error", "finite_term").ball, goal, context, rest)

    def succeeds(self, query: Term, location: SourceLocation) -> bool:
        """Solve a query as once/1 does: keep the bindings of the first answer, and no choice points."""
        base = len(self.choice_points)
        found = any(True for _ in self.solve(query, location))
        del self.choice_points[base:]
        return found

    def resolve(self, goal: Term, context: Context, rest: Goals, clauses: list[Clause], start: int, end: int) -> Goals:
        """Do one resolution step: replace the goal by the body of the first of `clauses[start:end]` whose head unifies
        with it. The later clauses become a choice point.
        """
        trail = self.trail
        mark = len(trail)
        for position in range(start, end):
            clause = clauses[position]
            frame = Bindings()
            if self.occurs_check and type(goal) is tuple:
                unifies = bind(instantiate(clause.head, frame), goal, trail)
            else:
                unifies = unify_head(clause.head, goal, frame, trail)
            if unifies:
                body_context = (len(self.choice_points), clause.location or context[1])
                if position + 1 < end:
                    retry = ("$retry", goal, clauses, position + 1, end)
                    self.choice_points.append((mark, (retry, context, rest)))
                for pattern in clause.goals:
                    rest = (instantiate(pattern, frame), body_context, rest)
                return rest
            undo(trail, mark)
        return None

    def push_choice_point(self, alternative: Goals) -> None:
        """Leave goals to be tried if the current ones fail."""
        self.choice_points.append((len(self.trail), alternative))

    def unify(self, one: Term, other: Term) -> bool:
        return bind(one, other, self.trail, self.occurs_check)

    def on_backtracking(self, action: Callable[[], object]) -> None:
        """Run this action when the search backtracks past the current point."""
        self.trail.append(_UndoAction(action))

    def assign(self, table: dict[Any, Any], key: object, value: object) -> None:
        """Set an entry of a dictionary, until the search backtracks past the current point."""
        if key in table:
            self.on_backtracking(partial(table.__setitem__, key, table[key]))
        else:
            self.on_backtracking(partial(table.pop, key))
        table[key] = value

    def suspend(self, variables: Iterable[Var], goal: Term) -> None:
        """Delay a goal until one of these variables is bound."""
        suspension = Suspension(goal, self.location, Var())
        for variable in variables:
            self.assign(self.suspended, variable, (*self.suspended.get(variable, ()), suspension))

    def module(self, name: str) -> Module:
        """Return the module of this name, which is created if it is new."""
        if name not in self.modules:
            self.modules[name] = Module(name)
        return self.modules[name]

    def state(self, kind: Callable[["PrologMachine"], State]) -> State:
        """Return this machine's only object of a class. Built-in predicates keep their own state in such objects."""
        if kind not in self._states:
            self._states[kind] = kind(self)
        return self._states[kind]

    def text(self, term: Term, quoted: bool = True, priority: int = 1200) -> str:
        """Write a term with this machine's operators and variable names."""
        return TermWriter(self.operators, quoted, self.names).text(term, priority)

    def _find_procedure(self, key: Indicator) -> Any:
        """Look for a procedure that the calling module lacks: in the module `user`, then in the libraries."""
        procedures = self.user.procedures
        if key not in procedures:
            predicate = self._autoload(key)
            if predicate is None and self.flags["unknown"] == "fail":
                return procedures["fail", 0]
            if predicate is None:
                raise error("existence_error", "procedure", ("/", *key))
            procedures[key] = predicate
        return procedures[key]

    def _wake(self, mark: int, goals: Goals) -> Goals:
        """Put in front the goals that were suspended on the variables bound since the trail had the length `mark`."""
        suspensions = [suspension for variable in self.trail[mark:] for suspension in self.suspended.get(variable, ())]
        for goal, location, woken in reversed(suspensions):
            if woken.value is None:
                self.unify(woken, "true")
                goals = goal, (len(self.choice_points), location), goals
        return goals

    def _unwind_to_catch(self, ball: Term, goal: Term, context: Context, rest: Goals) -> Goals:
        """Return the recovery goal of the innermost catch/3 that matches the ball.

        A catch/3 is still active if its end marker is among the remaining goals.
        """
        try:
            ball = copy_term(ball, {})
            culprit = copy_term(goal, {})
        except CyclicTerm:
            ball = error("representation_error", "finite_term").ball
            culprit = None
        while rest is not _SOLVED:
            later_goal, outer, rest = rest
            if type(later_goal) is tuple and later_goal[0] == END_CATCH:
                _, barrier, mark, catcher, recovery = later_goal
                undo(self.trail, mark)
                del self.choice_points[barrier:]
                if self.unify(catcher, ball):
                    return ("call", recovery), outer, rest
                undo(self.trail, mark)
        raise UncaughtError(ball, culprit, context[1])

    def check_limits(self) -> None:
        """Raise `OutOfTime` or `OutOfMemory` at a limit. Most calls return at once."""
        if perf_counter() <= self._next_check:
            return
        import psutil

        self.deadline.check()
        self._next_check = perf_counter() + min(0.1, self.deadline.left)
        memory = psutil.Process().memory_info().rss
        self._initial_memory = self._initial_memory or memory
        if memory - self._initial_memory > MAX_MEMORY:
            raise OutOfMemory


def _qualify_goal_arguments(goal: Term, predicate: Predicate, caller: Module) -> Term:
    """Prefix the goal arguments of a meta-predicate with the caller's module, where they are to run."""
    if predicate.module is caller:
        return goal
    parts = list(goal)
    for position in predicate.goal_arguments:
        if not has_functor(walk(parts[position]), ":", 2):
            parts[position] = (":", caller.name, parts[position])
    return tuple(parts)
