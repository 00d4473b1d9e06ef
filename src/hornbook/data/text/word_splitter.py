"""Cutting a raw sentence into tokens in the way that a tagger's training sentences were cut."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hornbook.data.text.splitting import LETTER, TREEBANK_WORD, UNSPACED
from hornbook.data.tokens.chinese import segmented

_SPACED_LETTER = rf"(?:(?![{UNSPACED}]){LETTER})"
_LONGEST_MEAN_CHARACTER = 1.1  # tokens of this mean length count as characters, since a few may be longer
_SAMPLED = 200_000  # tokens

# For each kind of word that corpora cut differently: the pattern of a token that shows it whole, and of one that
# shows it cut.
_EVIDENCE = {
    "hyphens": (rf"{LETTER}+(?:-{LETTER}+)+", "-"),
    "apostrophes": (rf"(?!n['’]t$){LETTER}+(?:['’]{LETTER}+)+", rf"n['’]t|['’]{LETTER}*|{LETTER}+['’]"),
    "handles": (rf"[@#]{LETTER}+", "[@#]"),
    "punctuation": (rf"{LETTER}{{2,}}[.,!?]", "[.,!?]"),
}


@dataclass(frozen=True)
class WordSplitter:
    """By default it cuts as English treebanks do, and Chinese by jieba.

    Attributes:
        characters: Whether each character is a token, as is usual in Chinese.
        kept: Among characters, "blanks" keeps spaces as tokens, and "words" keeps the words of other scripts whole.
            Among words, these are the kinds that stay whole: "hyphens", "apostrophes", "handles" and "punctuation".
    """

    characters: bool = False
    kept: Sequence[str] = ()

    @classmethod
    def fit(cls, sentences: Sequence[Sequence[str]]) -> "WordSplitter":
        """Work out from tokenized sentences how they were cut."""
        tokens = list(itertools.islice(itertools.chain.from_iterable(sentences), _SAMPLED))
        counts = Counter(tokens)

        def count(pattern: str) -> int:
            matches = re.compile(pattern).fullmatch
            return sum(number for token, number in counts.items() if matches(token))

        if not are_characters(tokens):
            return cls(False, [kind for kind, (whole, cut) in _EVIDENCE.items() if count(whole) > count(cut)])
        kept = []
        if any(token.isspace() for sentence in sentences for token in sentence):
            kept.append("blanks")
        letters = {token for token in counts if re.fullmatch(_SPACED_LETTER, token)}
        spelt_out = sum(left in letters and right in letters for left, right in itertools.pairwise(tokens))
        if count(_SPACED_LETTER + "{2,}") > spelt_out:
            kept.append("words")
        return cls(True, kept)

    def split(self, text: str) -> list[str]:
        """The tokens of a text."""
        return [token for token, _ in self.locate(text)]

    def locate(self, text: str) -> list[tuple[str, int]]:
        """Each token, and the index at which it starts in the text."""
        located = []
        start = len(text) - len(text.lstrip())
        for token in self.pattern.findall(text.strip() if self.characters else segmented(text)):
            start = text.index(token, start)
            located.append((" " if token in "\t\n\r" else token, start))
            start += len(token)
        return located

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """It matches each token."""
        if self.characters:
            character = r"[\s\S]" if "blanks" in self.kept else r"\S"
            return re.compile(f"{_SPACED_LETTER}+|{character}" if "words" in self.kept else character)
        if "punctuation" in self.kept:
            return re.compile(r"\S+")
        joiners = [mark for kind, mark in (("hyphens", "-"), ("apostrophes", "['’]")) if kind in self.kept]
        patterns = []
        if joiners:
            patterns.append(rf"{LETTER}++(?:(?:{'|'.join(joiners)}){LETTER}++)++(?!@)")
        if "handles" in self.kept:
            patterns.append(_EVIDENCE["handles"][0])
        return re.compile("|".join([*patterns, TREEBANK_WORD.pattern]))


def are_characters(tokens: Sequence[str]) -> bool:
    """Whether the tokens are single characters. Among Chinese ones, a number or an English word may be whole."""
    unspaced = list(filter(re.compile(f"[{UNSPACED}]").match, tokens))
    deciding = unspaced if len(unspaced) > len(tokens) / 3 else tokens
    return sum(map(len, deciding)) < _LONGEST_MEAN_CHARACTER * len(deciding)
