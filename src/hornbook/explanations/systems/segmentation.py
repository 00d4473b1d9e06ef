"""Explanations of the networks that label each pixel."""

from hornbook.explanations.diagram import Arrow, Flow
from hornbook.explanations.explanation import Explanation
from hornbook.i18n import tr_noop

EXPLANATIONS = {
    "fcn": Explanation(
        problem=tr_noop("Give a class to every pixel, and not only to the whole image. This is semantic segmentation."),
        idea=tr_noop(
            "Replace a classifier's fully connected layers with convolutions, and it gives a coarse map of classes. "
            "Transposed convolutions enlarge that map. Skip connections add finer layers, which still know where the "
            "edges are."
        ),
        formulas=["y = U_8(s_8 + U_2(s_{16} + U_2(s_{32})))"],
        rule=tr_noop(
            "s holds the class scores at a stride of 8, 16 or 32 pixels. U enlarges a map 2 or 8 times. This is FCN-8s."
        ),
        diagram=Flow(
            [
                [tr_noop("fine feature map")],
                [tr_noop("coarse map of classes")],
                [tr_noop("transposed convolution")],
                [tr_noop("add, and enlarge again")],
                [tr_noop("a class for each pixel")],
            ],
            Arrow(0, 3, tr_noop("skip connection")),
        ),
    ),
    "segnet": Explanation(
        problem=tr_noop(
            "Pooling forgets exactly where things are, and keeping whole feature maps for the decoder takes much "
            "memory."
        ),
        idea=tr_noop(
            "Remember only which cell won each max pooling. The decoder puts each value back into that cell, and "
            "convolutions fill the gaps. The indices pass from the encoder to the decoder, and the encoder's finer "
            "feature maps do not."
        ),
        formulas=[r"m = \operatorname{argmax}_i x_i, \quad y_m = v"],
        rule=tr_noop(
            "In each 2 × 2 window, m is the place of the largest input. Unpooling writes the decoder's value v there, "
            "and zero in the other three places."
        ),
        diagram=Flow(
            [
                [tr_noop("encoder with max pooling")],
                [tr_noop("coarse feature map")],
                [tr_noop("unpool, then convolve")],
                [tr_noop("a class for each pixel")],
            ],
            Arrow(0, 2, tr_noop("pooling indices")),
        ),
    ),
    "pspnet": Explanation(
        problem=tr_noop(
            "Seen close up, a boat can look like a car. The class of a pixel depends on the scene around it."
        ),
        idea=tr_noop(
            "Average the feature map over grids of several sizes, from the whole image down to small regions. Enlarge "
            "these summaries and attach them to every cell. Dilated convolutions widen the receptive field and keep "
            "the resolution."
        ),
        formulas=["y = [x, P_1(x), P_2(x), P_3(x), P_6(x)]"],
        rule=tr_noop(
            "Each P averages the feature map x over a grid of that size, reduces its channels, and enlarges it again. "
            "The brackets concatenate."
        ),
        diagram=Flow(
            [
                [tr_noop("dilated backbone")],
                ["1 × 1", "2 × 2", "3 × 3", "6 × 6"],
                [tr_noop("enlarge and concatenate")],
                [tr_noop("a class for each pixel")],
            ],
            Arrow(0, 2, tr_noop("shortcut")),
        ),
    ),
    "mask-rcnn": Explanation(
        problem=tr_noop(
            "Find the exact outline of each object, and keep two objects of one class apart. This is instance "
            "segmentation."
        ),
        idea=tr_noop(
            "Add a third head to Faster R-CNN, which draws a mask inside each box. RoI pooling rounds a region to "
            "whole cells, which would shift the mask. So RoIAlign interpolates between the cells, and rounds nothing."
        ),
        formulas=[r"L = L_{\text{class}} + L_{\text{box}} + L_{\text{mask}}"],
        rule=tr_noop("The mask loss is the binary cross-entropy of each pixel, in the mask of the true class alone."),
        diagram=Flow(
            [
                [tr_noop("feature map of the image")],
                [tr_noop("region proposal network")],
                ["RoIAlign"],
                [tr_noop("its class"), tr_noop("its box"), tr_noop("its mask")],
            ],
            Arrow(0, 2, tr_noop("shared features")),
        ),
    ),
}
