"""Reference resolution finds the objects that a noun phrase refers to. Referring expressions go the other way."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, islice, product

from hornbook.i18n import tr
from hornbook.symbolic.language.shrdlu import logical_forms as lf
from hornbook.symbolic.language.shrdlu.failures import Ambiguity, SentenceFailure
from hornbook.symbolic.language.shrdlu.wording import join_list, join_words, ordinal, word_for
from hornbook.symbolic.language.shrdlu.world import TABLE, BlocksWorld, WorldObject

Predicate = Callable[[WorldObject], bool]
Selection = tuple[WorldObject, ...]
"""One choice of objects that satisfies a noun phrase, such as a pair for "two blocks"."""

_MAX_SELECTIONS = 2000
_COMPARATIVES = {
    "biggest": "bigger",
    "smallest": "smaller",
    "highest": "higher",
    "lowest": "lower",
    "leftmost": "left",
    "rightmost": "right",
}


@dataclass
class Discourse:
    """The discourse model: the world, and all that the conversation has added to it.

    Attributes:
        names: The referents of each name, and the present referents of "it" and "them".
        definitions: The meaning of each noun that the user has defined.
        handled: The objects that the robot has moved.
        requested: The objects that a command has been about.
        clarifications: The user's answers to the clarification questions about the present sentence.
        cache: The objects that fit each description of the present sentence. Its readings share most of them.
    """

    world: BlocksWorld
    names: dict[str, list[WorldObject]] = field(default_factory=lambda: {"table": [TABLE]})
    definitions: dict[str, lf.NounPhrase] = field(default_factory=dict)
    handled: set[WorldObject] = field(default_factory=set)
    requested: set[WorldObject] = field(default_factory=set)
    clarifications: dict[object, object] = field(default_factory=dict)
    cache: dict[object, list[WorldObject]] = field(default_factory=dict)

    def referents(self, phrase: lf.NounPhrase, allow_many: bool = False) -> list[WorldObject]:
        """Return the objects that a noun phrase ranges over. "The block" must fit only one, unless `allow_many` is set.

        It is set inside a definite phrase: "the block on the cube" is clear if only one cube has a block on it.
        """
        if isinstance(phrase, lf.Name):
            if phrase.word not in self.names:
                raise SentenceFailure(tr('I don\'t know what "{word}" refers to.', word=word_for(phrase.word)))
            return self.names[phrase.word]
        if isinstance(phrase, lf.Coordination):
            objects = [obj for part in phrase.parts for obj in self.referents(part, allow_many)]
            return list(dict.fromkeys(objects))
        is_definite = phrase.quantifier == "the"
        if (phrase, allow_many) not in self.cache:
            self.cache[phrase, allow_many] = self._matching(phrase, allow_many or is_definite)
        objects = self.cache[phrase, allow_many]
        return self._check_definite(phrase, objects, allow_many) if is_definite else objects

    def _check_definite(
        self, phrase: lf.Description, objects: list[WorldObject], allow_many: bool
    ) -> list[WorldObject]:
        """Check what "the" presupposes: that the objects exist, and that there are just as many as the phrase says."""
        if phrase.count == 1 and phrase.position in self.clarifications:
            objects = [obj for obj in objects if obj is self.clarifications[phrase.position]]
        if not objects:
            raise SentenceFailure(tr("I don't see any {things}.", things=phrase.text))
        if phrase.count == 1 and len(objects) > 1 and not allow_many:
            choices = {self.describe(obj): obj for obj in objects}
            raise Ambiguity(tr("Which {thing} do you mean", thing=phrase.head), phrase.position, choices)
        if phrase.count not in (None, 1, len(objects)):
            raise SentenceFailure(
                tr("I count {found} {things}, not {said}.", found=len(objects), things=phrase.text, said=phrase.count)
            )
        return objects

    def _matching(self, phrase: lf.Description, allow_many: bool) -> list[WorldObject]:
        if phrase.noun in self.definitions:
            objects = self.referents(self.definitions[phrase.noun], allow_many=True)
        else:
            objects = [obj for obj in self.world.objects if phrase.noun in (obj.shape, "thing", "one")]
        fits = self.predicate(lf.AllOf(phrase.conditions), allow_many)
        objects = list(filter(fits, objects))
        if not phrase.rank:
            return objects
        if phrase.rank.isdigit():
            number = int(phrase.rank)
            return objects[number - 1 : number]
        return self._superlative(objects, phrase.rank, phrase.count or 1)

    def _superlative(self, objects: list[WorldObject], superlative: str, count: int) -> list[WorldObject]:
        """Return the objects that fewer than `count` others beat, so that all the objects in a tie are kept."""
        beats = self.world.relation(_COMPARATIVES[superlative])
        if superlative not in ("biggest", "smallest"):  # The object in the hand has a size, but no place.
            objects = [obj for obj in objects if obj is not self.world.held]
        return [obj for obj in objects if sum(beats(other, obj) for other in objects) < count]

    def predicate(self, condition: lf.Condition, allow_many: bool = False) -> Predicate:
        """Return a function that tells whether an object meets the condition."""
        match condition:
            case lf.Is("clear" | "empty"):
                return lambda obj: not self.world.directly_on(obj)
            case lf.Is("held"):
                return lambda obj: obj is self.world.held
            case lf.Is("handled"):
                return lambda obj: obj in self.handled
            case lf.Is("requested"):
                return lambda obj: obj in self.requested
            case lf.Is(adjective):
                return lambda obj: obj is not TABLE and adjective in (obj.colour, obj.size)
            case lf.Among(others):
                members = self.referents(others, allow_many)
                return lambda obj: obj in members
            case lf.Related(relation, phrase, converse):
                holds = self.world.relation(relation)
                quantifier = self.quantifier(phrase, allow_many)
                if converse:
                    return lambda obj: quantifier(lambda other: holds(other, obj))
                return lambda obj: quantifier(lambda other: holds(obj, other))
        predicates = [self.predicate(part, allow_many) for part in condition.conditions]
        if condition.negated:
            return lambda obj: not all(predicate(obj) for predicate in predicates)
        return lambda obj: all(predicate(obj) for predicate in predicates)

    def quantifier(self, phrase: lf.NounPhrase, allow_many: bool = False) -> Callable[[Predicate], bool]:
        """Return a noun phrase as a generalised quantifier: a function that tells whether a predicate is true of it.

        A predicate is true of "a block" if one block satisfies it, and of "every block" if they all do.
        """
        if isinstance(phrase, lf.Coordination):
            parts = [self.quantifier(part, allow_many) for part in phrase.parts]
            combine = all if phrase.conjunction == "and" else any
            return lambda predicate: combine(part(predicate) for part in parts)
        objects = self.referents(phrase, allow_many)
        if isinstance(phrase, lf.Description) and phrase.is_negative:
            return lambda predicate: not any(map(predicate, objects))
        needed = _number_needed(phrase, objects)
        return lambda predicate: sum(map(predicate, objects)) >= needed

    def selections(self, phrase: lf.NounPhrase, allowed: Sequence[WorldObject]) -> list[Selection]:
        """Return each choice of objects that a command leaves open. The earliest of those `allowed` come first."""
        selections: Iterable[Selection]
        if isinstance(phrase, lf.Coordination):
            parts = [self.selections(part, allowed) for part in phrase.parts]
            selections = chain(*parts) if phrase.conjunction == "or" else _disjoint_product(parts)
        elif isinstance(phrase, lf.Description) and phrase.is_negative:
            raise SentenceFailure(tr("Then there is nothing for me to do."))
        else:
            objects = self.referents(phrase)
            count = max(1, len(objects))  # In a command, a plural with no number means all of them.
            if isinstance(phrase, lf.Description) and phrase.count:
                count = _number_needed(phrase, objects)
            selections = combinations([obj for obj in allowed if obj in objects], count)
        return list(islice(selections, _MAX_SELECTIONS))

    def describe(self, obj: WorldObject) -> str:
        """Return a referring expression. Adjectives are added until no other object, or distractor, fits it."""
        for word, objects in self.names.items():
            if objects == [obj] and word not in ("it", "them"):
                return _definite("table") if obj is TABLE else word
        fitting = [other for other in self.world.objects if other.shape == obj.shape]
        if obj.is_surface and fitting == [obj]:
            return _definite(obj.shape)
        fitting = [other for other in fitting if other.colour == obj.colour]
        if fitting == [obj]:
            return _definite(obj.colour, obj.shape)
        fitting = [other for other in fitting if other.size == obj.size]
        if fitting == [obj]:
            return _definite(obj.size, obj.colour, obj.shape)
        return _definite(ordinal(fitting.index(obj) + 1), obj.size, obj.colour, obj.shape)

    def describe_all(self, objects: Sequence[WorldObject]) -> str:
        """Return a list such as "the red block and the box"."""
        return join_list([self.describe(obj) for obj in objects] or [tr("nothing")])

    def describe_location(self, support: WorldObject) -> str:
        """Return a phrase such as "on the table" or "in the box"."""
        if support.shape == "box":
            return tr("in {box}", box=self.describe(support))
        return tr("on {support}", support=self.describe(support))


def _definite(*meanings: str) -> str:
    return tr("the {thing}", thing=join_words(map(word_for, meanings)))


def _number_needed(phrase: lf.Description | lf.Name, objects: list[WorldObject]) -> int:
    """Return how many of its referents a phrase is about: one for "a block", and all for "the blocks"."""
    match phrase:
        case lf.Description(quantifier="a"):
            return phrase.count or 1
        case lf.Description(quantifier="the", count=count) if count:
            return count
    return max(1, len(objects))


def _disjoint_product(parts: list[list[Selection]]) -> list[Selection]:
    """Return each way to take one selection from each part, with no object taken twice."""
    chosen: list[Selection] = [()]
    for part in parts:
        longer = (before + more for before, more in product(chosen, part) if set(before).isdisjoint(more))
        chosen = list(islice(longer, _MAX_SELECTIONS))
    return chosen
