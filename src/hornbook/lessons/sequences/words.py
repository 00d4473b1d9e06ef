"""Cutting a student's text into sentences and words. Capitals and punctuation are dropped."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from hornbook.data.tokens.chinese import HAN, segmented
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.kernels.blocks import Array
from hornbook.lessons import inputs

Words = list[str]

END = "</s>"

_WORD = re.compile(r"\w+(?:['’.-]\w+)*")
_SENTENCE_END = re.compile(r"\.(?!\d)|[!?;。！？；\n]")
_SPACED_CHINESE = re.compile(f"[{HAN}] +[{HAN}]")


def sentence(default: str, help: str, most: int) -> Any:
    """An input of at most so many words, as `Words`."""

    def parse(name: str, typed: str) -> Words:
        return [word for words in _split(name, typed, most) for word in words]

    return inputs.custom("text", default, help, parse)


def sentences(default: str, help: str, most: int) -> Any:
    """An input of at most so many words in all, as a list of `Words`."""
    return inputs.custom("text", default, help, lambda name, typed: _split(name, typed, most))


def vocabulary_of(text: Iterable[Words]) -> Words:
    """The different words of some sentences, in the order in which they first occur."""
    return list(dict.fromkeys(word for words in text for word in words))


def random_embeddings(sentence: Words, width: int, rng: np.random.Generator) -> Array:
    """An untrained vector for each word, (words, width). A word that repeats has the same vector each time."""
    vocabulary = vocabulary_of([sentence])
    table = rng.integers(-10, 11, (len(vocabulary), width)) / 10
    return table[[vocabulary.index(word) for word in sentence]]


def index_of(name: str, word: str, vocabulary: Words) -> int:
    """The id of a word that was given in the input `name`."""
    if word not in vocabulary:
        raise HornbookError(
            tr(
                "{name} has the word {word}, which is not among these: {words}",
                name=name,
                word=repr(word),
                words=" ".join(vocabulary),
            )
        )
    return vocabulary.index(word)


def _split(name: str, typed: str, most: int) -> list[Words]:
    """Chinese is cut by jieba, unless the student has already put spaces between its words."""
    spaced = typed if _SPACED_CHINESE.search(typed) else segmented(typed)
    text = [words for part in _SENTENCE_END.split(spaced.lower()) if (words := _WORD.findall(part))]
    count = sum(map(len, text))
    if not 1 <= count <= most:
        raise HornbookError(
            tr("{name} has {count} words, and needs from 1 to {most}.", name=name, count=count, most=most)
        )
    return text
