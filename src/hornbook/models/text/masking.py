"""The examples of a masked language model, as BERT is pre-trained on them."""

import numpy as np
from numpy.typing import NDArray

MASKED_SHARE = 0.15


def mask_tokens(
    ids: NDArray[np.int64], eligible: NDArray[np.bool_], mask_id: int, vocab_size: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Choose 15% of each row's eligible tokens, and at least one. Return the changed ids, and which were chosen.

    Of the chosen tokens, 80% become [MASK], 10% become a random token, and 10% stay, since a real text has no [MASK].
    """
    count = np.maximum(np.rint(MASKED_SHARE * eligible.sum(1, keepdims=True)), 1)
    random_rank = np.where(eligible, rng.random(ids.shape), np.inf).argsort(1).argsort(1)
    chosen = eligible & (random_rank < count)

    draw = rng.random(ids.shape)
    random_ids = rng.integers(vocab_size, size=ids.shape)
    replacements = np.select([draw < 0.8, draw < 0.9], [mask_id, random_ids], default=ids)
    return np.where(chosen, replacements, ids), chosen
