"""BERT: a stack of Transformer blocks in which each position attends to all the others, on both sides.

Devlin et al., "BERT: Pre-training of Deep Bidirectional Transformers for Language Understanding", 2018. It reads
[CLS] A [SEP] B [SEP]. Since it sees both sides, it cannot learn by predicting the next token. It is pre-trained to
restore masked tokens (the masked language model), and to tell whether B really followed A (next-sentence prediction).
Fine-tuning then adds one layer: on the vector of [CLS] to classify a text, or on each word's vector to tag it.

Departures: each block starts as the identity, and the positions start as sinusoids, so that a small model learns in
minutes; attention weights get no dropout, which is slow on a CPU; and tokens are masked afresh in each epoch.
"""

import torch
from torch import Tensor, nn

from hornbook.kernels.linear import Linear, linear
from hornbook.models.layers.attention import sinusoids
from hornbook.models.layers.dropout import Dropout
from hornbook.models.layers.transformer import PostNormBlock

EPS = 1e-12


class BERT(nn.Module):
    """An encoder-only Transformer. It maps token ids (B, T) to a vector for each position (B, T, width).

    The defaults are those of BERT-Base, which has 109,482,240 parameters with the pooling layer of its head.

    Args:
        vocab_size: The number of different tokens.
        context: The context length: the most tokens that the model reads at once.
        layers: The number of Transformer blocks.
        heads: The number of attention heads. It must divide `width`.
        width: The size of each position's vector, which the paper calls the hidden size.
        d_ff: The hidden width of the feed-forward networks. By default it is four times `width`.
        dropout: The probability of dropout on the embeddings and on the output of each layer.

    Example:
        >>> import torch
        >>> from hornbook.models import BERT
        >>> model = BERT(vocab_size=100, context=16, layers=2, heads=2, width=32)
        >>> model(torch.randint(100, (2, 7))).shape
        torch.Size([2, 7, 32])
    """

    def __init__(
        self,
        vocab_size: int = 30522,
        context: int = 512,
        layers: int = 12,
        heads: int = 12,
        width: int = 768,
        d_ff: int | None = None,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.context = context
        self.width = width
        self.tokens = nn.Embedding(vocab_size, width)
        self.positions = nn.Embedding(context, width)
        self.segments = nn.Embedding(2, width)
        self.norm = nn.LayerNorm(width, EPS)
        self.dropout = Dropout(dropout)
        blocks = [
            PostNormBlock(width, heads, causal=False, activation="gelu", dropout=dropout, d_ff=d_ff, eps=EPS)
            for _ in range(layers)
        ]
        self.blocks = nn.ModuleList(blocks)

        for embedding in (self.tokens, self.segments):
            nn.init.normal_(embedding.weight, std=0.02)
        self.positions.weight.data.copy_(0.04 * sinusoids(torch.arange(context), width))
        for block in blocks:
            block.start_as_identity()

    def forward(
        self,
        ids: Tensor,
        segments: Tensor | None = None,
        attention_mask: Tensor | None = None,
        output_mask: Tensor | None = None,
    ) -> Tensor:
        """Compute a vector for each position, (B, T, width). All the arguments are (B, T).

        Args:
            ids: The tokens.
            segments: 0 in the first segment and 1 in the second.
            attention_mask: False at padding.
            output_mask: If it is given, only the N positions where it is True are returned, as (N, width).
        """
        x = self.embed(ids, segments)
        *lower_blocks, last_block = self.blocks
        for block in lower_blocks:
            x = block(x, attention_mask=attention_mask)
        return last_block(x, attention_mask=attention_mask, output_mask=output_mask)

    def embed(self, ids: Tensor, segments: Tensor | None = None) -> Tensor:
        """The input of the first block: the sum of the embeddings of each token, its segment and its position."""
        if segments is None:
            segments = torch.zeros_like(ids)
        x = self.tokens(ids) + self.segments(segments) + self.positions(torch.arange(ids.size(1), device=ids.device))
        return self.dropout(self.norm(x))


class BERTForPretraining(nn.Module):
    """BERT with the two heads of its pre-training. The masked language model's output shares the token embedding."""

    def __init__(self, body: BERT) -> None:
        super().__init__()
        self.body = body
        width = body.width
        self.transform = nn.Sequential(Linear(width, width), nn.GELU(), nn.LayerNorm(width, EPS))
        self.word_bias = nn.Parameter(torch.zeros(body.tokens.num_embeddings))
        self.pool = _pooler(width)
        self.next_head = Linear(width, 2)

    def forward(
        self, ids: Tensor, segments: Tensor | None = None, masked: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return the logits of the N `masked` tokens, (N, vocab_size), and of "B follows" and "B is random", (B, 2).

        By default every position is predicted but the first, which is [CLS].
        """
        is_cls = first_positions(ids, 1)
        output_mask = torch.ones_like(is_cls) if masked is None else masked | is_cls
        x = self.body(ids, segments, output_mask=output_mask)
        is_cls = is_cls[output_mask]
        token_logits = linear(self.transform(x[~is_cls]), self.body.tokens.weight, self.word_bias)
        next_sentence_logits = self.next_head(self.pool(x[is_cls]))
        return token_logits, next_sentence_logits


class BERTForClassification(nn.Module):
    """Classifies a text from the vector of its [CLS] token."""

    def __init__(self, body: BERT, classes: int) -> None:
        super().__init__()
        self.body = body
        self.pool = _pooler(body.width)
        self.head = Linear(body.width, classes)

    def forward(self, ids: Tensor, lengths: Tensor, segments: Tensor | None = None) -> Tensor:
        """Map padded token ids (B, T) and their lengths (B,) to logits (B, classes)."""
        attention_mask = first_positions(ids, lengths[:, None])
        cls = self.body(ids, segments, attention_mask, output_mask=first_positions(ids, 1))
        return self.head(self.body.dropout(self.pool(cls)))


class BERTForTagging(nn.Module):
    """Classifies each token from its own vector."""

    def __init__(self, body: BERT, classes: int) -> None:
        super().__init__()
        self.body = body
        self.head = Linear(body.width, classes)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Map padded token ids (B, T) and their lengths (B,) to logits (B, T, classes)."""
        x = self.body(ids, attention_mask=first_positions(ids, lengths[:, None]))
        return self.head(self.body.dropout(x))


def _pooler(width: int) -> nn.Module:
    return nn.Sequential(Linear(width, width), nn.Tanh())


def first_positions(ids: Tensor, count: Tensor | int) -> Tensor:
    """A mask (B, T) that is True at the first `count` positions of each row."""
    return (torch.arange(ids.size(1), device=ids.device) < count).expand_as(ids)
