"""Other ways to say a plain sentence, and the words whose meaning a semantic network cannot hold."""

import re
from collections.abc import Callable

from hornbook.errors import HornbookError
from hornbook.i18n import tr

_TENSES = "was were will would shall did had been wasn't weren't won't didn't yesterday tomorrow"
_MODALS = "may might must should could probably perhaps maybe always usually often sometimes rarely seldom hardly"
_QUANTIFIERS = "most many few several only none nobody nothing everyone everybody everything someone something anything"
_CONNECTIVES = "but because unless except neither nor either when why how whose there"
_CHINESE = "也许 可能 曾经 将会 大多数 有些 只有 都 为什么"
_NOT_UNDERSTOOD = frozenset(f"{_TENSES} {_MODALS} {_QUANTIFIERS} {_CONNECTIVES} {_CHINESE}".split())
_PERSONAL_NAMES = ("will", "may")
_PARAPHRASES = {
    r"\b(what|who|where)'s ": r"\1 is ",
    r"^(?:is|are) (.+) able to ": r"can \1 ",
    r" (?:is|are) (not )?able to ": r" can \1",
    r" (?:is|are) unable to ": " cannot ",
    r" (is|are|can|has|have) never ": r" \1 not ",
    r" never ": " does not ",
}


def not_understood(word: str) -> HornbookError:
    """Return the error for a word that would change the meaning of a sentence in a way that no link can hold."""
    return HornbookError(
        tr(
            "{word!r} is not understood here. Say one plain thing in the present tense, such as: birds can fly. "
            "If the word is part of a name, put the name in quotes.",
            word=word,
        )
    )


def paraphrase(line: str, is_known: Callable[[str], bool]) -> str:
    """Rewrite a line in lower case in the plain forms that the parser reads, or refuse it."""
    line = line.removeprefix("is it true that ")
    unquoted = re.sub(r'"[^"]+"|“[^”]+”', "name", line)
    for position, word in enumerate(re.split(r"[\s,]+", unquoted)):
        is_a_name = word in _PERSONAL_NAMES and is_known(word)
        begins_a_clause = position > 0 and word in ("that", "which", "where", "if")
        if begins_a_clause or (word in _NOT_UNDERSTOOD and not is_a_name):
            raise not_understood(word)
    if " and " in line and not line.startswith("if ") and unquoted == line:  # wings, feathers and a beak
        line = re.sub(r", ?(and )?", " and ", line)
    for pattern, plain in _PARAPHRASES.items():
        line = re.sub(pattern, plain, line)
    possessive = re.search(r"(?<= )(\??\w+)'s (\w+)$", line)
    if possessive and re.search(r"\b(is|are)\b", line) and not is_known(possessive[0]):
        return f"{line[: possessive.start()]}the {possessive[2]} of {possessive[1]}"
    return line
