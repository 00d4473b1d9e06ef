"""A game that is given as its tree, with a number at each leaf, as on an exam paper."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import Any

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.lessons.inputs import parse_number
from hornbook.symbolic.games.game import Game

Tree = Any
"""A number, or a list of trees."""

Node = tuple[int, ...]
"""The moves that lead to a node from the root."""

EXAMPLE = "[[3 5] [6 9]] [[1 2] [0 -1]] [[4 8] [7 6]]"
MAX_DEPTH = 6
_MAX_LEAVES = 36
_MAX_INNER_NODES = 40
_LARGEST_LEAF = 9999
_TOKEN = re.compile(r"[\[\];]|[^\[\];,\s]+")
_PUNCTUATION = str.maketrans("(){}【】、−\n", "[][][],-;", "'\"")


class TreeGame(Game[Node, int]):
    """MAX is side 0, and MIN is side 1. The leaves' values are MAX's.

    Attributes:
        nodes: Every node, level by level.
        names: An inner node has a letter. A leaf has its parent's letter and its number there, such as B2.
    """

    start = ()
    sides = ("MAX", "MIN")

    def __init__(self, tree: Tree, first: int = 0, from_right: bool = False) -> None:
        self.tree = tree
        self.first = first
        self.from_right = from_right
        self.nodes: list[Node] = [()]
        for node in self.nodes:
            self.nodes += self.children(node)
        self.leaves = [node for node in self.nodes if not self.children(node)]
        self.inner_nodes = [node for node in self.nodes if self.children(node)]
        if len(self.leaves) > _MAX_LEAVES or len(self.inner_nodes) > _MAX_INNER_NODES or self.depth > MAX_DEPTH:
            raise _too_large()
        letters = [*ascii_uppercase, *(f"A{letter}" for letter in ascii_uppercase)]
        self.names = dict(zip(self.inner_nodes, letters, strict=False))
        self.names |= {leaf: f"{self.names[leaf[:-1]]}{leaf[-1] + 1}" for leaf in self.leaves}

    @property
    def depth(self) -> int:
        """The plies to the deepest leaf."""
        return len(self.nodes[-1])

    def subtree(self, node: Node) -> Tree:
        """What is below a node. Below a leaf there is still that leaf."""
        tree = self.tree
        for move in node:
            tree = tree[move] if isinstance(tree, list) else tree
        return tree

    def children(self, node: Node) -> list[Node]:
        """From left to right."""
        tree = self.subtree(node)
        return [(*node, move) for move in range(len(tree))] if isinstance(tree, list) else []

    def for_max(self, node: Node, value: float) -> float:
        """Turn a value for the side to move into a value for MAX, or the other way round."""
        return -value if self.turn(node) else value

    def turn(self, state: Node) -> int:
        return (self.first + len(state)) % 2

    def moves(self, state: Node) -> Sequence[int]:
        """A leaf above the deepest level has one move, a pass, so that every line is as long as the search is deep."""
        moves = range(len(self.children(state)) or 1)
        return moves[::-1] if self.from_right else moves

    def play(self, state: Node, move: int) -> Node:
        return (*state, move)

    def outcome(self, state: Node) -> None:
        return None

    def estimate(self, state: Node) -> Any:
        return self.for_max(state, self.subtree(state))


def parse_tree(name: str, text: str) -> Tree:
    """Brackets hold the children of one node. A semicolon also separates nodes, as it separates a matrix's rows."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).translate(_PUNCTUATION))
    depth = 0
    for token in tokens:
        depth += (token == "[") - (token == "]")
        if depth > MAX_DEPTH:
            raise _too_large()
        if depth < 0:
            break
    if depth != 0:
        raise HornbookError(tr("The brackets of {name} do not match.", name=name) + _example())
    tree = _parse_children(name, iter(tokens))
    return tree[0] if len(tree) == 1 and isinstance(tree[0], list) else tree


def grouped(leaves: list[float], branching: int | None) -> Tree:
    """The full tree with these leaves. By default its branching factor is the smallest that fits."""
    count = len(leaves)
    fitting = [b for b in range(2, count + 1) if any(b**depth == count for depth in range(1, MAX_DEPTH + 1))]
    if branching is not None and branching not in fitting:
        problem = tr(
            "A full tree with branching factor {b} has {b}, {square} or another power of {b} leaves, not {count}.",
            b=branching,
            square=branching**2,
            count=count,
        )
        raise HornbookError(problem + _example())
    size = branching or min(fitting, default=1)
    tree: Tree = leaves
    while len(tree) > size:
        tree = [tree[first : first + size] for first in range(0, len(tree), size)]
    return tree


def _parse_children(name: str, tokens: Iterator[str]) -> list[Tree]:
    """Read as far as the closing bracket."""
    rows: list[list[Tree]] = [[]]
    for token in tokens:
        if token == "]":
            break
        if token == ";":
            rows.append([])
        else:
            rows[-1].append(_parse_children(name, tokens) if token == "[" else _parse_leaf(name, token))
    rows = [row for row in rows if row]
    if not rows:
        raise HornbookError(tr("A node of {name} has no children.", name=name) + _example())
    return rows[0] if len(rows) == 1 else [row[0] if len(row) == 1 else row for row in rows]


def _parse_leaf(name: str, text: str) -> float:
    value = parse_number(name, text)
    if abs(value) > _LARGEST_LEAF:
        raise HornbookError(tr("A leaf's value must be from -{most} to {most}.", most=_LARGEST_LEAF))
    return value


def _example() -> str:
    return tr(' An example is "{example}".', example=EXAMPLE)


def _too_large() -> HornbookError:
    return HornbookError(
        tr(
            "The largest tree that can be shown has {leaves} leaves, {inner} other nodes and a depth of {depth}.",
            leaves=_MAX_LEAVES,
            inner=_MAX_INNER_NODES,
            depth=MAX_DEPTH,
        )
    )
