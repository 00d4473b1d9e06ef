"""The chapter on convolutional neural networks."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Convolutional neural networks")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "convolution",
        tr_noop("Convolution"),
        tr_noop("The sliding window, with padding, stride, dilation, groups and transposition."),
        (
            "卷积",
            "空洞卷积",
            "反卷积",
            "转置卷积",
            "膨胀卷积",
            "卷积核",
            "互相关",
            "填充",
            "步幅",
            "conv",
            "conv2d",
            "dilated-convolution",
            "transposed-convolution",
            "deconvolution",
            "cross-correlation",
            "padding",
            "stride",
        ),
    ),
    Concept(
        "pooling",
        tr_noop("Pooling"),
        tr_noop("Max, mean and pyramid pooling, and unpooling by indices."),
        (
            "池化",
            "空间金字塔池化",
            "汇聚",
            "最大池化",
            "平均池化",
            "反池化",
            "max-pooling",
            "mean-pooling",
            "average-pooling",
            "unpooling",
            "spatial-pyramid-pooling",
            "spp",
        ),
    ),
    Concept(
        "receptive-field",
        tr_noop("Receptive field"),
        tr_noop("The field grows through stacked layers. Two 3 × 3 kernels stand against one 5 × 5."),
        ("感受野",),
    ),
    Concept(
        "light-convolutions",
        tr_noop("Light convolutions"),
        tr_noop("Depthwise separable, fire and shuffle blocks, with their costs."),
        (
            "深度可分离卷积",
            "组卷积",
            "分组卷积",
            "轻量卷积",
            "通道混洗",
            "depthwise-separable-convolution",
            "depthwise-separable",
            "depthwise",
            "group-convolution",
            "fire-module",
            "channel-shuffle",
        ),
    ),
    Concept(
        "residual",
        tr_noop("Residual connections"),
        tr_noop("Deep plain and residual networks, trained side by side."),
        (
            "残差连接",
            "残差",
            "残差块",
            "跳跃连接",
            "网络退化",
            "residual-connection",
            "residual-block",
            "skip-connection",
            "shortcut",
            "degradation",
        ),
        trains=True,
    ),
)
