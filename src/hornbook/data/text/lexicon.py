"""A word as several features: the word itself, its prefixes, its suffixes and its shape.

A word that training never saw still shares some of these with words that it did see.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

PREFIX_LENGTHS = (3, 5)
SUFFIX_LENGTHS = (2, 3)
LONGEST_SHAPE = 30  # characters


class Lexicon:
    """A vocabulary of features. Id 0 stands for no feature.

    A word's own feature is the word in lower case. Every other feature holds a space, so it cannot equal a word.
    """

    def __init__(self, features: Iterable[str]) -> None:
        self.features = list(dict.fromkeys(["", *features]))
        self.numbers = {feature: number for number, feature in enumerate(self.features)}

    @classmethod
    def fit(cls, words: Iterable[str], most: int, min_count: int) -> Self:
        """Keep at `most` so many features, each of which occurs at least `min_count` times."""
        counts = Counter[str]()
        for word, count in Counter(words).items():
            for feature in features_of(word):
                counts[feature] += count
        del counts[""]
        return cls(feature for feature, count in counts.most_common(most - 1) if count >= min_count)

    def encode(self, words: Sequence[str]) -> NDArray[np.int32]:
        """The ids of each word's features, (words, features)."""
        distinct = {word: row for row, word in enumerate(dict.fromkeys(words))}
        ids = [[self.numbers.get(feature, 0) for feature in features_of(word)] for word in distinct]
        return np.array(ids, np.int32)[[distinct[word] for word in words]]

    def __len__(self) -> int:
        return len(self.features)


def features_of(word: str) -> list[str]:
    """Every word has the same number of features. One that a word is too short for is the empty string."""
    lower = word.lower()
    prefixes = [f"{lower[:length]} -" if len(lower) >= length else "" for length in PREFIX_LENGTHS]
    suffixes = [f"- {lower[-length:]}" if len(lower) > length else "" for length in SUFFIX_LENGTHS]
    return [lower, *prefixes, *suffixes, "like " + _shape(word)]


def _shape(word: str) -> str:
    """The kinds of a word's characters, with runs shortened to two. The shape of McCoy's is XxXxx'x."""
    kinds = "".join(map(_kind_of_character, word[:LONGEST_SHAPE]))
    return re.sub(r"(.)\1+", r"\1\1", kinds)


def _kind_of_character(character: str) -> str:
    if character.isupper():
        return "X"
    if character.isalpha():
        return "x"
    return "9" if character.isdigit() else character
