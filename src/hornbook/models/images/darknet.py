"""Darknet: YOLO's backbone, a plain stack of 3 x 3 convolutions with 1 x 1 ones between them to reduce the channels.

Depth 20 is the pretrained part of the first YOLO (Redmon et al., 2016), and 19 is YOLOv2's (Redmon and Farhadi, 2017).

Departures: depth 20 has batch normalisation too. Depth 10 is not published. It is made for a CPU, with two
convolutions in a stage. The first has a stride of 2, so that nothing is computed only to be pooled away.
"""

from functools import partial

from torch import nn

from hornbook.i18n import tr
from hornbook.models.images.backbone import Backbone, check_stages, max_pool, pooled_head
from hornbook.models.layers.convolution import ConvUnit

leaky = partial(nn.LeakyReLU, 0.1, inplace=True)

STAGES = {
    10: [
        [(3, 2), (3, 2)],
        [(3, 4), (3, 4)],
        [(3, 8), (3, 8)],
        [(3, 8), (3, 8)],
        [(3, 8), (3, 8)],
    ],
    19: [
        [(3, 2)],
        [(3, 4), (1, 2), (3, 4)],
        [(3, 8), (1, 4), (3, 8)],
        [(3, 16), (1, 8), (3, 16), (1, 8), (3, 16)],
        [(3, 32), (1, 16), (3, 32), (1, 16), (3, 32)],
    ],
    20: [
        [(3, 3)],
        [(1, 2), (3, 4), (1, 4), (3, 8)],
        [(1, 4), (3, 8), (1, 4), (3, 8), (1, 4), (3, 8), (1, 4), (3, 8), (1, 8), (3, 16)],
        [(1, 8), (3, 16), (1, 8), (3, 16)],
    ],
}
"""For each depth, the stages after the first. A convolution is its kernel size, and its channels over `width`."""


class Darknet(Backbone):
    """Darknet. It maps images (batch, channels, height, width) to logits (batch, classes).

    Args:
        classes: The number of classes.
        channels: 1 for grey images, or 3 for colour.
        width: The channels of the first convolution. The later ones grow in proportion.
        stages: How many stages to build: up to six, or five at depth 20. Each after the first halves the feature map.
        stride: The stride of the first convolution: 1 in YOLOv2, and 2 in the first YOLO.
        dropout: The probability of dropout before the last layer.
        depth: 19 or 20 for the published networks, or 10 for a small one.

    Example:
        >>> import torch
        >>> from hornbook.models import Darknet
        >>> model = Darknet(classes=10, width=8)
        >>> model(torch.randn(2, 3, 64, 64)).shape
        torch.Size([2, 10])
    """

    def __init__(
        self,
        classes: int = 1000,
        channels: int = 3,
        width: int = 32,
        stages: int = 6,
        stride: int = 1,
        dropout: float = 0.0,
        depth: int = 19,
    ) -> None:
        if depth not in STAGES:
            raise ValueError(tr("depth must be one of {depths}, not {depth}", depths=list(STAGES), depth=depth))
        check_stages(stages, len(STAGES[depth]) + 1)
        stem_kernel = max(stride // 2 * 2 + 1, 3)  # an odd size that is no smaller than the stride
        if depth == 20:
            stem_kernel = 7
        layers: list[nn.Module] = [ConvUnit(channels, width, stem_kernel, stride, activation=leaky)]
        widths = [width]
        for convolutions in STAGES[depth][: stages - 1]:
            stage = nn.Sequential() if depth == 10 else nn.Sequential(max_pool())
            in_channels = widths[-1]
            for kernel_size, multiple in convolutions:
                layer_stride = 2 if len(stage) == 0 else 1
                stage.append(ConvUnit(in_channels, width * multiple, kernel_size, layer_stride, activation=leaky))
                in_channels = width * multiple
            layers.append(stage)
            widths.append(in_channels)
        super().__init__(layers, widths, stride)
        self.head = pooled_head(widths[-1], classes, dropout)
