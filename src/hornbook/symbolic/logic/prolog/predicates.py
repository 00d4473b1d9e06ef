"""The built-in predicates on terms, numbers and the database. Those that Prolog can express are in library.pl."""

import itertools
import operator
from collections.abc import Callable
from functools import cmp_to_key
from typing import Any

from hornbook.symbolic.logic.prolog.arithmetic import evaluate
from hornbook.symbolic.logic.prolog.clauses import Clause, Predicate, instance
from hornbook.symbolic.logic.prolog.control import BUILT_IN, CONTROLS, Solutions, built_in
from hornbook.symbolic.logic.prolog.machine import Machine
from hornbook.symbolic.logic.prolog.operators import KINDS
from hornbook.symbolic.logic.prolog.values import (
    NIL,
    Indicator,
    String,
    Thrown,
    compare,
    error,
    expect,
    free_variables,
    indicator,
    is_a,
    list_items,
    make_list,
    split_list,
    within_limit,
)
from hornbook.symbolic.terms import Bindings, Term, Var, bind, resolved, walk

_ATOMIC = (str, String, int, float)
_TYPES = {
    "var": (Var,),
    "nonvar": (*_ATOMIC, tuple),
    "number": (int, float),
    "integer": (int,),
    "float": (float,),
    "atomic": _ATOMIC,
    "compound": (tuple,),
    "callable": (str, tuple),
    "string": (String,),
}
_COMPARISONS = [
    ("=:=", "==", operator.eq),
    ("=\\=", "\\==", operator.ne),
    ("<", "@<", operator.lt),
    (">", "@>", operator.gt),
    ("=<", "@=<", operator.le),
    (">=", "@>=", operator.ge),
]


def _enter_type(name: str, types: tuple[type, ...]) -> None:
    built_in(name)(lambda machine, term: type(walk(term)) in types)


def _enter_comparison(of_numbers: str, of_terms: str, test: Callable[[Any, Any], bool]) -> None:
    built_in(of_numbers)(lambda machine, one, other: test(evaluate(one), evaluate(other)))
    built_in(of_terms)(lambda machine, one, other: test(compare(one, other), 0))


for _type in _TYPES.items():
    _enter_type(*_type)
for _comparison in _COMPARISONS:
    _enter_comparison(*_comparison)

built_in("=")(Machine.unify)
built_in("is")(lambda machine, result, expression: machine.unify(result, evaluate(expression)))
built_in("atom")(lambda machine, term: type(walk(term)) is str and walk(term) != NIL)
built_in("is_list")(lambda machine, term: split_list(term)[1] == NIL)
built_in("compare")(lambda machine, order, one, other: machine.unify(order, "=><"[compare(one, other)]))
built_in("copy_term")(lambda machine, term, copy: machine.unify(copy, resolved(term, {})))
built_in("term_variables")(lambda machine, term, found: machine.unify(found, make_list(free_variables(term))))
built_in("unify_with_occurs_check")(lambda machine, one, other: bind(resolved(one), resolved(other), machine.trail))


@built_in("throw")
def _throw(machine: Machine, ball: Term) -> None:
    raise Thrown(expect(ball, "nonvar", *_TYPES["nonvar"]))


@built_in("=@=")
def _variant(machine: Machine, one: Term, other: Term) -> bool:
    ours, theirs = free_variables(one), free_variables(other)
    return len(ours) == len(theirs) and compare(resolved(one, dict(zip(ours, theirs, strict=True))), other) == 0


@built_in("functor")
def _functor(machine: Machine, term: Term, name: Term, arity: Term) -> bool:
    if type(term := walk(term)) is not Var:
        return machine.unify(("/", name, arity), ("/", *(indicator(term) if type(term) is tuple else (term, 0))))
    return _univ(machine, term, make_list([name, *(Var() for _ in range(within_limit(expect(arity, "integer", int))))]))


@built_in("=..")
def _univ(machine: Machine, term: Term, parts: Term) -> bool:
    if type(term := walk(term)) is not Var:
        return machine.unify(parts, make_list(term if type(term) is tuple else [term]))
    if not (items := list_items(parts)):
        raise error("domain_error", "non_empty_list", NIL)
    name, *rest = items
    return machine.unify(term, (expect(name, "atom", str), *rest) if rest else expect(name, "atomic", *_ATOMIC))


@built_in("arg")
def _arg(machine: Machine, position: Term, term: Term, argument: Term) -> Solutions:
    places = range(1, len(term := expect(term, "compound", tuple)))
    for place in places if type(walk(position)) is Var else [expect(position, "integer", int)]:
        if place in places:
            yield ("-", position, argument), ("-", place, term[place])


@built_in("between")
def _between(machine: Machine, low: Term, high: Term, number: Term) -> Solutions:
    low, endless = expect(low, "integer", int), walk(high) in ("inf", "infinite")
    if type(walk(number)) is Var:
        for value in itertools.count(low) if endless else range(low, expect(high, "integer", int) + 1):
            yield number, value
    elif low <= expect(number, "integer", int) and (endless or walk(number) <= expect(high, "integer", int)):
        yield number, number


@built_in("$list_prefix")
def _list_prefix(machine: Machine, term: Term, length: Term, rest: Term) -> bool:
    items, tail = split_list(term)
    return machine.unify(length, len(items)) and machine.unify(rest, tail)


@built_in("sort")
def _sort(machine: Machine, place: Term, order: Term, items: Term, result: Term) -> bool:
    """sort/4: by a whole item or by one argument of it. `@<` and `@>` drop repeats."""
    place, ordering = expect(place, "integer", int), cmp_to_key(compare)
    if (order := expect(order, "atom", str)) not in ("@<", "@=<", "@>", "@>="):
        raise error("domain_error", "order", order)

    def key(item: Term) -> Any:
        if place and not 0 < place < len(expect(item, "compound", tuple)):
            raise error("existence_error", "argument", place, item)
        return ordering(item[place] if place else item)

    ordered = sorted(list_items(items), key=key, reverse=">" in order)
    if "=" not in order:
        ordered = [next(group) for _, group in itertools.groupby(ordered, key)]
    return machine.unify(result, make_list(ordered))


class _Bag:
    """Where findall/3 keeps its answers while it backtracks."""

    def __init__(self) -> None:
        self.items: list[Term] = []


built_in("$new_bag")(lambda machine, bag: machine.unify(bag, _Bag()))
built_in("$put_in_bag")(lambda machine, bag, term: walk(bag).items.append(resolved(term, {})))
built_in("$bag_items")(lambda machine, bag, items, tail: machine.unify(items, make_list(walk(bag).items, tail)))


def defined(machine: Machine, key: Indicator) -> Predicate:
    """The user's predicate of this name, made if need be. It takes the place of a library predicate."""
    if key not in machine.defined:
        if key in CONTROLS or (key in BUILT_IN and key[0] in machine.operators):
            raise error("permission_error", "modify", "static_procedure", ("/", *key))
        machine.procedures[key] = machine.defined[key] = Predicate()
    return machine.defined[key]


def add_clause(machine: Machine, term: Term, first: bool = False, line: int = 0) -> None:
    clause = Clause(term, line)
    defined(machine, (clause.head[0], len(clause.head) - 1)).add(clause, first)


built_in("assert", "assertz")(lambda machine, term: add_clause(machine, term))
built_in("asserta")(lambda machine, term: add_clause(machine, term, first=True))
built_in("$declare")(lambda machine, head: bool(defined(machine, indicator(head))))
built_in("$erase")(lambda machine, head, clause: machine.defined[indicator(head)].erase(walk(clause)))


@built_in("$clause")
def _clause(machine: Machine, head: Term, body: Term, reference: Term) -> Solutions:
    predicate, head = machine.defined.get(indicator(head)), walk(head)
    clauses = predicate.candidates(head) if predicate else []
    for clause in itertools.islice(clauses, len(clauses)):
        if not clause.erased:
            frame = Bindings()
            stored = instance(clause.head, frame) if type(head) is tuple else head
            yield ("", head, body, reference), ("", stored, resolved(clause.body, frame), clause)


@built_in("op")
def _op(machine: Machine, priority: Term, kind: Term, names: Term) -> None:
    if not 0 <= expect(priority, "integer", int) <= 1200:
        raise error("domain_error", "operator_priority", priority)
    if expect(kind, "atom", str) not in KINDS:
        raise error("domain_error", "operator_specifier", kind)
    for name in list_items(names) if is_a(walk(names), "[|]", 2) else [names]:
        if expect(name, "atom", str) in ("", ",", "|"):
            raise error("permission_error", "modify", "operator", name)
        machine.operators.declare(walk(priority), walk(kind), walk(name))
