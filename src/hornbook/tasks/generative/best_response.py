"""The best response to a fixed generator: a discriminator that is trained until it nears p_data / (p_data + p_g).

The discriminator of a GAN is seldom near that ratio, because the generator moves after each of its steps.
"""

import torch

from hornbook.engine.optimizers import SCHEDULES
from hornbook.kernels.blocks import Array
from hornbook.models.generative.base import GenerativeBatch
from hornbook.models.generative.gan import PointGAN

_STEPS = 400
_BATCH_SIZE = 256
_LEARNING_RATE = 0.02


def best_response(real: Array, fake: Array, points: Array) -> Array:
    """Train a new discriminator on these standardised rows (rows, features), and give its D at each of the points."""
    real_rows, fake_rows, queries = (torch.tensor(rows, dtype=torch.float32) for rows in (real, fake, points))
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        model = PointGAN(real.shape[1])
        optimizer = torch.optim.Adam(model.discriminator.parameters(), fused=True)
        for step in range(_STEPS):
            reals, fakes = (rows[torch.randint(len(rows), (_BATCH_SIZE,))] for rows in (real_rows, fake_rows))
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * SCHEDULES["trapezoid"](step / _STEPS)
            optimizer.zero_grad()
            model.discriminator_loss(GenerativeBatch(reals, generated=(fakes,))).backward()
            optimizer.step()
    return model.discriminator(queries)[:, 0].sigmoid().detach().numpy()
