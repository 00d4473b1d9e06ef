"""What is done to a plan once it is found: it is shortened, then replayed."""

from collections.abc import Sequence
from fractions import Fraction

from hornbook.symbolic.deadline import Deadline
from hornbook.symbolic.planning.problem import EQUALS, Atom, Literals, Problem, bound, written
from hornbook.symbolic.planning.task import Task, bits


class InvalidPlan(Exception):
    """A step cannot be taken, or the goal is not reached."""


def shortened(task: Task, plan: list[int], deadline: Deadline) -> list[int]:
    """Without its detours: drop a step and all that then fail, wherever the goal is still reached.

    This is Nakhost and Müller's action elimination (2010).
    """
    masks = {a: (bits(task.needs[a]), ~bits(task.deletes[a]), bits(task.adds[a])) for a in plan}
    before, place = task.initial, 0
    while place < len(plan) and not deadline.passed:
        state, kept = before, plan[:place]
        for action in plan[place + 1 :]:
            needs, keeps, adds = masks[action]
            if state & needs == needs:
                state = state & keeps | adds
                kept.append(action)
        if task.is_goal(state):
            plan = kept
        else:
            before, place = task.result(before, plan[place]), place + 1
    return plan


def replay(problem: Problem, steps: Sequence[Atom]) -> Fraction:
    """A plan's cost, by following it in the problem as written. It shares nothing with grounding or search."""
    state = {*problem.initial, *((EQUALS, name, name) for name in problem.objects)}

    def holds(condition: Literals, binding: dict[str, str]) -> bool:
        true, false = ({bound(atom, binding) for atom in atoms} for atoms in (condition.true, condition.false))
        return true <= state and state.isdisjoint(false)

    total = Fraction()
    for number, step in enumerate(steps, 1):
        schema = problem.domain.schemas[step[0]]
        binding = dict(zip(schema.parameters, step[1:], strict=True))
        well_typed = all(problem.objects[binding[name]] & types for name, types in schema.parameters.items())
        cost = problem.cost(schema, step[1:])
        if cost is None or not well_typed or not holds(schema.precondition, binding):
            raise InvalidPlan(f"Step {number}, {written(step)}, cannot be taken.")
        state -= {bound(atom, binding) for atom in schema.effect.false}
        state |= {bound(atom, binding) for atom in schema.effect.true}
        total += cost
    if not holds(problem.goal, {}):
        raise InvalidPlan("The plan does not reach the goal.")
    return total
