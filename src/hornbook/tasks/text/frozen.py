"""Training a linear head on a frozen BERT. A text's features never change, so they are computed once and kept.

The texts are cut into chunks of similar length, and a chunk is computed when a step first asks for one of its texts.
So learning starts at once, and however short the time is, the head is fitted to all that has been read by then.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hornbook.data.buckets import Items, by_length
from hornbook.data.text.windows import MOST_WINDOWS, Windows
from hornbook.engine.descent import Batches

_TOKENS_A_CHUNK = 640  # enough for fast matrix products, and so few that no step runs far past a deadline


class CachedFeatures:
    """The features of the training texts' windows. Of a very long text, they are those of one sample of its windows.

    Args:
        windows: The texts.
        compute: Maps padded ids (rows, T) and their lengths (rows,) to features (rows, dim).
        seed: Fixes the chunks and their order.

    Attributes:
        chunks: The features of each chunk that has been computed, as (texts, windows, dim). They are saved with the
            checkpoint, so that a resumed run goes on to new texts.
    """

    def __init__(self, windows: Windows, compute: Callable[[Any, Items], Tensor], seed: int) -> None:
        self.windows = windows
        self.compute = compute
        self.seed = seed
        self.chunks: dict[str, Tensor] = {}
        self._counts = windows.counts.clip(max=MOST_WINDOWS)
        lengths = self._counts * np.maximum.reduceat(windows.rows.lengths, windows.starts)

        rng = np.random.default_rng(seed)
        shuffled = rng.permutation(len(lengths))  # a file may be sorted by class
        chunks = [shuffled[chunk] for chunk in by_length(lengths[shuffled], _TOKENS_A_CHUNK)]
        self._texts = [chunks[number] for number in rng.permutation(len(chunks))]
        self._order = np.concatenate(self._texts)
        self._places = np.empty((len(lengths), 2), np.int64)  # each text's chunk, and its position there
        for number, texts in enumerate(self._texts):
            self._places[texts] = np.column_stack([np.full(len(texts), number), np.arange(len(texts))])

    @property
    def share_read(self) -> float:
        """The share of the texts whose features have been computed."""
        return sum(map(len, self.chunks.values())) / len(self._order)

    def batches(self, batch_size: int, echo: float, load: Callable[[Items, int], Any]) -> Batches:
        """One text in `echo` is new, until all have been read. The rest of a batch is drawn from those read so far."""
        count = len(self._order)
        per_epoch = math.ceil(count / batch_size)

        def items(step: int) -> Items:
            start, stop = (math.ceil(steps * count / per_epoch / echo) for steps in (step, step + 1))
            new = self._order[start:stop]
            rng = np.random.default_rng([self.seed, step, 2])
            return np.append(new, rng.choice(self._order[:stop], max(batch_size - len(new), 0)))

        return Batches(per_epoch, items, load)

    def __getitem__(self, items: Items) -> tuple[Tensor, Tensor]:
        """The features of these texts, (windows, texts, dim), and a mask (windows, texts) that is False at padding."""
        counts = self._counts[items]
        texts = [self._chunk(number)[position] for number, position in self._places[items].tolist()]
        starts = np.cumsum([0, *map(len, texts[:-1])])
        offsets = np.arange(counts.max())[:, None]
        is_window = offsets < counts
        features = torch.cat(texts)[starts + offsets * is_window]  # padding repeats a text's first window
        return features.float(), torch.from_numpy(is_window).to(features.device)

    def _chunk(self, number: int) -> Tensor:
        name = str(number)
        if name not in self.chunks:
            rows, _ = self.windows.sample(self._texts[number], [self.seed])  # (windows, texts)
            features = self.compute(*self.windows.rows.padded(rows.T.ravel()))
            self.chunks[name] = features.unflatten(0, rows.T.shape).half()
        return self.chunks[name]
