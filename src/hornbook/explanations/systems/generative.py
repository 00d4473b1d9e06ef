"""Explanations of the generative models of images."""

from hornbook.explanations.diagram import Arrow, Flow
from hornbook.explanations.explanation import Explanation
from hornbook.i18n import tr_noop

EXPLANATIONS = {
    "gan": Explanation(
        problem=tr_noop(
            "Make new examples that look like the training data, when nobody can write down what looks real."
        ),
        idea=tr_noop(
            "Let a second network learn that. The discriminator learns to tell real data from fakes, and the generator "
            "learns to fool it. In theory the game ends when the fakes have the data's distribution. In practice the "
            "generator may cover only a part of it, which is mode collapse."
        ),
        formulas=[r"\min_G \max_D E_x[\ln D(x)] + E_z[\ln(1 - D(G(z)))]"],
        rule=tr_noop(
            "G turns noise z into a fake. D gives the probability that its input is real. E is the mean over real data "
            "x, or over noise."
        ),
        diagram=Flow(
            [
                [tr_noop("training set"), tr_noop("noise z")],
                [tr_noop("real example x"), tr_noop("generator G")],
                [tr_noop("discriminator D")],
                [tr_noop("real or fake?")],
            ],
            Arrow(3, 1, tr_noop("gradient for G")),
        ),
    ),
    "dcgan": Explanation(
        problem=tr_noop("The first GANs were unstable to train, above all with deep convolutional networks."),
        idea=tr_noop(
            "Keep the game, and build both players by a few rules. Strided convolutions replace pooling, there are no "
            "fully connected hidden layers, and batch normalisation follows most layers. The generator doubles the "
            "size of its image layer by layer."
        ),
        formulas=["o = (i - 1) s - 2 p + k = 2 i"],
        rule=tr_noop(
            "A transposed convolution takes the size i to o. With the kernel k = 4, the stride s = 2 and the padding p "
            "= 1, it doubles the size."
        ),
        diagram=Flow(
            [
                [tr_noop("training set"), tr_noop("noise z")],
                [tr_noop("real example x"), tr_noop("G: transposed convolutions")],
                [tr_noop("D: strided convolutions")],
                [tr_noop("real or fake?")],
            ],
            Arrow(3, 1, tr_noop("gradient for G")),
        ),
    ),
    "vae": Explanation(
        problem=tr_noop(
            "An autoencoder can compress an image into a code and rebuild it. But a code drawn at random seldom "
            "decodes to a good image."
        ),
        idea=tr_noop(
            "Encode each image as a small cloud of codes, and keep all the clouds close to one standard normal "
            "distribution. The space of codes is then filled smoothly, so a random code, or one between two others, "
            "gives a sensible image."
        ),
        formulas=[
            r"L = E_z[-\ln p(x \mid z)] + \mathrm{KL}(q(z \mid x) \| N(0, I))",
            r"z = \mu + \sigma \odot \epsilon",
        ],
        rule=tr_noop(
            "The first term is the error of reconstruction, and the second keeps the encoder q near the prior. Drawing "
            "z from separate noise ε lets the gradient reach μ and σ."
        ),
        diagram=Flow(
            [
                [tr_noop("encoder reads the image")],
                [tr_noop("mean μ"), tr_noop("deviation σ")],
                [tr_noop("draw a code z")],
                [tr_noop("decoder rebuilds the image")],
            ]
        ),
    ),
    "vae-gan": Explanation(
        problem=tr_noop(
            "A VAE's images are blurred, because a blur is the safest answer when errors are measured pixel by pixel."
        ),
        idea=tr_noop(
            "Make the VAE's decoder the generator of a GAN as well. Compare a reconstruction with its original in the "
            "discriminator's features, which describe what the image shows. The decoder must also fool the "
            "discriminator, so its images get sharper."
        ),
        formulas=[r"L = L_{\text{KL}} + \|f(x) - f(\hat{x})\|^2 + L_{\text{GAN}}"],
        rule=tr_noop(
            "f gives the features of a hidden layer of the discriminator. The middle term compares an image x with its "
            "reconstruction."
        ),
        diagram=Flow(
            [
                [tr_noop("encoder reads the image")],
                [tr_noop("draw a code z")],
                [tr_noop("decoder rebuilds the image")],
                [tr_noop("discriminator D")],
                [tr_noop("error in its features"), tr_noop("real or fake?")],
            ]
        ),
    ),
    "cgan": Explanation(
        problem=tr_noop("A GAN draws whatever it likes. We want to ask for one class, such as the digit 7."),
        idea=tr_noop(
            "Tell both players the class. The discriminator rejects an image that does not fit its class, however real "
            "it looks. So the generator must obey the class, and the noise decides only the style."
        ),
        formulas=[r"\min_G \max_D E[\ln D(x, y)] + E[\ln(1 - D(G(z, y), y))]"],
        rule=tr_noop("This is the GAN's game, with the class y given to both G and D."),
        diagram=Flow(
            [
                [tr_noop("noise z"), tr_noop("class y")],
                [tr_noop("generator G")],
                [tr_noop("discriminator D")],
                [tr_noop("real, and of this class?")],
            ],
            Arrow(0, 2, tr_noop("class y")),
        ),
    ),
    "text-gan": Explanation(
        problem=tr_noop("Draw an image from a sentence that describes it, even a sentence that was never seen."),
        idea=tr_noop(
            "A recurrent network turns the sentence into a vector, which is the condition of a conditional GAN. The "
            "discriminator must reject fakes, and also real images with the wrong caption. So it learns whether an "
            "image and a text match."
        ),
        formulas=[r"L_D = -\ln D(x, t) - \frac{1}{2} (\ln(1 - D(x, u)) + \ln(1 - D(G(z, t), t)))"],
        rule=tr_noop(
            "This is the paper's loss for D. t encodes the caption of the real image x, and u encodes a wrong caption."
        ),
        diagram=Flow(
            [
                [tr_noop("noise z"), tr_noop("encoded sentence")],
                [tr_noop("generator G")],
                [tr_noop("discriminator D")],
                [tr_noop("real, and fits the sentence?")],
            ],
            Arrow(0, 2, tr_noop("encoded sentence")),
        ),
    ),
    "bigan": Explanation(
        problem=tr_noop(
            "A GAN turns a code into an image, but cannot find the code of a given image. That code would be a useful "
            "feature."
        ),
        idea=tr_noop(
            "Add an encoder, and show the discriminator pairs of an image and a code. One kind is a real image with "
            "its encoding, and the other is a fake with its noise. The two kinds look alike only if the encoder "
            "inverts the generator."
        ),
        formulas=[r"\min_{G, E} \max_D \mathbb{E}_x[\ln D(x, E(x))] + \mathbb{E}_z[\ln(1 - D(G(z), z))]"],
        rule=tr_noop(
            "E(x) is the encoder's code for a real image x, and G(z) is the generator's image for the noise z. Each "
            "term is a mean."
        ),
        diagram=Flow(
            [
                [tr_noop("real example x"), tr_noop("noise z")],
                [tr_noop("encoder E"), tr_noop("generator G")],
                ["(x, E(x))", "(G(z), z)"],
                [tr_noop("D: which kind of pair?")],
            ]
        ),
    ),
    "cogan": Explanation(
        problem=tr_noop(
            "Draw the same thing in two styles, when the training set has each style but no matching pairs."
        ),
        idea=tr_noop(
            "Train one GAN for each style, and make them share the layers that are far from the pixels. The shared "
            "layers decide what is drawn, and each GAN's own layers decide how it looks. One code then gives a "
            "matching pair."
        ),
        formulas=[r"x_A = g_A(h(z)), \quad x_B = g_B(h(z))"],
        rule=tr_noop("h is the shared layers, and each g is the layers of one domain, A or B."),
        diagram=Flow(
            [
                [tr_noop("noise z")],
                [tr_noop("shared layers")],
                [tr_noop("image in domain A"), tr_noop("image in domain B")],
                [tr_noop("discriminator for A"), tr_noop("discriminator for B")],
            ]
        ),
    ),
    "cyclegan": Explanation(
        problem=tr_noop(
            "Turn a given photograph of a horse into one of a zebra, with no pairs that show the same scene both ways."
        ),
        idea=tr_noop(
            "Learn both directions at once. A discriminator checks that each result looks like its new domain. "
            "Translating it back must give the original, so the result has to keep the scene. This is cycle "
            "consistency."
        ),
        formulas=[r"L_{\text{cycle}} = \|F(G(a)) - a\|_1 + \|G(F(b)) - b\|_1"],
        rule=tr_noop(
            "G translates from domain A to B, and F from B to A. This loss is added to the adversarial losses of both."
        ),
        diagram=Flow(
            [
                [tr_noop("image in domain A")],
                [tr_noop("G translates it to B")],
                [tr_noop("discriminator for B"), tr_noop("F translates it back")],
            ],
            Arrow(2, 0, tr_noop("should be equal")),
        ),
    ),
}
