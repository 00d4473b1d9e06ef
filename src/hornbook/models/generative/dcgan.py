"""DCGAN: the GAN's game between two convolutional networks, under the rules that first made it train reliably.

Strided convolutions change the size, and there is no pooling and no hidden dense layer. Batch normalisation follows
every layer but G's output and D's input. G has ReLU and ends in tanh; D has leaky ReLU 0.2. Adam's beta1 is 0.5.

Radford, Metz and Chintala, "Unsupervised Representation Learning with Deep Convolutional Generative Adversarial
Networks", 2015.

Departures: kernels of 4 x 4 for 5 x 5, which a stride of 2 divides evenly, and normal noise for uniform. Except at
--size paper, the hidden layers are moved by Muon, at a rate that is above the published 0.0002 and falls to zero; the
batches are smaller; the weights kept are an average over the last steps; and with few pictures all that D sees is moved
and partly blanked at random.
"""

from hornbook.models.generative.gan import Adversarial
from hornbook.models.generative.networks import Generator, Reader


class DCGAN(Adversarial):
    def __init__(
        self, channels: int = 3, side: int = 64, code: int = 100, width: int = 128, loss: str = "non-saturating"
    ) -> None:
        super().__init__(Generator(code, channels, side, width), Reader(channels, side, width, 1), code, loss)
