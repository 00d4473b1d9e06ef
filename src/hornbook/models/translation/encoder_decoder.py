"""The interface of the encoder-decoder models, and the state that a decoder carries from token to token.

In the shapes, B is the batch, S the positions of a source, and T the positions of a target.
"""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from hornbook.kernels.beam_search import batched_beam_search
from hornbook.models.layers.transformer import CrossAttention, KeyValueCache


@dataclass
class DecoderState:
    """A decoder part way through some texts. Each source has the same number of texts, in consecutive rows.

    Attributes:
        source: The encoder's output, (sources, S, width).
        source_mask: (sources, S), False at the padding.
        caches: The keys and values of each layer of attention.
        hidden: A recurrent decoder's state. Each of its parts is (layers, rows, width).
    """

    source: Tensor
    source_mask: Tensor | None = None
    caches: list[KeyValueCache] = field(default_factory=list)
    hidden: tuple[Tensor, ...] = ()

    def keep_rows(self, rows: Tensor) -> None:
        """Continue with these texts. One may be named several times."""
        self.hidden = tuple(part.index_select(1, rows) for part in self.hidden)
        for cache in self.caches:
            cache.keep_rows(rows)

    def keep_sources(self, sources: Tensor) -> None:
        """Continue with these sources. `keep_rows` must then drop the texts of the others."""
        self.source = self.source[sources]
        if self.source_mask is not None:
            self.source_mask = self.source_mask[sources]
        for cache in self.caches:
            cache.keep_sources(sources)


class EncoderDecoder(nn.Module):
    """A model of P(next token | the source, the tokens so far). A subclass supplies the first four methods."""

    def encode(self, source: Tensor, attention_mask: Tensor | None = None) -> DecoderState:
        """Read the sources (B, S), and return the decoder's first state. The mask is False at the final padding."""
        raise NotImplementedError

    def decode(self, ids: Tensor, state: DecoderState) -> Tensor:
        """Map further tokens (B, T) to features (B, T, width), and move the state on past them."""
        raise NotImplementedError

    def logits(self, features: Tensor) -> Tensor:
        """Map features (..., width) to the logits of the next token, (..., vocabulary)."""
        raise NotImplementedError

    def output_bias(self) -> Tensor:
        """The bias of the logits, (vocabulary,)."""
        raise NotImplementedError

    def forward(self, source: Tensor, ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """For each of the tokens `ids` (B, T), the logits of the token that follows it: (B, T, vocabulary)."""
        return self.logits(self.decode(ids, self.encode(source, attention_mask)))

    @torch.inference_mode()
    def generate(
        self,
        state: DecoderState,
        max_lengths: Tensor,
        end: int,
        beam: int = 4,
        length_penalty: float = 1.0,
        banned: int | None = None,
    ) -> list[list[int]]:
        """Find the best text for each source by beam search.

        Args:
            state: What `encode` returned. The search uses it up.
            max_lengths: The most tokens in each source's text, (B,).
            end: The token that opens and finishes a text.
            beam: The number of hypotheses that are kept. With 1 this is greedy decoding.
            length_penalty: A text's score is ln P divided by its length to this power.
            banned: A token that is never written, such as the unknown token.

        Returns:
            The tokens of each text, without the `end`.
        """

        def next_logits(ids: Tensor) -> Tensor:
            return self.logits(self.decode(ids, state))

        return batched_beam_search(next_logits, state, max_lengths, end, beam, length_penalty, banned)

    @torch.no_grad()
    def start_as_unigram(self, counts: Tensor) -> None:
        """Set the output bias from the tokens' counts (vocabulary,), which training would otherwise learn first."""
        self.output_bias().copy_(torch.log((counts + 0.1) / counts.sum()))

    def last_cross_attention(self) -> CrossAttention | None:
        """The last layer that attends to the source, if there is one. Its weights best show the alignment."""
        layers = [layer for layer in self.modules() if isinstance(layer, CrossAttention)]
        return layers[-1] if layers else None
