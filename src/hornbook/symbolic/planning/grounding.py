"""Grounding by reachability: only the steps that could ever be taken, were nothing ever deleted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction

from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.planning.joins import Database, Join, Row, picker
from hornbook.symbolic.planning.limits import check_memory
from hornbook.symbolic.planning.problem import EQUALS, Atom, Problem, Schema
from hornbook.symbolic.planning.task import Action, Task

_START: Atom = ("(start)",)
"""The fact that sets off each schema's first join. No predicate can have this name, or those of `_type_of`."""


def ground(problem: Problem, deadline: Deadline) -> Task:
    schemas = problem.domain.schemas.values()
    changing = {atom[0] for schema in schemas for atom in (*schema.effect.true, *schema.effect.false)}
    initial = dict.fromkeys([*problem.initial, *((EQUALS, name, name) for name in problem.objects)])
    groundings = [_Grounding(schema, changing, initial) for schema in schemas]
    reached = _reach(groundings, [*initial, *_type_facts(problem)], deadline)

    goal = problem.goal
    facts = dict.fromkeys([*(fact for fact in reached if fact[0] in changing), *goal.true, *goal.false])
    numbers = {fact: number for number, fact in enumerate(facts)}
    actions = [action for each in groundings for action in each.actions(problem, numbers, deadline)]
    return Task.simplified(
        actions,
        initial={numbers[fact] for fact in initial if fact in numbers},
        goal={numbers[fact] for fact in goal.true} | {~numbers[fact] for fact in goal.false},
        deadline=deadline,
    )


def _type_of(types: frozenset[str]) -> str:
    """Types are joined like any other fact, under this predicate."""
    return f"(either {' '.join(sorted(types))})"


def _type_facts(problem: Problem) -> list[Atom]:
    wanted = dict.fromkeys(types for schema in problem.domain.schemas.values() for types in schema.parameters.values())
    return [(_type_of(types), name) for types in wanted for name, has in problem.objects.items() if has & types]


class _Grounding:
    """The instances of one schema. Each is a row: its arguments, then the names that its atoms are made of."""

    def __init__(self, schema: Schema, changing: set[str], initial: dict[Atom, None]) -> None:
        self.schema, self.changing, self.initial = schema, changing, initial
        needs, effect = schema.precondition, schema.effect
        atoms = [*needs.true, *needs.false, *effect.true, *effect.false]
        self.columns = list(dict.fromkeys([*schema.parameters, *(term for atom in atoms for term in atom)]))
        self.rows: dict[Row, None] = {}
        self._adds = [picker(self.columns, atom) for atom in effect.true]
        self._never = [picker(self.columns, atom) for atom in needs.false if atom[0] not in changing]

    def joins(self, database: Database, deadline: Deadline) -> Iterator[tuple[str, Join]]:
        """For each predicate, a join that finds the instances which a new fact of it makes possible."""
        needs = self.schema.precondition.true
        atoms = [*needs, *((_type_of(types), name) for name, types in self.schema.parameters.items())]
        for seed in [_START, *(atom for atom in needs if atom[0] in self.changing)]:
            deadline.check()
            yield seed[0], Join(database, self.columns, seed, (atom for atom in atoms if atom != seed))

    def record(self, rows: Iterable[Row]) -> Iterator[Atom]:
        """Keep these instances, and give the facts that they add."""
        for row in rows:
            if not (self._never and any(atom(row) in self.initial for atom in self._never)):
                self.rows[row] = None
                check_memory(len(self.rows))
                for atom in self._adds:
                    yield atom(row)

    def actions(self, problem: Problem, numbers: dict[Atom, int], deadline: Deadline) -> Iterator[Action]:
        schema, arity = self.schema, len(self.schema.parameters)
        lists = (schema.precondition.true, schema.precondition.false, schema.effect.true, schema.effect.false)
        for row, true, false, adds, deletes in zip(
            self.rows, *(self._numbered(atoms, numbers) for atoms in lists), strict=False
        ):
            deadline.check()
            cost: Fraction | int | None = problem.cost(schema, row[:arity])
            if cost is not None:
                needs = true | {~fact for fact in false} if false else true
                yield Action((schema.name, *row[:arity]), needs, adds, deletes - adds, cost)

    def _numbered(self, atoms: list[Atom], numbers: dict[Atom, int]) -> Iterator[set[int]]:
        """For each row, the numbers of these atoms, but for those that never change or are never true."""
        pickers = [picker(self.columns, atom) for atom in atoms if atom[0] in self.changing]
        for row in self.rows:
            yield {number for atom in pickers if (number := numbers.get(atom(row))) is not None}


def _reach(groundings: list[_Grounding], initial: list[Atom], deadline: Deadline) -> dict[Atom, None]:
    """Fill in the groundings, and give every fact that can become true.

    Each new fact is joined once with those before it, so no instance is searched for twice.
    """
    database = Database()
    for fact in initial:
        database.add(fact)
    joins = defaultdict(list)
    for grounding in groundings:
        for predicate, join in grounding.joins(database, deadline):
            joins[predicate].append((grounding, join))

    reached, queue = dict.fromkeys(initial), [_START]
    for fact in queue:
        deadline.check()
        database.add(fact)
        for grounding, join in joins[fact[0]]:
            for added in grounding.record(join.rows(fact, deadline)):
                if added not in reached:
                    reached[added] = None
                    queue.append(added)
    return reached
