"""The best response to a fixed generator: a discriminator that is trained until it nears p_data / (p_data + p_g).

The discriminator of a GAN is seldom near that ratio, because the generator moves after each of its steps.
"""

import torch
from torch import Tensor

from hornbook.engine.optimizers import SCHEDULES
from hornbook.engine.seeding import seeded
from hornbook.engine.updates import Adam
from hornbook.kernels.blocks import Array
from hornbook.models.generative.base import GenerativeBatch
from hornbook.models.generative.gan import PointGAN

_STEPS = 400
_BATCH_SIZE = 256
_LEARNING_RATE = 0.02


def best_response(real: Array, fake: Array, points: Array) -> Array:
    """Train a new discriminator on these standardised rows (rows, features), and give its D at each of the points."""
    real_rows, fake_rows, queries = (torch.tensor(rows, dtype=torch.float32) for rows in (real, fake, points))
    with seeded(0), torch.enable_grad():
        model = PointGAN(real.shape[1])
        spread_kinks(model, real_rows)
        optimizer = Adam(model.discriminator.parameters())
        for step in range(_STEPS):
            reals, fakes = (rows[torch.randint(len(rows), (_BATCH_SIZE,))] for rows in (real_rows, fake_rows))
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * SCHEDULES["trapezoid"](step / _STEPS)
            optimizer.zero_grad()
            model.discriminator_loss(GenerativeBatch(reals, generated=(fakes,))).backward()
            optimizer.step()
    return model.discriminator(queries)[:, 0].sigmoid().detach().numpy()


@torch.no_grad()
def spread_kinks(model: PointGAN, rows: Tensor) -> None:
    """Let each unit of D's first layer bend at one of the rows. With small biases, D would be slow to learn detail."""
    weight = model.discriminator.get_parameter("0.weight")
    kinks = rows[torch.randint(len(rows), (len(weight),))]
    model.discriminator.get_parameter("0.bias").copy_(-(weight * kinks).sum(1))
