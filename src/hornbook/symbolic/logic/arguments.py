"""Symbolising an argument in plain English or Chinese, such as a syllogism, as formulas in the plain notation.

A sentence is made of clauses and connectives. A clause says one thing of an individual, or of all, some or none of a
class. Its predicate is not analysed, so the same thing must always be said in the same words.
"""

import re
from collections import Counter
from itertools import permutations
from typing import NamedTuple

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.knowledge.statements import canonical_name

_MAX_CHARACTERS = 2000
_CONCLUSION = re.compile(r"\b(?:therefore|so|hence|thus)\b,?|(?:所以|因此),?", re.IGNORECASE)
_SYMBOL = re.compile(r"[()\[\]&|~¬∧∨→↔⇒⊃<>=∀∃\\⊢⊨∴:#%]")
_CONDITIONALS = {
    "(.+) if and only if (.+)|(.+)当且仅当(.+)": "({0} ↔ {1})",
    "if (.+?),? then (.+)|if (.+?), (.+)|(.+) only if (.+)": "({0} → {1})",
    "(?:如果|假如|只要|若)(.+?)(?:,?那么|,则|,就|,)(.+)": "({0} → {1})",
    "只有(.+),(.*才.+)": "({1} → {0})",
}
_JUNCTIONS = {"∨": ",? or |,?或者", "∧": ",? and |,?并且|,?而且"}
_QUANTIFIED = {"all": "∀x ({0} → {1})", "no": "∀x ({0} → ¬{1})", "some": "∃x ({0} ∧ {1})"}
_DETERMINERS = {
    "all": "all |every |each |所有的?|每一?个|凡是?|一切|任何",
    "no": "no |没有",
    "some": "some |有些|有的",
}
_ENGLISH_CLAUSES = (
    r"(?P<subject>.+?) (?:is|are|does|do|(?P<modal>can)) (?P<negation>not )?(?:an? )?(?P<predicate>.+)",
    r"(?P<subject>(?:the )?\w+) (?P<predicate>.+)",
)
_CHINESE_CLAUSE = (
    "(?P<subject>.+?)(?P<each>都)?(?P<negation>不)?(?:是(?:一[个种名位只])?|(?=[会能]))(?P<predicate>.+?)的?"
)
_NOT_UNDERSTOOD = re.compile(
    r"\b(?:all|every|each|some|any|no|not|none|most|many|few|only|(?:every|some|any|no)(?:one|body|thing)|"
    r"he|she|it|they|him|her|them|his|its|their|\w+self|this|that|these|those|who|which|than|"
    r"was|were|will|would|did|had|may|might|must|should|could|never|always|sometimes|often|probably|"
    r"if|then|unless|but|because|when|either|neither|nor|is|are|does|do|can)\b|^an?\b|[^\w ]|"
    r"^(?:one|two|three|four|five|six|seven|eight|nine|ten|both|several|\d+)(?= )|^[一两三四五六七八九十几]+[个名位只]|"
    "所有|每|有些|有的|有人|多数|许多|只|都|不|没|非|他|她|它|这|那|自己|可能|也许|一定|必须|曾经|将|"
    "如果|除非|要么|否则|但|因为|或|和|且|比|吗"
)
_WEATHER = "(?:rain|snow)(?:s|ing)?|sunny|cloudy|windy|cold|hot|warm"


class _Symbol(NamedTuple):
    name: str
    kind: str
    """One of "individual", "predicate" and "proposition"."""


def is_argument(text: str) -> bool:
    """Tell whether a text is in words alone, and has a word that marks a conclusion, a condition or a quantifier."""
    has_mark = _CONCLUSION.search(text) or re.search(r"(?i)^(?:if|all|every|some|no) |如果|所有|有些", text)
    return bool(has_mark) and not _SYMBOL.search(text)


def symbolise(text: str) -> str:
    """Return the premises and the conclusion in the plain notation, or refuse what is not wholly understood."""
    parts = _CONCLUSION.split(text.casefold().replace("’", "'"))
    if len(parts) != 2 or len(_sentences(parts[1])) != 1 or len(text) > _MAX_CHARACTERS:
        raise HornbookError(tr('Write a short argument in words as its premises, then "therefore" and one conclusion.'))
    symboliser = _Symboliser()
    *premises, conclusion = [symboliser.read(sentence) for part in parts for sentence in _sentences(part)]
    symboliser.check_wording()
    return "; ".join([*premises, f"⊢ {conclusion}"])


def _sentences(text: str) -> list[str]:
    """Split at full stops, and at each comma that is not inside a conditional or before a connective."""
    sentences = []
    for sentence in re.split(r"[.;。\n]", text):
        pieces: list[str] = []
        for piece in filter(None, (" ".join(piece.split()) for piece in sentence.split(","))):
            is_open = pieces and re.fullmatch("(?:if |如果|假如|只要|只有|若)(?:(?! then |那么)[^,])+", pieces[-1])
            if is_open or (pieces and re.match("or |and |或者|并且|而且", piece)):
                pieces[-1] += f", {piece}" if piece.isascii() else f",{piece}"
            else:
                pieces.append(piece)
        sentences += pieces
    return sentences


def _not_understood(word: str) -> HornbookError:
    return HornbookError(
        tr(
            "{word!r} is not understood in an argument. Write sentences such as: all men are mortal; "
            "Socrates is a man; if it rains, the ground is wet. Or write formulas.",
            word=word,
        )
    )


class _Symboliser:
    """Turns sentences into formulas, and remembers the symbols of each."""

    def __init__(self) -> None:
        self._symbols: list[set[_Symbol]] = []

    def read(self, sentence: str) -> str:
        """Return the formula of one sentence."""
        self._symbols.append(set())
        sentence = re.sub(r"\b(?:cannot|can't)\b", "can not", sentence).replace("n't ", " not ")
        for pattern, formula in _CONDITIONALS.items():
            if match := re.fullmatch(pattern, sentence):
                first, second = filter(None, match.groups())
                second = re.sub("才" if sentence.startswith("只有") else "(?<!成)就", "", second, count=1)
                return formula.format(self._junction(first), self._junction(second))
        return self._junction(sentence)

    def _junction(self, text: str) -> str:
        """Read clauses that are joined by "or" alone, or by "and" alone. A mixture would be ambiguous."""
        used = [symbol for symbol, pattern in _JUNCTIONS.items() if re.search(pattern, text)]
        if len(used) > 1:
            raise _not_understood(text)
        if not used:
            return self._clause(text)
        clauses = re.split(_JUNCTIONS[used[0]], re.sub("^(?:either |both |或者)", "", text))
        return f"({f' {used[0]} '.join(map(self._clause, clauses))})"

    def _clause(self, text: str) -> str:
        if letter := re.fullmatch("(not |非)?([a-z])", text):
            return f"¬{letter[2]}" if letter[1] else letter[2]
        quantifier = next((name for name, pattern in _DETERMINERS.items() if re.match(pattern, text)), "")
        rest = re.sub(_DETERMINERS[quantifier], "", text, count=1) if quantifier else text
        patterns = _ENGLISH_CLAUSES if text.isascii() else [_CHINESE_CLAUSE]
        match = next(filter(None, (re.fullmatch(pattern, rest) for pattern in patterns)), None)
        if not match:
            return self._proposition(text)
        parts = match.groupdict()
        sign = "¬" if parts.get("negation") else ""
        predicate = self._symbol(parts["predicate"], "predicate", "can_" if parts.get("modal") else "")
        if parts.get("each"):  # 人都会死 is about all.
            quantifier = quantifier or "all"
        if sign and quantifier == "all" and not parts.get("each"):  # "All birds cannot fly" has two readings.
            raise _not_understood(text)
        if quantifier:
            category = self._symbol(parts["subject"], "predicate")
            return _QUANTIFIED[quantifier].format(f"{category}(x)", f"{sign}{predicate}(x)")
        if parts["subject"] == "it" and re.fullmatch(_WEATHER, parts["predicate"]):
            return sign + predicate
        return f"{sign}{predicate}({self._symbol(parts['subject'], 'individual')})"

    def _proposition(self, text: str) -> str:
        """Read a Chinese clause with no 是, 会 or 能 as a whole. 地面不湿 is the negation of 地面湿."""
        if text.isascii():
            raise _not_understood(text)
        affirmed, negations = re.subn("(?<=.)不", "", text, count=1)
        return ("¬" if negations else "") + self._symbol(affirmed, "proposition")

    def _symbol(self, words: str, kind: str, prefix: str = "") -> str:
        words = words.removeprefix("the ") if kind == "individual" else words
        if found := _NOT_UNDERSTOOD.search(words):
            raise _not_understood(found[0])
        stems = [word if kind == "individual" else _stem(word) for word in words.split() if word not in ("a", "an")]
        name = prefix + "_".join(stems)
        self._symbols[-1].add(_Symbol(name, kind))
        return f"'{name}'" if name.isascii() else name  # In quotes, a word such as "true" is only a name.

    def check_wording(self) -> None:
        """Refuse an argument that seems to say one thing in two ways. It would look invalid, though it may be valid."""
        counts = Counter(symbol for symbols in self._symbols for symbol in sorted(symbols))
        lone = [symbol for symbol, count in counts.items() if count == 1 and symbol.kind != "individual"]
        suspects = [lone[:2]] if len(lone) > 1 else []
        for part, whole in permutations(counts, 2):
            are_related = any({part, whole} <= symbols for symbols in self._symbols)
            if _is_inside(part.name, whole.name) and not are_related:
                suspects.insert(0, [part, whole])
        if suspects:
            first, second = suspects[0]
            raise HornbookError(
                tr(
                    "It is not clear how {first!r} and {second!r} are related. Say the same thing always in the same "
                    'words, put "all" or "some" before a class, or write formulas.',
                    first=first.name,
                    second=second.name,
                )
            )


def _stem(word: str) -> str:
    return "have" if word == "has" else canonical_name(word)


def _is_inside(part: str, whole: str) -> bool:
    """Tell whether one name is within another, as "dog" is in "small dogs", and "rain" in "raining"."""
    if not part.isascii():
        return part in whole
    return bool(re.search(rf"(?:^|_){re.escape(_stem(part))}(?:e?s|ing|ed)?(?:_|$)", whole))
