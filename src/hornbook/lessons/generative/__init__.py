"""The chapter on generative models."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Generative models")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "gan-game",
        tr_noop("The game of a GAN"),
        tr_noop("The data, the generator and the discriminator over time, the best discriminator, and mode collapse."),
        (
            "生成对抗",
            "最优判别器",
            "生成对抗网络",
            "模式崩溃",
            "模式坍塌",
            "gan",
            "optimal-discriminator",
            "mode-collapse",
        ),
        trains=True,
    ),
    Concept(
        "latent-space",
        tr_noop("The latent space"),
        tr_noop("Interpolation and arithmetic on the codes of a VAE."),
        ("隐空间", "潜在空间", "隐向量", "变分自编码器", "vae", "latent", "latent-vector", "latent-interpolation"),
        trains=True,
    ),
)
