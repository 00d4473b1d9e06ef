"""Scaled dot-product attention, and the positional encoding.

    Attention(Q, K, V) = softmax(Q K^T / sqrt(d)) V

Vaswani et al., "Attention Is All You Need", 2017. The layers that are made of these are in `transformer.py`.

In the shapes, B is the batch, T the positions, H the heads, and d the width of one head. An `attention_mask` is a
boolean tensor (B, keys). It is True at tokens and False at padding, to which no query may attend.
"""

import math

from hornbook.models.arrays import AnyArray, array_module, softmax


def attention(q: AnyArray, k: AnyArray, v: AnyArray, causal: bool, attention_mask: AnyArray | None = None) -> AnyArray:
    """The weighted means of the values, on tensors (B, H, T, d). Each query must be able to see at least one key."""
    return attention_weights(q, k, causal, attention_mask) @ v


def attention_weights(q: AnyArray, k: AnyArray, causal: bool, attention_mask: AnyArray | None = None) -> AnyArray:
    """softmax(Q K^T / sqrt(d)), as (B, H, queries, keys)."""
    return softmax(attention_scores(q, k, causal, attention_mask))


def attention_scores(q: AnyArray, k: AnyArray, causal: bool, attention_mask: AnyArray | None = None) -> AnyArray:
    """Q K^T / sqrt(d), with minus infinity where a query may not see a key.

    With `causal`, no query sees a later position. If there are fewer queries than keys, they are the last positions.
    """
    xp = array_module(q)
    d = q.shape[-1]
    scores = (q / math.sqrt(d)) @ k.mT
    queries, keys = scores.shape[-2:]
    if causal and queries > 1:
        hidden = xp.full((queries, keys), -math.inf, dtype=scores.dtype, device=scores.device)
        scores += xp.triu(hidden, keys - queries + 1)
    if attention_mask is not None:
        zeros = xp.zeros_like(attention_mask, dtype=scores.dtype)
        scores += xp.where(attention_mask, zeros, -math.inf)[:, None, None]
    return scores


def sinusoids(positions: AnyArray, width: int) -> AnyArray:
    """The positional encoding: sin(p / 10000^(2i / width)) in column 2i, and its cosine in column 2i + 1."""
    xp = array_module(positions)
    angles = positions[:, None] / 10_000 ** (xp.arange(0, width, 2, device=positions.device) / width)
    pairs = xp.stack([xp.sin(angles), xp.cos(angles)], 2)
    return pairs.reshape(positions.shape[0], -1)[:, :width]  # (T, width)
