"""Parsing Prolog.

A grammar finds the clauses and the brackets. The operators are then parsed with the current operator table, which a
program can change.
"""

import math
import re
import sys
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from lark import Token

from hornbook.i18n import tr
from hornbook.symbolic.logic.prolog.full_width import with_ascii_punctuation
from hornbook.symbolic.logic.prolog.operators import Operator, Operators
from hornbook.symbolic.logic.prolog.values import NIL, TEXT_KINDS, make_list
from hornbook.symbolic.syntax import BadSyntax, Grammar
from hornbook.symbolic.terms import Scope, Term, Var

_NUMBER = r"0'(?:\\.|''|[^\\])|0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+|[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
_GRAMMAR = Grammar(
    r"""
    start: clause*
    clause: _item+ _FULL_STOP
    goal: _item+ _FULL_STOP?
    _item: NAME | NUMBER | QUOTED_TEXT | OPERATOR | round | square | curly
    round: "(" _item+ ")"
    square: "[" _item* "]"
    curly: "{" _item* "}"
    _FULL_STOP.2: /\.(?=\s|%|$)/
    NAME: /[^\W0-9]\w*/
    QUOTED_TEXT: /'(?>\\[x0-7][\da-fA-F]*\\|\\(.|\n)|''|[^'\\])*'/ | /`[^`\n]*`/
        | /"(?>\\[x0-7][\da-fA-F]*\\|\\(.|\n)|""|[^"\\])*"/
    OPERATOR: /[-+*\/\\^<>=~:.?@#&$¬×÷←-⋿]+|[!;,|]/
    COMMENT.3: /%[^\n]*|\/\*[\s\S]*?\*\//
    %ignore COMMENT
    %ignore /\s+/
    """
    + f"NUMBER: /{_NUMBER}/",
    starts=("start", "goal"),
)
_ESCAPE_SEQUENCE = (
    r"(?P<skipped>\\c\s*)|\\x(?P<hex>[\da-fA-F]+)\\?|\\u(?P<unicode>[\da-fA-F]{4})|\\(?P<octal>[0-7]+)\\?"
    r"|\\(?P<letter>.)"
)
_ESCAPES = dict(zip("abefnrstv\\'\"`\n", [*"\a\b\x1b\f\n\r \t\v\\'\"`", ""], strict=True))


class ParsedTerm(NamedTuple):
    """A term, its variables by name, and the line on which it starts."""

    term: Term
    variables: Scope
    line: int


def read_clauses(
    text: str, source: str, operators: Operators, double_quotes: Callable[[], str] = lambda: "string"
) -> Iterator[ParsedTerm]:
    """Yield the clauses one at a time, because a directive can change how the clauses after it are parsed."""
    if text.startswith("#!"):  # The first line of a script is for the operating system.
        text = "%" + text
    for clause in _GRAMMAR.parse(with_ascii_punctuation(text), source).children:
        yield _TermParser(source, operators, double_quotes()).read(clause)


def read_goal(text: str, operators: Operators, double_quotes: str = "string") -> ParsedTerm:
    """Parse a query. The `?-` before it and the full stop after it are optional."""
    tree = _GRAMMAR.parse(with_ascii_punctuation(text).strip().removeprefix("?-"), tr("the goal"), "goal")
    return _TermParser(tr("the goal"), operators, double_quotes).read(tree)


def read_number(text: str) -> float | None:
    """Parse a number in any of Prolog's notations. Return None if the text is not one."""
    found = re.fullmatch(rf"([+-]?)({_NUMBER})", text)
    if not found:
        return None
    sign = -1 if found[1] == "-" else 1
    digits = found[2]
    if digits.startswith("0'\\"):  # This is the code of an escaped character, such as 0'\n.
        return sign * ord(_ESCAPES.get(digits[3], digits[3]))
    if digits.startswith("0'"):
        return sign * ord(digits[2])
    if digits[:2] in ("0x", "0o", "0b"):
        return sign * int(digits, 0)
    if digits.replace("_", "").isdigit():
        return sign * int(Decimal(digits))
    return sign * float(digits) if math.isfinite(float(digits)) else None


class _Operand(NamedTuple):
    term: Term
    is_bare_atom: bool = False
    """Whether it is an atom with no quotes and no arguments, which may turn out to be a prefix operator."""


class _PendingOperator(NamedTuple):
    """An operator whose term has not been built yet."""

    name: str
    operator: Operator
    arity: int


class _TermParser:
    """Parses one clause or query. Its `items` are tokens, and subtrees for the parts in brackets."""

    def __init__(self, source: str, operators: Operators, double_quotes: str) -> None:
        self._source = source
        self._operators = operators
        self._scope = Scope()
        self._quotes = {"'": "atom", '"': double_quotes, "`": "codes"}

    def read(self, tree: Any) -> ParsedTerm:
        return ParsedTerm(self._term(tree.children, tree.meta.line), self._scope, tree.meta.line)

    def _term(self, items: list[Any], line: int) -> Term:
        """Parse by operator precedence. The two explicit stacks keep a long clause body from recursing deeply."""
        operands: list[tuple[Term, int]] = []  # Each term has the priority of its principal operator.
        pending: list[_PendingOperator] = []
        expects_operand = True
        position = 0
        while position < len(items):
            item = items[position]
            line = _position_of(item).line
            if expects_operand:
                operand, position = self._parse_operand(items, position)
                prefix = self._operators.prefix.get(operand.term) if operand.is_bare_atom else None
                if prefix and self._starts_a_term(items, position):
                    pending.append(_PendingOperator(operand.term, prefix, 1))
                else:
                    operands.append((operand.term, 0))
                    expects_operand = False
                continue
            position += 1
            current = self._infix_or_postfix(item, items, position, line)
            name, operator, arity = current
            while pending and _binds_first(pending[-1].operator, operator):
                _reduce(operands, pending.pop())
            _, left_priority = operands[-1]
            if left_priority > operator.left:
                raise BadSyntax(
                    self._source, line, tr("{name!r} clashes with the operator before it. Add brackets.", name=name)
                )
            if arity == 2:
                pending.append(current._replace(name=";") if name == "|" else current)
                expects_operand = True
            else:
                _reduce(operands, current)
        if expects_operand:
            raise BadSyntax(self._source, line, tr("a term is missing, after an operator or beside a comma."))
        while pending:
            _reduce(operands, pending.pop())
        term, _ = operands[0]
        return term

    def _infix_or_postfix(self, item: Any, items: list[Any], next_position: int, line: int) -> _PendingOperator:
        """Return the operator that follows an operand. A name that can be either is infix if a term comes next."""
        name = str(item) if isinstance(item, Token) else "("
        infix = self._operators.infix.get(name)
        postfix = self._operators.postfix.get(name)
        if infix and (not postfix or self._starts_a_term(items, next_position)):
            return _PendingOperator(name, infix, 2)
        if postfix:
            return _PendingOperator(name, postfix, 1)
        message = tr("expected an operator, a comma or a full stop before {name!r}.", name=name[:40])
        if name == "(":
            message += tr(" A '(' must touch the name before it.")
        raise BadSyntax(self._source, line, message)

    def _starts_a_term(self, items: list[Any], position: int) -> bool:
        """Tell whether a term starts here. If not, the operator before it is only an atom, as in `- = X`."""
        if position == len(items):
            return False
        item = items[position]
        if not isinstance(item, Token) or item not in self._operators.infix or item in self._operators.prefix:
            return True
        return item not in ",|" and _adjacent_kind(items, position) == "round"

    def _parse_operand(self, items: list[Any], position: int) -> tuple[_Operand, int]:
        """Return the operand that starts at this position, and the position after it."""
        item = items[position]
        adjacent = _adjacent_kind(items, position)
        line = _position_of(item).line
        if not isinstance(item, Token):
            return _Operand(self._bracketed(item)), position + 1
        if item.type == "NUMBER" or (item == "-" and adjacent == "NUMBER"):
            end = position + 2 if item == "-" else position + 1
            number = read_number("".join(items[position:end]))
            if number is None:
                raise BadSyntax(self._source, line, tr("this number is too large for a float."))
            return _Operand(number), end
        if item in (",", "|"):
            raise BadSyntax(self._source, line, tr("a term is missing before {item!r}.", item=str(item)))
        term = self._token_value(item)
        if adjacent != "round":
            return _Operand(term, is_bare_atom=type(term) is str and item.type != "QUOTED_TEXT"), position + 1
        if type(term) is not str:
            raise BadSyntax(
                self._source, line, tr("{item} cannot take arguments. Start its name in lower case.", item=item[:40])
            )
        arguments = self._arguments(items[position + 1].children, line)
        return _Operand((term, *arguments)), position + 2

    def _token_value(self, token: Token) -> Term:
        """Return the variable, the atom or the text that a token stands for."""
        if token.type == "QUOTED_TEXT":
            return TEXT_KINDS[self._quotes[token[0]]](self._unescape(token))
        if token == "_":
            return Var()
        if token[0] == "_" or token[0].isupper():
            return self._scope[str(token)]
        return sys.intern(str(token))

    def _unescape(self, token: Token) -> str:
        """Return the text between the quotes, with each escape sequence and each doubled quote replaced."""
        quote = token[0]

        def replacement(found: re.Match[str]) -> str:
            if found[0] == quote * 2:
                return quote
            if found["skipped"]:
                return ""
            if found["letter"] in _ESCAPES:
                return _ESCAPES[found["letter"]]
            if not found["letter"]:
                code = int(found["octal"], 8) if found["octal"] else int(found["hex"] or found["unicode"], 16)
                if code <= sys.maxunicode:
                    return chr(code)
            raise BadSyntax(
                self._source, token.line, tr("unknown escape {found}. Write a backslash twice.", found=found[0])
            )

        return re.sub(f"{_ESCAPE_SEQUENCE}|{quote * 2}", replacement, token[1:-1], flags=re.DOTALL)

    def _bracketed(self, tree: Any) -> Term:
        items = tree.children
        line = tree.meta.line
        if tree.data == "round":
            return self._term(items, line)
        if tree.data == "curly":
            return ("{}", self._term(items, line)) if items else "{}"
        if not items:
            return NIL
        first, *tails = _split(items, "|")
        if len(tails) > 1 or (tails and len(_split(tails[0], ",")) > 1):
            raise BadSyntax(
                self._source, line, tr("a list has one term after its '|', which stands for the rest of it.")
            )
        elements = self._arguments(first, line)
        return make_list(elements, self._term(tails[0], line) if tails else NIL)

    def _arguments(self, items: list[Any], line: int) -> list[Term]:
        return [self._term(part, line) for part in _split(items, ",")]


def _binds_first(earlier: Operator, later: Operator) -> bool:
    """Tell whether the operand between two operators belongs to the earlier one."""
    return earlier.priority <= later.left or earlier.right < later.priority


def _reduce(operands: list[tuple[Term, int]], pending: _PendingOperator) -> None:
    """Replace the operands on top of the stack by the term that this operator makes of them."""
    arguments = [term for term, _ in operands[-pending.arity :]]
    operands[-pending.arity :] = [((pending.name, *arguments), pending.operator.priority)]


def _position_of(item: Any) -> Any:
    return item if isinstance(item, Token) else item.meta


def _adjacent_kind(items: list[Any], position: int) -> str | None:
    """Return the kind of the next item, or None if a space comes before it."""
    for after in items[position + 1 : position + 2]:
        if _position_of(after).start_pos == _position_of(items[position]).end_pos:
            return after.type if isinstance(after, Token) else str(after.data)
    return None


def _split(items: list[Any], separator: str) -> list[list[Any]]:
    parts: list[list[Any]] = [[]]
    for item in items:
        if isinstance(item, Token) and item == separator:
            parts.append([])
        else:
            parts[-1].append(item)
    return parts
