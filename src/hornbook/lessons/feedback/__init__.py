"""The chapter on learning from weak labels and from feedback."""

from hornbook.i18n import tr_noop
from hornbook.lessons.concept import Concept

TITLE = tr_noop("Learning from weak labels and from feedback")

CONCEPTS: tuple[Concept, ...] = (
    Concept(
        "semi-supervised",
        tr_noop("Semi-supervised and weakly supervised learning"),
        tr_noop("Pseudo-labels spread from a few labelled points, and noisy rules are combined by their accuracies."),
        (
            "半监督学习",
            "弱监督学习",
            "自训练",
            "伪标签",
            "标签模型",
            "semi-supervised-learning",
            "weak-supervision",
            "self-training",
            "pseudo-labels",
            "label-model",
        ),
    ),
    Concept(
        "rlhf",
        tr_noop("Reinforcement learning from human feedback"),
        tr_noop("ChatGPT's stages on one prompt: pre-training, instruction tuning, a reward model, and the update."),
        (
            "人类反馈强化学习",
            "基于人类反馈的强化学习",
            "奖励模型",
            "指令微调",
            "直接偏好优化",
            "chatgpt",
            "instructgpt",
            "reward-model",
            "instruction-tuning",
            "dpo",
        ),
    ),
)
