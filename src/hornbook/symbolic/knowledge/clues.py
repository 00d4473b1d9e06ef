"""Watson's question analysis: the terms of a clue, their weights, and the type of answer that the clue asks for."""

import re
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.symbolic.knowledge.retrieval import STOP_WORDS, Document, InvertedIndex, stem, terms, tokenize
from hornbook.symbolic.knowledge.wordnet import WordNet

MAX_CLUE_LENGTH = 2000

_TYPE_OF_FIRST_WORD = {"who": "person", "he": "person", "she": "person", "where": "location", "when": "year"}
_FOCUS = re.compile(r"\b(?:this|these)\b|^(?:(?:in|on|of|for|from|to|by|with) )?(?:what|which)\b")
_A_KIND_OF = re.compile(r"^\W*(?:an? |the |any |one )?(?:(?:\w+ )?(?:kind|sort|type|species|genus|variety) of )?")
_SKIP_BIGRAM_WINDOW = 3


class Clue:
    """An analysed clue or question.

    Attributes:
        idf: The weight of each of the clue's terms, which is its inverse document frequency.
        types: The words that may be the lexical answer type.
        type_senses: The senses of those words in WordNet.
        synonyms: For each term, the stems of its synonyms in WordNet.
    """

    def __init__(self, text: str, index: InvertedIndex, wordnet: WordNet | None) -> None:
        if len(text) > MAX_CLUE_LENGTH:
            raise HornbookError(
                tr(
                    "A clue may have {max_clue_length:,} characters. Shorten {text!r}...",
                    max_clue_length=MAX_CLUE_LENGTH,
                    text=text[:40],
                )
            )
        self.terms = terms(text)
        self.idf = {term: index.idf(term) for term in self.terms}
        self._total_idf = sum(self.idf.values())
        self.skip_bigrams = skip_bigrams(dict(enumerate(self.terms)))
        self.types = lexical_answer_types(text)
        self.type_senses = set[str]()
        self.synonyms: dict[str, set[str]] = {}
        if wordnet:
            self.type_senses = {sense for word in self.types for sense in wordnet.senses(word)}
            for word in tokenize(text):
                if word not in STOP_WORDS:
                    self.synonyms[stem(word)] = {stem(synonym.casefold()) for synonym in wordnet.synonyms(word)}

    def contains(self, name: str) -> bool:
        """Tell whether the clue has every term of a name."""
        name_terms = terms(name)
        return bool(name_terms) and all(term in self.idf for term in name_terms)

    def coverage(self, other_terms: Iterable[str]) -> float:
        """Return the fraction of the clue that is among these terms. Rarer terms count for more."""
        shared = sorted(self.idf.keys() & other_terms)  # A fixed order gives the same rounding in every run.
        return sum(self.idf[term] for term in shared) / self._total_idf


def lexical_answer_types(clue: str) -> list[str]:
    """Return the words that may name the type of the answer, such as "gas" in "this gas makes balloons float".

    They follow the focus, which is a word such as "this" or "which". A clue with no focus is taken as a definition.
    """
    text = re.sub(r"^(?:one|a person) (?=who)", "", clue.casefold().strip())
    first_word = text.partition(" ")[0]
    if first_word in _TYPE_OF_FIRST_WORD:
        return [_TYPE_OF_FIRST_WORD[first_word]]
    focus = _FOCUS.search(text)
    if focus:
        text = text[focus.end() :]
    phrase = re.split(r"[.;:()?]", _A_KIND_OF.sub("", text, count=1))[0]
    content_words = list(takewhile(lambda word: word not in STOP_WORDS, tokenize(phrase)))
    return content_words[:2] if focus else content_words[:4]


def skip_bigrams(term_at: Mapping[int, str]) -> set[tuple[str, str]]:
    """Return the ordered pairs of terms that are near each other. `term_at` gives the term at each position."""
    pairs = set()
    for position, term in term_at.items():
        for later in range(position + 1, position + 1 + _SKIP_BIGRAM_WINDOW):
            if later in term_at:
                pairs.add((term, term_at[later]))
    return pairs


class SolvedClue(NamedTuple):
    """A clue with its right answer.

    In training, the search leaves out the document `hidden`. This teaches Watson that some clues cannot be answered.
    """

    clue: str
    answer: str
    hidden: Document | None = None

    def accepts(self, names: Iterable[str]) -> bool:
        """Tell whether one of the names is the answer. Case, spaces, punctuation and a first article do not count."""
        return _normalize(self.answer) in map(_normalize, names)


def _normalize(name: str) -> str:
    words = tokenize(name)
    if words and words[0] in ("a", "an", "the"):
        words = words[1:]
    return "".join(words) or name
