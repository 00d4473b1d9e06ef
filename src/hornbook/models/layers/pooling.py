"""Averaging a map of any size to a fixed grid."""

from torch import Tensor, nn


class GridAverage(nn.AdaptiveAvgPool2d):
    def forward(self, input: Tensor) -> Tensor:
        """MPS pools only a map whose sides the grid divides, so there the CPU does it."""
        return super().forward(input.cpu() if input.is_mps else input).to(input.device)
