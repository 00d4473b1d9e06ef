"""The GAN's game on known distributions, where the best discriminator has a closed form. This module needs no torch.

Goodfellow et al., "Generative Adversarial Nets", 2014, section 4.1.
"""

import numpy as np

from hornbook.kernels.blocks import Array


def optimal_discriminator(p_data: Array, p_g: Array) -> Array:
    """D* = p_data / (p_data + p_g). Where neither has any mass, every D is as good, and this gives a half."""
    total = p_data + p_g
    return np.divide(p_data, total, out=np.full(total.shape, 0.5), where=total > 0)


def game_value(p_data: Array, p_g: Array, d: Array) -> float:
    """V = E log D(x) + E log(1 - D(G(z))) in nats, for distributions over the same outcomes."""
    can_be_real = p_data > 0
    can_be_fake = p_g > 0
    real_term = p_data[can_be_real] @ np.log(d[can_be_real])
    fake_term = p_g[can_be_fake] @ np.log(1 - d[can_be_fake])
    return float(real_term + fake_term)
