"""An ELIZA script, and its parser. The notation is that of the appendix of the 1966 paper."""

import re
from dataclasses import dataclass, field
from typing import Any

from hornbook.i18n import tr
from hornbook.symbolic.syntax import BadSyntax, Group, read_sexpressions

PART_NUMBER = re.compile(r"(?<![0-9A-Za-z])[0-9]{1,9}(?![0-9A-Za-z])")
"""In a reassembly rule, the number n stands for the words that the nth element of the pattern matched."""

ANY = 0
Element = int | frozenset[str]
"""In a pattern, `ANY` matches any number of words, n matches exactly n words, and a set matches one of its words."""


@dataclass(frozen=True)
class Reassembly:
    """A reassembly rule: the template of a reply, or a link to another keyword.

    A PRE rule has both, and its template rewrites the sentence. NEWKEY has neither.
    """

    template: str | None = None
    link: str | None = None

    def __str__(self) -> str:
        link = f"(={self.link})" if self.link else ""
        return f"{self.template or ''} {link}".strip() or "NEWKEY"


@dataclass(frozen=True, eq=False)
class Decomposition:
    """A decomposition rule with its reassembly rules. `text` and `line` show the pattern as it stands in the script."""

    pattern: tuple[Element, ...]
    reassemblies: tuple[Reassembly, ...]
    text: str
    line: int


@dataclass
class Keyword:
    """The rank of a keyword, and its decomposition rules in the order in which they are tried."""

    rank: int
    decompositions: list[Decomposition]


@dataclass
class Script:
    """All that ELIZA knows. A word is in upper case where it is compared, and as it was written where it is said.

    Attributes:
        delimiters: The words that end a clause.
        vocabulary: Every word that the script looks for. Text without spaces is split into these words.
    """

    source: str
    greeting: str = ""
    keywords: dict[str, Keyword] = field(default_factory=dict)
    substitutions: dict[str, str] = field(default_factory=dict)
    delimiters: set[str] = field(default_factory=lambda: {"BUT"})
    memory_keyword: str | None = None
    memories: list[Decomposition] = field(default_factory=list)
    vocabulary: set[str] = field(default_factory=set)


def parse_script(text: str, source: object = "the script") -> Script:
    """Read a script: a greeting, and then one s-expression for each keyword."""
    return _ScriptParser(str(source)).parse(read_sexpressions(text.replace("’", "'"), source))


class _ScriptParser:
    def __init__(self, source: str) -> None:
        self._script = Script(source)
        self._words_by_tag: dict[str, set[str]] = {}
        self._line_of_link: dict[str, int] = {}

    def parse(self, items: Group) -> Script:
        script = self._script
        if not items or not isinstance(items[0], Group):
            raise self._error(items[0] if items else items, tr("a script begins with a greeting, such as (HELLO)."))
        script.greeting = self._text(items[0])
        rules = [item for item in items[1:] if item and str(item).upper() != "START"]
        for rule in rules:  # The tags are read first, because a pattern may use a tag before its words are listed.
            if not isinstance(rule, Group) or not isinstance(rule[0], str):
                raise self._error(rule, tr("a rule is a list that begins with its keyword. Check the brackets above."))
            self._extract_tags(rule)
        for rule in rules:
            self._add_rule(rule)
        if "NONE" not in script.keywords:
            raise BadSyntax(script.source, None, tr("a NONE rule is needed, such as (NONE ((0) (PLEASE GO ON)))."))
        for link, line in self._line_of_link.items():
            if link not in script.keywords:
                raise BadSyntax(
                    script.source, line, tr("{link} is not a keyword with rules. Add it, or name another.", link=link)
                )
        script.vocabulary |= script.delimiters
        return script

    def _extract_tags(self, rule: Group) -> None:
        """Record the tags of a rule such as (CAT DLIST(/PET)), and remove them from the rule."""
        for position in range(1, len(rule) - 1):
            tags = _words_after("/", rule[position + 1])
            if str(rule[position]).upper() == "DLIST" and tags:
                for tag in tags:
                    self._words_by_tag.setdefault(tag, set()).add(rule[0].upper())
                del rule[position : position + 2]
                return

    def _add_rule(self, rule: Group) -> None:
        script = self._script
        word = rule[0].upper()
        script.vocabulary.add(word)
        match word, rule[1:]:
            # MEMORY may also be an ordinary keyword. A substitution or a rank then follows it, and not another word.
            case "MEMORY", [str(keyword), *memories] if memories and keyword != "=" and not keyword.isdigit():
                script.memory_keyword = keyword.upper()
                script.memories = [self._memory(item) for item in memories]
                self._line_of_link[keyword.upper()] = rule.line
            case "DELIMITERS", _:
                script.delimiters = set(self._text(rule).upper().split()[1:])
            case _, ["=", str(substitute), *rest]:
                script.substitutions[word] = str(substitute)
                self._add_keyword(word, rest, rule)
            case _, rest:
                self._add_keyword(word, rest, rule)

    def _add_keyword(self, word: str, items: list[Any], rule: Group) -> None:
        rank = int(items.pop(0)) if items and _is_number(items[0]) else 0
        if not items:
            return
        if word in self._script.keywords:
            raise self._error(rule, tr("{word} already has rules. Put them together.", word=word))
        self._script.keywords[word] = Keyword(rank, [self._decomposition(item) for item in items])

    def _decomposition(self, item: Any) -> Decomposition:
        if _words_after("=", item):  # A link alone applies to every sentence.
            return Decomposition((ANY,), (self._reassembly(item, 1),), "(0)", item.line)
        if isinstance(item, str) or len(item) < 2 or any(isinstance(part, str) for part in item):
            example = "((0 YOU ARE 0) (WHY ARE YOU 4))"
            raise self._error(
                item,
                tr(
                    "expected a pattern and replies, as in {example}, not {item}.",
                    example=example,
                    item=_format(item)[:40],
                ),
            )
        pattern = tuple(self._element(element) for element in item[0])
        reassemblies = tuple(self._reassembly(reply, len(pattern)) for reply in item[1:])
        return Decomposition(pattern, reassemblies, _format(item[0]), item.line)

    def _memory(self, item: Any) -> Decomposition:
        if isinstance(item, str) or "=" not in item:
            raise self._error(item, tr("a memory is written as (0 YOUR 0 = EARLIER YOU SAID YOUR 3)."))
        elements = item[: item.index("=")]
        del item[: len(elements) + 1]  # What is left of the item is the template.
        reassembly = Reassembly(self._template(item, len(elements)))
        pattern = tuple(self._element(element) for element in elements)
        return Decomposition(pattern, (reassembly,), _format(elements), item.line)

    def _element(self, item: Any) -> Element:
        if _is_number(item):
            return int(item)
        if tags := _words_after("/", item):
            for tag in tags:
                if tag not in self._words_by_tag:
                    raise self._error(item, tr("no word has the tag {tag}. Add (WORD DLIST(/{tag})).", tag=tag))
            return frozenset(word for tag in tags for word in self._words_by_tag[tag])
        words = [item.upper()] if isinstance(item, str) else _words_after("*", item)
        if not words:
            raise self._error(item, tr("a list in a pattern is (* THIS THAT) or (/TAG)."))
        self._script.vocabulary.update(words)
        return frozenset(words)

    def _reassembly(self, item: Group, part_count: int) -> Reassembly:
        if _words_after("=", item):
            return Reassembly(link=self._link(item))
        match item:
            case [str(word)] if word.upper() == "NEWKEY":
                return Reassembly()
            case [str(word), Group() as template, link] if word.upper() == "PRE" and _words_after("=", link):
                return Reassembly(self._template(template, part_count), self._link(link))
        return Reassembly(self._template(item, part_count))

    def _link(self, item: Group) -> str:
        keyword = " ".join(_words_after("=", item))
        self._line_of_link[keyword] = item.line
        return keyword

    def _template(self, item: Group, part_count: int) -> str:
        text = self._text(item)
        for number in PART_NUMBER.findall(text):
            if not 1 <= int(number) <= part_count:
                raise self._error(
                    item,
                    tr(
                        "the pattern has parts 1 to {part_count}, so there is no part {number}.",
                        part_count=part_count,
                        number=number,
                    ),
                )
        return text

    def _text(self, item: Group) -> str:
        for word in item:
            if isinstance(word, Group):
                raise self._error(word, tr("only words may stand here. Check the brackets."))
        return " ".join(item)

    def _error(self, item: Any, message: str) -> BadSyntax:
        return BadSyntax(self._script.source, item.line, message)


def _format(item: Any) -> str:
    return f"({' '.join(map(_format, item))})" if isinstance(item, list) else str(item)


def _words_after(mark: str, item: Any) -> list[str]:
    """If the item is a list of words that begins with the mark, as `(= WHAT)` and `(=WHAT)` do, return its words."""
    if isinstance(item, Group) and all(isinstance(word, str) for word in item) and "".join(item).startswith(mark):
        return " ".join(item)[1:].upper().split()
    return []


def _is_number(item: Any) -> bool:
    return isinstance(item, str) and bool(PART_NUMBER.fullmatch(item))
