"""Cutting raw text into words and punctuation. Cutting only at spaces would make `good!` another word than `good`."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from hornbook.data.tokens.chinese import HAN, segmented


class _PunctuationTable(dict[int, str]):
    """A table for `str.translate` that changes each punctuation mark and symbol, but for `_`, which joins words."""

    def __init__(self, change: Callable[[str], str]) -> None:
        self.change = change

    def __missing__(self, code: int) -> str:
        character = chr(code)
        is_mark = unicodedata.category(character)[0] in "PS" and character != "_"
        self[code] = self.change(character) if is_mark else character
        return self[code]


_SPACE_AROUND_PUNCTUATION = _PunctuationTable(" {} ".format)
_PUNCTUATION_TO_SPACE = _PunctuationTable(lambda mark: " ")
UNSPACED = "\\u0e00-\\u0eff\\u3000-\\u30ff" + HAN  # Thai, Lao, Japanese and Chinese
_NEEDLESS_SPACE = re.compile(f"(?<=[{UNSPACED}]) | (?=[{UNSPACED}])")
LETTER = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]"  # with the accents and Indic vowel signs that \w leaves out
TREEBANK_WORD = re.compile(
    r"https?://\S*[\w/]|[\w.+-]{1,64}@[\w.-]*\w|\d+(?:[.,:/]\d+)+|(?:[A-Za-z]\.){2,}"
    rf"|\w+?(?=n['’]t\b)|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b|{LETTER}+|[.!?-]+|\S"
)
"""A token of the Penn Treebank: `don't` is `do` and `n't`, and numbers and addresses stay whole."""


def split(text: str, tokens: str) -> list[str]:
    """The words and punctuation, or with `tokens` "char" the characters. Spaces within Chinese change nothing then."""
    text = unicodedata.normalize("NFKC", text)
    if tokens == "word":
        return segmented(spaced_punctuation(text)).split()
    return list(_NEEDLESS_SPACE.sub("", " ".join(text.split())))


def spaced_punctuation(text: str) -> str:
    """The text with a space on both sides of each punctuation mark and symbol."""
    return text.translate(_SPACE_AROUND_PUNCTUATION)


def usual_tokens(texts: Sequence[str]) -> str:
    """Choose "char" for Chinese and other scripts that are written without spaces, and otherwise "word"."""
    sample = " ".join(text[:500] for text in texts[:: len(texts) // 500 + 1])
    return "char" if len(re.findall(f"[{UNSPACED}]", sample)) > len(sample) / 3 else "word"


def lowercase_words(text: str, tokens: str) -> str:
    """The text in lower case, with spaces for its punctuation. With `tokens` "char", every character is a word."""
    text = unicodedata.normalize("NFKC", text).lower().translate(_PUNCTUATION_TO_SPACE)
    return " ".join(text) if tokens == "char" else text
