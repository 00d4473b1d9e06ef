"""A BERT as a source of features: one vector for a whole text, and a linear classifier on that vector.

Reimers and Gurevych, "Sentence-BERT", 2019. A sentence encoder pools the vectors of BERT's last layer, and was
fine-tuned so that texts of like meaning get vectors that lie close together.

A BERT that was only pre-trained has a last layer that is specialised in restoring tokens. The feature-based approach
of BERT's paper therefore concatenates the last four layers. Here each gives the vector of [CLS] and the mean of all.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hornbook.models.text.bert import BERT, first_positions

_CONCATENATED_LAYERS = 4


def pool(x: Tensor, attention_mask: Tensor, mode: str) -> Tensor:
    """One vector (B, width) from those of all the tokens (B, T, width). The `mode` is "cls", "max" or "mean"."""
    is_token = attention_mask[..., None]
    if mode == "cls":
        return x[:, 0]
    if mode == "max":
        return x.masked_fill(~is_token, -torch.inf).amax(1)
    return (x * is_token).sum(1) / is_token.sum(1)


class SentenceEncoder(nn.Module):
    """Maps padded token ids (B, T) and their lengths (B,) to one vector for each text, (B, dim).

    Args:
        body: The BERT.
        pooling: A mode of `pool`, for the last layer. With None, the last four layers are concatenated.
        normalize: Whether each vector is scaled to length 1.
    """

    def __init__(self, body: BERT, pooling: str | None = None, normalize: bool = False) -> None:
        super().__init__()
        self.body = body
        self.modes = [pooling] if pooling else ["cls", "mean"]
        self.pooled_layers = 1 if pooling else min(_CONCATENATED_LAYERS, len(body.blocks))
        self.normalize = normalize
        self.dim = self.pooled_layers * len(self.modes) * body.width

    def features(self, ids: Tensor, lengths: Tensor, segments: Tensor | None = None) -> Tensor:
        """The vector of each text."""
        attention_mask = first_positions(ids, lengths[:, None])
        x = self.body.embed(ids, segments)
        pooled = []
        for depth, block in enumerate(self.body.blocks):
            x = block(x, attention_mask=attention_mask)
            if depth >= len(self.body.blocks) - self.pooled_layers:
                pooled += [pool(x, attention_mask, mode) for mode in self.modes]
        features = torch.cat(pooled, dim=1).float()
        return F.normalize(features) if self.normalize else features

    def forward(self, ids: Tensor, lengths: Tensor, segments: Tensor | None = None) -> Tensor:
        return self.features(ids, lengths, segments)


class LinearProbe(SentenceEncoder):
    """Softmax regression on the features of a frozen encoder. It gives logits (B, classes).

    The features are standardised, and then scaled to a length of about 1. So one learning rate suits every encoder.
    """

    def __init__(self, body: BERT, classes: int, pooling: str | None = None, normalize: bool = False) -> None:
        super().__init__(body.requires_grad_(False), pooling, normalize)
        self.standardise = nn.BatchNorm1d(self.dim, affine=False)
        self.head = nn.Linear(self.dim, classes)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def classify(self, features: Tensor) -> Tensor:
        """The part that learns."""
        return self.head(self.standardise(features) / math.sqrt(self.dim))

    def forward(self, ids: Tensor, lengths: Tensor, segments: Tensor | None = None) -> Tensor:
        return self.classify(self.features(ids, lengths, segments))
