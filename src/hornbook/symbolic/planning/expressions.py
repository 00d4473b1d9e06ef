"""Parsing what stands inside the sections of a PDDL file: typed lists, atoms, conditions and effects."""

import re
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from itertools import count

from hornbook.errors import unknown
from hornbook.i18n import tr, tr_noop
from hornbook.symbolic.planning.problem import (
    EQUALS,
    ROOT_TYPE,
    ActionSchema,
    Atom,
    Condition,
    Domain,
    Formula,
    Junction,
    Literals,
    Not,
    Quantified,
    Rule,
    Variables,
)
from hornbook.symbolic.syntax import BadSyntax, Group, Symbol

Item = Group | Symbol
Names = dict[str, str]
"""The objects and variables that are in scope. A quantified variable maps to a new name that is unique."""

MAX_DEPTH = 100
"""The deepest nesting of a condition. Each quantified variable counts as a level."""

TOTAL_COST = "total-cost"
_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]{0,6})?|\.[0-9]{1,6}")
_UNSUPPORTED = {
    word: feature
    for feature, words in {
        tr_noop("numeric fluents"): "< <= > >= + - * / assign decrease scale-up scale-down",
        tr_noop("uncertain effects"): "oneof probabilistic :observe",
        tr_noop("the axioms and local variables of PDDL 1.2"): ":axiom :vars",
        tr_noop("durative actions"): ":durative-action :process :event",
        tr_noop("constraints and preferences"): ":constraints preference",
        tr_noop("task hierarchies"): ":task :method :htn",
    }.items()
    for word in words.split()
}
_FORMS = {
    "not": "(not CONDITION)",
    "imply": "(imply CONDITION CONDITION)",
    "forall": "(forall (?x - type) ...)",
    "exists": "(exists (?x - type) CONDITION)",
    "when": "(when CONDITION EFFECT)",
}


class PddlExpressionParser:
    """Turns s-expressions into the classes of problem.py. `source` is what an error calls the file."""

    def __init__(self, source: object) -> None:
        self.source = source
        self._numbers = count(1)

    def _typed_list(self, items: list[Item], domain: Domain | None = None) -> Iterator[tuple[Symbol, frozenset[str]]]:
        """Yield each name of a typed list, such as `a b - block c`, with its types."""
        names: list[Symbol] = []
        rest = iter(items)
        for item in rest:
            word = self._symbol(item)
            if not word.startswith("-"):
                names.append(word)
                continue
            declared = next(rest, None) if word == "-" else word[1:]  # Some files write `-block`, with no space.
            match declared:
                case ["either", *several] if several:
                    types = [str(self._symbol(each)) for each in several]
                case str(one):
                    types = [str(one)]
                case _:
                    raise self._error(word, tr("expected a type after '-'."))
            for name in types:
                if domain and name not in domain.supertypes:
                    raise self._error(word, str(unknown(tr("type"), name, domain.supertypes)))
            yield from ((name, frozenset(types)) for name in names)
            names = []
        yield from ((name, frozenset([ROOT_TYPE])) for name in names)

    def _parameters(self, lists: list[Item], domain: Domain) -> Variables:
        parameters = {}
        for items in lists:
            if isinstance(items, Symbol):
                raise self._error(items, tr("put the parameters in brackets, as in (?x ?y)."))
            for name, types in self._typed_list(items, domain):
                if not name.startswith("?") or name in parameters:
                    raise self._error(
                        name, tr("{name} must start with '?' and differ from the other parameters.", name=name)
                    )
                parameters[str(name)] = types
        return parameters

    def _quantify(self, declared: Item, domain: Domain, scope: Names) -> tuple[Variables, Names]:
        """Return a quantifier's variables, and the names that are in scope inside it."""
        variables: Variables = {}
        inner = dict(scope)
        for name, types in self._parameters([declared], domain).items():
            inner[name] = f"{name} {next(self._numbers)}"
            variables[inner[name]] = types
        return variables, inner

    def _condition(self, items: list[Item], domain: Domain, scope: Names) -> Condition:
        condition = Condition()
        for item in self._conjuncts(items):
            match self._formula(item, domain, scope, 0):
                case tuple() as atom:
                    condition.positive.append(atom)
                case Not(tuple() as atom) if atom[0] not in domain.derived:
                    condition.negative.append(atom)
                case compound:
                    condition.compound.append(compound)
        return condition

    def _formula(self, item: Item, domain: Domain, scope: Names, depth: int) -> Formula:
        if depth > MAX_DEPTH:
            raise self._error(
                item,
                tr("a condition may have {max_depth} levels of brackets and variables. Split it.", max_depth=MAX_DEPTH),
            )
        match item:
            case []:
                return Junction(True, [])
            case ["and" | "or" as word, *parts]:
                return Junction(word == "and", [self._formula(part, domain, scope, depth + 1) for part in parts])
            case ["not", part]:
                return Not(self._formula(part, domain, scope, depth + 1))
            case ["imply", Group(), Group()]:
                premise, conclusion = (self._formula(part, domain, scope, depth + 1) for part in item[1:])
                return Junction(False, [Not(premise), conclusion])
            case ["forall" | "exists" as word, declared, body]:
                variables, inner = self._quantify(declared, domain, scope)
                body = self._formula(body, domain, inner, depth + 1 + len(variables))
                return Quantified(word == "forall", variables, body)
        return self._atom(item, tr_noop("predicate"), domain.predicates, scope)

    def _effects(self, items: list[Item], schema: ActionSchema, rule: Rule, domain: Domain, scope: Names) -> None:
        """Add these effects to the schema. `rule` holds the `forall` and `when` forms that enclose them."""
        for item in self._conjuncts(items):
            match item:
                case ["forall", declared, body]:
                    variables, inner = self._quantify(declared, domain, scope)
                    nested = Rule(rule.variables | variables, rule.condition, Literals())
                    self._effects([body], schema, nested, domain, inner)
                case ["when", condition, body]:
                    combined = rule.condition + self._condition([condition], domain, scope)
                    self._effects([body], schema, Rule(rule.variables, combined, Literals()), domain, scope)
                case ["increase", ["total-cost"], _] if rule.effect is not schema.effect:
                    raise self._not_supported(item, tr("costs inside forall or when"))
                case ["increase", ["total-cost"], Group() as term] if term != [TOTAL_COST]:
                    schema.costs.append(self._atom(term, tr_noop("function"), domain.functions, scope))
                case ["increase", ["total-cost"], Symbol() as amount]:
                    schema.costs.append(self._number(amount))
                case ["increase", Group(), _]:
                    raise self._not_supported(item, tr("numeric fluents"))
                case ["not", atom]:
                    rule.effect.negative.append(self._basic_atom(atom, domain, scope))
                case _:
                    rule.effect.positive.append(self._basic_atom(item, domain, scope))
        if rule.effect is not schema.effect and (rule.effect.positive or rule.effect.negative):
            schema.conditional_effects.append(rule)

    def _conjuncts(self, items: list[Item]) -> Iterator[Item]:
        """Yield the items with each `and` opened, and without the empty ones."""
        for item in items:
            match item:
                case ["and", *parts]:
                    yield from self._conjuncts(parts)
                case [_, *_] | Symbol():
                    yield item

    def _basic_atom(self, item: Item, domain: Domain, scope: Names) -> Atom:
        """Parse an atom that an effect or the initial state sets. It may not be derived, or an equality."""
        atom = self._atom(item, tr_noop("predicate"), domain.predicates, scope)
        if atom[0] in domain.derived:
            raise self._error(item, tr("{atom} is derived, so it can be tested, but not set.", atom=atom[0]))
        if atom[0] == EQUALS:
            raise self._error(item, tr("'=' can be tested, but not set."))
        return atom

    def _atom(self, item: Item, kind: str, arities: Mapping[str, int], scope: Names) -> Atom:
        name, *arguments = self._group(item, tr("an atom such as (on a b)"))
        if name in ("and", "or", *_FORMS) and name not in arities:
            raise self._misplaced(name)
        self._known_name(name, kind, arities)
        if name == EQUALS and any(isinstance(argument, Group) for argument in arguments):
            raise self._not_supported(item, tr("numeric fluents"))
        if len(arguments) != arities[name]:
            raise self._error(
                item,
                tr(
                    "{name} takes {arity} argument(s), but has {count} here.",
                    name=name,
                    arity=arities[name],
                    count=len(arguments),
                ),
            )
        terms = []
        for argument in arguments:
            argument_kind = tr_noop("variable") if argument[:1] == "?" else tr_noop("object")
            terms.append(scope[self._known_name(argument, argument_kind, scope)])
        return (str(name), *terms)

    def _known_name(self, item: Item, kind: str, names: Collection[str]) -> str:
        """Return a name, which must be one of `names`. `kind` is what an error calls it."""
        word = self._symbol(item)
        if word in names:
            return str(word)
        if word in _UNSUPPORTED:
            raise self._not_supported(word, f"{tr(_UNSUPPORTED[word])} ({word})")
        raise self._error(word, str(unknown(tr(kind), word[:60], sorted(names)))[:300])

    def _number(self, item: Item) -> Fraction:
        word = self._symbol(item)
        if not _NUMBER.fullmatch(word):
            raise self._error(
                item, tr("a cost is a number from 0 to below 10^12, with up to 6 decimals, not {word}.", word=word[:40])
            )
        return Fraction(word)

    def _symbol(self, item: Item) -> Symbol:
        if isinstance(item, Group):
            raise self._error(item, tr("expected a name, but found '('. Check the brackets before it."))
        return item

    def _group(self, item: Item, expected: str) -> Group:
        if not (isinstance(item, Group) and item and isinstance(item[0], Symbol)):
            found = repr(item[:40]) if isinstance(item, Symbol) else tr("brackets that do not start with a name")
            raise self._error(item, tr("expected {expected}, but found {found}.", expected=expected, found=found))
        return item

    def _misplaced(self, word: Symbol) -> BadSyntax:
        form = _FORMS.get(word, f"({word} CONDITION...)")
        places = {
            "when": tr("an effect"),
            "not": tr("a condition or around an atom"),
            "forall": tr("a condition or an effect"),
        }
        place = places.get(word, tr("a condition"))
        return self._error(
            word, tr("expected {form}, in {place}. Join several with (and ...).", form=form, place=place)
        )

    def _not_supported(self, item: Item, feature: str) -> BadSyntax:
        return self._error(item, tr("{feature} are not implemented. Rewrite this in STRIPS or ADL.", feature=feature))

    def _error(self, item: Item, message: str) -> BadSyntax:
        return BadSyntax(self.source, item.line, message)
