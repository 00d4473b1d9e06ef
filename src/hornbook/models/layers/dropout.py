"""Dropout (Srivastava et al., "Dropout: A Simple Way to Prevent Neural Networks from Overfitting", 2014)."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """Zeroes each activation with probability p, and scales the rest by 1 / (1 - p).

    On a CPU torch draws a random number for each activation, in one thread, which can take a quarter of a training
    step. Here one 64-bit draw serves four.
    """

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and x.device.type == "cpu"):
            return super().forward(x)
        draws = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
        kept = draws[: x.numel()].view(x.shape) >= int(self.p * 2**16) - 2**15
        return x * kept.view(torch.uint8).to(x.dtype).div_(1 - self.p)
