"""Explanations of the networks that classify images."""

from hornbook.explanations.diagram import Arrow, Flow
from hornbook.explanations.explanation import Explanation
from hornbook.i18n import tr_noop

EXPLANATIONS = {
    "alexnet": Explanation(
        problem=tr_noop(
            "Recognise a thousand kinds of object in photographs. Features that were designed by hand had stopped "
            "improving much."
        ),
        idea=tr_noop(
            "Learn the features too, with a deep convolutional network, a million images and GPUs. ReLU makes training "
            "faster, and dropout and data augmentation limit overfitting. Its win at ImageNet in 2012 turned computer "
            "vision to deep learning."
        ),
        formulas=[r"y = \max(0, W \ast x + b)"],
        rule=tr_noop("Each convolution ∗ slides the same kernels W over the whole image. The maximum with 0 is ReLU."),
        diagram=Flow(
            [
                [tr_noop("input image")],
                [tr_noop("5 convolutions, with ReLU and pooling")],
                [tr_noop("2 fully connected layers, with dropout")],
                [tr_noop("output layer and softmax")],
            ]
        ),
    ),
    "vgg": Explanation(
        problem=tr_noop("Does a network get better just by being deeper, and how large should its kernels be?"),
        idea=tr_noop(
            "Use only 3 × 3 kernels, and stack many of them. Two such layers see as far as one 5 × 5 layer, with fewer "
            "weights and one more nonlinearity. The same simple block, repeated, gives a network of 16 or 19 layers."
        ),
        formulas=[r"2 \times 3^2 C^2 = 18 C^2 < 25 C^2"],
        rule=tr_noop("These are the weights of two 3 × 3 layers and of one 5 × 5 layer, with C channels in and out."),
        diagram=Flow(
            [
                [tr_noop("input image")],
                [tr_noop("several 3 × 3 convolutions")],
                [tr_noop("2 × 2 max pooling")],
                [tr_noop("fully connected layers")],
            ],
            Arrow(2, 1, tr_noop("5 stages")),
        ),
    ),
    "resnet": Explanation(
        problem=tr_noop(
            "Past some depth, a plain network gets worse even on its training set. The cause is not overfitting: it is "
            "harder to optimise."
        ),
        idea=tr_noop(
            "Let each block learn only a correction, and add that to the block's input. A block that has nothing to "
            "add can give zero and do no harm. The shortcuts also carry the gradient back to the first layers, so over "
            "a hundred layers can be trained."
        ),
        formulas=[r"y = \max(0, F(x) + x)"],
        rule=tr_noop(
            "F is the residual: two or three convolutions, with batch normalisation. The term x is the shortcut."
        ),
        diagram=Flow(
            [
                [tr_noop("input x")],
                [tr_noop("convolutions F(x)")],
                ["F(x) + x"],
                ["ReLU"],
            ],
            Arrow(0, 2, tr_noop("shortcut")),
        ),
    ),
    "squeezenet": Explanation(
        problem=tr_noop("A network with tens of millions of weights is too large to store on a small device."),
        idea=tr_noop(
            "A fire module first squeezes its input to a few channels, so that the costly 3 × 3 kernels have little to "
            "read. Global average pooling replaces the fully connected layers. The paper reached AlexNet's accuracy "
            "with a fiftieth of its weights."
        ),
        formulas=["N = C s + s e_1 + 9 s e_3"],
        rule=tr_noop(
            "A fire module has N weights. It squeezes C channels to s, and expands them with e₁ kernels of 1 × 1 and "
            "e₃ of 3 × 3."
        ),
        diagram=Flow(
            [
                [tr_noop("input x")],
                [tr_noop("squeeze, 1 × 1")],
                [tr_noop("expand, 1 × 1"), tr_noop("expand, 3 × 3")],
                [tr_noop("concatenate the channels")],
            ]
        ),
    ),
    "mobilenet": Explanation(
        problem=tr_noop("An ordinary convolution takes too much arithmetic to run quickly on a phone."),
        idea=tr_noop(
            "A convolution does two jobs at once: it filters across space, and it mixes the channels. Do them one "
            "after the other. A depthwise convolution filters each channel alone, and a 1 × 1 convolution mixes them."
        ),
        formulas=[r"\frac{k^2 \cdot M + M \cdot N}{k^2 \cdot M \cdot N} = \frac{1}{N} + \frac{1}{k^2}"],
        rule=tr_noop(
            "This is the cost as a share of an ordinary k × k convolution's, from M channels to N. For k = 3 it is a "
            "little over one ninth."
        ),
        diagram=Flow(
            [
                [tr_noop("M channels")],
                [tr_noop("depthwise convolution, 3 × 3")],
                [tr_noop("pointwise convolution, 1 × 1")],
                [tr_noop("N channels")],
            ]
        ),
    ),
    "shufflenet": Explanation(
        problem=tr_noop(
            "Once the 3 × 3 convolutions are depthwise, the 1 × 1 convolutions take nearly all the arithmetic."
        ),
        idea=tr_noop(
            "Split the channels into groups, each with its own weights, and convolve each group apart. Groups that "
            "stay apart never share what they find, so shuffle the channels between the layers."
        ),
        formulas=[r"g \times (M / g) \times (N / g) = \frac{M N}{g}"],
        rule=tr_noop(
            "A 1 × 1 convolution from M channels to N has g times fewer weights when it is split into g groups."
        ),
        diagram=Flow(
            [
                [tr_noop("input x")],
                [tr_noop("group convolution, then shuffle")],
                [tr_noop("depthwise convolution, 3 × 3")],
                [tr_noop("group convolution, 1 × 1")],
                [tr_noop("add the input")],
            ],
            Arrow(0, 4, tr_noop("shortcut")),
        ),
    ),
}
