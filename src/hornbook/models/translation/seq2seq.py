"""Sequence to sequence: a recurrent encoder reads the source, and its summary starts a recurrent decoder.

The decoder is a language model, so the two sentences need not be alike in length or in order. One vector is a
bottleneck for a long sentence, so with `attention` the decoder also looks back at the source before each token.

Sutskever, Vinyals and Le, "Sequence to Sequence Learning with Neural Networks", 2014. Attention is from Bahdanau, Cho
and Bengio, 2015, here in the form of Luong, Pham and Manning, 2015: by dot products, after the recurrence.

Departures: the encoder is bidirectional, where the paper's reads backwards, and the embeddings are added to its output.
The context vector of attention is added to the decoder's output and is not fed back, so that training runs a whole
sentence in one fused call. The encoder, the decoder and the output layer share one embedding matrix.
"""

import torch
from torch import Tensor, nn

from hornbook.i18n import tr
from hornbook.kernels.linear import Linear
from hornbook.models.language.recurrent import LSTM
from hornbook.models.layers.dropout import Dropout
from hornbook.models.layers.recurrent import Bidirectional, State, lstm_layers
from hornbook.models.layers.transformer import CrossAttention, KeyValueCache
from hornbook.models.translation.encoder_decoder import DecoderState, EncoderDecoder


class RecurrentDecoder(EncoderDecoder):
    """An LSTM language model whose initial state is made from a summary of the source. A subclass adds the encoder."""

    def __init__(self, vocab_size: int, summary_width: int, layers: int, width: int, dropout: float) -> None:
        super().__init__()
        self.width = width
        self.decoder = LSTM(vocab_size, layers, width, dropout)
        self.bridge = Linear(summary_width, 2 * layers * width)

    def initial_state(self, summary: Tensor) -> State:
        """From a summary (B, summary_width) to the LSTM's hidden state and cell state, each (layers, B, width)."""
        both = self.bridge(summary).type_as(self.bridge.weight)
        h, c = both.unflatten(1, (2, -1, self.width)).permute(1, 2, 0, 3).contiguous()
        return h.tanh(), c

    def decode(self, ids: Tensor, state: DecoderState) -> Tensor:
        features, state.hidden = self.decoder.features(ids, state.hidden)
        return features

    def logits(self, features: Tensor) -> Tensor:
        return self.decoder.logits(features)

    def output_bias(self) -> Tensor:
        return self.decoder.bias


class Seq2Seq(RecurrentDecoder):
    """An LSTM encoder and decoder. It maps a source (B, S) and the target so far (B, T) to logits (B, T, vocab_size).

    Args:
        vocab_size: The number of tokens, which the source and the target share.
        layers: The number of LSTM layers in the encoder, and again in the decoder.
        width: The size of the embeddings and of the hidden states. It must be even.
        dropout: The probability of dropout.
        attention: Whether the decoder attends to the source before each token.

    Example:
        >>> import torch
        >>> from hornbook.models import Seq2Seq
        >>> model = Seq2Seq(vocab_size=100, width=32)
        >>> source = torch.randint(100, (2, 9))
        >>> target = torch.randint(100, (2, 7))
        >>> model(source, target).shape
        torch.Size([2, 7, 100])
    """

    def __init__(
        self, vocab_size: int, layers: int = 1, width: int = 256, dropout: float = 0.0, attention: bool = True
    ) -> None:
        if width % 2:
            raise ValueError(tr("width must be even, since each direction has half of it, not {width}", width=width))
        super().__init__(vocab_size, width, layers, width, dropout)
        self.dropout = Dropout(dropout)
        self.encoder = Bidirectional(lstm_layers, width, width // 2, layers, dropout)
        self.attention = CrossAttention(width, heads=1) if attention else None
        if attention:
            self.source_norm = nn.LayerNorm(width)
            self.norm = nn.LayerNorm(width)

    def encode(self, source: Tensor, attention_mask: Tensor | None = None) -> DecoderState:
        lengths = (torch.ones_like(source) if attention_mask is None else attention_mask).sum(1)
        x = self.dropout(self.decoder.tokens(source) * self.width**0.5)  # (B, S, width)
        states = self.encoder(x, lengths)  # (B, S, width)
        forwards, backwards = states.chunk(2, dim=2)
        rows = torch.arange(len(x), device=x.device)
        summary = torch.cat([forwards[rows, lengths - 1], backwards[:, 0]], dim=1)  # where each direction ends
        hidden = self.initial_state(summary)
        if self.attention is None:
            return DecoderState(states, hidden=hidden)
        return DecoderState(self.source_norm(x + self.dropout(states)), attention_mask, [KeyValueCache()], hidden)

    def decode(self, ids: Tensor, state: DecoderState) -> Tensor:
        features = super().decode(ids, state)  # (B, T, width)
        if self.attention is None:
            return features
        context = self.attention(features, state.source, state.caches[0], state.source_mask)
        return self.norm(features + self.dropout(context))
