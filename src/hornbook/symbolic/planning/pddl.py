"""Reading PDDL: STRIPS with types, constants, equality, negative conditions and action costs.

A feature beyond these is refused where it is used. Merely listing it under :requirements does no harm.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction

from hornbook.errors import unknown
from hornbook.symbolic.planning.problem import ANYTHING, EQUALS, Atom, Domain, Literals, Problem, Schema
from hornbook.symbolic.syntax import BadSyntax, Group, Symbol, read_sexpressions

Item = Group | Symbol

MAX_CONDITIONS = 300
"""Of one action, with its parameters. Grounding nests a loop for each."""

_TOTAL_COST = "total-cost"
_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]{0,6})?|\.[0-9]{1,6}")
_NOT_IMPLEMENTED = {
    word: feature
    for feature, words in {
        "disjunctions": "or imply",
        "quantifiers": "forall exists",
        "conditional effects": "when",
        "numeric fluents": "< <= > >= + - * / assign decrease scale-up scale-down",
        "uncertain effects": "oneof probabilistic :observe",
        "derived predicates": ":derived :axiom",
        "durative actions": ":durative-action :process :event",
        "constraints and preferences": ":constraints preference",
        "task hierarchies": ":task :method :htn",
    }.items()
    for word in words.split()
}


def read_domain(text: str, source: object) -> Domain:
    return _Reader(text, source, "domain").domain()


def read_problem(text: str, source: object, domain: Domain) -> Problem:
    return _Reader(text, source, "problem").problem(domain)


class _Reader:
    """One `(define (KIND NAME) SECTION...)`."""

    def __init__(self, text: str, source: object, kind: str) -> None:
        self.source = source
        match self._definition(read_sexpressions(text.lower().replace("?", " ?"), source), kind):
            case [_, [_, name], *sections]:
                self.name: Symbol = name
                self.sections: list[Group] = [self._group(section, "a section") for section in sections]

    def domain(self) -> Domain:
        self._allow(":requirements", ":types", ":constants", ":predicates", ":functions", ":action")
        domain = Domain(self.name, self._supertypes(), {}, {EQUALS: 2}, {_TOTAL_COST: 0}, {})
        domain.constants = self._objects(":constants", domain)
        domain.predicates |= dict(self._signature(item, domain) for item in self._items(":predicates"))
        functions = (item for item in self._items(":functions") if item not in ("-", "number"))
        domain.functions |= dict(self._signature(item, domain) for item in functions)
        for section in self.sections:
            if section[0] == ":action":
                schema = self._schema(section, domain)
                if domain.schemas.setdefault(schema.name, schema) is not schema:
                    raise self._error(section, f"there are two actions named {schema.name}. Rename one.")
        return domain

    def problem(self, domain: Domain) -> Problem:
        self._allow(":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length")
        for name in self._items(":domain"):
            if name != domain.name:
                raise self._error(name, f"this problem is for the domain {name}, but the one given is {domain.name}.")
        if not (goals := self._items(":goal")):
            raise self._error(self.name, "the problem has no goal. Add (:goal ...).")
        objects = self._objects(":objects", domain)
        initial, values = [], {}
        for item in self._items(":init"):
            match item:
                case ["=", Group() as term, value]:
                    values[self._atom(term, "function", domain.functions, objects)] = self._number(value)
                case ["not", atom]:  # whatever is not listed is false already
                    self._fact(atom, domain, objects)
                case ["at", _, Group()]:
                    raise self._refusal(item, "timed facts")
                case _:
                    initial.append(self._fact(item, domain, objects))
        metric = self._items(":metric")
        if metric and metric != ["minimize", [_TOTAL_COST]]:
            raise self._refusal(metric[0], "metrics other than (:metric minimize (total-cost))")
        return Problem(domain, objects, initial, self._condition(goals, domain, objects), values, bool(metric))

    def _definition(self, everything: Group, kind: str) -> Group:
        forms = [form for form in everything if form[:1] != ["in-package"]]  # a relic of Lisp in the oldest files
        match forms:
            case [["define", [found, Symbol()], *_] as form, *rest] if found in ("domain", "problem"):
                if found != kind:
                    raise self._error(form, f"this is a {found}. Give the domain first, then the problem.")
                if rest:
                    raise self._error(rest[0], f"the {kind} has ended before this. Remove a ')' above, or this text.")
                return form
        raise self._error(forms[0] if forms else everything, f"expected (define ({kind} NAME) ...).")

    def _allow(self, *keywords: str) -> None:
        for section in self.sections:
            self._known(section[0], "section", keywords)

    def _items(self, keyword: str) -> list[Item]:
        return [item for section in self.sections if section[0] == keyword for item in section[1:]]

    def _supertypes(self) -> dict[str, set[str]]:
        parents: dict[str, set[str]] = {ANYTHING: set()}
        for declared, types in self._typed(self._items(":types")):
            parents.setdefault(str(declared), set()).update(types)
            parents |= {parent: set() for parent in types if parent not in parents}
        supertypes = {}
        for name in parents:
            found, level = {name, ANYTHING}, {name}
            while level := set().union(*(parents[member] for member in level)) - found:
                found |= level
            supertypes[name] = found
        return supertypes

    def _objects(self, keyword: str, domain: Domain) -> dict[str, set[str]]:
        objects = dict(domain.constants)
        for name, types in self._typed(self._items(keyword), domain):
            if name.startswith("?"):
                raise self._error(name, f"{name} is a variable. Write an object's name without the '?'.")
            objects[str(name)] = objects.get(name, set()).union(*(domain.supertypes[each] for each in types))
        return objects

    def _typed(self, items: list[Item], domain: Domain | None = None) -> Iterator[tuple[Symbol, frozenset[str]]]:
        """The names of `a b - block c`, each with its types."""
        names: list[Symbol] = []
        rest = iter(items)
        for item in rest:
            word = self._word(item)
            if not word.startswith("-"):
                names.append(word)
                continue
            match next(rest, None) if word == "-" else word[1:]:
                case ["either", *several] if several:
                    types = [str(self._word(each)) for each in several]
                case str(one):
                    types = [str(one)]
                case _:
                    raise self._error(word, "expected a type after '-'.")
            for name in types:
                if domain and name not in domain.supertypes:
                    raise self._error(word, str(unknown("type", name, domain.supertypes)))
            yield from ((name, frozenset(types)) for name in names)
            names = []
        yield from ((name, frozenset([ANYTHING])) for name in names)

    def _signature(self, item: Item, domain: Domain) -> tuple[str, int]:
        name, *parameters = self._group(item, "a declaration such as (on ?x ?y)")
        return str(name), len(list(self._typed(parameters, domain)))

    def _schema(self, section: Group, domain: Domain) -> Schema:
        if len(section) % 2:
            raise self._error(
                section, "expected (:action NAME :parameters (...) :precondition (...) :effect (...)). "
                "Join several conditions or effects with (and ...)."
            )  # fmt: skip
        parts: dict[str, list[Item]] = {":parameters": [], ":precondition": [], ":effect": []}
        for keyword, value in zip(section[2::2], section[3::2], strict=True):
            parts[self._known(keyword, "part of an action", parts)].append(value)
        parameters = self._parameters(parts[":parameters"], domain)
        terms = {*parameters, *domain.constants}
        precondition = self._condition(parts[":precondition"], domain, terms)
        if len(parameters) + len(precondition.true) > MAX_CONDITIONS:
            raise self._error(section, f"an action may have {MAX_CONDITIONS} parameters and conditions. Split it.")
        schema = Schema(str(self._word(section[1])), parameters, precondition, Literals(), [])
        for effect in self._conjuncts(parts[":effect"]):
            match effect:
                case ["increase", ["total-cost"], Group() as term] if term != [_TOTAL_COST]:
                    schema.costs.append(self._atom(term, "function", domain.functions, terms))
                case ["increase", ["total-cost"], Symbol() as amount]:
                    schema.costs.append(self._number(amount))
                case ["increase", Group(), _]:
                    raise self._refusal(effect, "numeric fluents")
                case ["not", atom]:
                    schema.effect.false.append(self._fact(atom, domain, terms))
                case _:
                    schema.effect.true.append(self._fact(effect, domain, terms))
        return schema

    def _parameters(self, lists: list[Item], domain: Domain) -> dict[str, frozenset[str]]:
        parameters = {}
        for items in lists:
            if isinstance(items, Symbol):
                raise self._error(items, "put the parameters in brackets, as in (?x ?y).")
            for name, types in self._typed(items, domain):
                if not name.startswith("?") or name in parameters:
                    raise self._error(name, f"{name} must start with '?' and differ from the other parameters.")
                parameters[str(name)] = types
        return parameters

    def _condition(self, items: list[Item], domain: Domain, terms: Collection[str]) -> Literals:
        condition = Literals()
        for item in self._conjuncts(items):
            match item:
                case ["not", ["and" | "not", *_]]:
                    raise self._refusal(item, "negations of anything but one atom")
                case ["not", atom]:
                    condition.false.append(self._atom(atom, "predicate", domain.predicates, terms))
                case _:
                    condition.true.append(self._atom(item, "predicate", domain.predicates, terms))
        return condition

    def _conjuncts(self, items: list[Item]) -> Iterator[Item]:
        for item in items:
            match item:
                case ["and", *parts]:
                    yield from self._conjuncts(parts)
                case [_, *_] | Symbol():
                    yield item

    def _fact(self, item: Item, domain: Domain, terms: Collection[str]) -> Atom:
        atom = self._atom(item, "predicate", domain.predicates, terms)
        if atom[0] == EQUALS:
            raise self._error(item, "'=' can be tested, but not set.")
        return atom

    def _atom(self, item: Item, kind: str, arities: Mapping[str, int], terms: Collection[str]) -> Atom:
        name, *arguments = self._group(item, "an atom such as (on a b)")
        self._known(name, kind, arities)
        if name == EQUALS and any(isinstance(argument, Group) for argument in arguments):
            raise self._refusal(item, "numeric fluents")
        if len(arguments) != arities[name]:
            raise self._error(item, f"{name} takes {arities[name]} argument(s), but has {len(arguments)} here.")
        return (
            str(name),
            *(self._known(term, "variable" if term[:1] == "?" else "object", terms) for term in arguments),
        )

    def _known(self, item: Item, kind: str, names: Collection[str]) -> str:
        word = self._word(item)
        if word in names:
            return str(word)
        if word in _NOT_IMPLEMENTED:
            raise self._refusal(word, f"{_NOT_IMPLEMENTED[word]} ({word})")
        raise self._error(word, str(unknown(kind, word[:60], sorted(names)))[:300])

    def _number(self, item: Item) -> Fraction:
        if not _NUMBER.fullmatch(word := self._word(item)):
            raise self._error(
                item, f"a cost is a number from 0 to below 10^12, with up to 6 decimals, not {word[:40]}."
            )
        return Fraction(word)

    def _word(self, item: Item) -> Symbol:
        if isinstance(item, Group):
            raise self._error(item, "expected a name, but found '('. Check the brackets before it.")
        return item

    def _group(self, item: Item, expected: str) -> Group:
        if not (isinstance(item, Group) and item and isinstance(item[0], Symbol)):
            found = repr(item[:40]) if isinstance(item, Symbol) else "brackets that do not start with a name"
            raise self._error(item, f"expected {expected}, but found {found}.")
        return item

    def _refusal(self, item: Item, feature: str) -> BadSyntax:
        return self._error(item, f"{feature} are not implemented. Rewrite this in STRIPS.")

    def _error(self, item: Item, message: str) -> BadSyntax:
        return BadSyntax(self.source, item.line, message)
