"""Sliding windows: reading a text that is longer than a model's context in parts, so that none of it is lost."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hornbook.data.buckets import Items, Ragged

T = TypeVar("T")

MOST_WINDOWS = 4
"""A training step reads at most so many windows of one text. Of a longer text, each step draws a new sample."""

_WIDEST_OVERLAP = 32  # tokens


@dataclass(frozen=True)
class Windows:
    """The windows of some texts to classify. The texts have `counts` of the `rows` each, in order."""

    rows: Ragged
    counts: Items

    @property
    def starts(self) -> Items:
        """The row of each text's first window."""
        return np.cumsum(self.counts) - self.counts

    def sample(self, items: Items, seed: Sequence[int]) -> tuple[Items, NDArray[np.bool_]]:
        """The rows of these texts for one step, as (windows, texts), and a mask that is False at the padding."""
        counts = self.counts[items]
        depth = min(counts.max(), MOST_WINDOWS)
        offsets = np.repeat(np.arange(depth)[:, None], len(items), axis=1)
        for column in np.flatnonzero(counts > MOST_WINDOWS):
            rng = np.random.default_rng([*seed, items[column]])
            offsets[:, column] = rng.choice(counts[column], MOST_WINDOWS, replace=False)
        mask = offsets < counts
        return self.starts[items] + np.where(mask, offsets, 0), mask


def overlap_of(max_length: int) -> int:
    """The number of tokens that neighbouring windows share."""
    return min(max_length // 4, _WIDEST_OVERLAP)


def overlapping(tokens: list[T], max_length: int) -> list[list[T]]:
    """Windows of equal length that cover the tokens. They overlap, so that each phrase is whole in one of them."""
    if len(tokens) <= max_length:
        return [tokens]
    overlap = overlap_of(max_length)
    count = math.ceil((len(tokens) - overlap) / (max_length - overlap))
    length = math.ceil((len(tokens) + (count - 1) * overlap) / count)
    last_start = len(tokens) - length
    starts = (number * last_start // (count - 1) for number in range(count))
    return [tokens[start : start + length] for start in starts]


def tagging_windows(sizes: Sequence[int], max_length: int, overlap: bool = True) -> Iterator[tuple[range, range]]:
    """Cut a sentence into windows such that each word is tagged exactly once.

    Args:
        sizes: The number of tokens in each word.
        max_length: The most tokens in a window.
        overlap: Whether a window also reads some words on both sides of those that it tags.

    Yields:
        For each window, the words that it reads and the words that it tags.
    """
    margin = overlap_of(max_length) if overlap else 0
    offsets = [0, *itertools.accumulate(sizes)]  # the number of tokens before each word
    tag_start = 0
    while tag_start < len(sizes):
        first_token = max(offsets[tag_start] - margin, offsets[tag_start + 1] - max_length)
        read_start = bisect.bisect_left(offsets, first_token)
        read_stop = bisect.bisect_right(offsets, offsets[read_start] + max_length) - 1
        tag_stop = read_stop
        if read_stop < len(sizes):
            before_margin = bisect.bisect_right(offsets, offsets[read_stop] - margin) - 1
            tag_stop = max(before_margin, tag_start + 1)
        yield range(read_start, read_stop), range(tag_start, tag_stop)
        tag_start = tag_stop
