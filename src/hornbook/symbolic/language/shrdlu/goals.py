"""From a command to a goal: which of the objects that the words allow will be moved, and where they will be."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from hornbook.i18n import tr, tr_noop
from hornbook.symbolic.language.shrdlu import logical_forms as lf
from hornbook.symbolic.language.shrdlu.discourse import Discourse, Selection
from hornbook.symbolic.language.shrdlu.failures import ImpossibleCommand, SentenceFailure
from hornbook.symbolic.language.shrdlu.wording import word_for
from hornbook.symbolic.language.shrdlu.world import TABLE, BlocksWorld, WorldObject

_VERB_FORMS = {
    "grasp": {
        "base": tr_noop("pick up {objects}"),
        "past": tr_noop("picked up {objects}"),
        "gerund": tr_noop("picking up {objects}"),
    },
    "put": {
        "base": tr_noop("put {objects} {location}"),
        "past": tr_noop("put {objects} {location}"),
        "gerund": tr_noop("putting {objects} {location}"),
    },
    "clear": {
        "base": tr_noop("clear off {objects}"),
        "past": tr_noop("cleared off {objects}"),
        "gerund": tr_noop("clearing off {objects}"),
    },
    "stack": {
        "base": tr_noop("stack up {objects}"),
        "past": tr_noop("stacked up {objects}"),
        "gerund": tr_noop("stacking up {objects}"),
    },
    "build": {
        "base": tr_noop("build a stack of {objects}"),
        "past": tr_noop("built a stack of {objects}"),
        "gerund": tr_noop("building a stack of {objects}"),
    },
    "free": {"base": tr_noop("free my hand"), "past": tr_noop("freed my hand"), "gerund": tr_noop("freeing my hand")},
}


@dataclass(frozen=True)
class Goal:
    """Something to do, or that was done. The verb is "grasp", "put", "clear", "stack", "build", or "free" the hand."""

    verb: str
    objects: Selection = ()
    destination: WorldObject | None = None

    @property
    def placements(self) -> list[tuple[WorldObject, WorldObject]]:
        """The pairs of an upper and a lower object, in which the upper must stand on the lower."""
        if self.verb in ("stack", "build"):
            stack = (self.destination, *self.objects) if self.destination else self.objects
            return [(upper, lower) for lower, upper in pairwise(stack)]
        return [(obj, self.destination) for obj in self.objects] if self.destination else []

    def describe(self, discourse: Discourse, form: Literal["base", "past", "gerund"] = "base") -> str:
        """Return a verb phrase such as "put the red block on the table"."""
        location = discourse.describe_location(self.destination) if self.destination else ""
        return tr(_VERB_FORMS[self.verb][form], objects=discourse.describe_all(self.objects), location=location)


def choose_goal(command: lf.Command, discourse: Discourse) -> Goal:
    """Return the goal of a command. A phrase such as "a red block" leaves a choice, and the cheapest is taken."""
    goals = list(_candidate_goals(command, discourse))
    if not goals:
        raise SentenceFailure(tr("I can't find enough things that fit that description."))
    possible = [goal for goal in goals if why_impossible(goal) is None]
    if not possible:
        raise ImpossibleCommand(tr("I can't: {reason}.", reason=why_impossible(goals[0])))
    return min(possible, key=lambda goal: _cost(goal, discourse.world))


def _candidate_goals(command: lf.Command, discourse: Discourse) -> Iterator[Goal]:
    world = discourse.world
    easiest_first = sorted(world.objects, key=lambda obj: (obj is not world.held, len(list(world.above(obj)))))
    easiest_first.append(TABLE)
    phrase = command.direct_object
    match command:
        case lf.Command("move"):
            raise ImpossibleCommand(tr('Tell me where to, as in "move it onto the table".'))
        case lf.Command("put", _, "on" | "in", destination) if destination:
            selections = discourse.selections(_prefer_held(phrase, discourse), easiest_first)
            supports = _supports(discourse.selections(destination, easiest_first), command.relation)
            for objects in selections:
                for support in supports:
                    yield Goal("put", _movable(phrase, objects, support), support)
        case lf.Command("put"):
            raise ImpossibleCommand(tr("I can only put things on or in other things."))
        case lf.Command("stack" | "build"):
            if command.verb == "build" and isinstance(phrase, lf.Name):
                phrase = discourse.definitions[phrase.word]
            base = TABLE if command.verb == "build" else None
            for objects in discourse.selections(phrase, easiest_first):
                yield Goal(command.verb, _stacking_order(phrase, _movable(phrase, objects)), base)
        case _:
            for objects in discourse.selections(phrase, easiest_first):
                yield Goal(command.verb, objects)


def _prefer_held(phrase: lf.NounPhrase, discourse: Discourse) -> lf.NounPhrase:
    """If the hand holds a block, then "the block" in "put the block down" is that one."""
    is_definite_singular = isinstance(phrase, lf.Description) and phrase.is_definite_singular
    if is_definite_singular and discourse.world.held in discourse.referents(phrase, allow_many=True):
        return lf.restrict(phrase, lf.Is("held"))
    return phrase


def _supports(destinations: list[Selection], relation: str) -> list[WorldObject]:
    """Return the objects on which, or in which, a command allows something to be put."""
    if relation == "in" and destinations:
        destinations = [selection for selection in destinations if selection[0].shape == "box"]
        if not destinations:
            raise ImpossibleCommand(tr("I can't: only a box can contain things."))
    if any(len(selection) > 1 for selection in destinations):
        raise ImpossibleCommand(tr("I can't: a thing stands in one place at a time."))
    return [selection[0] for selection in destinations]


def _movable(phrase: lf.NounPhrase, objects: Selection, support: WorldObject | None = None) -> Selection:
    """In "put everything on the red block", everything includes neither the boxes nor that block."""
    if isinstance(phrase, lf.Description) and phrase.quantifier == "all":
        return tuple(obj for obj in objects if not obj.is_surface and obj is not support) or objects
    return objects


def _stacking_order(phrase: lf.NounPhrase, objects: Selection) -> Selection:
    """Put a pyramid last. Otherwise a list with "and" keeps its order, and anything else has the biggest first."""
    order = list(objects)
    if not isinstance(phrase, lf.Coordination):
        order.sort(key=lambda obj: -obj.size_rank)
    order.sort(key=lambda obj: obj.shape == "pyramid")
    return tuple(order)


def why_impossible(goal: Goal) -> str | None:
    """Return the reason why no plan can reach a goal from any state, or None if there is no such reason."""
    if goal.verb == "clear":
        return tr("there is nowhere else to put things") if TABLE in goal.objects else None
    for obj in goal.objects:
        if obj.is_surface:
            return tr("the {shape} is too heavy to move", shape=word_for(obj.shape))
    if goal.verb == "grasp" and len(goal.objects) > 1:
        return tr("my hand holds one thing at a time")
    if goal.verb == "stack" and len(goal.objects) < 2:
        return tr("a stack takes at least two things")
    if goal.destination in goal.objects:
        return tr("nothing can stand on itself")
    if any(lower.shape == "pyramid" for _, lower in goal.placements):
        return tr("a pyramid supports nothing")
    if goal.verb == "put" and len(goal.objects) > 1 and goal.destination and not goal.destination.is_surface:
        return tr("a block has room for one thing")
    return None


def _cost(goal: Goal, world: BlocksWorld) -> tuple[int, int]:
    """Return how much of a goal is true already, and then how many objects must move.

    The first number comes first because the user expects a command to change something.
    """
    placements = goal.placements
    pending = [(upper, lower) for upper, lower in placements if world.support.get(upper) is not lower]
    lifted = {upper for upper, _ in pending} if placements else set(goal.objects)
    must_be_clear = lifted | {lower for _, lower in pending if not lower.is_surface}
    in_the_way = {other for obj in must_be_clear for other in world.above(obj)}
    match goal.verb:
        case "put":
            already_true = len(placements) - len(pending)
        case "clear":
            already_true = 0 if in_the_way else 1
        case "stack" | "build":
            already_true = 0 if pending else 1
        case _:
            already_true = 0
    return already_true, len(lifted | in_the_way | {world.held})
