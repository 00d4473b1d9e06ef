"""Reaching a goal with the STRIPS planner, and building the goal tree that explains each move of the plan."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hornbook.i18n import tr
from hornbook.symbolic.language.shrdlu.failures import ImpossibleCommand
from hornbook.symbolic.language.shrdlu.goals import Goal
from hornbook.symbolic.language.shrdlu.world import TABLE, BlocksWorld, WorldObject
from hornbook.symbolic.planning.pddl import read_domain
from hornbook.symbolic.planning.problem import Atom, Condition, Domain, Problem
from hornbook.symbolic.planning.strips import solve

_SECONDS_FOR_AN_OPTIMAL_PLAN = 2
_SECONDS_FOR_ANY_PLAN = 10


@dataclass
class HandMove:
    """The hand takes an object from `source`, and puts it on `target`.

    The source is None if the object was in the hand already. The target is None if the object stays in the hand.
    """

    obj: WorldObject
    source: WorldObject | None
    target: WorldObject | None = None


@dataclass(frozen=True, eq=False)
class Event:
    """A node of the goal tree. Its parent is the `purpose` that it served. The root is what the user asked for."""

    goal: Goal
    purpose: "Event | None" = None

    @property
    def ancestors(self) -> list["Event"]:
        """Its purpose, the purpose of that, and so on up to the root."""
        return [self.purpose, *self.purpose.ancestors] if self.purpose else []

    @property
    def root(self) -> "Event":
        """The command of which this event was a part."""
        return self.purpose.root if self.purpose else self


def plan(goal: Goal, world: BlocksWorld) -> list[HandMove]:
    """Return the moves that reach a goal. The plan is a shortest one, unless that takes too long to find."""
    symbols = {obj: f"t{number}" for number, obj in enumerate(world.slots)}
    problem = _strips_problem(goal, world, symbols)
    outcome = solve(problem, seconds=_SECONDS_FOR_AN_OPTIMAL_PLAN, optimal=True)
    if outcome.status == "gave-up":
        outcome = solve(problem, seconds=_SECONDS_FOR_ANY_PLAN)
    if outcome.status != "solved":
        raise ImpossibleCommand(
            tr("I gave up looking for a way.") if outcome.ran_out_of else tr("I can't: there is no way to.")
        )
    objects = {symbol: obj for obj, symbol in symbols.items()}
    moves = []
    if world.held and outcome.steps:
        moves.append(HandMove(world.held, source=None))
    for action, obj, support in outcome.steps:
        if action.startswith("take"):
            moves.append(HandMove(objects[obj], source=objects[support]))
        else:
            moves[-1].target = objects[support]
    return moves


def execute(moves: list[HandMove], world: BlocksWorld) -> None:
    """Change the world by making the moves."""
    for move in moves:
        if move.source:
            world.take(move.obj)
        if move.target:
            world.put(move.obj, move.target)


def goal_tree(goal: Goal, moves: list[HandMove]) -> list[Event]:
    """Return the events of a plan in the order in which they end, so that the root is last.

    A move that the user did not ask for has one of two purposes. It clears a block for the next move that needs that
    block, or it frees the hand for the very next move. So the moves are explained from the last to the first.
    """
    root = Event(goal)
    events = [root]
    next_event = root
    next_use = dict[WorldObject, Event]()
    for move in reversed(moves):
        grasp = Goal("grasp", (move.obj,))
        action = Goal("put", (move.obj,), move.target) if move.target else grasp
        if action == goal:
            event = root
        elif (move.obj, move.target) in goal.placements:
            event = Event(action, root)
        else:
            if move.source:
                purpose = Event(Goal("clear", (move.source,)), next_use.get(move.source, root))
            else:
                purpose = Event(Goal("free"), next_event)
            if purpose.goal == goal:
                purpose = root
            events.append(purpose)
            event = Event(action, purpose)
        events.append(event)
        if move.source and move.target:
            events.append(Event(grasp, event))
        next_event = event
        next_use[move.obj] = event
        if move.target:
            next_use[move.target] = event
    return list(reversed(dict.fromkeys(events)))


def _strips_problem(goal: Goal, world: BlocksWorld, symbols: dict[WorldObject, str]) -> Problem:
    """Describe the state and the goal to the planner. An object may go only to the table, or where it was asked to."""

    def atom(predicate: str, *objects: WorldObject) -> Atom:
        return (predicate, *(symbols[obj] for obj in objects))

    placements = goal.placements
    must_be_clear = []
    if goal.verb == "build":
        must_be_clear = list(goal.objects[-1:])
    elif goal.verb == "clear":
        must_be_clear = [obj for obj in goal.objects if not obj.is_surface]
        boxes = [obj for obj in goal.objects if obj.is_surface]
        placements = [(obj, TABLE) for box in boxes for obj in world.directly_on(box)]

    movable = [obj for obj in world.objects if not obj.is_surface]
    standing = [obj for obj in movable if obj is not world.held]
    initial = [atom("holding", world.held) if world.held else atom("free")]
    initial += [atom("on", obj, world.support[obj]) for obj in standing]
    initial += [atom("clear", obj) for obj in standing if not world.directly_on(obj)]
    initial += [atom("may-rest", upper, lower) for upper, lower in placements]
    initial += [atom("may-rest", obj, TABLE) for obj in movable]

    wanted = [atom("on", upper, lower) for upper, lower in placements]
    wanted += [atom("clear", obj) for obj in must_be_clear]
    if goal.verb == "grasp":
        wanted.append(atom("holding", *goal.objects))
    elif not set(wanted) <= set(initial):  # Otherwise a plan to clear a block would end with something in the hand.
        wanted.append(atom("free"))
    types = {symbol: _domain().supertypes[obj.shape] for obj, symbol in symbols.items()}
    return Problem(_domain(), types, initial, Condition(wanted))


@cache
def _domain() -> Domain:
    path = Path(__file__).with_name("hand.pddl")
    return read_domain(path.read_text("utf-8"), path)
