"""Multi-head attention and the Transformer block (Vaswani et al., "Attention Is All You Need", 2017)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.models.layers.activations import ACTIVATIONS
from hornbook.models.layers.dropout import Dropout
from hornbook.models.layers.linear import Linear


class KeyValueCache:
    """One layer's keys and values for the positions already read, so that a new token costs one row of attention."""

    def __init__(self) -> None:
        self.keys = self.values = torch.empty(0)
        self.length = 0

    def extend(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        if self.length:
            keys, values = torch.cat([self.keys, keys], dim=2), torch.cat([self.values, values], dim=2)
        self.keys, self.values, self.length = keys, values, keys.size(2)
        return keys, values


def attend(q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    """softmax(Q K^T / sqrt(d)) V, on (batch, heads, positions, d). The queries are the last of the positions."""
    queries, keys, d = q.size(2), k.size(2), q.size(3)
    fused = q.device.type != "cpu" or q.dtype == torch.float32  # in bf16 on a CPU, the fused kernel is the slower
    if fused and (not causal or queries in (1, keys)):
        return F.scaled_dot_product_attention(q, k, v, is_causal=causal and queries > 1)
    scores = q * d**-0.5 @ k.mT  # (B, H, queries, keys)
    if causal:
        scores += scores.new_full((queries, keys), -torch.inf).triu(keys - queries + 1)
    return scores.softmax(-1) @ v


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int, causal: bool) -> None:
        super().__init__()
        if width % heads:
            raise ValueError(f"width ({width}) must be a multiple of heads ({heads})")
        self.heads, self.causal = heads, causal
        self.qkv = Linear(width, 3 * width)
        self.out = Linear(width, width)

    def forward(self, x: Tensor, cache: KeyValueCache | None = None) -> Tensor:
        q, k, v = (
            part.transpose(1, 2) for part in self.qkv(x).unflatten(2, (3, self.heads, -1)).unbind(2)
        )  # (B, H, T, d)
        if cache is not None:
            k, v = cache.extend(k, v)
        return self.out(attend(q, k, v, self.causal).transpose(1, 2).flatten(2))  # (B, T, width)


class Block(nn.Module):
    """Attention, then a two-layer network on each position. Each is normalised first and added to its input."""

    def __init__(self, width: int, heads: int, causal: bool, activation: str, dropout: float) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(width)
        self.attention = SelfAttention(width, heads, causal)
        self.feed_norm = nn.LayerNorm(width)
        self.expand = Linear(width, 4 * width)
        self.activation = ACTIVATIONS[activation]()
        self.contract = Linear(4 * width, width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, cache: KeyValueCache | None = None) -> Tensor:
        x = x + self.dropout(self.attention(self.attention_norm(x), cache))
        return x + self.dropout(self.contract(self.activation(self.expand(self.feed_norm(x)))))
