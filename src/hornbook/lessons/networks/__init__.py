"""The chapter on neural networks."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Neural networks")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "xor",
        tr_noop("XOR and the hidden layer"),
        tr_noop("The perceptron's updates fail on XOR, and a network with a hidden layer succeeds."),
        ("异或", "异或问题", "感知机", "线性可分", "隐藏层", "exclusive-or", "perceptron", "hidden-layer"),
    ),
    Concept(
        "activations",
        tr_noop("Activation functions"),
        tr_noop("Sigmoid, tanh, ReLU and leaky ReLU with their derivatives, and how ReLUs add up to a curve."),
        ("激活函数", "通用近似定理", "activation", "activation-functions", "relu", "tanh", "universal-approximation"),
    ),
    Concept(
        "backprop",
        tr_noop("Backpropagation"),
        tr_noop("Every z, a, δ and gradient of a small network, checked by finite differences."),
        ("反向传播", "误差逆传播", "BP算法", "前向传播", "梯度检验", "backpropagation", "bp", "gradient-check"),
    ),
    Concept(
        "vanishing-gradients",
        tr_noop("Vanishing and exploding gradients"),
        tr_noop("The gradient's norm through layers and through time, and gradient clipping."),
        (
            "梯度消失",
            "梯度爆炸",
            "梯度裁剪",
            "梯度截断",
            "vanishing-gradient",
            "exploding-gradients",
            "gradient-clipping",
        ),
    ),
)
