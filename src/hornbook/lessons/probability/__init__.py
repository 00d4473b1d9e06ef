"""The chapter on probability and information."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Probability and information")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "entropy",
        tr_noop("Entropy, cross-entropy and KL divergence"),
        tr_noop("Each term of the three sums, and why cross-entropy is entropy plus KL divergence."),
        ("熵", "信息熵", "交叉熵", "KL散度", "相对熵", "cross-entropy", "kl-divergence", "kl"),
    ),
)
