"""Parsing a construction: a sequence of points, each free or defined by earlier points, and then the claims."""

import inspect
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from lark import Token

from hornbook.errors import unknown
from hornbook.i18n import tr
from hornbook.symbolic.logic.geometry.relations import CONSTRUCTIONS, QUANTITIES, RELATIONS
from hornbook.symbolic.syntax import BadSyntax, Grammar
from hornbook.symbolic.terms import Term, show, subterms

MAX_POINTS = 60

_GRAMMAR = Grammar(r"""
    start: (_statement? _END_OF_LINE)*
    _statement: free | built | placed | claim
    free: _POINTS NAME (","? NAME)*
    built: NAME "=" call
    placed: NAME "where"i _facts
    claim: "prove"i _facts
    _facts: fact (("," | "and"i) fact)*
    ?fact: call | sum EQUALS sum -> operation
    ?sum: product | sum PLUS_OR_MINUS product -> operation
    ?product: factor | product TIMES factor -> operation
    ?factor: call | WHOLE_NUMBER | "(" sum ")"
    call: NAME "(" NAME (","? NAME)* ")"
    _POINTS.1: /points?\b/i
    EQUALS: "="
    TIMES: "*"
    PLUS_OR_MINUS: /[+-]/
    WHOLE_NUMBER: /[0-9]{1,20}/
    NAME: /[^\W\d][\w']*/
    _END_OF_LINE: /[\n;]/
    %ignore /[^\S\n]+|[#%][^\n]*/
""")


@dataclass(frozen=True)
class PointDefinition:
    """A point, and the facts that place it. A free point has none."""

    point: str
    facts: list[Term]
    line: int


@dataclass(frozen=True)
class Construction:
    """The points of a figure in their order, and the claims about them. `source` is what an error calls the text."""

    source: str
    definitions: list[PointDefinition]
    claims: list[Term]


def read_construction(text: str, source: str) -> Construction:
    """Parse a construction. `source` is what an error calls the text."""
    construction = Construction(source, [], [])
    points = list[str]()

    def introduce(name: Any) -> None:
        if name in points:
            raise BadSyntax(
                source, name.line, tr("there is already a point {name}. Give this one another name.", name=name)
            )
        if len(points) == MAX_POINTS:
            raise BadSyntax(
                source, name.line, tr("a figure may have up to {max_points} points.", max_points=MAX_POINTS)
            )
        points.append(str(name))

    statements: list[Any] = _GRAMMAR.parse(unicodedata.normalize("NFKC", text) + "\n", source).children
    for statement in statements:
        parts = statement.children
        line = statement.meta.line
        if statement.data == "claim":
            construction.claims.extend(_term(part, RELATIONS, points, source) for part in parts)
        elif statement.data == "free":
            for name in parts:
                introduce(name)
                construction.definitions.append(PointDefinition(str(name), [], line))
        else:
            name, *facts = parts
            introduce(name)
            allowed = RELATIONS
            is_constructed = statement.data == "built"
            if is_constructed:  # `M = midpoint(A, B)` means `M where midpoint(M, A, B)`.
                allowed = {word: RELATIONS[word] for word in CONSTRUCTIONS}
                facts[0].children.insert(1, name)
            terms = [_term(fact, allowed, points, source, is_constructed) for fact in facts]
            if any(name not in subterms(term) for term in terms):
                raise BadSyntax(
                    source, line, tr("each condition here must mention {name}, the point that it places.", name=name)
                )
            construction.definitions.append(PointDefinition(str(name), terms, line))
    if not construction.claims or not points:
        raise BadSyntax(
            source, None, tr("there is no claim about points. End with a line like: prove collinear(D, E, F)")
        )
    return construction


def _term(
    tree: Any, allowed: Mapping[str, Callable[..., Any]], points: list[str], source: str, is_constructed: bool = False
) -> Term:
    """Convert a parse tree to a term. It may use only the `allowed` words and the `points` introduced so far."""
    if isinstance(tree, Token):
        return int(tree)
    if tree.data == "operation":
        one, operator, other = tree.children
        return str(operator), _term(one, QUANTITIES, points, source), _term(other, QUANTITIES, points, source)
    word, *names = map(str, tree.children)
    word = word.lower()
    if word not in allowed:
        raise BadSyntax(source, tree.meta.line, str(unknown(tr("word"), word, allowed)))
    if undefined := [name for name in names if name not in points]:
        raise BadSyntax(
            source,
            tree.meta.line,
            tr("there is no point {undefined} yet. Introduce it on an earlier line.", undefined=undefined[0]),
        )
    parameters = inspect.signature(allowed[word]).parameters
    min_points = len(parameters.keys() - {"more"})
    max_points = MAX_POINTS if "more" in parameters else min_points
    if not min_points <= len(names) <= max_points:
        implicit = 1 if is_constructed else 0  # In `M = midpoint(A, B)`, M is not written as an argument.
        message = tr(
            "{word} takes {min_points} points, not {count}.",
            word=word,
            min_points=min_points - implicit,
            count=len(names) - implicit,
        )
        raise BadSyntax(source, tree.meta.line, message)
    return word, *names


def format_fact(fact: Term, outer: str = "=") -> str:
    """Write a relation or an equation. `outer` is the operator around it, which decides whether it needs brackets."""
    if type(fact) is int or fact[0] not in ("=", "+", "-", "*"):
        return show(fact)
    operator, left, right = fact
    left_text = format_fact(left, "*" if operator == "*" else "=")
    text = f"{left_text} {operator} {format_fact(right, operator)}"
    return f"({text})" if operator in "+-" and outer in "*-" else text
