"""Parsing the symbolic systems' files, with a lark grammar or as s-expressions. A syntax error names its line."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hornbook.errors import HornbookError
from hornbook.i18n import tr

if TYPE_CHECKING:
    import lark

MAX_NESTING = 200
"""Text that is nested deeper is refused, so plain recursion is safe on everything that has been parsed."""

_MAX_SYMBOLS_PER_LEVEL = 8
"""No level of nesting, in any of our grammars, puts this many symbols on the parser's stack."""


class BadSyntax(HornbookError):
    """A mistake at a known line. `source` is a file's name, or words such as "the goal"."""

    def __init__(self, source: object, line: int | None, message: str) -> None:
        if line:
            super().__init__(tr("{source}, line {line}: {message}", source=source, line=line, message=message))
        else:
            super().__init__(tr("{source}: {message}", source=source, message=message))


def too_deep(source: object, line: int | None) -> BadSyntax:
    """Return the error for text that is nested more than `MAX_NESTING` levels deep."""
    return BadSyntax(
        source,
        line,
        tr("nested more than {max_nesting} levels deep. Split it into smaller parts.", max_nesting=MAX_NESTING),
    )


class Grammar:
    """An LALR grammar in lark's notation. It is compiled when it is first used.

    An error message calls a terminal by its text, or else by its name in lower case. So choose names that a user can
    read, such as `FILE_NAME`. Write lists with `*` or `+`, because each step of a recursive rule is a level of nesting.

    Args:
        rules: The grammar.
        starts: The start symbols. The first is the default.
        kinds: Words that an error message uses for a whole group of terminals, as in `{"a sign": "PLUS '-'"}`.
    """

    def __init__(self, rules: str, starts: Iterable[str] = ("start",), kinds: Mapping[str, str] | None = None) -> None:
        self._rules = rules
        self._starts = list(starts)
        self._kinds = {terminal: kind for kind, terminals in (kinds or {}).items() for terminal in terminals.split()}

    @cached_property
    def _parser(self) -> "lark.Lark":
        import lark

        return lark.Lark(self._rules, parser="lalr", start=self._starts, propagate_positions=True)

    def parse(self, text: str, source: object, start: str | None = None) -> "lark.Tree[lark.Token]":
        """Return the parse tree of a text. Each token has a `line`, and each non-empty subtree has a `meta.line`."""
        import lark

        parser = self._parser.parse_interactive(text, start or self._starts[0])
        token = None
        try:
            for token in parser.iter_parse():
                if len(parser.parser_state.state_stack) > _MAX_SYMBOLS_PER_LEVEL * MAX_NESTING:
                    raise too_deep(source, token.line)
            tree = parser.feed_eof(token)
        except lark.UnexpectedCharacters as error:
            raise self._unexpected(source, error.line, repr(error.char), parser.accepts()) from None
        except lark.UnexpectedToken as error:
            found = tr("the end") if error.token.type == "$END" else repr(error.token[:40])
            raise self._unexpected(source, error.line, found, parser.accepts()) from None
        # A left-recursive rule makes a deep tree without a deep stack, so the depth of the tree is measured too.
        level = [tree]
        for _ in range(MAX_NESTING):
            level = [child for node in level for child in getattr(node, "children", ()) if isinstance(child, lark.Tree)]
        if level:
            raise too_deep(source, getattr(level[0].meta, "line", None))
        return tree

    def read(self, text: str, source: object, builder: "lark.Transformer[Any, Any]", start: str | None = None) -> Any:
        """Parse a text, and return what `builder` makes of its tree. The builder may raise `BadSyntax` itself."""
        import lark

        try:
            return builder.transform(self.parse(text, source, start))
        except lark.exceptions.VisitError as error:
            raise error.orig_exc from None

    def _unexpected(self, source: object, line: int, found: str, expected: Iterable[str]) -> BadSyntax:
        *others, last = sorted({self._describe(name) for name in expected}) or [tr("nothing more")]
        choices = tr("{others} or {last}", others=", ".join(others), last=last) if others else last
        return BadSyntax(source, line, tr("expected {choices}, but found {found}.", choices=choices, found=found))

    def _describe(self, terminal: str) -> str:
        """Return the words that an error message uses for a terminal."""
        if terminal == "$END":
            return tr("the end")
        pattern = self._parser.get_terminal(terminal).pattern
        description = repr(pattern.value) if pattern.type == "str" else terminal.strip("_").lower().replace("_", " ")
        kind = self._kinds.get(terminal) or self._kinds.get(description)
        return tr(kind) if kind else description


class Symbol(str):
    """A word of an s-expression."""

    line: int


class Group(list[Any]):
    """A bracketed list of `Symbol`s and `Group`s. Its line is that of the opening bracket."""

    line: int


_TOKEN = re.compile(r"[()]|[^\s()]+")


def read_sexpressions(text: str, source: object) -> Group:
    """Return all the s-expressions of a text, in their original case. A `;` starts a comment."""
    stack = [Group()]
    stack[0].line = 1
    for number, line in enumerate(text.split("\n"), 1):
        for token in _TOKEN.findall(line.partition(";")[0]):
            if token == ")":
                if len(stack) == 1:
                    raise BadSyntax(source, number, tr("this ')' closes nothing. Remove it, or add a '(' before it."))
                stack.pop()
                continue
            item = Group() if token == "(" else Symbol(token)
            item.line = number
            stack[-1].append(item)
            if isinstance(item, Group):
                if len(stack) > MAX_NESTING:
                    raise too_deep(source, number)
                stack.append(item)
    if len(stack) > 1:
        raise BadSyntax(source, stack[-1].line, tr("this '(' is never closed. Add the missing ')'."))
    return stack[0]
