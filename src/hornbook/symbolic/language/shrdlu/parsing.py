"""Parsing by Earley's algorithm, which finds every parse tree that the ambiguous grammar of the language allows."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, product
from typing import Any

import lark
from lark.lexer import Lexer

from hornbook.i18n import tr
from hornbook.symbolic.language.shrdlu.chinese import is_chinese
from hornbook.symbolic.language.shrdlu.failures import SentenceFailure
from hornbook.symbolic.language.shrdlu.lexicon import KEYWORD, LEXICON, NEW, TaggedWord
from hornbook.symbolic.language.shrdlu.semantics import ParseTree, logical_form

MAX_WORDS = 50
MAX_RELATIONS = 7
"""The limit on the relations of one clause. Each further "on" or "in" gives it three times as many readings."""


def parse(words: Sequence[TaggedWord], start: str = "sentence") -> list[list[Any]]:
    """Return the logical form of each reading. They are in groups of equally likely readings, with the likeliest first.

    People mostly attach a phrase such as "in the box" to the nearest noun. This preference is called late closure.
    """
    _check_length(words)
    _check_tense(words)
    parser = _parser("chinese" if is_chinese(" ".join(word.text for word in words)) else "english")
    terminals = {terminal.pattern.value: terminal.name for terminal in parser.terminals}
    tokens = []
    for position, word in enumerate(words):
        terminal = terminals.get(word.meaning, NEW) if word.category == KEYWORD else word.category
        tokens.append(lark.Token(terminal, word.meaning, start_pos=position))
    try:
        forest = parser.parse(tokens, start)
    except lark.UnexpectedInput as error:
        raise _syntax_error(words, getattr(error, "token", None)) from None
    groups = defaultdict(list)
    for tree in _trees(forest):
        groups[_count_far_attachments(tree)].append(logical_form(tree, words))
    return [list(dict.fromkeys(groups[count])) for count in sorted(groups)]


def _trees(node: Any) -> Iterator[Any]:
    """Yield each tree of a parse forest. In the forest, the children of an `_ambig` node are alternatives."""
    if isinstance(node, lark.Token):
        yield node
    elif node.data == "_ambig":
        for alternative in node.children:
            yield from _trees(alternative)
    else:
        for children in product(*map(_trees, node.children)):
            yield lark.Tree(node.data, list(children))


def _count_far_attachments(tree: ParseTree) -> int:
    """Count the modifiers that are not next to their noun, because another of its modifiers stands between."""
    count = 0
    for node in tree.iter_subtrees():
        if node.data in ("nominal", "indefinite"):
            modifiers = [child for child in node.children if isinstance(child, lark.Tree) and child.data != "adjective"]
            count += len(modifiers[1:])
    return count


def _check_length(words: Sequence[TaggedWord]) -> None:
    relations = [word for word in words if word.category in ("RELATION", "VERB") or word.meaning == "of"]
    relative_pronouns = [word for word in words if word.meaning in ("which", "that", "比")]
    if len(words) > MAX_WORDS or max(len(relations), len(relative_pronouns)) > MAX_RELATIONS:
        raise SentenceFailure(tr("That is too long for me. Please say it in shorter sentences."))


def _check_tense(words: Sequence[TaggedWord]) -> None:
    """Refuse "did the box contain a block?". The robot remembers its own actions, but no earlier state of the world."""
    for word, following in pairwise(words):
        if word.text == "did" and following.meaning not in ("you", "i"):
            raise SentenceFailure(tr('I understand "did" only in a question about what I did.'))


def _syntax_error(words: Sequence[TaggedWord], token: lark.Token | None) -> SentenceFailure:
    """Explain why the parser stopped at this token. An unknown word is the likeliest cause."""
    stop = len(words)
    if token and token.start_pos is not None:
        stop = token.start_pos
    hint = tr('Say "help" for examples.')
    unknown = [word.text[:40] for word in words[: stop + 1] if word.category == NEW]
    if unknown:
        nearest = difflib.get_close_matches(unknown[-1], LEXICON, n=1, cutoff=0.75)
        if nearest:
            hint = tr('Did you mean "{word}"?', word=nearest[0])
        return SentenceFailure(tr('I don\'t know the word "{word}". {hint}', word=unknown[-1], hint=hint))
    if stop < len(words):
        return SentenceFailure(tr('I lost the thread at "{word}". {hint}', word=words[stop].text, hint=hint))
    return SentenceFailure(tr("That sentence seems unfinished. {hint}", hint=hint))


class _TokenLexer(Lexer):
    """A lexer that does nothing, because the tagger has already made the tokens."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, tokens: Any) -> Iterator[lark.Token]:  # type: ignore[override]
        return iter(tokens)


@cache
def _parser(language: str) -> lark.Lark:
    return lark.Lark.open(
        f"{language}.lark",
        rel_to=__file__,
        lexer=_TokenLexer,
        ambiguity="explicit",
        keep_all_tokens=True,
        start=["sentence", "reply"],
    )
