"""VGG: nothing but 3 x 3 convolutions, stacked deep, with the channels doubled when the feature map is halved.

Two 3 x 3 layers have the receptive field of one 5 x 5, and three have that of one 7 x 7, with fewer weights and more
nonlinearities. Its plain stages made it the usual feature extractor of early detectors and segmenters.

Simonyan and Zisserman, "Very Deep Convolutional Networks for Large-Scale Image Recognition", 2014.

Departures: the weights have He initialisation (2015), and do not come from a shallower network. Pooling keeps an odd
edge. `norm` adds batch normalisation, which came a year later; the sizes below `paper` use it.
"""

from torch import nn

from hornbook.i18n import tr
from hornbook.models.images.backbone import Backbone, check_stages, fully_connected_head, max_pool
from hornbook.models.layers.convolution import ConvUnit

CONVOLUTIONS = {11: (1, 1, 2, 2, 2), 13: (2, 2, 2, 2, 2), 16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}
"""For each depth, the number of convolutions in each stage."""


class VGG(Backbone):
    """A VGG network. It maps images (batch, channels, height, width) to logits (batch, classes).

    Args:
        classes: The number of classes.
        channels: 1 for grey images, or 3 for colour.
        width: The channels of the first stage. Each of the next three doubles them.
        stages: How many of the five stages to build. Each after the first halves the feature map.
        stride: The stride of the first convolution, which is 1 in the paper.
        dropout: The probability of dropout in the fully connected layers.
        depth: The number of layers with weights: 11, 13, 16 or 19.
        hidden: The units in each of the first two fully connected layers.
        grid: The cells on each side of the feature map that those layers read.
        norm: Whether batch normalisation follows each convolution.

    Example:
        >>> import torch
        >>> from hornbook.models import VGG
        >>> model = VGG(classes=10, width=16, hidden=256, grid=2)
        >>> model(torch.randn(2, 3, 64, 64)).shape
        torch.Size([2, 10])
    """

    def __init__(
        self,
        classes: int = 1000,
        channels: int = 3,
        width: int = 64,
        stages: int = 5,
        stride: int = 1,
        dropout: float = 0.5,
        depth: int = 16,
        hidden: int = 4096,
        grid: int = 7,
        norm: bool = False,
    ) -> None:
        check_stages(stages, 5)
        if depth not in CONVOLUTIONS:
            raise ValueError(tr("depth must be one of {depths}, not {depth}", depths=list(CONVOLUTIONS), depth=depth))
        widths = [width, 2 * width, 4 * width, 8 * width, 8 * width][:stages]
        layers = []
        for index, out_channels in enumerate(widths):
            if index == 0:
                stage = nn.Sequential(ConvUnit(channels, out_channels, 3, stride, norm=norm))
            else:
                stage = nn.Sequential(max_pool(), ConvUnit(widths[index - 1], out_channels, 3, norm=norm))
            for _ in range(CONVOLUTIONS[depth][index] - 1):
                stage.append(ConvUnit(out_channels, out_channels, 3, norm=norm))
            layers.append(stage)
        super().__init__(layers, widths, stride)
        self.head = nn.Sequential(max_pool(), fully_connected_head(widths[-1], grid, hidden, classes, dropout))
