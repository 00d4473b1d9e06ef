"""The GAN's game on known distributions, where the best discriminator has a closed form. This module needs no torch.

Goodfellow et al., "Generative Adversarial Nets", 2014, section 4.1.
"""

import numpy as np

from hornbook.kernels.blocks import Array
from hornbook.models.information import cross_entropy


def optimal_discriminator(p_data: Array, p_g: Array) -> Array:
    """D* = p_data / (p_data + p_g). Where neither has any mass, every D is as good, and this gives a half."""
    total = p_data + p_g
    return np.divide(p_data, total, out=np.full(total.shape, 0.5), where=total > 0)


def game_value(p_data: Array, p_g: Array, d: Array) -> float:
    """V = E log D(x) + E log(1 - D(G(z))) in nats, for distributions over the same outcomes."""
    return -float(cross_entropy(p_data, d, np.e) + cross_entropy(p_g, 1 - d, np.e))
