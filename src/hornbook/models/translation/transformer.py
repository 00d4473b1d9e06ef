"""The Transformer: translation by attention alone, with no recurrence, so that all positions train at once.

In the encoder, each source token attends to all the others. In the decoder, each token attends to those before it
(masked self-attention), and then to the encoder's output (cross-attention). Attention ignores order, so sines and
cosines of the position are added to the embeddings. One matrix embeds the source and the target, and gives the logits.

Vaswani et al., "Attention Is All You Need", 2017. The block's equations are in `layers/transformer.py`.

Departures, each of which saves training steps: a sub-layer's input is normalised and not its sum, unless `norm_first`
is off (Xiong et al., 2020); each stack ends with a layer norm; blocks start as the identity; and the output has a bias.
There is no label smoothing, and no dropout on the attention weights.
"""

import torch
from torch import Tensor, nn

from hornbook.kernels.linear import linear
from hornbook.models.layers.attention import sinusoids
from hornbook.models.layers.dropout import Dropout
from hornbook.models.layers.transformer import KeyValueCache, PostNormBlock, TransformerBlock
from hornbook.models.translation.encoder_decoder import DecoderState, EncoderDecoder


class Transformer(EncoderDecoder):
    """It maps a source (B, S) and the target so far (B, T) to logits (B, T, vocab_size).

    The default sizes are those of the paper's base model.

    Args:
        vocab_size: The number of tokens, which the source and the target share.
        layers: The number of blocks in the encoder, and again in the decoder.
        heads: The number of attention heads, which must divide the width.
        width: The size of each position's vector, which the paper calls d_model.
        d_ff: The hidden width of each block's feed-forward network.
        dropout: The probability of dropout, on the embeddings and on the output of each sub-layer.
        norm_first: Whether the blocks are pre-norm. The paper's are post-norm.

    Example:
        >>> import torch
        >>> from hornbook.models import Transformer
        >>> model = Transformer(vocab_size=100, layers=2, heads=4, width=32, d_ff=64)
        >>> source = torch.randint(100, (2, 9))
        >>> target = torch.randint(100, (2, 7))
        >>> model(source, target).shape
        torch.Size([2, 7, 100])
        >>> texts = model.generate(model.encode(source), max_lengths=torch.tensor([5, 5]), end=0, beam=4)
        >>> len(texts)
        2
    """

    def __init__(
        self,
        vocab_size: int = 37_000,
        layers: int = 6,
        heads: int = 8,
        width: int = 512,
        d_ff: int = 2048,
        dropout: float = 0.0,
        norm_first: bool = True,
    ) -> None:
        super().__init__()

        def block(causal: bool, cross: bool) -> TransformerBlock:
            kind = TransformerBlock if norm_first else PostNormBlock
            new = kind(width, heads, causal, "relu", dropout, cross=cross, d_ff=d_ff)
            new.start_as_identity()
            return new

        self.tokens = nn.Embedding(vocab_size, width)
        self.dropout = Dropout(dropout)
        self.encoder = nn.ModuleList(block(causal=False, cross=False) for _ in range(layers))
        self.encoder_norm = nn.LayerNorm(width)
        self.decoder = nn.ModuleList(block(causal=True, cross=True) for _ in range(layers))
        self.decoder_norm = nn.LayerNorm(width)
        self.bias = nn.Parameter(torch.zeros(vocab_size))
        nn.init.normal_(self.tokens.weight, std=0.5 * width**-0.5)

    def embed(self, ids: Tensor, start: int = 0) -> Tensor:
        """From tokens (B, T) to (B, T, width). The first of the tokens stands at the position `start`."""
        width = self.tokens.embedding_dim
        positions = torch.arange(start, start + ids.size(1), device=ids.device)
        return self.dropout(self.tokens(ids) * width**0.5 + sinusoids(positions, width))

    def encode(self, source: Tensor, attention_mask: Tensor | None = None) -> DecoderState:
        x = self.embed(source)
        for block in self.encoder:
            x = block(x, attention_mask=attention_mask)
        return DecoderState(self.encoder_norm(x), attention_mask, [KeyValueCache() for _ in self.decoder])

    def decode(self, ids: Tensor, state: DecoderState) -> Tensor:
        x = self.embed(ids, start=state.caches[0].length)
        for block, cache in zip(self.decoder, state.caches, strict=True):
            x = block(x, cache, source=state.source, source_mask=state.source_mask)
        return self.decoder_norm(x)

    def logits(self, features: Tensor) -> Tensor:
        return linear(features, self.tokens.weight, self.bias)

    def output_bias(self) -> Tensor:
        return self.bias
