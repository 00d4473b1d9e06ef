"""The logical form of a sentence: what it means, before its noun phrases are resolved to objects of the world."""

from dataclasses import dataclass, field, fields, is_dataclass, replace


@dataclass(frozen=True)
class Description:
    """A noun phrase such as "the two biggest red blocks in the box".

    Attributes:
        quantifier: One of "the", "a", "all" and "no".
        count: The number of objects, or None for a plural that has no number.
        rank: A superlative such as "biggest", or the digits of an ordinal.
        conditions: The meanings of the adjectives, and of the modifiers after the noun.
        text: The words as they were typed, without the quantifier.
        head: The part of `text` that ends with the noun.
        position: The position of its noun in the sentence.
    """

    noun: str
    quantifier: str = "all"
    count: int | None = None
    rank: str = ""
    conditions: tuple["Condition", ...] = ()
    text: str = field(default="", repr=False)
    head: str = field(default="", repr=False)
    position: int = field(default=0, repr=False)

    @property
    def is_negative(self) -> bool:
        """Whether it asks for no object at all, as "no block" and "zero blocks" do."""
        return self.quantifier == "no" or self.count == 0

    @property
    def is_definite_singular(self) -> bool:
        """Whether it presupposes exactly one object, as "the block" does."""
        return self.quantifier == "the" and self.count == 1


@dataclass(frozen=True)
class Name:
    """A name that the user defined, or one of the words "table", "it" and "them"."""

    word: str


@dataclass(frozen=True)
class Coordination:
    """Noun phrases that are joined by the conjunction "and" or "or"."""

    conjunction: str
    parts: tuple["NounPhrase", ...]


NounPhrase = Description | Name | Coordination


@dataclass(frozen=True)
class Is:
    """The condition that an object has a property.

    The property is a colour, a size, "clear", "empty" or "held". It may also be "handled", if the robot has moved the
    object, or "requested", if a command has been about it.
    """

    adjective: str


@dataclass(frozen=True)
class Related:
    """The condition that an object is, for example, "on" the `other`. With `converse`, the other is on the object."""

    relation: str
    other: NounPhrase
    converse: bool = False


@dataclass(frozen=True)
class Among:
    """The condition that an object is one of the `others`."""

    others: NounPhrase


@dataclass(frozen=True)
class AllOf:
    """The conjunction of some conditions, or the negation of that conjunction."""

    conditions: tuple["Condition", ...]
    negated: bool = False


Condition = Is | Related | Among | AllOf


@dataclass(frozen=True)
class Command:
    """A sentence such as "put the block on the table". Only "put" has a `relation` and a `destination`."""

    verb: str
    direct_object: NounPhrase
    relation: str = ""
    destination: NounPhrase | None = None


@dataclass(frozen=True)
class Question:
    """A question about the world as it is now. Its `kind` is a word such as "which", "where" or "whether"."""

    kind: str
    subject: NounPhrase
    condition: Condition | None = None


@dataclass(frozen=True)
class HistoryQuestion:
    """A question about what the robot did. Its `kind` is "why", "how", "when", "what" or "did"."""

    kind: str
    action: Command | None = None


@dataclass(frozen=True)
class Definition:
    """A sentence that teaches a new word. Its `category` is "NAME", "NOUN" or "STRUCTURE"."""

    word: str
    category: str
    meaning: NounPhrase


@dataclass(frozen=True)
class Courtesy:
    """A word such as "hello" or "thanks", which has a fixed reply."""

    word: str


LogicalForm = Command | Question | HistoryQuestion | Definition | Courtesy


def restrict(phrase: NounPhrase, condition: Condition) -> NounPhrase:
    """Add a condition to a description. Any other noun phrase is returned as it is."""
    if isinstance(phrase, Description):
        return replace(phrase, conditions=(*phrase.conditions, condition))
    return phrase


def to_s_expression(form: object) -> str:
    """Write a logical form in brackets, for the trace. A flag that is true appears by its name."""
    if isinstance(form, tuple):
        return " ".join(map(to_s_expression, form))
    if not is_dataclass(form):
        return str(form)
    parts = []
    for attribute in fields(form):
        value = getattr(form, attribute.name)
        if attribute.repr and value:
            parts.append(attribute.name if value is True else to_s_expression(value))
    return f"({' '.join(parts)})"
