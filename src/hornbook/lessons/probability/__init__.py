"""The chapter on probability and information."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Probability and information")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "bayes",
        tr_noop("Bayes' theorem"),
        tr_noop("Prior, likelihood, evidence and posterior, worked for one observation."),
        ("贝叶斯定理", "贝叶斯公式", "贝叶斯", "后验概率", "全概率公式", "bayes-theorem", "bayes-rule", "posterior"),
    ),
    Concept(
        "mle-map",
        tr_noop("Maximum likelihood and maximum a posteriori"),
        tr_noop("Both estimates of a normal distribution's mean, and how the prior's pull fades as the data grows."),
        ("最大似然估计", "最大后验估计", "极大似然估计", "mle", "maximum-likelihood", "maximum-a-posteriori"),
    ),
    Concept(
        "entropy",
        tr_noop("Entropy, cross-entropy and KL divergence"),
        tr_noop("Each term of the three sums, and why cross-entropy is entropy plus KL divergence."),
        ("熵", "信息熵", "交叉熵", "KL散度", "相对熵", "cross-entropy", "kl-divergence", "kl"),
    ),
)
