"""Recurrent networks that read a whole text in both directions, and then give its class or the tag of each word.

The tagger is that of Huang, Xu and Yu, "Bidirectional LSTM-CRF Models for Sequence Tagging", 2015, without the CRF.
The classifier uses max pooling over time, as in Conneau et al., "Supervised Learning of Universal Sentence
Representations", 2017. With the last state alone, the first words would be far from the loss.

A word's vector is the sum of several embeddings: its own, and those of its prefixes, suffixes and shape. In training
its own is sometimes dropped, so that the network learns what to make of a word that it has never seen.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from hornbook.kernels import batch_rng
from hornbook.models.layers.dropout import Dropout
from hornbook.models.layers.recurrent import Bidirectional, lstm_layers, rnn_layers

EMBEDDING_STD = 0.1
"""The standard deviation of a new embedding."""


class RecurrentClassifier(nn.Module):
    """Embeddings, recurrent layers and a linear head. `RNNClassifier` explains the arguments."""

    def __init__(
        self,
        layer: Callable[[int, int, int, float], nn.Module],
        vocab_size: int,
        classes: int,
        each_word: bool = False,
        dim: int = 100,
        width: int = 100,
        layers: int = 1,
        bidirectional: bool = True,
        dropout: float = 0.0,
        word_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.each_word = each_word
        self.word_dropout = word_dropout
        self.tokens = nn.Embedding(vocab_size, dim, padding_idx=0)
        self.norm = nn.LayerNorm(dim)
        self.dropout = Dropout(dropout)
        self.core = Bidirectional(layer, dim, width, layers, dropout, bidirectional)
        self.head = nn.Linear(self.core.outputs, classes)
        nn.init.normal_(self.tokens.weight[1:], std=EMBEDDING_STD)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Compute logits (B, classes), or with `each_word` (B, T, classes).

        Args:
            ids: The features of each word, (B, T, features). The word's own id comes first, and 0 means none.
            lengths: The number of words in each row, (B,). The rest of the row is padding.
        """
        if self.training and self.word_dropout:
            ids = ids.clone()
            ids[..., 0] *= batch_rng.keep_mask(self.word_dropout, *ids.shape[:2]).to(ids.device)
        words = self.norm(self.tokens(ids).sum(2))  # (B, T, dim)
        states = self.core(self.dropout(words), lengths)  # (B, T, directions x width)
        if not self.each_word:
            padding = torch.arange(ids.size(1), device=ids.device) >= lengths[:, None]
            states = states.masked_fill(padding[..., None], -torch.inf).max(1).values  # (B, directions x width)
        return self.head(self.dropout(states))


class RNNClassifier(RecurrentClassifier):
    """A text classifier or a tagger on plain recurrent layers.

    Args:
        vocab_size: The number of embeddings. Number 0 stands for no feature.
        classes: The number of classes, or of tags.
        **options: Any of the following.
            `each_word`: Whether to tag each word. By default the whole text is classified.
            `dim`: The size of an embedding (100).
            `width`: The size of the hidden state in each direction (100).
            `layers`: The number of stacked layers (1).
            `bidirectional`: Whether to read backwards as well as forwards (True).
            `dropout`: The probability of dropout on the embeddings, between the layers and before the head (0).
            `word_dropout`: The probability that a word's own embedding is dropped in training (0).

    Example:
        >>> import torch
        >>> from hornbook.models import RNNClassifier
        >>> model = RNNClassifier(vocab_size=100, classes=3)
        >>> model(torch.randint(100, (2, 7, 1)), torch.tensor([7, 4])).shape
        torch.Size([2, 3])
    """

    def __init__(self, vocab_size: int, classes: int, **options: Any) -> None:
        super().__init__(rnn_layers, vocab_size, classes, **options)


class LSTMClassifier(RecurrentClassifier):
    """A text classifier or a tagger on LSTM layers.

    Args:
        vocab_size: The number of embeddings. Number 0 stands for no feature.
        classes: The number of classes, or of tags.
        gate: The activation function of the gates. Any other than "sigmoid" runs `LSTMCell`, which is slower.
        **options: The same as those of `RNNClassifier`.

    Example:
        >>> import torch
        >>> from hornbook.models import LSTMClassifier
        >>> tagger = LSTMClassifier(vocab_size=100, classes=3, each_word=True)
        >>> tagger(torch.randint(100, (2, 7, 1)), torch.tensor([7, 4])).shape
        torch.Size([2, 7, 3])
    """

    def __init__(self, vocab_size: int, classes: int, gate: str = "sigmoid", **options: Any) -> None:
        super().__init__(partial(lstm_layers, gate=gate), vocab_size, classes, **options)
