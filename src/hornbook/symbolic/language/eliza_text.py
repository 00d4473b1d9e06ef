"""ELIZA's handling of text: splitting a line into words, matching a pattern quickly, and joining words again."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from hornbook.symbolic.language.eliza_script import ANY, Element

PUNCTUATION = ",.?!;:，。？！；：、…"
"""The marks that end a clause."""

Parts = list[Sequence[str]]
"""The words that each element of a pattern matched."""

_HAN = "\u3400-\u9fff\U00020000-\U0003134f"
_CHINESE_CHARACTER_OR_MARK = f"[{_HAN}\u3001-\u303f\uff01-\uff5e“”]"
_NEEDLESS_SPACE = re.compile(f" (?={_CHINESE_CHARACTER_OR_MARK}|[,.?!](?: |$))|(?<={_CHINESE_CHARACTER_OR_MARK}) ")


def word_pattern(vocabulary: Iterable[str]) -> re.Pattern[str]:
    """Return a regular expression that finds each word or mark. In Chinese it prefers the longest known word."""
    chinese_words = sorted((word for word in vocabulary if re.match(f"[{_HAN}]", word)), key=len, reverse=True)
    letters = f"[^\\W{_HAN}]+"
    spaced_word = f"{letters}(?:(?:['-]|(?<=\\d)[.,:](?=\\d)){letters})*"  # This includes "I'm" and "3.5".
    single_character = f"[{_HAN}{PUNCTUATION}]"
    return re.compile("|".join([*map(re.escape, chinese_words), spaced_word, single_character]), re.IGNORECASE)


def join_words(words: Sequence[str]) -> str:
    """Join words with spaces, except before punctuation and next to Chinese."""
    return _NEEDLESS_SPACE.sub("", " ".join(words))


def fast_decompose(pattern: Sequence[Element], words: Sequence[str]) -> Parts | None:
    """Return what `eliza.decompose` returns, in a time of at most the number of words times the number of elements.

    The definition backtracks into every 0, which can take exponential time. It is enough to lengthen the latest 0.
    """
    boundaries = [0]  # Element i matches the words from boundaries[i] to boundaries[i + 1].
    latest_any = None
    while len(boundaries) <= len(pattern) or boundaries[-1] < len(words):
        position = boundaries[-1]
        number = len(boundaries) - 1
        element = pattern[number] if number < len(pattern) else None  # None fits nothing, so extra words are a failure.
        if isinstance(element, int) and position + element <= len(words):
            boundaries.append(position + element)  # A 0 takes no words at first.
            if element == ANY:
                latest_any = number
        elif isinstance(element, frozenset) and position < len(words) and words[position].upper() in element:
            boundaries.append(position + 1)
        elif latest_any is not None and boundaries[latest_any + 1] < len(words):
            del boundaries[latest_any + 2 :]
            boundaries[-1] += 1
        else:
            return None
    return [words[start:stop] for start, stop in pairwise(boundaries)]
