"""Python's operations on strings, as parts of an ONNX graph. ONNX has no lower case, no normal forms and no join.

So strings (N,) are cut into characters (N, longest), which are padded with "" and changed by tables. The tables are
made from Python's own functions, and so agree with them in every script.
"""

import re
import sys
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from itertools import groupby

import numpy as np

from hornbook.data.text.splitting import UNSPACED, spaced_punctuation
from hornbook.data.tokens.chinese import HAN
from hornbook.engine.onnx_graph import ML, Value

_END = np.iinfo(np.int64).max
_COMPOSITIONS = 2  # a letter takes up to two accents, and a Korean syllable has three parts


def split(text: Value, tokens: str, lower: bool) -> Value:
    """The tokens (n,) of one text (1,), as `splitting.split` gives them. jieba is left out."""
    chars = characters(text)
    chars = _nfkc(lower_case(chars) if lower else chars)
    if tokens == "char":
        return _without_needless_spaces(_flat(_mapped(chars, _table(_as_space))))
    is_han = matches(chars, _is_han)
    is_edge = chars.graph.op("Xor", is_han, shifted(is_han, 1, False))
    chars = _mapped(chars, _table(_spaced))
    chars = chars.graph.op("Where", is_edge, concatenated(" ", chars), chars)
    words, _ = chars.graph.ops("StringSplit", 2, joined(chars))
    return _flat(words)


def characters(strings: Value) -> Value:
    """Each row ends in at least one "", so none is empty."""
    options = {"mark": 0, "mincharnum": 1, "pad_value": "", "separators": [""]}
    return padded(strings.graph.op("Tokenizer", strings, domain="com.microsoft", **options), 1)


def joined(pieces: Value) -> Value:
    """Each row as one string. Neighbours are joined in pairs, until one column is left."""

    def halved(x: Value) -> tuple[Value, Value]:
        x = padded(x, 1)
        x = concatenated(sliced(x, 0, -1, 2), sliced(x, 1, _END, 2))
        return x, x.size(1) > 1

    return pieces.graph.repeat(halved, pieces, str).take(0, 1)


def concatenated(first: Value | str, *others: Value | str) -> Value:
    """As `+` on each element."""
    graph = next(each.graph for each in (first, *others) if isinstance(each, Value))
    for other in others:
        first = graph.op("StringConcat", first, other)
    assert isinstance(first, Value)
    return first


def sliced(x: Value, start: int, stop: int = _END, step: int = 1) -> Value:
    """As `x[..., start:stop:step]`."""
    return x.graph.op("Slice", x, [start], [stop], [-1], [step])


def padded(x: Value, count: int, fill: object = "", in_front: bool = False) -> Value:
    """With so many more places along the last axis."""
    graph = x.graph
    shape = graph.op("Concat", graph.op("Shape", x, end=-1), [count], axis=0)
    padding = graph.op("Expand", fill, shape)
    return graph.op("Concat", *((padding, x) if in_front else (x, padding)), axis=-1)


def shifted(x: Value, by: int, fill: object = "") -> Value:
    """Each place has what stood so many places before it, or after it if `by` is negative."""
    if by > 0:
        return sliced(padded(x, by, fill, in_front=True), 0, -by)
    return sliced(padded(x, -by, fill), -by)


def matches(chars: Value, test: Callable[[str], object]) -> Value:
    """Whether each character passes a test, which the padding does not."""
    return chars.graph.op("RegexFullMatch", chars, pattern=_character_class(test))


def lower_case(chars: Value) -> Value:
    """As `str.lower`, by which Σ becomes ς at the end of a word. One character may become two."""
    graph = chars.graph
    flat = _flat(chars)
    counts = ~matches(flat, _is_case_ignorable)
    is_cased = padded(graph.op("Compress", matches(flat, _is_cased), counts), 1, False)
    place = graph.op("CumSum", counts.astype(np.int64), 0)  # in `is_cased`, of the next character that counts
    is_final = flat.equals("Σ") & is_cased.take((place - 2).clip_below(-1), 0) & ~is_cased.take(place, 0)
    return graph.op("Reshape", graph.op("Where", is_final, "ς", _mapped(flat, _table(str.lower))), chars.shape)


def _nfkc(chars: Value) -> Value:
    """Each character in its own normal form, and then accents joined to their letters."""
    graph = chars.graph
    chars = _mapped(chars, _table(_compatible))
    for _ in range(_COMPOSITIONS):
        chars = characters(joined(chars))
        composed = _looked_up(concatenated(chars, shifted(chars, -1)), _compositions())
        is_composed = ~composed.equals("")
        chars = graph.op("Where", is_composed, composed, graph.op("Where", shifted(is_composed, 1, False), "", chars))
    return characters(joined(chars))


def _without_needless_spaces(chars: Value) -> Value:
    """Of a run of spaces one stays, and none at either end or beside a script that is written without them."""
    graph = chars.graph
    chars = graph.op("Compress", chars, ~(chars.equals(" ") & shifted(chars, 1).equals(" ")))
    is_end = chars.equals("")
    needs_none = is_end | matches(chars, _is_unspaced)
    is_needless = chars.equals(" ") & (shifted(needs_none, 1, True) | shifted(needs_none, -1, True))
    return graph.op("Compress", chars, ~(is_end | is_needless))


def _flat(strings: Value) -> Value:
    """This serves in place of `take` for a single row, of which onnxruntime would copy only the first string."""
    return strings.graph.op("Reshape", strings, [-1])


def _looked_up(strings: Value, table: Mapping[str, str]) -> Value:
    options = {"keys_strings": list(table), "values_strings": list(table.values()), "default_string": ""}
    return strings.graph.op("LabelEncoder", strings, domain=ML, **options)


def _mapped(chars: Value, table: Mapping[str, str]) -> Value:
    found = _looked_up(chars, table)
    return chars.graph.op("Where", found.equals(""), chars, found)


# What Python knows of each character


@cache
def _assigned() -> str:
    every = map(chr, range(sys.maxunicode + 1))
    return "".join(char for char in every if unicodedata.category(char) not in ("Cn", "Co", "Cs"))


@cache
def _table(change: Callable[[str], str]) -> dict[str, str]:
    return {char: changed for char in _assigned() if (changed := change(char)) != char}


@cache
def _character_class(test: Callable[[str], object]) -> str:
    codes = list(map(ord, filter(test, _assigned())))
    runs = [[code for _, code in run] for _, run in groupby(enumerate(codes), lambda pair: pair[1] - pair[0])]
    return "[" + "".join(rf"\x{{{run[0]:x}}}-\x{{{run[-1]:x}}}" for run in runs) + "]"


@cache
def _compositions() -> dict[str, str]:
    """From each pair of characters that NFC joins, to the one that it makes of them."""
    pairs = {}
    for char, parts in _table(_decomposed).items():
        for last in range(1, len(parts)):
            pair = unicodedata.normalize("NFC", parts[:last] + parts[last + 1 :]) + parts[last]
            if len(pair) == 2 and unicodedata.normalize("NFC", pair) == char:
                pairs[pair] = char
    return pairs


def _decomposed(char: str) -> str:
    return unicodedata.normalize("NFD", char)


def _compatible(char: str) -> str:
    return unicodedata.normalize("NFKC", char)


def _as_space(char: str) -> str:
    return " " if char.isspace() else char


def _spaced(char: str) -> str:
    return spaced_punctuation(_as_space(char))


def _is_cased(char: str) -> bool:
    return f"{char}Σ".lower().endswith("ς")


def _is_case_ignorable(char: str) -> bool:
    return f"A{char}Σ".lower().endswith("ς") and not _is_cased(char)


_is_han = re.compile(f"[{HAN}]").match
_is_unspaced = re.compile(f"[{UNSPACED}]").match
