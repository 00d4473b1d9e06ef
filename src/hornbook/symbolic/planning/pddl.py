"""Parsing PDDL: STRIPS and ADL, with types, constants, derived predicates and action costs.

Any other feature is refused at the place where it is used. It does no harm to list one under :requirements.
"""

from hornbook.i18n import tr, tr_noop
from hornbook.symbolic.planning.expressions import TOTAL_COST, Item, PddlExpressionParser
from hornbook.symbolic.planning.problem import (
    EQUALS,
    ROOT_TYPE,
    ActionSchema,
    Condition,
    Domain,
    Literals,
    Problem,
    Rule,
)
from hornbook.symbolic.planning.stratification import stratify
from hornbook.symbolic.syntax import Group, Symbol, read_sexpressions

MAX_CONDITIONS = 300
"""The most parameters and preconditions that one action may have. Grounding nests one loop for each of them."""


def read_domain(text: str, source: object) -> Domain:
    """Parse a PDDL domain. `source` is what an error calls the text."""
    return _PddlParser(text, source, "domain").domain()


def read_problem(text: str, source: object, domain: Domain) -> Problem:
    """Parse a PDDL problem of this domain. `source` is what an error calls the text."""
    return _PddlParser(text, source, "problem").problem(domain)


class _PddlParser(PddlExpressionParser):
    """Parses one form `(define (KIND NAME) SECTION...)`, where KIND is `domain` or `problem`."""

    def __init__(self, text: str, source: object, kind: str) -> None:
        super().__init__(source)
        text = text.lower().replace("?", " ?")  # Some files write `(on?x)`, with no space.
        match self._definition(read_sexpressions(text, source), kind):
            case [_, [_, name], *sections]:
                self.name: Symbol = name
                self.sections: list[Group] = [self._group(section, tr("a section")) for section in sections]

    def domain(self) -> Domain:
        self._check_sections(
            ":requirements", ":types", ":constants", ":predicates", ":functions", ":derived", ":action"
        )
        domain = Domain(
            self.name, self._supertypes(), constants={}, predicates={EQUALS: 2}, functions={TOTAL_COST: 0}, schemas={}
        )
        domain.constants = self._objects(":constants", domain)
        domain.predicates |= dict(self._signature(item, domain) for item in self._items(":predicates"))
        functions = (item for item in self._items(":functions") if item not in ("-", "number"))
        domain.functions |= dict(self._signature(item, domain) for item in functions)
        self._define_derived(domain)
        for section in self.sections:
            if section[0] == ":action":
                schema = self._schema(section, domain)
                if schema.name in domain.schemas:
                    raise self._error(section, tr("there are two actions named {name}. Rename one.", name=schema.name))
                domain.schemas[schema.name] = schema
        return domain

    def problem(self, domain: Domain) -> Problem:
        self._check_sections(":domain", ":requirements", ":objects", ":init", ":goal", ":metric", ":length")
        for name in self._items(":domain"):
            if name != domain.name:
                raise self._error(
                    name,
                    tr(
                        "this problem is for the domain {name}, but the one given is {other_name}.",
                        name=name,
                        other_name=domain.name,
                    ),
                )
        goals = self._items(":goal")
        if not goals:
            raise self._error(self.name, tr("the problem has no goal. Add (:goal ...)."))
        objects = self._objects(":objects", domain)
        scope = {name: name for name in objects}
        initial = []
        values = {}
        for item in self._items(":init"):
            match item:
                case ["=", Group() as term, value]:
                    values[self._atom(term, tr_noop("function"), domain.functions, scope)] = self._number(value)
                case ["not", atom]:  # A fact that is not listed is false already.
                    self._basic_atom(atom, domain, scope)
                case ["at", _, Group()]:
                    raise self._not_supported(item, tr("timed facts"))
                case _:
                    initial.append(self._basic_atom(item, domain, scope))
        metric = self._items(":metric")
        if metric and metric != ["minimize", [TOTAL_COST]]:
            raise self._not_supported(metric[0], tr("metrics other than (:metric minimize (total-cost))"))
        return Problem(domain, objects, initial, self._condition(goals, domain, scope), values, bool(metric))

    def _definition(self, everything: Group, kind: str) -> Group:
        forms = [form for form in everything if form[:1] != ["in-package"]]  # The oldest files have this Lisp form.
        match forms:
            case [["define", [found, Symbol()], *_] as form, *rest] if found in ("domain", "problem"):
                if found != kind:
                    raise self._error(
                        form, tr("this is a {found}. Give the domain first, then the problem.", found=found)
                    )
                if rest:
                    raise self._error(
                        rest[0], tr("the {kind} has ended before this. Remove a ')' above, or this text.", kind=kind)
                    )
                return form
        raise self._error(forms[0] if forms else everything, f"expected (define ({kind} NAME) ...).")

    def _check_sections(self, *keywords: str) -> None:
        for section in self.sections:
            self._known_name(section[0], tr_noop("section"), keywords)

    def _items(self, keyword: str) -> list[Item]:
        """Return the contents of all the sections that have this keyword."""
        return [item for section in self.sections if section[0] == keyword for item in section[1:]]

    def _supertypes(self) -> dict[str, set[str]]:
        """Return the transitive closure of the type hierarchy."""
        parents: dict[str, set[str]] = {ROOT_TYPE: set()}
        for declared, types in self._typed_list(self._items(":types")):
            parents.setdefault(str(declared), set()).update(types)
            parents |= {parent: set() for parent in types if parent not in parents}
        supertypes = {}
        for name in parents:
            found = {name, ROOT_TYPE}
            level = {name}
            while level := set().union(*(parents[member] for member in level)) - found:
                found |= level
            supertypes[name] = found
        return supertypes

    def _objects(self, keyword: str, domain: Domain) -> dict[str, set[str]]:
        objects = dict(domain.constants)
        for name, types in self._typed_list(self._items(keyword), domain):
            if name.startswith("?"):
                raise self._error(name, tr("{name} is a variable. Write an object's name without the '?'.", name=name))
            objects[str(name)] = objects.get(name, set()).union(*(domain.supertypes[each] for each in types))
        return objects

    def _signature(self, item: Item, domain: Domain) -> tuple[str, int]:
        """Return the name and the arity of a declaration."""
        name, *parameters = self._group(item, tr("a declaration such as (on ?x ?y)"))
        return str(name), len(list(self._typed_list(parameters, domain)))

    def _schema(self, section: Group, domain: Domain) -> ActionSchema:
        if len(section) % 2:
            raise self._error(
                section,
                tr(
                    "expected (:action NAME :parameters (...) :precondition (...) :effect (...)). "
                    "Join several conditions or effects with (and ...)."
                ),
            )
        parts: dict[str, list[Item]] = {":parameters": [], ":precondition": [], ":effect": []}
        for keyword, value in zip(section[2::2], section[3::2], strict=True):
            parts[self._known_name(keyword, tr_noop("part of an action"), parts)].append(value)
        parameters = self._parameters(parts[":parameters"], domain)
        scope = {name: name for name in (*parameters, *domain.constants)}
        precondition = self._condition(parts[":precondition"], domain, scope)
        schema = ActionSchema(str(self._symbol(section[1])), parameters, precondition, Literals(), [])
        unconditional = Rule({}, Condition(), schema.effect)
        self._effects(parts[":effect"], schema, unconditional, domain, scope)
        effect_sizes = [len(rule.variables) + len(rule.condition.positive) for rule in schema.conditional_effects]
        self._check_size(section, len(parameters) + len(precondition.positive) + max(effect_sizes, default=0))
        return schema

    def _define_derived(self, domain: Domain) -> None:
        sections = [section for section in self.sections if section[0] == ":derived"]
        for section in sections:
            if len(section) != 3:
                raise self._error(section, "expected (:derived (NAME ?x ...) CONDITION).")
            name, arity = self._signature(section[1], domain)
            domain.predicates.setdefault(name, arity)
            domain.derived.add(name)
        strata = stratify([self._derived_rule(section, domain) for section in sections])
        if strata is None:
            raise self._error(sections[0], tr("a derived predicate depends on its own negation, so it has no meaning."))
        domain.strata = strata

    def _derived_rule(self, section: Group, domain: Domain) -> Rule:
        _, head, body = section
        name, *declared = head
        variables = self._parameters([Group(declared)], domain)
        if name == EQUALS or len(variables) != domain.predicates[name]:
            raise self._error(head, tr("this differs from the declaration of {name} under :predicates.", name=name))
        condition = self._condition([body], domain, {name: name for name in (*variables, *domain.constants)})
        self._check_size(section, len(variables) + len(condition.positive))
        return Rule(variables, condition, Literals([(str(name), *variables)]))

    def _check_size(self, section: Group, size: int) -> None:
        if size > MAX_CONDITIONS:
            raise self._error(
                section,
                tr(
                    "an action may have {max_conditions} parameters and conditions. Split it.",
                    max_conditions=MAX_CONDITIONS,
                ),
            )
