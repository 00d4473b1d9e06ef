"""The data of next sentence prediction: [CLS] A [SEP] B [SEP], where half the time B is what follows A in the text.

As in the paper, a "sentence" is any stretch of the text. Here each begins where a sentence or a line does, if one is
near, and together they fill the row, so there is no padding.
"""

import itertools
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hornbook.data.language.corpus import Corpus
from hornbook.data.spool import spool
from hornbook.data.tokens.wordpiece import WordPieceTokenizer
from hornbook.errors import HornbookError
from hornbook.i18n import tr

Ints = NDArray[np.int64]

SPECIAL_TOKENS_PER_ROW = 3
"""The number of special tokens in a row: [CLS] and two [SEP]."""

_BREAK = re.compile(r"\n|(?<=[.!?])\s|(?<=[。！？])(?![”」』])")


@dataclass(frozen=True)
class Sentences:
    """A tokenized corpus, which is read as a ring: its end joins its beginning.

    `starts` has the position at which each sentence starts, and last the length of the text.
    """

    ids: NDArray[np.int32]
    starts: Ints
    tokenizer: WordPieceTokenizer

    @classmethod
    def of(cls, corpus: Corpus, tokenizer: WordPieceTokenizer) -> "Sentences":
        """Cut a corpus into sentences, and tokenize them."""
        lengths = [0]

        def encode(chunk: str) -> NDArray[np.int32]:
            sentences = tokenizer.encode_each(_BREAK.split(chunk))
            lengths.extend(filter(None, map(len, sentences)))
            return np.fromiter(itertools.chain.from_iterable(sentences), np.int32)

        ids = spool(map(encode, corpus.chunks()), np.int32)
        if not len(ids):
            raise HornbookError(tr("The text is too short: one of its parts has no tokens. Give more text."))
        return cls(ids, np.cumsum(lengths), tokenizer)

    def pairs(self, near: Ints, window: int, rng: np.random.Generator) -> tuple[Ints, Ints, Ints]:
        """Draw one pair of sentences near each of these positions.

        Returns:
            The token ids (rows, window), the segment ids (rows, window), and for each row 1 if its B is random.
        """
        size = len(self.ids)
        rows = len(near)
        text_length = window - SPECIAL_TOKENS_PER_ROW
        start_a = self._sentence_start(near % size, most_shift=text_length // 2)
        length_a = rng.integers(1, text_length, rows)
        end_a = (start_a + length_a) % size
        length_a -= end_a - self._sentence_start(end_a, most_shift=length_a - 1)
        is_random = rng.integers(2, size=rows)
        random_start = self._sentence_start(rng.integers(size, size=rows), most_shift=text_length)
        start_b = np.where(is_random, random_start, start_a + length_a)

        column = np.arange(window)
        first_sep = 1 + length_a[:, None]
        is_b = column > first_sep
        positions = np.where(is_b, start_b[:, None] + column - first_sep - 1, start_a[:, None] + column - 1)
        ids = self.ids[positions % size]
        ids[:, 0] = self.tokenizer.cls
        ids[(column == first_sep) | (column == window - 1)] = self.tokenizer.sep
        return ids.astype(np.int64), is_b.astype(np.int64), is_random

    def _sentence_start(self, positions: Ints, most_shift: Ints | int) -> Ints:
        """Move each position back to the start of its sentence, unless that is more than `most_shift` tokens away."""
        starts = self.starts[np.searchsorted(self.starts, positions, side="right") - 1]
        return np.where(positions - starts <= most_shift, starts, positions)
