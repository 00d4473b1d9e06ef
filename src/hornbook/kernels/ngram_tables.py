"""Counting and looking up all the n-grams of a text at once, in hash tables.

The definition is in `hornbook.models.language.ngram`. Here the n-grams of each length are numbered, and an n-gram is
stored as one integer key: (the number of its history) x (vocab_size) + (its last token). A text is an array of tokens
that begins with `end`, the token of a line end. No n-gram reaches across a line end.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from hornbook.cores import usable_cores
from hornbook.kernels.hash_table import ABSENT, Keys, KeyTable

Integers = NDArray[Any]
Floats = NDArray[np.floating]

_CHUNK = 1 << 16  # tokens scored at a time: few enough for the working arrays to stay in the processor's cache


@dataclass
class Level:
    """The n-grams of one length, as an ARPA file lists them."""

    grams: KeyTable
    log_prob: Floats
    log_backoff: Floats
    """The back-off weight of each n-gram as the history of longer ones. It is empty for the longest n-grams."""
    by_history: tuple[Integers, Integers] | None = None
    """Linked lists of the n-grams that share a history, which are made when text is first generated."""


class Counts(NamedTuple):
    """The n-grams of one length in a text."""

    grams: KeyTable
    suffixes: Integers
    """For each n-gram, the number of the shorter n-gram that is left without its first token."""
    occurrences: Integers
    predecessors: Integers
    """How many different tokens came before it. It is 0 for the longest n-grams, and for those that open a line."""


def count_ngrams(tokens: ArrayLike, order: int, vocab_size: int, end: int) -> Iterator[Counts]:
    """Yield the counts of each length, from 1 to `order`. A thread numbers the next length while the caller works."""
    text = _as_text(tokens, end)
    lengths = _number_each_length(text, order, vocab_size, end)
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(next, lengths, None)
        grams = KeyTable(np.arange(vocab_size))
        suffixes = np.zeros(vocab_size, np.int32)
        occurrences: Integers = np.bincount(text[1:], minlength=vocab_size)
        number_at = text.copy()
        while numbered := upcoming.result():
            upcoming = pool.submit(next, lengths, None)
            counts = Counts(grams, suffixes, occurrences, np.zeros(len(grams), np.int32))
            grams, positions, numbers = numbered
            suffixes = np.empty(len(grams), np.int32)
            occurrences = np.zeros(len(grams), np.int32)
            _tally(positions, numbers, number_at, suffixes, occurrences, counts.predecessors)
            yield counts
    yield Counts(grams, suffixes, occurrences, np.zeros(len(grams), np.int8))


def _number_each_length(
    text: Integers, order: int, vocab_size: int, end: int
) -> Iterator[tuple[KeyTable, Integers, Integers]]:
    """From the bigrams up: the different n-grams, the positions at which n-grams end, and the number of each."""
    positions, numbers, keys = _unigrams(text)
    for length in range(2, order + 1):
        positions, _, keys = _extend(text, positions, numbers, keys, length, vocab_size, end)
        grams, numbers = KeyTable.number(keys, slots_per_key=2)  # the repeats leave more slots empty
        yield grams, positions.copy(), numbers.copy()


@numba.njit(cache=True, nogil=True, boundscheck=True)
def _tally(
    positions: Integers,
    numbers: Integers,
    number_at: Integers,
    suffixes: Integers,
    occurrences: Integers,
    predecessors: Integers,
) -> None:
    """Fill in the last three arrays. At each position, `number_at` has the shorter n-gram, and is given this one."""
    for i in range(len(positions)):
        number = numbers[i]
        if occurrences[number] == 0:
            suffixes[number] = number_at[positions[i]]
            predecessors[suffixes[number]] += 1
        occurrences[number] += 1
        number_at[positions[i]] = number


def log_probs(levels: Sequence[Level], tokens: ArrayLike, end: int) -> Floats:
    """ln P(token | those before it in its line), for every token. Chunks of the text are scored in parallel."""
    text = _as_text(tokens, end)

    def score_chunk(start: int) -> Floats:
        history = min(start, len(levels))
        return _score(levels, text[start - history : start + _CHUNK], end)[history:]

    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(KeyTable.index, (level.grams for level in levels[1:])))
        return np.concatenate(list(pool.map(score_chunk, range(0, len(text), _CHUNK))))[1:]


def _score(levels: Sequence[Level], text: Integers, end: int) -> Floats:
    """Start from the unigrams. A longer n-gram replaces the score if it is known, and else adds a back-off weight."""
    vocab_size = len(levels[0].grams)
    scores = levels[0].log_prob[text]
    positions, numbers, keys = _unigrams(text)
    for length, (shorter, level) in enumerate(pairwise(levels), start=2):
        positions, histories, keys = _extend(text, positions, numbers, keys, length, vocab_size, end)
        numbers = level.grams.find(keys)
        known = np.flatnonzero(numbers != ABSENT)
        unknown = np.flatnonzero(numbers == ABSENT)
        scores[positions[unknown]] += shorter.log_backoff.take(histories[unknown])
        positions = positions[known]
        numbers = numbers[known]
        scores[positions] = level.log_prob.take(numbers)
    return scores


def next_log_probs(levels: Sequence[Level], tokens: Sequence[int], end: int) -> Floats:
    """ln P(w | the tokens so far), for every w of the vocabulary."""
    vocab_size = len(levels[0].grams)
    if len(levels) > 1 and levels[-1].by_history is None:
        _link_levels(levels)
    text = _as_text([*tokens[-len(levels) :], 0], end)  # the last token stands for any
    scores = levels[0].log_prob.copy()
    positions, numbers, keys = _unigrams(text[:-1])
    for length, (shorter, level) in enumerate(pairwise(levels), start=2):
        positions, histories, keys = _extend(text, positions, numbers, keys, length, vocab_size, end)
        if len(text) - 1 not in positions:  # no longer history is known
            break
        assert level.by_history is not None
        following = _follow(*level.by_history, histories[-1])
        scores += shorter.log_backoff[histories[-1]]
        scores[level.grams.keys[following] % vocab_size] = level.log_prob[following]
        numbers = level.grams.find(keys)
        positions = positions[numbers != ABSENT]
        numbers = numbers[numbers != ABSENT]
    return scores


def _link_levels(levels: Sequence[Level]) -> None:
    def linked(shorter: Level, level: Level) -> tuple[Integers, Integers]:
        last = np.full(len(shorter.grams), ABSENT, np.int32)
        previous = np.full(len(level.grams), ABSENT, np.int32)
        _link_by_history(level.grams.keys, len(levels[0].grams), last, previous)
        return last, previous

    with ThreadPoolExecutor(usable_cores()) as pool:
        for level, lists in zip(levels[1:], pool.map(linked, levels, levels[1:]), strict=True):
            level.by_history = lists


@numba.njit(cache=True, nogil=True)
def _link_by_history(keys: Keys, vocab_size: int, last: Integers, previous: Integers) -> None:
    """Chain the n-grams that share a history: fill in the last of each history, and the one before each n-gram."""
    for number in range(len(keys)):
        history = keys[number] // vocab_size
        if 0 <= history < len(last):  # a saved model may be damaged
            previous[number] = last[history]
            last[history] = number


@numba.njit(cache=True, nogil=True, boundscheck=True)
def _follow(last: Integers, previous: Integers, history: int) -> Integers:
    """The numbers of the n-grams that have this history."""
    numbers = []
    number = last[history]
    while number != ABSENT:
        numbers.append(number)
        number = previous[number]
    return np.array(numbers)


def _as_text(tokens: ArrayLike, end: int) -> Integers:
    return np.concatenate([[end], np.asarray(tokens)], dtype=np.int32, casting="unsafe")


def _unigrams(text: Integers) -> tuple[Integers, Integers, Keys]:
    """The position at which each unigram of a text ends, its number, and room for a key."""
    return np.arange(len(text), dtype=np.int32), text.copy(), np.empty(len(text), np.int64)


@numba.njit(cache=True, nogil=True)
def _extend(
    text: Integers, positions: Integers, numbers: Integers, keys: Keys, length: int, vocab_size: int, end: int
) -> tuple[Integers, Integers, Keys]:
    """Lengthen n-grams to `length` by the token after each. Return their new positions, histories and keys.

    These overwrite `positions`, `numbers` and `keys`, since new memory would take longer to get than to fill.
    """
    count = 0
    for i in range(len(positions)):
        position = positions[i]
        # A line end can be the first token of a history, but not a later one.
        if position + 1 < len(text) and (length == 2 or text[position] != end):
            positions[count] = position + 1
            numbers[count] = numbers[i]
            keys[count] = numbers[i] * vocab_size + text[position + 1]
            count += 1
    return positions[:count], numbers[:count], keys[:count]
