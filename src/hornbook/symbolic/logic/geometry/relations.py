"""What can be said of points, as expressions in their coordinates that are zero when it is true.

The coordinates may be polynomials or numbers. Each relation survives turning and shifting the plane.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from hornbook.symbolic.terms import Term

Value: TypeAlias = Any
Relation: TypeAlias = Callable[..., list[Value]]


class Point(NamedTuple):
    x: Value
    y: Value


def _cross(a: Point, b: Point, c: Point, d: Point) -> Value:
    return (b.x - a.x) * (d.y - c.y) - (b.y - a.y) * (d.x - c.x)


def _dot(a: Point, b: Point, c: Point, d: Point) -> Value:
    return (b.x - a.x) * (d.x - c.x) + (b.y - a.y) * (d.y - c.y)


def square(a: Point, b: Point) -> Value:
    return _dot(a, b, a, b)


def collinear(a: Point, b: Point, c: Point, *more: Point) -> list[Value]:
    return [_cross(a, b, a, point) for point in (c, *more)]


def parallel(a: Point, b: Point, c: Point, d: Point) -> list[Value]:
    return [_cross(a, b, c, d)]


def perpendicular(a: Point, b: Point, c: Point, d: Point) -> list[Value]:
    return [_dot(a, b, c, d)]


def equal_length(a: Point, b: Point, c: Point, d: Point) -> list[Value]:
    return [square(a, b) - square(c, d)]


def equal_angle(a: Point, b: Point, c: Point, d: Point, e: Point, f: Point) -> list[Value]:
    """The same turn takes line BA to BC and line ED to EF: their tangents are equal."""
    return [_cross(b, a, b, c) * _dot(e, d, e, f) - _cross(e, d, e, f) * _dot(b, a, b, c)]


def concyclic(a: Point, b: Point, c: Point, d: Point, *more: Point) -> list[Value]:
    return [equal_angle(a, c, b, a, point, b)[0] for point in (d, *more)]


def concurrent(a: Point, b: Point, c: Point, d: Point, e: Point, f: Point) -> list[Value]:
    """Lines AB and CD divide EF in the same ratio. Three parallels meet at infinity."""
    return [_cross(a, b, a, e) * _cross(c, d, c, f) - _cross(a, b, a, f) * _cross(c, d, c, e)]


def coincide(a: Point, b: Point) -> list[Value]:
    return [a.x - b.x, a.y - b.y]


def midpoint(m: Point, a: Point, b: Point) -> list[Value]:
    return [2 * m.x - a.x - b.x, 2 * m.y - a.y - b.y]


def centroid(g: Point, a: Point, b: Point, c: Point) -> list[Value]:
    return [3 * g.x - a.x - b.x - c.x, 3 * g.y - a.y - b.y - c.y]


def reflection(q: Point, p: Point, a: Point, b: Point) -> list[Value]:
    return [_cross(a, b, a, p) + _cross(a, b, a, q), _dot(p, q, a, b)]


def foot(f: Point, p: Point, a: Point, b: Point) -> list[Value]:
    return collinear(a, b, f) + perpendicular(p, f, a, b)


def intersection(p: Point, a: Point, b: Point, c: Point, d: Point) -> list[Value]:
    return collinear(a, b, p) + collinear(c, d, p)


def circumcentre(o: Point, a: Point, b: Point, c: Point) -> list[Value]:
    return equal_length(o, a, o, b) + equal_length(o, a, o, c)


def orthocentre(h: Point, a: Point, b: Point, c: Point) -> list[Value]:
    return perpendicular(a, h, b, c) + perpendicular(b, h, c, a)


_TRIANGLE = "{1}, {2} and {3} are not collinear"
_FIXING: dict[Relation, str] = {
    midpoint: "",
    centroid: "",
    reflection: "{2} is not {3}",
    foot: "{2} is not {3}",
    intersection: "{1}{2} is not parallel to {3}{4}",
    circumcentre: _TRIANGLE,
    orthocentre: _TRIANGLE,
}
_LINES: list[Relation] = [collinear, parallel, perpendicular, concurrent]
_MEASURES: list[Relation] = [equal_length, equal_angle, concyclic, coincide]
RELATIONS = {one.__name__: one for one in [*_LINES, *_MEASURES, *_FIXING]}
RELATIONS |= {"circumcenter": circumcentre, "orthocenter": orthocentre}
CONSTRUCTIONS = {word: _FIXING[relation] for word, relation in RELATIONS.items() if relation in _FIXING}
"""The relations that fix their first point, and in words when they do."""
QUANTITIES: dict[str, Callable[..., Value]] = {"square": square, "cross": _cross, "dot": _dot}


def equations(fact: Term, points: dict[str, Point], times: Callable[[Value, Value], Value]) -> list[Value]:
    """The expressions that a relation, or an equation between quantities, makes zero."""

    def quantity(term: Term) -> Value:
        if type(term) is int:
            return term + 0 * next(iter(points.values())).x
        if term[0] in QUANTITIES:
            return QUANTITIES[term[0]](*(points[name] for name in term[1:]))
        one, other = map(quantity, term[1:])
        return times(one, other) if term[0] == "*" else one + other if term[0] == "+" else one - other

    return [quantity(fact)] if fact[0] == "=" else RELATIONS[fact[0]](*(points[name] for name in fact[1:]))
