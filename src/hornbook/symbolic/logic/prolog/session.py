"""Loading a program and asking it one question."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from hornbook.errors import HornbookError
from hornbook.symbolic.deadline import Deadline, OutOfTime
from hornbook.symbolic.logic.prolog import text as _enters_its_built_ins  # noqa: F401
from hornbook.symbolic.logic.prolog.clauses import Clause, Predicate
from hornbook.symbolic.logic.prolog.complaints import complaint
from hornbook.symbolic.logic.prolog.control import BUILT_IN, CONTROLS, built_in
from hornbook.symbolic.logic.prolog.machine import MAX_MEMORY, Machine, OutOfMemory, Step, Uncaught
from hornbook.symbolic.logic.prolog.operators import Operators
from hornbook.symbolic.logic.prolog.predicates import add_clause
from hornbook.symbolic.logic.prolog.reading import read_clauses, read_goal
from hornbook.symbolic.logic.prolog.tracing import Tracer
from hornbook.symbolic.logic.prolog.values import Indicator, Thrown, indicator, is_a
from hornbook.symbolic.syntax import BadSyntax
from hornbook.symbolic.terms import Scope, Term, Var, walk

_RIGHT_OF_EQUALS = 699


class _Halt(Exception):
    """The program has asked to stop."""


@built_in("halt")
def _halt(machine: Machine) -> None:
    raise _Halt


@dataclass
class Answers:
    """Each answer gives the goal's variables their values, as Prolog would write them."""

    answers: list[dict[str, str]] = field(default_factory=list)
    complete: bool = False
    """Whether the search ran to its end, so that there are no other answers."""
    note: str = ""
    """Why it did not."""
    output: str = ""
    trace: list[str] = field(default_factory=list)
    steps: int = 0

    @property
    def status(self) -> str:
        return "true" if self.answers else "false" if self.complete else "GaveUp"


class _Screen:
    """Keeps what the program writes, and starts each answer on a line of its own."""

    def __init__(self, echo: Callable[[str], None]) -> None:
        self.output: list[str] = []
        self._echo, self._line_is_open = echo, False

    def write(self, text: str) -> None:
        if text:
            self.output.append(text)
            self._echo(text)
            self._line_is_open = not text.endswith("\n")

    def tell(self, line: str) -> None:
        self.end_line()
        self._echo(line + "\n")

    def end_line(self) -> None:
        if self._line_is_open:
            self._echo("\n")
        self._line_is_open = False


def ask(
    program: str, source: str, goal: str, limit: int, deadline: Deadline, trace: bool, echo: Callable[[str], None]
) -> Answers:
    """`echo` is given the program's output, the trace and the answers, as they come."""
    result, screen = Answers(), _Screen(echo)
    machine = Machine(_system(), deadline, screen.write)

    def report(line: str) -> None:
        result.trace.append(line)
        screen.tell(line)

    try:
        _consult(machine, program, source)
        query, variables, _ = read_goal(goal, machine.operators)
        machine.names = {variable: name for name, variable in variables.items()}
        if trace:
            Tracer(machine, report)
        for _ in machine.solve(query):
            result.answers.append(_answer(machine, variables))
            screen.tell(", ".join(f"{name} = {value}" for name, value in result.answers[-1].items()) or "true")
            if len(result.answers) == limit and machine.choices:
                result.note = f"Stopped at answer {limit:,}. There may be more: raise -n."
                break
    except _Halt:
        result.note = "The program called halt."
    except OutOfTime:
        result.note = "The time ran out. Allow more with --time, or look for a rule that calls itself first."
    except OutOfMemory:
        result.note = f"The search took over {MAX_MEMORY >> 20:,} MB. Look for a rule that calls itself without end."
    except Uncaught as uncaught:
        message = complaint(machine, uncaught.ball, uncaught.goal)
        raise BadSyntax(source if uncaught.line else "the goal", uncaught.line, message) from None
    except Thrown:
        raise HornbookError("An answer is too large to write. Start its variable's name with _ to hide it.") from None
    finally:
        screen.end_line()
    result.complete, result.output, result.steps = not result.note, "".join(screen.output), machine.steps
    return result


def _consult(machine: Machine, program: str, source: str) -> None:
    def run(goal: Term, line: int) -> None:
        if next(machine.solve(goal, line), False) is False:
            raise BadSyntax(source, line, f"the directive {machine.text(goal)[:200]} failed.")

    afterwards = []
    for term, _, line in read_clauses(program, source, machine.operators):
        if is_a(term, ":-", 1) or is_a(term, "?-", 1):
            if is_a(term[1], "initialization", 1):
                afterwards.append((term[1][1], line))
            else:
                run(term[1], line)
            continue
        if is_a(term, "-->", 2):
            rule, term = term, Var()
            run(("$grammar_rule", rule, term), line)
        try:
            add_clause(machine, term, line=line)
        except Thrown as thrown:
            raise Uncaught(thrown.ball, None, line) from None
    for goal, line in afterwards:
        run(goal, line)


def _answer(machine: Machine, variables: Scope) -> dict[str, str]:
    """A variable that is still free is left out, and so is one whose name starts with an underscore."""
    before = machine.names
    machine.names = {walk(one): name for name, one in variables.items() if type(walk(one)) is Var}
    values = {name: machine.text(one, priority=_RIGHT_OF_EQUALS) for name, one in variables.items() if name[0] != "_"}
    machine.names = before
    return {name: value for name, value in values.items() if value != name}


@cache
def _system() -> dict[Indicator, Step | Predicate]:
    """Each built-in and library predicate under two names: the library calls `$name`, which no program redefines."""

    def private(goal: Term) -> Term:
        name, arity = indicator(goal)
        if (name, arity) in CONTROLS or name.startswith("$"):
            return goal
        return (f"${name}", *goal[1:]) if arity else f"${name}"

    library: dict[Indicator, Predicate] = {}
    text = Path(__file__).with_name("library.pl").read_text(encoding="utf-8")
    for term, _, _ in read_clauses(text, "library.pl", Operators()):
        clause = Clause(term, rename=private)
        library.setdefault((clause.head[0], len(clause.head) - 1), Predicate()).add(clause)
    public: dict[Indicator, Step | Predicate] = {**BUILT_IN, **library}
    return {(f"${name}", arity): procedure for (name, arity), procedure in public.items()} | public
